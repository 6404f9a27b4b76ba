//! The phases of a game, by what is on the board.

use serde::Serialize;
use shakmaty::{Chess, Position};

use super::ply_number;

const OPENING_PLIES: usize = 20;
/// Queens, rooks, bishops and knights, of both sides.
const ENDGAME_PIECES: usize = 6;

/// A part of a game.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[derive(strum::Display, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub(crate) enum Phase {
    /// The first ten moves.
    Opening,
    /// What lies between the others.
    Middlegame,
    /// At most six pieces are left beside the kings and the pawns.
    Endgame,
}

impl Phase {
    pub(crate) const ALL: [Self; 3] = [Self::Opening, Self::Middlegame, Self::Endgame];

    pub(crate) fn of(position: &Chess) -> Self {
        let board = position.board();
        if (board.sliders() | board.knights()).count() <= ENDGAME_PIECES {
            Self::Endgame
        } else if ply_number(position) < OPENING_PLIES {
            Self::Opening
        } else {
            Self::Middlegame
        }
    }
}
