//! Bits per ply, with slices, comparisons and reports.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{
    Comparison, Condition, Conditioning, Error, ErrorKind, Games, Model, Monitor, Progress, Report,
    ScoredPly, Tally,
};
use crate::base::{OrKind, files, require};
use crate::measure::{Scorer, Totals, scored_plies};
use crate::report::{EntropyPage, PlyTable};

/// What Maia and its successors leave out: the first plies, and all from a clock this low.
const USUAL_FIRST_PLY: usize = 11;
const USUAL_MIN_CLOCK: f32 = 30.0;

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
/// let scores = scoring.run(&Games::example().limit(5), &Monitor::new())?;
/// assert!(scores.report.overall.bits_per_ply < 3.0);
/// assert_eq!(scores.plies[0].ply, 11);
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scoring {
    model: Model,
    against: Option<Model>,
    conditioning: Conditioning,
    rating: Option<u16>,
    from_ply: usize,
    usual_protocol: bool,
    history: bool,
    unmasked: bool,
    keep_plies: bool,
    seed: u64,
    html: Option<PathBuf>,
    csv: Option<PathBuf>,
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

    /// What the model is told about each game.
    #[must_use]
    pub fn conditioning(self, conditioning: Conditioning) -> Self {
        Self { conditioning, ..self }
    }

    /// Tell the model this of both players, whatever the tags say. Slices still go by the tags.
    #[must_use]
    pub fn rating(self, rating: impl Into<Option<u16>>) -> Self {
        Self { rating: rating.into(), ..self }
    }

    /// The first ply that counts. White's first move is ply 1.
    #[must_use]
    pub fn from_ply(self, ply: usize) -> Self {
        Self { from_ply: ply, ..self }
    }

    /// As published figures do: start at ply 11, and stop when the mover has under 30 seconds.
    #[must_use]
    pub fn usual_protocol(self, usual_protocol: bool) -> Self {
        Self { usual_protocol, ..self }
    }

    /// Without it, the model sees each position as a bare FEN.
    #[must_use]
    pub fn history(self, history: bool) -> Self {
        Self { history, ..self }
    }

    /// Also give the bits without the mask of legal moves.
    #[must_use]
    pub fn unmasked(self, unmasked: bool) -> Self {
        Self { unmasked, ..self }
    }

    /// Return a row for each ply, in [`Scores::plies`].
    #[must_use]
    pub fn keep_plies(self, keep_plies: bool) -> Self {
        Self { keep_plies, ..self }
    }

    /// Seeds the resampling behind the intervals.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Write a report, as one page.
    #[must_use]
    pub fn html(self, path: Option<&Path>) -> Self {
        Self { html: path.map(Into::into), ..self }
    }

    /// Write a row for each ply.
    #[must_use]
    pub fn csv(self, path: Option<&Path>) -> Self {
        Self { csv: path.map(Into::into), ..self }
    }

    /// Let those files replace others.
    #[must_use]
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// The monitor hears how many games are done.
    pub fn run(&self, games: &Games, monitor: &Monitor) -> Result<Scores, Error> {
        Condition::new().rating(self.rating).checked()?;
        require!(
            self.rating.is_none() || self.conditioning == Conditioning::Ratings,
            InvalidInput,
            "a rating can be given only to a model that is told ratings"
        );
        let _claims = self.claim_outputs(games).or_kind(ErrorKind::Other)?;
        self.score(games, monitor).or_kind(ErrorKind::Other)
    }

    fn claim_outputs(&self, games: &Games) -> Result<Vec<files::Claim>> {
        if let Some((html, csv)) = self.html.as_ref().zip(self.csv.as_ref()) {
            require!(
                !files::is_same(html, csv),
                InvalidInput,
                "--html and --csv name the same file"
            );
        }
        let claim = |path: &PathBuf| files::claim_output(path, &games.paths, self.overwrite);
        self.html.iter().chain(&self.csv).map(claim).collect()
    }

    fn score(&self, games: &Games, monitor: &Monitor) -> Result<Scores> {
        let reader = games.for_model(self.model.loaded.config.tiers).reader(monitor);
        let player = reader.filter.player.as_deref();
        let scorer = self.scorer(&self.model, player);
        let rival = self.against.as_ref().map(|rival| self.scorer(rival, player));
        let (mut totals, mut rival_totals) = (Totals::default(), Totals::default());
        let mut table = self.csv.as_deref().map(PlyTable::create).transpose()?;
        let (mut page, mut plies, mut number) = (EntropyPage::default(), vec![], 0);
        let tally = reader.read(|batch| {
            let scores = scorer.score_all(&batch, monitor)?;
            let rivals =
                rival.map(|it| it.score_all(&batch, monitor)).transpose()?.unwrap_or_default();
            totals.add(&scores);
            rival_totals.add(&rivals);
            for (index, (game, score)) in batch.iter().zip(&scores).enumerate() {
                number += 1;
                if self.html.is_some() {
                    page.add(number, game, score);
                }
                if table.is_some() || self.keep_plies {
                    for ply in scored_plies(number, game, score, rivals.get(index)) {
                        table.as_mut().map(|table| table.add(&ply)).transpose()?;
                        plies.extend(self.keep_plies.then_some(ply));
                    }
                }
            }
            monitor.report(Progress::Done(number as u64));
            Ok(())
        })?;
        if totals.games() == 0 {
            let advice = if scorer.from_ply > 1 { "; none reaches --from-ply" } else { "" };
            return Err(tally.nothing_left(advice).into());
        }
        let report = totals.report(self.unmasked, self.seed);
        let against = rival.map(|_| totals.against(&rival_totals, self.seed));
        table.map(PlyTable::finish).transpose()?;
        if let Some(path) = &self.html {
            let method = self.method(games, &self.model_name(), &scorer);
            let html = page.html(&report, against.as_ref(), &method)?;
            files::write_atomically(path, html.as_bytes())?;
        }
        Ok(Scores { report, against, plies, tally })
    }

    pub(super) fn scorer<'a>(&self, model: &'a Model, player: Option<&'a str>) -> Scorer<'a> {
        Scorer {
            conditioning: self.conditioning,
            rating: self.rating,
            from_ply: if self.usual_protocol { USUAL_FIRST_PLY } else { self.from_ply },
            min_clock: if self.usual_protocol { USUAL_MIN_CLOCK } else { 0.0 },
            player,
            history: self.history,
            ..model.scorer()
        }
    }

    fn model_name(&self) -> String {
        match self.model.folder.as_deref() {
            Some(folder) => format!("the model {}", last_part(folder)),
            None if self.model.fitted_player().is_some() => "a fitted model".into(),
            None => "the built-in model".into(),
        }
    }

    pub(super) fn method(&self, games: &Games, model: &str, scorer: &Scorer) -> String {
        let mut games: Vec<_> = games.paths.iter().map(|path| last_part(path)).collect();
        games.extend(games.is_empty().then(|| "Some games".into()));
        let condition = format!("{:?}", self.conditioning).to_lowercase();
        let mut text = format!(
            "{:.300}, scored by {model} over the legal moves, from ply {}. Condition: {condition}.",
            games.join(", "),
            scorer.from_ply
        );
        text.extend(
            self.usual_protocol.then(|| {
                format!(" A game stops when the mover has under {USUAL_MIN_CLOCK} seconds.")
            }),
        );
        text.extend(self.rating.map(|it| format!(" Every player was taken for {it}.")));
        text.extend(scorer.player.map(|name| format!(" Only the moves of {name} count.")));
        text.extend(self.model.is_thinking.then_some(" Short searches corrected the model."));
        text.extend((!self.history).then_some(" The model saw no earlier moves."));
        text
    }
}

/// A page is made to be passed on, so it names no folder.
fn last_part(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}
