//! The moves that hang a piece.

use shakmaty::{Chess, Move};

use crate::model::inputs::v1::net_gain;

/// Pawns: a piece for a pawn.
const HUNG: i32 = 2;

/// Whether each move leaves a piece or a mate to the capture search, where another does not. A sound
/// sacrifice counts too.
pub fn hanging(position: &Chess, moves: &[Move]) -> Vec<bool> {
    let gains: Vec<_> = moves.iter().map(|&played| net_gain(position, played)).collect();
    let bar = gains.iter().copied().max().unwrap_or(0).min(0) - HUNG;
    gains.iter().map(|&gain| gain <= bar).collect()
}
