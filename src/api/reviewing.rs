//! Telling a player what to work on.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use shakmaty::Color;

use super::games::WrittenGames;
use super::{Condition, Error, ErrorKind, Games, Model, Monitor, Review, Side, Tally};
use crate::base::{OrKind, files, require};
use crate::data::Written;
use crate::data::pgn::all_tags;
use crate::report::review_page;
use crate::review::{Numbered, Repertoire, Subject, drills};

const MOST_GAMES: usize = 20_000;
/// Of an account, unless there is a limit.
const LATEST_GAMES: u64 = 200;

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
#[derive(Clone, Debug)]
pub struct Reviewing {
    model: Model,
    nodes: u32,
    top: usize,
    skipped_plies: usize,
    rating: Option<u16>,
    side: Option<Side>,
    repertoire: Option<PathBuf>,
    html: Option<PathBuf>,
    drills: Option<PathBuf>,
    overwrite: bool,
}

/// From a tag that Lichess or chess.com writes.
fn link(text: &str) -> Option<String> {
    let is_game = |url: &String| {
        let path = ["https://lichess.org/", "https://www.chess.com/"]
            .iter()
            .find_map(|it| url.strip_prefix(it));
        path.is_some_and(|it| {
            !it.is_empty() && it.chars().all(|it| it.is_ascii_alphanumeric() || it == '/')
        })
    };
    let tags = all_tags(text).into_iter().filter(|it| ["Site", "Link"].contains(&&*it.0));
    tags.map(|it| it.1).find(is_game)
}

impl Reviewing {
    /// For a quick look at each move.
    pub const NODES: u32 = 4000;

    /// For the top 20 mistakes.
    pub fn new(model: &Model) -> Self {
        Self {
            model: model.clone(),
            nodes: Self::NODES,
            top: 20,
            skipped_plies: 0,
            rating: None,
            side: None,
            repertoire: None,
            html: None,
            drills: None,
            overwrite: false,
        }
    }

    /// For the quick look at each move. The deeper searches grow with it.
    #[must_use]
    pub fn nodes(self, nodes: u32) -> Self {
        Self { nodes: nodes.max(1), ..self }
    }

    /// How many mistakes to confirm and list.
    #[must_use]
    pub fn top(self, top: usize) -> Self {
        Self { top, ..self }
    }

    /// The rating of the player and their opponents, in place of the games' own.
    #[must_use]
    pub fn rating(self, rating: impl Into<Option<u16>>) -> Self {
        Self { rating: rating.into(), ..self }
    }

    /// Leave out so many plies of each game, which were not the player's choice.
    #[must_use]
    pub fn skip_plies(self, skipped_plies: usize) -> Self {
        Self { skipped_plies, ..self }
    }

    /// Only their games with this colour.
    #[must_use]
    pub fn side(self, side: impl Into<Option<Side>>) -> Self {
        Self { side: side.into(), ..self }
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

    /// Write the mistakes as PGN for a study.
    #[must_use]
    pub fn drills(self, path: Option<&Path>) -> Self {
        Self { drills: path.map(Into::into), ..self }
    }

    /// Let those replace files.
    #[must_use]
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// Of the games' [`player`](Games::player), or the one who is in most of them, on all cores. The
    /// monitor hears how many games there are, and how many are done.
    pub fn run(&self, games: &Games, monitor: &Monitor) -> Result<Reviewed, Error> {
        Condition::new().rating(self.rating).checked()?;
        self.review(games, monitor).or_kind(ErrorKind::Other)
    }

    fn subject(&self, games: &Games, monitor: &Monitor) -> Result<(Subject, Tally)> {
        let reader = games.for_review(LATEST_GAMES).reader(monitor);
        let (mut written, mut all, mut number) = (WrittenGames::new(&reader), vec![], 0);
        while let Some(Written { text, game, .. }) = written.next(1)?.pop() {
            number += 1;
            all.extend(game.map(|record| Numbered { number, link: link(&text), record }));
            require!(
                all.len() <= MOST_GAMES,
                InvalidInput,
                "a review takes at most {MOST_GAMES} games; choose some with --player, --since or --games"
            );
        }
        let tally = written.tally().clone();
        anyhow::ensure!(!all.is_empty(), tally.nothing_left(""));
        let (name, color) = (
            reader.filter.player.as_deref(),
            self.side.map(|it| Color::from_white(it == Side::White)),
        );
        let subject = Subject::new(all, name, color, self.rating, &self.model.loaded)?;
        let subject = Subject { skipped_plies: self.skipped_plies, ..subject };
        require!(
            !subject.games.is_empty(),
            NoGames,
            "{:?} has no game with that colour",
            subject.name
        );
        Ok((subject, tally))
    }

    fn review(&self, games: &Games, monitor: &Monitor) -> Result<Reviewed> {
        if let Some((html, drills)) = self.html.as_ref().zip(self.drills.as_ref()) {
            let is_same = files::is_same(html, drills);
            require!(!is_same, InvalidInput, "the page and the drills are the same file");
        }
        let claim = |path: &PathBuf| {
            files::claim_output(path, games.paths.iter().chain(&self.repertoire), self.overwrite)
        };
        let _claims: Vec<_> =
            self.html.iter().chain(&self.drills).map(claim).collect::<Result<_>>()?;
        let repertoire = self.repertoire.as_deref().map(Repertoire::open).transpose();
        let repertoire = repertoire.or_kind(ErrorKind::InvalidData)?;
        let (subject, tally) = self.subject(games, monitor)?;
        let examiner = self.model.examiner(self.nodes, monitor);
        let review = Review::new(&examiner, &subject, repertoire.as_ref(), self.top)?;
        if let Some(path) = &self.html {
            files::write_atomically(path, review_page(&review, &tally)?.as_bytes())?;
        }
        if let Some(path) = &self.drills {
            files::write_atomically(path, drills(&review.mistakes)?.as_bytes())?;
        }
        Ok(Reviewed { review, tally })
    }
}
