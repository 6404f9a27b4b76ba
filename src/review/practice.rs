//! Drilling a review's mistakes. One that is missed comes again sooner.

use serde::{Deserialize, Serialize};

use super::Reviewing;
use super::judgement::Judgement;
use super::mistake::{AS_GOOD, DEEPEST};
use crate::base::{Error, ErrorKind, OrKind};
use crate::chess::Game;
use crate::search::{Request, ShortSearch, StopRules};

/// Winning chances with which a slower win is no wrong answer.
const STILL_WON: f64 = 90.0;
const DAY: u64 = 24 * 3600;
/// Seconds until the next try, by the number of good answers in a row.
const PAUSES: [u64; 6] = [60, DAY, 3 * DAY, 9 * DAY, 27 * DAY, 81 * DAY];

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

/// How someone has done on one drill. Times are seconds since 1970.
///
/// ```
/// let practice = plywood::Practice::default().after(true, 0).after(true, 100);
/// assert_eq!((practice.streak, practice.due), (2, 100 + 3 * 24 * 3600));
/// ```
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Practice {
    /// In all.
    pub tries: u32,
    /// Good answers in a row.
    pub streak: usize,
    /// When it is to be asked again.
    pub due: u64,
}

impl Practice {
    /// With one more answer.
    #[must_use]
    pub fn after(self, is_good: bool, now: u64) -> Self {
        let streak = if is_good { self.streak.saturating_add(1) } else { 0 };
        Self {
            tries: self.tries.saturating_add(1),
            streak,
            due: now + PAUSES[streak.min(PAUSES.len() - 1)],
        }
    }

    /// A key to sort by: those that are due again, then the new ones, then the others by their time.
    pub fn turn(&self, now: u64) -> (u64, bool) {
        if self.tries == 0 { (now, true) } else { (self.due, false) }
    }
}
