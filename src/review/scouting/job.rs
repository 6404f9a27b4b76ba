//! Scouting an opponent.

use std::path::{Path, PathBuf};

use anyhow::Result;
use derive_setters::Setters;
use itertools::Itertools;

use super::advice::Adviser;
use super::dossier::{holes, lines};
use super::forecast::{Choice, Forecast};
use super::history::History;
use super::{Basis, Scouted};
use crate::base::{Error, ErrorKind, Mark, Monitor, OrKind, OutputFile, files, require};
use crate::chess::{Line, Side, folded};
use crate::data::{Filter, Games};
use crate::model::Condition;
use crate::predict::Model;
use crate::review::selection::unknown_player;
use crate::review::slips::misplayed;
use crate::review::{Annotator, Exploring, Repertoire, Reviewing, Selection, Subject, study};
use crate::train::{FEWEST_GAMES, PlayerGames, fit};

/// A chapter of a Lichess study takes no more moves.
const MOST_POSITIONS: usize = 3000;
/// Half of them are the user's, and each of those takes many searches.
const PLANNED_POSITIONS: usize = 60;

/// Fits the model to an opponent, and finds what they will play and what to play against them.
///
/// ```
/// use plywood::{Games, Model, Monitor, Scouting, Side};
///
/// let pgn: String = (1..=9).map(|day| format!("[White \"Ann\"][Date \"2024.01.0{day}\"] 1. b3 e5 2. Bb2 1-0\n")).collect();
/// let scouting = Scouting::new(&Model::built_in()?, Side::White).positions(10).nodes(100);
/// let scouted = scouting.run(&Games::from_pgn(pgn), &Monitor::new())?;
/// assert_eq!((&*scouted.tree[0].san, scouted.tree[0].experience.games), ("1. b3", 9));
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug, Setters)]
pub struct Scouting {
    #[setters(skip)]
    model: Model,
    #[setters(skip)]
    color: Side,
    /// The most that the tree may have, up to 3,000.
    positions: usize,
    /// For a quick look at their replies. The deeper searches grow with it.
    nodes: u32,
    /// The user's own. By default it is the opponent's.
    #[setters(into)]
    rating: Option<u16>,
    /// Seeds the fit.
    seed: u64,
    #[setters(skip)]
    repertoire: Option<PathBuf>,
    /// The same as its name and its text.
    #[setters(skip)]
    pub(crate) study: Option<(String, String)>,
    #[setters(skip)]
    html: Option<PathBuf>,
    #[setters(skip)]
    out: Option<PathBuf>,
    /// Let the page and the PGN replace files.
    overwrite: bool,
}

impl Scouting {
    /// Unless the games are chosen by their count or their dates, so many of the latest are taken.
    pub const LATEST_GAMES: u64 = 1000;
    /// Of the tree.
    pub const POSITIONS: usize = 200;

    /// `color` is the opponent's. A model that is fitted to them already is taken as it is.
    pub fn new(model: &Model, color: Side) -> Self {
        Self {
            model: model.clone(),
            color,
            positions: Self::POSITIONS,
            nodes: Exploring::NODES,
            rating: None,
            seed: 0,
            repertoire: None,
            study: None,
            html: None,
            out: None,
            overwrite: false,
        }
    }

    /// The user's own, as PGN with variations.
    #[must_use]
    pub fn repertoire(self, path: Option<&Path>) -> Self {
        Self { repertoire: path.map(Into::into), ..self }
    }

    /// Write it all as one page.
    #[must_use]
    pub fn html(self, path: Option<&Path>) -> Self {
        Self { html: path.map(Into::into), ..self }
    }

    /// Write it all as [PGN for a study](Scouted::to_pgn).
    #[must_use]
    pub fn out(self, path: Option<&Path>) -> Self {
        Self { out: path.map(Into::into), ..self }
    }

    /// Of the games' [`player`](Games::player), or the one who is in most of them, on all cores. It needs
    /// five of their games with that colour. The monitor hears of the fit.
    pub fn run(&self, games: &Games, monitor: &Monitor) -> Result<Scouted, Error> {
        self.scout(games, monitor).or_kind(ErrorKind::Other)
    }

    fn scout(&self, games: &Games, monitor: &Monitor) -> Result<Scouted> {
        Condition::new().rating(self.rating).checked()?;
        let is_in_range = (1..=MOST_POSITIONS).contains(&self.positions);
        require!(is_in_range, InvalidInput, "a tree has from 1 to {MOST_POSITIONS} positions");
        if let Some((html, out)) = self.html.as_ref().zip(self.out.as_ref()) {
            require!(
                !files::is_same(html, out),
                InvalidInput,
                "the page and the PGN are the same file"
            );
        }
        let inputs = [&games.files()[..], &self.model.paths(), self.repertoire.as_slice()].concat();
        let create = |path: &Option<PathBuf>, mark| {
            path.as_deref()
                .map(|path| OutputFile::create((path, mark), &inputs, self.overwrite))
                .transpose()
        };
        let (html, out) = (create(&self.html, Mark::PAGE)?, create(&self.out, study::MARK)?);
        let repertoire = self.read_repertoire().transpose().or_kind(ErrorKind::InvalidData)?;
        let selection = Selection::of_one_player(
            &games.clone().color(self.color),
            Self::LATEST_GAMES,
            monitor,
        )?;
        let records = selection.games.iter().map(|it| &it.record);
        let has_names =
            records.clone().flat_map(|it| it.info.players.iter()).any(|it| !it.name.is_empty());
        // Everyone who had that colour would pass for one person.
        if selection.filter.players.is_empty() && has_names {
            return Err(unknown_player(records));
        }
        let subject = Subject::new(selection, None, &self.model.transformer)?;
        let (Subject { name, .. }, count, color) = (&subject, subject.games.len(), self.color);
        require!(
            count >= FEWEST_GAMES,
            NoGames,
            "scouting needs at least {FEWEST_GAMES} games, and {name:?} has {count} with {color}"
        );
        let scouted = self.dossier(&subject, repertoire.as_ref(), monitor)?;
        html.map(|file| file.finish_with(&scouted.page()?)).transpose()?;
        out.map(|file| file.finish_with(&scouted.to_pgn())).transpose()?;
        Ok(scouted)
    }

    fn read_repertoire(&self) -> Option<Result<Repertoire>> {
        let parse = |name: &str, pgn: &[u8]| Repertoire::for_side(name, pgn, !self.color.color());
        let open = |path: &Path| parse(&path.display().to_string(), &files::read_small(path)?);
        let kept = || self.study.as_ref().map(|(name, pgn)| parse(name, pgn.as_bytes()));
        self.repertoire.as_deref().map(open).or_else(kept)
    }

    fn fitted(&self, subject: &Subject, monitor: &Monitor) -> Result<Model> {
        if self.model.fitted_player().is_some_and(|it| folded(&it.name) == folded(&subject.name)) {
            return Ok(self.model.clone());
        }
        let records = subject.games.iter().map(|it| it.1.record.clone()).collect();
        let theirs = Filter {
            players: vec![subject.name.clone()],
            color: Some(self.color),
            ..Filter::default()
        };
        Ok(fit(
            &self.model,
            &PlayerGames::of(records, theirs, subject.tally.clone()),
            self.seed,
            monitor,
        )?
        .0)
    }

    fn dossier(
        &self,
        subject: &Subject,
        repertoire: Option<&Repertoire>,
        monitor: &Monitor,
    ) -> Result<Scouted> {
        let (fitted, their_side) = (&self.fitted(subject, monitor)?, self.color.color());
        let (rating, time_control) =
            fitted.fitted_player().map_or((None, None), |it| (it.rating, it.time_control));
        let rating = rating.unwrap_or(subject.rating);
        let mut condition = Condition::new().rating(rating).time_control(time_control);
        condition.ratings[!their_side] = self.rating.or(Some(rating));
        condition.early = subject.games.iter().all(|it| it.1.record.info.date.is_early());
        let (history, replier) =
            (&History::of(subject), &Annotator::new(fitted, self.nodes.max(1), monitor));
        let people = &if self.model.fitted_player().is_some() {
            Model::built_in()?
        } else {
            self.model.clone()
        };
        let forecast = Forecast { history, their_side, fitted, people, condition, monitor };
        let adviser = Adviser { replier, people, condition };
        let prepared = |line: &Line| repertoire.map_or(vec![], |it| it.moves(line.position()));
        let each_prepared = |line: &Line| {
            let (moves, basis) = (prepared(line), Basis::Repertoire);
            let probability = 1.0 / moves.len() as f64;
            Ok(moves
                .into_iter()
                .map(|played| Choice { played, probability, basis, recommendation: None })
                .collect_vec())
        };
        let advised = |line: &Line| {
            let (played, advice) = adviser.advise(line, &prepared(line))?;
            let basis = if prepared(line).contains(&played) {
                Basis::Repertoire
            } else {
                Basis::Recommended
            };
            Ok(vec![Choice { played, probability: 1.0, basis, recommendation: Some(advice) }])
        };
        let trees = || {
            let Some(repertoire) = repertoire else {
                return Ok((forecast.against_anyone(self.positions)?, vec![]));
            };
            let tree = forecast.grow(self.positions, each_prepared)?;
            holes(&tree, repertoire, history, &adviser).map(|holes| (tree, holes))
        };
        let faults = || {
            let annotator = Annotator::new(
                people,
                (self.nodes.saturating_mul(Reviewing::NODES / Exploring::NODES)).max(1),
                monitor,
            );
            misplayed(&annotator, subject, &history.slips(&annotator)?)
        };
        let plan = || forecast.grow(PLANNED_POSITIONS.min(self.positions), advised);
        let (plan, (trees, misplayed)) = rayon::join(plan, || (trees(), faults()));
        let (plan, (tree, holes)) = (plan?, trees?);
        Ok(Scouted {
            player: subject.name.clone(),
            color: self.color,
            rating,
            rating_from: subject.rating_from,
            games: subject.games.len(),
            span: subject.span.clone(),
            tree,
            holes,
            misplayed: misplayed?,
            lines: lines(&plan),
            plan,
            tally: subject.tally.clone(),
        })
    }
}
