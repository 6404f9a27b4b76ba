//! A board, turned so that the mover is White, and what each side does on it.

use shakmaty::{Bitboard, Color, Rank};

use super::board::Board;
use super::control::Control;
use super::squares::{Cover, Square, forward, knight_reach, pawn_reach, shift};
use crate::model::kernels::words::{Wide, Words};

pub const US: Color = Color::White;
pub const THEM: Color = Color::Black;

pub struct View<W> {
    /// Our pieces are its own.
    pub board: Board<W>,
    pub ours: Control<W>,
    pub theirs: Control<W>,
    pub our_king: Square<W>,
    pub their_king: Square<W>,
    pub our_threatened: Wide<W>,
    pub their_threatened: Wide<W>,
}

impl<W: Words> View<W> {
    #[inline(always)]
    pub fn new(board: Board<W>) -> Self {
        let (ours, theirs) = (Control::of(board, US), Control::of(board.swapped(), THEM));
        Self {
            our_king: Square::of(board.kings() & board.own),
            their_king: Square::of(board.kings() & board.enemy),
            our_threatened: theirs.threatens(board, board.own, &ours),
            their_threatened: ours.threatens(board, board.enemy, &theirs),
            board,
            ours,
            theirs,
        }
    }

    /// Of both sides.
    #[inline(always)]
    pub fn attackers(&self, square: Square<W>) -> Wide<W> {
        self.board.attackers(US, square, self.board.occupied())
    }

    /// For each role, the squares from which it would threaten one of their pieces, and two.
    #[inline(always)]
    pub fn posts(&self) -> [Cover<W>; 6] {
        let (board, occupied) = (self.board, self.board.occupied());
        let loose = board.enemy & (!self.theirs.all | board.kings());
        let of_minors = loose | (board.enemy & board.straight);
        let (of_rooks, of_queens) =
            (loose | (board.enemy & board.queens()), loose & !board.queens());
        [
            Cover::of_pawns(board.enemy & !board.pawns, THEM),
            Cover::of_knights(of_minors & !board.knights),
            Cover::of_bishops(of_minors & !board.bishops(), occupied),
            Cover::of_rooks(of_rooks & !board.rooks(), occupied),
            Cover::of_bishops(of_queens, occupied).with(Cover::of_rooks(of_queens, occupied)),
            Cover::of_kings(loose & !board.kings()),
        ]
    }

    /// The squares from which they could check without being taken for nothing.
    #[inline(always)]
    pub fn their_safe_checks(&self) -> Wide<W> {
        let (king, occupied) = (self.our_king, self.board.occupied());
        let checks = (knight_reach(king.bit) & self.theirs.by_knights)
            | (king.bishop_reach(occupied) & self.theirs.by_diagonals)
            | (king.rook_reach(occupied) & self.theirs.by_lines);
        checks & !self.board.enemy & !self.ours.all
    }

    /// Where their pawns could stand after one safe push.
    #[inline(always)]
    fn their_pushes(&self) -> Wide<W> {
        let empty = !self.board.occupied();
        let single = forward(self.board.pawns & self.board.enemy, THEM) & empty;
        let pushes = single | (forward(single & Bitboard::from(Rank::Sixth), THEM) & empty);
        pushes & (self.theirs.all | !self.ours.all)
    }

    #[inline(always)]
    pub fn their_pawn_kicks(&self) -> Wide<W> {
        pawn_reach(self.their_pushes(), THEM)
    }

    /// Whether a pawn or a knight of theirs could safely attack two worthwhile pieces.
    #[inline(always)]
    pub fn they_can_fork(&self) -> Wide<W> {
        let board = self.board;
        let pieces = board.own & !board.pawns;
        let ahead = forward(self.their_pushes(), THEM);
        let (left, right) = (shift(ahead, -1), shift(ahead, 1));
        let prey = pieces & (board.straight | board.kings() | (board.bishops() & !self.ours.all));
        let landings = self.theirs.by_knights & !board.enemy & !self.ours.all;
        (((left & pieces) << 2 & right & pieces) | (Cover::of_knights(prey).twice & landings)).any()
    }
}
