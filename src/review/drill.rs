//! Judging an answer to a review's mistake.

use serde::Deserialize;

use super::Reviewing;
use super::judgement::Judgement;
use super::mistake::{AS_GOOD, DEEPEST};
use crate::base::{Error, ErrorKind, OrKind};
use crate::chess::Game;
use crate::search::{Request, ShortSearch, StopRules};

/// Winning chances with which a slower win is no wrong answer.
const STILL_WON: f64 = 90.0;

/// A position to solve. It is read from the JSON of a [`Mistake`](crate::Mistake), and has its keys.
#[derive(Clone, Debug, Deserialize)]
pub struct Drill {
    /// The position.
    pub fen: String,
    /// The good moves, in UCI.
    pub accepted: Vec<String>,
}

impl Drill {
    /// The same for one position, in whichever game it arose.
    pub fn key(&self) -> String {
        self.fen.split(' ').take(3).collect::<Vec<_>>().join(" ")
    }

    /// Whether this legal move, in SAN or long algebraic, is a good one. One that is not in the list is
    /// searched, which takes about a tenth of a second.
    ///
    /// ```
    /// let drill = plywood::Drill { fen: plywood::Game::default().fen(), accepted: vec!["e2e4".into()] };
    /// assert!(drill.accepts("d4")? && !drill.accepts("g4")?);
    /// # Ok::<(), plywood::Error>(())
    /// ```
    pub fn accepts(&self, text: &str) -> Result<bool, Error> {
        let mut game = Game::from_fen(&self.fen)?;
        let (start, answer) = (game.line.clone(), game.parse_move(text)?.uci);
        if self.accepted.contains(&answer) {
            return Ok(true);
        }
        game.play_uci(&answer)?;
        let (request, nodes) =
            (Request::new(&start, StopRules::default()), DEEPEST * u64::from(Reviewing::NODES));
        let judged =
            ShortSearch::run(request, |it| Judgement::searched(it, game.line.moves()[0], nodes));
        let judged = judged.or_kind(ErrorKind::Other)?;
        Ok(judged.loss() <= AS_GOOD || judged.chances()[1] >= STILL_WON)
    }
}
