//! What a game's moves and comments say, whichever reader has read them.

use shakmaty::Move;

use super::clocks::Clocks;
use crate::chess::GameResult;

#[derive(Debug, Default, PartialEq)]
pub struct Movetext {
    pub moves: Vec<Move>,
    pub clocks: Clocks,
    /// `Some(None)` for `*`.
    pub result: Option<Option<GameResult>>,
}

impl Movetext {
    /// Takes in a comment of the main line.
    pub fn note(&mut self, comment: &[u8]) {
        self.clocks.note(comment, self.moves.len());
    }
}
