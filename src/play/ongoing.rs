//! The game that a player is in. UCI never tells an engine how a game has ended.

use anyhow::Result;
use shakmaty::Color;

use super::chances;
use super::rivalry::{PastGame, Rivalry};
use crate::chess::{GameInfo, GameRecord, GameResult, Line, TimeControl};
use crate::model::Transformer;
use crate::predict::Likelihoods;
use crate::search::RawScore;

/// With winning chances this near to 0 or 100 at the last move, a game is taken for lost or won.
const DECIDED: f64 = 25.0;
/// An even game that ends sooner was given up, and not drawn.
const SHORTEST_DRAW: usize = 30;
const FEWEST_MOVES: usize = 3;

pub struct OngoingGame {
    pub opponent: String,
    /// As it was when the game began, like the level.
    pub rivalry: Rivalry,
    pub level: Option<u16>,
    pub side: Color,
    /// Up to the player's last move, with the clocks that it has seen.
    pub line: Line,
    pub time_control: Option<TimeControl>,
    /// Of that move.
    pub score: RawScore,
    /// Its own in a row, each in the game as it had left it. A caller may also ask about any position.
    pub moves_followed: usize,
    /// It has moved for the other side too, so there is no opponent to learn about.
    pub plays_both: bool,
}

impl OngoingGame {
    /// Moves may be taken back within a game, but not all of them.
    pub fn goes_on_in(&self, line: &Line) -> bool {
        line.moves().len() >= 2 && line.position_at(0) == self.line.position_at(0)
    }

    /// The player's, by the result or else by how things stood.
    pub fn points(&self, result: Option<GameResult>) -> Option<f64> {
        let result = result.or(self.line.claimed_ending().map(|it| it.result()));
        let guess = match chances(self.score) {
            chances if chances <= DECIDED => Some(0.0),
            chances if chances >= 100.0 - DECIDED => Some(1.0),
            _ => (self.line.moves().len() >= SHORTEST_DRAW).then_some(0.5),
        };
        let guess = guess.filter(|_| self.moves_followed >= FEWEST_MOVES);
        result.map(|it| 1.0 - it.index_for(self.side) as f64 / 2.0).or(guess)
    }

    /// `None` at full strength, which has no level to learn from.
    pub fn rated(&self, model: &Transformer, score: Option<f64>) -> Result<Option<PastGame>> {
        let Some(level) = self.level else { return Ok(None) };
        let (start, plies) = (self.line.position_at(0), self.line.moves().len());
        let clocks: Vec<_> = (0..plies).map(|ply| self.line.clock(ply + 2)).collect();
        let game = GameRecord {
            info: GameInfo {
                time_control: self.time_control.or(Some(TimeControl::RAPID)),
                ..GameInfo::default()
            },
            setup: (*start != Default::default()).then(|| start.clone().into()),
            moves: self.line.moves().into(),
            clocks: if self.time_control.is_some() { clocks } else { vec![] },
        };
        let theirs = Likelihoods::of_game(model, &game)?[!self.side];
        Ok((theirs.games > 0).then_some(PastGame {
            level,
            score,
            log_likelihoods: theirs.log_likelihoods,
        }))
    }
}
