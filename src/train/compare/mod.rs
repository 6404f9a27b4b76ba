//! Several models, or groups of seeds, on the same games.

mod contest;
mod page;

use std::path::{Path, PathBuf};

use anyhow::Result;
use derive_setters::Setters;
use itertools::Itertools;
use serde::Serialize;

use self::contest::Contest;
pub use self::contest::Standing;
use self::page::ComparePage;
use crate::base::Mark;
use crate::base::{Error, ErrorKind, Monitor, OrKind, OutputFile, Progress, require};
use crate::data::{Games, Tally};
use crate::model::Conditioning;
use crate::predict::Model;
use crate::predict::measure::Scoring;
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
/// let compared = comparing.run(&Games::example().games(2), &Monitor::new())?;
/// assert!(compared.groups[1].gain != 0.0 && compared.seed_spread.is_none());
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug, Default, Setters)]
pub struct Comparing {
    #[setters(skip)]
    groups: Vec<(String, Vec<Model>)>,
    /// As [`Scoring::conditioning`].
    conditioning: Conditioning,
    /// As [`Scoring::usual_protocol`].
    usual_protocol: bool,
    #[setters(skip)]
    html: Option<PathBuf>,
    /// Let the page replace a file.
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

    /// Write the table and the runs' curves, as one page.
    #[must_use]
    pub fn html(self, path: Option<&Path>) -> Self {
        Self { html: path.map(Into::into), ..self }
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
        let models = self.groups.iter().flat_map(|group| &group.1).flat_map(Model::paths);
        let inputs = models.chain(games.files()).collect_vec();
        let create = |path| OutputFile::create((path, Mark::PAGE), &inputs, self.overwrite);
        let html = self.html.as_deref().map(create).transpose()?;
        let scoring = Scoring::new(&self.groups[0].1[0]);
        let scoring = scoring.conditioning(self.conditioning).usual_protocol(self.usual_protocol);
        let games = &scoring.choice_of(games);
        let mut contest = Contest::new(self.groups.iter().map(|it| (it.0.clone(), it.1.len())));
        let (mut page, mut number) = (ComparePage::default(), 0);
        let tally = games.read(monitor, |batch| {
            let score = |model| scoring.with_model(model).score_all(&batch, &games.filter, monitor);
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
        if let Some(file) = html {
            for (name, models) in &self.groups {
                for folder in models.iter().filter_map(|model| model.folder.as_deref()) {
                    page.logs.push((name.clone(), Metrics::read(folder)?));
                }
            }
            let method = scoring.method(games, "each model");
            file.finish_with(&page.html(&compared.groups, &method, &compared.caveat())?)?;
        }
        Ok(compared)
    }
}
