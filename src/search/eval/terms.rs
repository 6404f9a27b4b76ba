//! The linear part of each head: the mover's lead in each kind of piece, and the move itself.

use shakmaty::{Color, Role};

use crate::search::board::Board;

pub const MATERIAL: [Role; 5] = [Role::Pawn, Role::Knight, Role::Bishop, Role::Rook, Role::Queen];
pub const TERMS: usize = MATERIAL.len() + 1;

#[inline(always)]
pub fn terms(board: &Board, mover: Color) -> [i32; TERMS] {
    let mut terms = [1; TERMS];
    for (lead, role) in terms.iter_mut().zip(MATERIAL) {
        let count = |side| board.of(side, role).count() as i32;
        *lead = count(mover) - count(!mover);
    }
    terms
}
