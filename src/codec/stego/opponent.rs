//! The side that carries nothing.

use std::ops::ControlFlow;
use std::time::Duration;

use crate::base::{Error, ErrorKind, OrKind};
use crate::chess::{Game, GameResult, Move};
use crate::play::arena::{EngineCommand, Forfeit, UciEngine};
use crate::play::uci::Go;

const PATIENCE: Duration = Duration::from_secs(30);

/// Plays against the side whose moves carry a message.
pub trait Opponent {
    /// Before each game.
    fn new_game(&mut self) -> Result<(), Error>;
    /// A legal move, or the end of the game.
    fn reply(&mut self, game: &Game) -> Result<ControlFlow<GameResult, Move>, Error>;
    /// After each game.
    fn game_over(&mut self, _game: &Game) {}
}

/// A UCI engine as an [`Opponent`].
pub struct EngineOpponent {
    engine: UciEngine,
    move_time: Duration,
}

impl EngineOpponent {
    /// It gets so long for each move.
    pub fn start(command: &EngineCommand, move_time: Duration) -> Result<Self, Error> {
        Ok(Self { engine: command.start(PATIENCE).or_kind(ErrorKind::Other)?, move_time })
    }
}

fn failure(forfeit: Forfeit) -> Error {
    ErrorKind::Other.because(format_args!("the engine {}", forfeit.describe()))
}

impl Opponent for EngineOpponent {
    fn new_game(&mut self) -> Result<(), Error> {
        self.engine.new_game(PATIENCE).map_err(failure)
    }

    fn reply(&mut self, game: &Game) -> Result<ControlFlow<GameResult, Move>, Error> {
        let go = Go { move_time: Some(self.move_time.as_millis() as u64), ..Go::default() };
        let answer = self
            .engine
            .ask(&game.line, go, PATIENCE + self.move_time, &|| false)
            .map_err(failure)?;
        Ok(ControlFlow::Continue(Move::new(game.line.position(), answer.played)))
    }
}
