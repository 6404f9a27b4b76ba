//! Bits per ply, with slices, comparisons and reports.

use std::path::{Path, PathBuf};

use anyhow::Result;
use derive_setters::Setters;
use rayon::prelude::*;

use super::page::EntropyPage;
use super::score::USUAL_MIN_CLOCK;
use super::{Comparison, Judge, Report, ScoredPly, Totals, scored_plies};
use crate::base::Mark;
use crate::base::{Error, ErrorKind, Monitor, OrKind, OutputFile, Progress, files, require};
use crate::data::Repeats;
use crate::data::pgn::all_tags;
use crate::data::{BlockWriter, Filter, Games, TableFormat, Tally, WrittenGames};
use crate::model::{Condition, Conditioning};
use crate::predict::Model;

const MARK: Mark =
    Mark::Columns(&["opponent_rating", "legal_moves", "favourite_probability", "against_bits"]);
/// For each core, between two reports of progress: without a search, and with one.
const GAMES_AT_ONCE: [usize; 2] = [128, 4];

/// What [`Scoring`] has measured.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scores {
    /// Overall and by slice.
    pub report: Report,
    /// If there was another model.
    pub against: Option<Comparison>,
    /// Empty unless they were asked for.
    pub plies: Vec<ScoredPly>,
    /// What became of the games that were read.
    pub tally: Tally,
}

/// Measures how many bits a model spends on each move of some games, on all cores.
///
/// ```
/// use plywood::{Games, Model, Monitor, Scoring};
///
/// let scoring = Scoring::new(&Model::built_in()?).from_ply(11).keep_plies(true);
/// let scores = scoring.run(&Games::example().games(5), &Monitor::new())?;
/// assert!(scores.report.overall.bits_per_ply < 3.0);
/// assert_eq!(scores.plies[0].ply, 11);
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug, Setters)]
pub struct Scoring {
    #[setters(skip)]
    pub(crate) model: Model,
    #[setters(skip)]
    against: Option<Model>,
    /// What the model is told about each game.
    pub(super) conditioning: Conditioning,
    /// Tell the model this of both players, whatever the tags say. Slices still go by the tags.
    #[setters(into)]
    pub(super) rating: Option<u16>,
    /// The first ply that counts. White's first move is ply 1.
    pub(super) from_ply: usize,
    /// As published figures do: start at ply 11, and stop when the mover has under 30 seconds.
    pub(super) usual_protocol: bool,
    /// Without it, the model sees each position as a bare FEN.
    pub(super) history: bool,
    /// Also give the bits without the mask of legal moves.
    unmasked: bool,
    /// Return a row for each ply, in [`Scores::plies`].
    keep_plies: bool,
    /// With its nodes for each ply.
    #[setters(skip)]
    pub(crate) search: Option<(Judge, u32)>,
    /// Seeds the resampling behind the intervals.
    seed: u64,
    #[setters(skip)]
    html: Option<PathBuf>,
    #[setters(skip)]
    csv: Option<PathBuf>,
    /// Let the page and the rows replace files.
    overwrite: bool,
}

impl Scoring {
    /// Of every move, with the model told all that the tags say.
    pub fn new(model: &Model) -> Self {
        Self {
            model: model.clone(),
            against: None,
            conditioning: Conditioning::Ratings,
            rating: None,
            from_ply: 1,
            usual_protocol: false,
            history: true,
            unmasked: false,
            keep_plies: false,
            search: None,
            seed: 0,
            html: None,
            csv: None,
            overwrite: false,
        }
    }

    /// Also score with this model, and give the gain over it.
    #[must_use]
    pub fn against(self, model: Option<&Model>) -> Self {
        Self { against: model.cloned(), ..self }
    }

    /// Write a report, as one page.
    #[must_use]
    pub fn html(self, path: Option<&Path>) -> Self {
        Self { html: path.map(Into::into), ..self }
    }

    /// Write a row for each ply. The file's ending chooses TSV, NDJSON or Parquet, and any other CSV.
    #[must_use]
    pub fn csv(self, path: Option<&Path>) -> Self {
        Self { csv: path.map(Into::into), ..self }
    }

    /// The monitor hears how many games are done.
    pub fn run(&self, games: &Games, monitor: &Monitor) -> Result<Scores, Error> {
        Condition::new().rating(self.rating).checked()?;
        require!(
            self.rating.is_none() || self.conditioning == Conditioning::Ratings,
            InvalidInput,
            "a rating can be given only to a model that is told ratings"
        );
        self.score(&self.choice_of(games), monitor).or_kind(ErrorKind::Other)
    }

    pub(crate) fn choice_of(&self, games: &Games) -> Games {
        games
            .by_side()
            .with_repeats(Repeats::Noted)
            .tiers(games.filter.tiers.unwrap_or(self.model.transformer.config.tiers))
    }

    /// For its figures alone.
    pub(crate) fn with_model(&self, model: &Model) -> Self {
        Self { model: model.clone(), keep_plies: false, csv: None, ..self.clone() }
    }

    pub(super) fn has_rows(&self) -> bool {
        self.keep_plies || self.csv.is_some()
    }

    fn score(&self, games: &Games, monitor: &Monitor) -> Result<Scores> {
        if let Some((html, csv)) = self.html.as_ref().zip(self.csv.as_ref()) {
            require!(
                !files::is_same(html, csv),
                InvalidInput,
                "--html and --csv name the same file"
            );
        }
        let models = self.against.iter().chain([&self.model]).flat_map(Model::paths);
        let inputs: Vec<_> = models.chain(games.files()).collect();
        let create = |path: Option<&Path>, mark| {
            path.map(|path| OutputFile::create((path, mark), &inputs, self.overwrite)).transpose()
        };
        let html = create(self.html.as_deref(), Mark::PAGE)?;
        let columns = |plies: &[_]| ScoredPly::columns(plies, self.search.is_some());
        let format = self
            .csv
            .as_deref()
            .and_then(|it| TableFormat::of_file(it).ok())
            .unwrap_or(TableFormat::Csv);
        let table = create(self.csv.as_deref(), MARK)?;
        let mut table =
            table.map(|file| BlockWriter::new(file, format, &columns(&[]))).transpose()?;
        let rival = self.against.as_ref().map(|rival| self.with_model(rival));
        let (mut totals, mut rival_totals) = (Totals::default(), Totals::default());
        let (mut page, mut plies, mut done) = (EntropyPage::default(), vec![], 0);
        let at_once =
            GAMES_AT_ONCE[usize::from(self.search.is_some())] * rayon::current_num_threads();
        let mut written = WrittenGames::new(games, monitor);
        while let some @ [_, ..] = &mut written.next(at_once.max(self.model.games_at_once()))?[..] {
            let kept = some
                .iter_mut()
                .filter_map(|it| Some((it.game.take()?, (it.kept_number as usize, &it.text))));
            let (batch, origins): (Vec<_>, Vec<_>) = kept.unzip();
            let score = |job: &Self| job.score_all(&batch, &games.filter, monitor);
            let (scores, rivals) =
                (score(self)?, rival.as_ref().map(score).transpose()?.unwrap_or_default());
            totals.add(&scores);
            rival_totals.add(&rivals);
            for index in (0..batch.len()).filter(|_| html.is_some()) {
                page.add(origins[index].0, &batch[index], &scores[index]);
            }
            let rows_of = |index: usize| {
                let (number, text) = origins[index];
                let rows = scored_plies(
                    (number, &all_tags(text)),
                    &batch[index],
                    &scores[index],
                    rivals.get(index),
                );
                (
                    table.is_some().then(|| columns(&rows)),
                    if self.keep_plies { rows } else { vec![] },
                )
            };
            let with_rows = (0..batch.len()).into_par_iter().filter(|_| self.has_rows());
            let (blocks, rows): (Vec<_>, Vec<_>) = with_rows.map(rows_of).unzip();
            table
                .as_mut()
                .map(|table| table.add(blocks.into_iter().flatten().collect()))
                .transpose()?;
            plies.extend(rows.into_iter().flatten());
            done += batch.len() as u64;
            monitor.report(Progress::Done(done));
        }
        let tally = written.tally().clone();
        if totals.games() == 0 {
            let advice = if self.first_ply() > 1 { "; none reaches --from-ply" } else { "" };
            return Err(tally.nothing_left(advice).into());
        }
        let report = totals.report(self.unmasked, self.seed);
        let against = rival.map(|_| totals.against(&rival_totals, self.seed));
        if let Some(table) = table {
            table.finish()?;
        }
        if let Some(file) = html {
            let covers = against
                .as_ref()
                .map(|it| format!("The gain's interval covers {}.", it.interval_covers));
            let method =
                [Some(self.method(games, &self.model_name())), report.limited_ratings(), covers];
            let method = itertools::join(method.iter().flatten(), " ");
            file.finish_with(&page.html(&report, against.as_ref(), &method)?)?;
        }
        Ok(Scores { report, against, plies, tally })
    }

    fn model_name(&self) -> String {
        match self.model.folder.as_deref() {
            Some(folder) => format!("the model {}", last_part(folder)),
            None if self.model.fitted_player().is_some() => "a fitted model".into(),
            None => "the built-in model".into(),
        }
    }

    pub(crate) fn method(&self, games: &Games, model: &str) -> String {
        let Filter { players, color, .. } = &games.filter;
        let mut games: Vec<_> = games.paths.iter().map(|path| last_part(path)).collect();
        games.extend(games.is_empty().then(|| "Some games".into()));
        let condition = self.conditioning;
        let mut text = format!(
            "{:.300}, scored by {model} over the legal moves, from ply {}. Condition: {condition}.",
            games.join(", "),
            self.first_ply()
        );
        text.extend(
            self.usual_protocol.then(|| {
                format!(" A game stops when the mover has under {USUAL_MIN_CLOCK} seconds.")
            }),
        );
        text.extend(self.rating.map(|it| format!(" Every player was taken for {it}.")));
        text.extend(
            (!players.is_empty())
                .then(|| format!(" Only the moves of {} count.", players.join(", "))),
        );
        text.extend(color.map(|side| format!(" Only moves with {side} count.")));
        text.extend(self.model.is_thinking.then_some(" Short searches corrected the model."));
        text.extend((!self.history).then_some(" The model saw no earlier moves."));
        text
    }
}

/// A page is made to be passed on, so it names no folder.
fn last_part(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}
