//! What a game's moves and comments say, whichever reader has read them.

use shakmaty::Move;

use super::tags;
use crate::chess::{GameRecord, GameResult};

#[derive(Debug, Default, PartialEq)]
pub struct Movetext {
    pub moves: Vec<Move>,
    /// Up to the last move that has one.
    pub clocks: Vec<Option<f32>>,
    /// `Some(None)` for `*`.
    pub result: Option<Option<GameResult>>,
}

/// The seconds in `[%clk 1:02:03.4]`.
fn clock(comment: &[u8]) -> Option<f32> {
    let command = comment.split(|&byte| byte == b'[').find_map(|it| it.strip_prefix(b"%clk"))?;
    tags::seconds(std::str::from_utf8(command.split(|&byte| byte == b']').next()?).ok()?)
}

impl Movetext {
    /// Takes in a comment of the main line.
    pub fn note(&mut self, comment: &[u8]) {
        if let (Some(seconds), 1..) = (clock(comment), self.moves.len()) {
            self.clocks.resize(self.moves.len() - 1, None);
            self.clocks.push(Some(seconds));
        }
    }

    /// `game` has what the tags say.
    pub fn into_game(mut self, mut game: GameRecord) -> GameRecord {
        if let Some(result) = self.result {
            // Where the tag and the moves disagree, the result is not known.
            let tagged = game.info.result;
            game.info.result = result.filter(|&result| tagged.is_none_or(|tag| tag == result));
        }
        if !self.clocks.is_empty() {
            self.clocks.resize(self.moves.len(), None);
        }
        GameRecord { moves: self.moves, clocks: self.clocks, ..game }
    }
}
