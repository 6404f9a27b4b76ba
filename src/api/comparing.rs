//! Several models, or groups of seeds, on the same games.

use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::{
    Conditioning, Error, ErrorKind, Games, Model, Monitor, Progress, Scoring, Standing, Tally,
};
use crate::base::{OrKind, files, require};
use crate::measure::Contest;
use crate::report::ComparePage;
use crate::train::Metrics;

/// What [`Comparing`] has measured.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Compared {
    /// Those with a ply that was scored.
    pub games: usize,
    /// Those that were scored.
    pub plies: u64,
    /// In the order in which they were given.
    pub groups: Vec<Standing>,
    /// The standard deviation of bits per ply between seeds. `None` unless a group has several.
    pub seed_spread: Option<f64>,
    /// What became of the games that were read.
    #[serde(skip)]
    pub tally: Tally,
}

impl Compared {
    /// A sentence on what the intervals cover.
    pub fn caveat(&self) -> String {
        match self.seed_spread {
            Some(spread) => format!(
                "The intervals cover the choice of games and of seeds, whose standard deviation is {spread:.4} bits."
            ),
            None => {
                "The intervals cover the choice of games only. The spread between seeds is left \
                     out, since no group has two different models; it can exceed a small gain."
                    .into()
            }
        }
    }
}

/// Scores several models on the same games, and gives each one's gain on the first.
///
/// ```
/// use plywood::{Comparing, Games, Model, Monitor};
///
/// let model = Model::built_in()?;
/// let comparing = Comparing::new().group("plain", [&model]).group("thinking", [&model.thinking()?]);
/// let compared = comparing.run(&Games::example().limit(2), &Monitor::new())?;
/// assert!(compared.groups[1].gain != 0.0 && compared.seed_spread.is_none());
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Comparing {
    groups: Vec<(String, Vec<Model>)>,
    conditioning: Option<Conditioning>,
    usual_protocol: bool,
    html: Option<PathBuf>,
    overwrite: bool,
}

impl Comparing {
    /// It needs two groups.
    pub fn new() -> Self {
        Self::default()
    }

    /// One model, or several that differ only in their seed.
    #[must_use]
    pub fn group<'a>(mut self, name: &str, models: impl IntoIterator<Item = &'a Model>) -> Self {
        self.groups.push((name.into(), models.into_iter().cloned().collect()));
        self
    }

    /// As [`Scoring::conditioning`].
    #[must_use]
    pub fn conditioning(self, conditioning: Conditioning) -> Self {
        Self { conditioning: Some(conditioning), ..self }
    }

    /// As [`Scoring::usual_protocol`].
    #[must_use]
    pub fn usual_protocol(self, usual_protocol: bool) -> Self {
        Self { usual_protocol, ..self }
    }

    /// Write the table and the runs' curves, as one page.
    #[must_use]
    pub fn html(self, path: Option<&Path>) -> Self {
        Self { html: path.map(Into::into), ..self }
    }

    /// Let that page replace a file.
    #[must_use]
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// The monitor hears how many games are done.
    pub fn run(&self, games: &Games, monitor: &Monitor) -> Result<Compared, Error> {
        require!(self.groups.len() > 1, InvalidInput, "a comparison needs two models or groups");
        if let Some((name, _)) = self.groups.iter().find(|group| group.1.is_empty()) {
            return Err(ErrorKind::InvalidInput.because(format_args!("{name} has no model")));
        }
        if let Some(name) = self.groups.iter().map(|group| &group.0).duplicates().next() {
            return Err(
                ErrorKind::InvalidInput.because(format_args!("two groups are named {name}"))
            );
        }
        self.compare(games, monitor).or_kind(ErrorKind::Other)
    }

    fn compare(&self, games: &Games, monitor: &Monitor) -> Result<Compared> {
        let claim = |path| files::claim_output(path, &games.paths, self.overwrite);
        let _claim = self.html.as_deref().map(claim).transpose()?;
        let first = &self.groups[0].1[0];
        let scoring = Scoring::new(first)
            .conditioning(self.conditioning.unwrap_or(Conditioning::Ratings))
            .usual_protocol(self.usual_protocol);
        let reader = games.for_model(first.loaded.config.tiers).reader(monitor);
        let player = reader.filter.player.as_deref();
        let mut contest = Contest::new(self.groups.iter().map(|it| (it.0.clone(), it.1.len())));
        let (mut page, mut number) = (ComparePage::default(), 0);
        let tally = reader.read(|batch| {
            let score = |model| scoring.scorer(model, player).score_all(&batch, monitor);
            let groups = self.groups.iter().map(|group| group.1.iter().map(score).try_collect());
            let groups: Vec<Vec<_>> = groups.try_collect()?;
            for game in 0..batch.len() {
                number += 1;
                let scores = groups.iter().map(|group| group.iter().map(|it| &it[game]).collect());
                contest.add(&scores.collect_vec(), |group, ply, bits| {
                    page.add(group, number, ply, bits)
                });
            }
            monitor.report(Progress::Done(number as u64));
            Ok(())
        })?;
        if contest.games == 0 {
            return Err(tally.nothing_left("").into());
        }
        let compared = Compared {
            games: contest.games,
            plies: contest.plies(),
            groups: contest.standings(),
            seed_spread: contest.seed_spread(),
            tally,
        };
        if let Some(path) = &self.html {
            for (name, models) in &self.groups {
                for folder in models.iter().filter_map(|model| model.folder.as_deref()) {
                    page.logs.push((name.clone(), Metrics::read(folder)?));
                }
            }
            let method = scoring.method(games, "each model", &scoring.scorer(first, player));
            let html = page.html(&compared.groups, &method, &compared.caveat())?;
            files::write_atomically(path, html.as_bytes())?;
        }
        Ok(compared)
    }
}
