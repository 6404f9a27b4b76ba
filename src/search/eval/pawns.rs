//! The inputs of the pawn network, a sparse convolution: a filter is applied only where a pawn stands.

use arrayvec::ArrayVec;
use shakmaty::{Color, Role, Square};

use crate::search::board::{Board, orientation};

/// A pawn's own square, mirrored to the left half.
const PLACES: usize = 4 * 6;
/// The filter spans five files and every rank.
const WINDOW: usize = 5 * 11;
pub const PAWN_INPUTS: usize = PLACES + 2 * WINDOW;

/// The rows that one of `side`'s pawns sums: its square's, and one for each pawn in its window.
#[inline(always)]
pub fn pawn_inputs(board: &Board, side: Color, pawn: Square) -> ArrayVec<u8, 32> {
    let flip = orientation(side, pawn);
    let seen = |square: Square| ((square as u8 ^ flip) % 8, (square as u8 ^ flip) / 8);
    let (file, rank) = seen(pawn);
    let mut inputs = ArrayVec::new();
    inputs.push(file * 6 + rank - 1);
    let files = (0b11111 << pawn.file() as u32 >> 2 & 0xFF) * 0x0101_0101_0101_0101_u64;
    for other in (board.all(Role::Pawn) & files).without(pawn) {
        let (other_file, other_rank) = seen(other);
        let start = PLACES + WINDOW * usize::from(!board.side(side).contains(other));
        inputs.push(start as u8 + (other_file + 2 - file) * 11 + (other_rank + 5 - rank));
    }
    inputs
}
