//! Several models side by side.

use anyhow::Result;
use askama::Template;

use super::Standing;
use crate::data::html::{Page, Section, Table, chart, interval_text};
use crate::predict::measure::slices::{MOVES_REMARK, Slices, moves_around, series};
use crate::train::Metrics;
use crate::train::curves::curve;

#[derive(Default)]
pub struct ComparePage {
    /// For each group.
    by_move: Vec<Slices>,
    /// Each with the name of its group.
    pub logs: Vec<(String, Vec<Metrics>)>,
}

impl ComparePage {
    pub fn add(&mut self, group: usize, game: usize, ply: usize, bits: f64) {
        self.by_move.resize_with(self.by_move.len().max(group + 1), Slices::default);
        self.by_move[group].add(moves_around(ply), game, bits);
    }

    fn curves(&self, across: &'static str, at: fn(&Metrics) -> f64) -> Result<Section> {
        let run = |(name, log): &(String, Vec<Metrics>)| {
            // Random weights would flatten the rest.
            let trained = log.iter().filter(|it| it.step > 0);
            curve(name, trained.filter_map(|it| Some((at(it), it.validation_bits?))))
        };
        Ok(Section {
            title: if across == "plies" { "Validation by plies" } else { "Validation by time" },
            remark: "A line for each run, on its own held-out games.".into(),
            chart: Some(chart([across, "bits per ply"], self.logs.iter().map(run).collect())?),
            table: None,
        })
    }

    /// `caveat` says what the intervals cover.
    pub fn html(&self, standings: &[Standing], method: &str, caveat: &str) -> Result<String> {
        let row = |it: &Standing| {
            [
                it.name.clone(),
                it.bits_by_model.len().to_string(),
                format!("{:.3}", it.bits_per_ply),
                format!("{:.1}%", 100.0 * it.top1),
                format!("{:+.3}", it.gain),
                interval_text(it.gain_interval),
            ]
        };
        let heads = ["", "models", "bits", "top-1", "gain", "95% interval"];
        let by_move = standings.iter().zip(&self.by_move).map(|(group, slices)| {
            let mut line = series(&group.name, &slices.rows());
            line.whiskers.clear();
            line
        });
        let mut sections = vec![
            Section {
                title: "Gains on the first",
                remark: caveat.into(),
                chart: None,
                table: Some(Table::new(heads, standings.iter().map(row))),
            },
            Section {
                title: "By move number",
                remark: MOVES_REMARK.into(),
                chart: Some(chart(["move", "bits per ply"], by_move.collect())?),
                table: None,
            },
        ];
        if self.logs.iter().any(|it| !it.1.is_empty()) {
            sections.push(self.curves("plies", |it| it.plies as f64)?);
            sections.push(self.curves("minutes", |it| it.seconds / 60.0)?);
        }
        let (title, method) = ("Models compared", Some(method));
        Ok(Page { title, method, headlines: vec![], sections, surprises: &[] }.render()?)
    }
}
