//! What the move scorers see of one legal move. Most facts are crossed with the moving piece.

mod history;
mod placement;
mod structure;
mod tactics;

use shakmaty::{Bitboard, Board, Role};

use super::row::{Part, Row, flag};
use super::scene::{LegalMove, Scene, Step};
use super::view::{US, View};
use crate::model::inputs::v1::control::reach_of;
use crate::model::inputs::v1::see::roles_on;

struct Facts<'a> {
    scene: &'a Scene<'a>,
    legal: &'a LegalMove,
    step: Step,
    before: &'a View,
    after: &'a View,
    piece: Part,
    captures: Part,
    /// Whether the move is as good as the best by the material search.
    sound: Part,
    /// What the piece attacks from its old square and from its new one.
    old_reach: Bitboard,
    reach: Bitboard,
}

#[inline(always)]
pub fn describe(scene: &Scene, legal: &LegalMove, row: &mut Row) {
    let (step, before, after) = (legal.step, &scene.now, &legal.after);
    let facts = Facts {
        scene,
        legal,
        step,
        before,
        after,
        piece: (step.piece(), 6),
        captures: flag(step.capture.is_some()),
        sound: flag(legal.score >= scene.best_score),
        old_reach: reach_of(step.role.of(US), step.from, before.board.occupied()),
        reach: reach_of(step.arriving().of(US), step.to, after.board.occupied()),
    };
    facts.geometry(row);
    facts.safety(row);
    facts.tactics(row);
    facts.targets(row);
    facts.activity(row);
    facts.pawns(row);
    facts.history(row);
    facts.attention(row);
    facts.plans(row);
    facts.lines(row);
    facts.ending(row);
}

fn role_part(role: Option<Role>) -> Part {
    (role.map_or(0, |role| role as usize), 6)
}

/// Pawn, minor piece, rook, queen, king, or none.
#[inline(always)]
fn cheapest_kind(board: &Board, squares: Bitboard) -> Part {
    ([0, 1, 1, 2, 3, 4, 5][roles_on(board, squares).trailing_zeros().min(6) as usize], 6)
}

/// Which of pawn, minor piece, rook and queen stand on the squares.
#[inline(always)]
fn kinds(board: &Board, squares: Bitboard) -> Part {
    let roles = roles_on(board, squares) as usize;
    ((roles & 3) | (roles >> 1 & 14), 16)
}

#[inline(always)]
fn count(squares: Bitboard) -> i32 {
    squares.count() as i32
}
