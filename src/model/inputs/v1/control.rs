//! The squares that one side attacks.

use shakmaty::{Color, Role};

use super::board::{Board, Roles};
use super::squares::{Cover, king_reach};
use crate::model::kernels::words::{Wide, Words};

#[derive(Clone, Copy)]
pub struct Control<W> {
    pub by_pawns: Wide<W>,
    pub by_minors: Wide<W>,
    pub by_knights: Wide<W>,
    pub by_diagonals: Wide<W>,
    pub by_lines: Wide<W>,
    pub by_rooks: Wide<W>,
    pub all: Wide<W>,
    pub twice: Wide<W>,
}

impl<W: Words> Control<W> {
    /// Of the board's own side.
    #[inline(always)]
    pub fn of(board: Board<W>, side: Color) -> Self {
        let (own, occupied) = (board.own, board.occupied());
        let pawns = Cover::of_pawns(board.pawns & own, side);
        let knights = Cover::of_knights(board.knights & own);
        let diagonals = Cover::of_bishops(board.diagonal & own, occupied);
        let lines = Cover::of_rooks(board.straight & own, occupied);
        let king = Cover::single(king_reach(board.kings() & own));
        let Cover { once: all, twice } = pawns.with(knights).with(diagonals).with(lines).with(king);
        Self {
            by_pawns: pawns.once,
            by_minors: knights.once | Cover::of_bishops(board.bishops() & own, occupied).once,
            by_knights: knights.once,
            by_diagonals: diagonals.once,
            by_lines: lines.once,
            by_rooks: Cover::of_rooks(board.rooks() & own, occupied).once,
            all,
            twice,
        }
    }

    /// The squares on which this side could take a piece of that role with profit, roughly.
    #[inline(always)]
    pub fn dangers(&self, role: Roles<W>, defence: Wide<W>) -> Wide<W> {
        (self.by_pawns & role.0.above(Role::Pawn as i32))
            | (self.by_minors & role.0.above(Role::Bishop as i32))
            | (self.by_rooks & role.0.above(Role::Rook as i32))
            | (self.all & (!defence | role.is(Role::King)))
    }

    /// The pieces among `targets`, king apart, that are undefended, outnumbered, or attacked by a cheaper one.
    #[inline(always)]
    pub fn threatens(&self, board: Board<W>, targets: Wide<W>, defence: &Self) -> Wide<W> {
        let outnumbered = self.twice
            & !defence.twice
            & !defence.by_pawns
            & (self.by_pawns | self.by_minors | self.by_rooks);
        let by_cheaper = (self.by_pawns & !board.pawns)
            | (self.by_minors & board.straight)
            | (self.by_rooks & board.queens());
        targets & !board.kings() & ((self.all & !defence.all) | by_cheaper | outnumbered)
    }
}
