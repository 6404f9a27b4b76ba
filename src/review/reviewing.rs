//! Telling a player what to work on.

use std::path::{Path, PathBuf};

use anyhow::Result;
use derive_setters::Setters;
use itertools::Itertools;
use serde::Serialize;

use super::page::review_page;
use super::{Annotator, Numbered, Repertoire, Review, Selection, Subject, drills, study};
use crate::base::{Error, ErrorKind, Mark, Monitor, OrKind, OutputFile, files, require};
use crate::chess::{Game, Side};
use crate::data::{Filter, Games, Tally};
use crate::model::Condition;
use crate::predict::Model;

/// What [`Reviewing`] has found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Reviewed {
    /// The findings.
    #[serde(flatten)]
    pub review: Review,
    /// What became of the games that were read.
    #[serde(flatten)]
    pub tally: Tally,
    /// The game that was reviewed, if there was just one.
    #[serde(skip)]
    pub only_game: Option<Game>,
    /// Where the drills were written.
    #[serde(skip)]
    pub drill_files: Vec<PathBuf>,
}

/// Finds one player's mistakes that are worth learning, their weaknesses and their openings.
///
/// ```
/// use plywood::{Games, Model, Monitor, Reviewing};
///
/// let games = Games::from_pgn("[Black \"Ann\"] 1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7# 1-0");
/// let review = Reviewing::new(&Model::built_in()?).rating(1000).run(&games, &Monitor::new())?.review;
/// assert_eq!((&*review.mistakes[0].played, &*review.mistakes[0].better), ("g8f6", "g7g6"));
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug, Setters)]
pub struct Reviewing {
    #[setters(skip)]
    model: Model,
    /// For the quick look at each move. The deeper searches grow with it.
    nodes: u32,
    /// How many mistakes to confirm and list.
    top: usize,
    /// Leave out so many plies of each game, which were not the player's choice.
    skip_plies: usize,
    /// The rating of the player and their opponents, in place of the games' own.
    #[setters(into)]
    rating: Option<u16>,
    #[setters(skip)]
    repertoire: Option<PathBuf>,
    #[setters(skip)]
    html: Option<PathBuf>,
    #[setters(skip)]
    drills: Option<PathBuf>,
    /// Let the page and the drills replace files.
    overwrite: bool,
}

impl Reviewing {
    /// For a quick look at each move.
    pub const NODES: u32 = 4000;

    /// Unless the games are chosen by their count or their dates, so many of the latest are taken.
    pub const LATEST_GAMES: u64 = 200;

    /// For the top 20 mistakes.
    pub fn new(model: &Model) -> Self {
        Self {
            model: model.clone(),
            nodes: Self::NODES,
            top: 20,
            skip_plies: 0,
            rating: None,
            repertoire: None,
            html: None,
            drills: None,
            overwrite: false,
        }
    }

    /// PGN with variations, to find where each game left it.
    #[must_use]
    pub fn repertoire(self, path: Option<&Path>) -> Self {
        Self { repertoire: path.map(Into::into), ..self }
    }

    /// Write the findings as one page.
    #[must_use]
    pub fn html(self, path: Option<&Path>) -> Self {
        Self { html: path.map(Into::into), ..self }
    }

    /// Write the mistakes as PGN for a study. One takes 64, so more go on in `NAME-2.pgn` and so on.
    #[must_use]
    pub fn drills(self, path: Option<&Path>) -> Self {
        Self { drills: path.map(Into::into), ..self }
    }

    /// Of the games' [`player`](Games::player), or the one who is in most of them, on all cores. The
    /// monitor hears how many games there are, and how many are done.
    pub fn run(&self, games: &Games, monitor: &Monitor) -> Result<Reviewed, Error> {
        let read = || Selection::of_one_player(games, Self::LATEST_GAMES, monitor);
        self.review(&games.files(), monitor, read).or_kind(ErrorKind::Other)
    }

    /// Of one side's moves in one game.
    pub fn game(&self, game: &Game, side: Side, monitor: &Monitor) -> Result<Reviewed, Error> {
        let only = Numbered { number: 1, link: None, record: game.record() };
        let name =
            Some(only.record.info.players[side.color()].name.clone()).filter(|it| !it.is_empty());
        let filter =
            Filter { color: Some(side), players: Vec::from_iter(name), ..Filter::default() };
        let mut tally = Tally::default();
        tally.read = 1;
        self.review(&[], monitor, || Ok(Selection { games: vec![only], filter, tally }))
            .or_kind(ErrorKind::Other)
    }

    fn review(
        &self,
        inputs: &[PathBuf],
        monitor: &Monitor,
        read: impl FnOnce() -> Result<Selection>,
    ) -> Result<Reviewed> {
        Condition::new().rating(self.rating).checked()?;
        let most = drills::MOST_DRILLS;
        require!(
            self.drills.is_none() || self.top <= most,
            InvalidInput,
            "there can be {most} drills at most"
        );
        if let Some((html, drills)) = self.html.as_ref().zip(self.drills.as_ref()) {
            let is_same = files::is_same(html, drills);
            require!(!is_same, InvalidInput, "the page and the drills are the same file");
        }
        let inputs = [inputs, &self.model.paths(), self.repertoire.as_slice()].concat();
        let create = |path: &Path, mark| OutputFile::create((path, mark), &inputs, self.overwrite);
        let html = self.html.as_deref().map(|path| create(path, Mark::PAGE)).transpose()?;
        let mut drill_files =
            self.drills.as_deref().map_or(vec![], |path| study::paths(path, self.top));
        let studies: Vec<_> =
            drill_files.iter().map(|path| create(path, study::MARK)).try_collect()?;
        let repertoire = self.repertoire.as_deref().map(Repertoire::open).transpose();
        let repertoire = repertoire.or_kind(ErrorKind::InvalidData)?;
        let subject = Subject::new(read()?, self.rating, &self.model.transformer)?;
        let subject = Subject { skipped_plies: self.skip_plies, ..subject };
        let annotator = Annotator::new(&self.model, self.nodes.max(1), monitor);
        let review = Review::new(&annotator, &subject, repertoire.as_ref(), self.top)?;
        html.map(|file| file.finish_with(&review_page(&review, &subject.tally)?)).transpose()?;
        let texts = study::studies(&drills::drills(&review.mistakes));
        drill_files.truncate(texts.len());
        studies.into_iter().zip(&texts).try_for_each(|(file, text)| file.finish_with(text))?;
        let only_game =
            subject.games.into_iter().exactly_one().ok().map(|it| Game::of(it.1.record, vec![]));
        Ok(Reviewed { review, tally: subject.tally, only_game, drill_files })
    }
}
