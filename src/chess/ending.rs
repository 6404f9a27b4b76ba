//! The rules that end a game.

use shakmaty::Position;

use super::{GameResult, Line};

/// The ways in which the rules end a game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Ending {
    Checkmate(GameResult),
    Stalemate,
    #[strum(serialize = "insufficient material")]
    DeadMaterial,
    #[strum(serialize = "75-move rule")]
    SeventyFiveMoves,
    #[strum(serialize = "threefold repetition")]
    Repetition,
    #[strum(serialize = "fifty-move rule")]
    FiftyMoves,
}

impl Ending {
    pub fn result(self) -> GameResult {
        match self {
            Self::Checkmate(result) => result,
            _ => GameResult::Draw,
        }
    }
}

impl Line {
    /// What ends the game without a claim.
    pub fn ending(&self) -> Option<Ending> {
        let position = self.position();
        if position.is_checkmate() {
            Some(Ending::Checkmate(GameResult::won_by(!position.turn())))
        } else if position.is_stalemate() {
            Some(Ending::Stalemate)
        } else if position.is_insufficient_material() {
            Some(Ending::DeadMaterial)
        } else {
            (position.halfmoves() >= 150).then_some(Ending::SeventyFiveMoves)
        }
    }

    /// The same, if every draw that can be claimed is claimed.
    pub fn claimed_ending(&self) -> Option<Ending> {
        self.ending()
            .or_else(|| {
                (self.occurrences_at(self.moves().len()) >= 3).then_some(Ending::Repetition)
            })
            .or_else(|| (self.position().halfmoves() >= 100).then_some(Ending::FiftyMoves))
    }
}
