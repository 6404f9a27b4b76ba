use super::Error;
use crate::chess::{Line, notation};
use crate::data::pgn::parse_moves;

/// A game of standard chess so far. The default is the usual start.
#[derive(Clone)]
pub struct Game(pub(super) Line);

impl Default for Game {
    fn default() -> Self {
        Self(Line::new(Default::default(), &[]))
    }
}

impl Game {
    /// A game that starts from a set-up position.
    pub fn from_fen(fen: &str) -> Result<Self, Error> {
        Ok(Self(Line::new(notation::parse_fen(fen).map_err(Error)?, &[])))
    }

    /// Plays moves in SAN or long algebraic, with or without numbers. After an error, none is played.
    ///
    /// ```
    /// let mut game = plywood::Game::default();
    /// assert!(game.play("e4 Ke7").is_err());
    /// game.play("1. f3 e5 2. g2g4 Qh4#")?;
    /// assert_eq!(game.result(), Some("0-1"));
    /// # Ok::<(), plywood::Error>(())
    /// ```
    pub fn play(&mut self, moves: &str) -> Result<(), Error> {
        let moves = parse_moves(self.0.position(), moves).map_err(Error)?;
        moves.into_iter().for_each(|played| self.0.play(played));
        Ok(())
    }

    /// The present position.
    pub fn fen(&self) -> String {
        notation::fen(self.0.position())
    }

    /// `1-0`, `1/2-1/2` or `0-1`, once the game is over or a draw can be claimed.
    pub fn result(&self) -> Option<&'static str> {
        self.0.claimed_ending().map(|ending| ending.result().as_str())
    }
}
