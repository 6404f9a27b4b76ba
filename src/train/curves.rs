//! A training run's curves.

use anyhow::Result;
use askama::Template;

use super::Metrics;
use crate::base::Mark;
use crate::data::html::{Page, Section, Series, chart};

pub const CURVES: (&str, Mark) = ("curves.html", Mark::PAGE);
const MOST_POINTS: usize = 500;

/// A long log is thinned by means.
pub(super) fn curve(name: &str, points: impl Iterator<Item = (f64, f64)>) -> Series {
    let points: Vec<_> = points.collect();
    let mean = |run: &[(f64, f64)]| {
        (run[run.len() - 1].0, run.iter().map(|it| it.1).sum::<f64>() / run.len() as f64)
    };
    Series::new(name, points.chunks(points.len().div_ceil(MOST_POINTS).max(1)).map(mean))
}

pub fn curves_page(log: &[Metrics]) -> Result<String> {
    let series = |name, of: fn(&Metrics) -> Option<f64>| {
        curve(name, log.iter().filter_map(|it| Some((it.step as f64, of(it)?))))
    };
    let bits =
        vec![series("training", |it| Some(it.loss)), series("validation", |it| it.validation_bits)];
    let charts = [
        (
            "Loss",
            "Validation counts the moves alone, so it lies below the training loss.",
            "bits per ply",
            bits,
        ),
        (
            "Speed",
            "The mean of the run so far.",
            "plies per second",
            vec![series("", |it| (it.step > 0).then_some(it.plies_per_second))],
        ),
        (
            "Learning rate",
            "The schedule's share of the full rates.",
            "share",
            vec![series("", |it| Some(it.rate))],
        ),
        (
            "Gradient",
            "A lasting rise means that the rates are too high.",
            "norm",
            vec![series("", |it| Some(it.gradient_norm))],
        ),
    ];
    let mut sections = vec![];
    for (title, remark, up, all) in charts {
        let chart = Some(chart(["step", up], all)?);
        sections.push(Section { title, remark: remark.into(), chart, table: None });
    }
    let progress = log.last().into_iter().flat_map(|last| {
        [
            (last.step.to_string(), "steps"),
            (last.plies.to_string(), "plies"),
            (format!("{:.1}", last.seconds / 60.0), "minutes"),
        ]
    });
    let validation = log
        .iter()
        .rev()
        .find_map(|it| it.validation_bits)
        .map(|bits| (format!("{bits:.3}"), "validation bits per ply"));
    let headlines =
        progress.chain(validation).map(|(figure, name)| (figure, name.into())).collect();
    Ok(Page { title: "Training curves", method: None, headlines, sections, surprises: &[] }
        .render()?)
}
