//! The linear part of each head: material, and the pawn structure. Each term is counted for one
//! side and against the other.

use shakmaty::{Bitboard, Board, Color, Role};

use crate::chess::control::{ahead, forward, pawn_captures};

/// The first terms are the counts of these.
pub const MATERIAL: [Role; 5] = [Role::Pawn, Role::Knight, Role::Bishop, Role::Rook, Role::Queen];
/// Counted once, for the side to move.
pub const TEMPO: usize = MATERIAL.len();
const PAWN_KINDS: usize = 8;
pub const TERMS: usize = TEMPO + 1 + PAWN_KINDS * 32;

#[inline(always)]
pub fn material_lead(board: &Board, role: Role, side: Color) -> i32 {
    board.by_piece(role.of(side)).count() as i32 - board.by_piece(role.of(!side)).count() as i32
}

/// Gives a term for each thing that is true of a pawn, by its rank and distance from the edge.
pub fn for_each_pawn_term(board: &Board, side: Color, mut take: impl FnMut(usize)) {
    let (own, enemy) = (board.by_piece(side.pawn()), board.by_piece((!side).pawn()));
    let attacked_by = |pawns: Bitboard, side| {
        let [left, right] = pawn_captures(pawns, side);
        left | right
    };
    let beside = |squares: Bitboard| attacked_by(forward(squares, !side), side);
    let (guarded, opposed) = (attacked_by(own, side), ahead(enemy, !side));
    let passed = !opposed & !beside(opposed) & !ahead(own, !side);
    let supportable = beside(own | ahead(own, side));
    let isolated = !supportable & !beside(ahead(own, !side));
    let backward = !supportable & !isolated & forward(attacked_by(enemy, !side), !side);
    let kinds: [Bitboard; PAWN_KINDS] = [
        passed,
        passed & (guarded | beside(own)),
        isolated,
        backward,
        ahead(own, side),
        guarded,
        beside(own),
        !opposed & !passed,
    ];
    for (kind, squares) in kinds.into_iter().enumerate() {
        for square in own & squares {
            let (file, rank) = (square.file() as usize, square.rank() as usize);
            take(TEMPO + 1 + kind * 32 + side.fold_wb(rank, 7 - rank) * 4 + file.min(7 - file));
        }
    }
}
