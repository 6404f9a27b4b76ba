//! A board, turned so that the mover is White, and what each side does on it.

use shakmaty::{Bitboard, Board, Color, Role, Square, attacks};

use super::control::{Control, forward, pawn_captures, reach_of};
use super::quiescence::best_gain;
use super::see::roles_on;

pub const US: Color = Color::White;
pub const THEM: Color = Color::Black;

pub struct View {
    pub board: Board,
    pub ours: Control,
    pub theirs: Control,
    pub our_king: Square,
    pub their_king: Square,
    pub our_threatened: Bitboard,
    pub their_threatened: Bitboard,
}

impl View {
    #[inline(always)]
    pub fn new(board: Board) -> Self {
        let (ours, theirs) = (Control::of(&board, US), Control::of(&board, THEM));
        let king = |side| board.king_of(side).unwrap_or(Square::A1);
        Self {
            our_king: king(US),
            their_king: king(THEM),
            our_threatened: theirs.threatens(&board, board.white(), &ours),
            their_threatened: ours.threatens(&board, board.black(), &theirs),
            board,
            ours,
            theirs,
        }
    }

    pub fn our_gain(&self) -> i32 {
        best_gain(&self.board, US, &self.ours, &self.theirs)
    }

    pub fn their_gain(&self) -> i32 {
        best_gain(&self.board, THEM, &self.theirs, &self.ours)
    }

    /// For each role, the squares from which it would threaten one of their pieces, and two.
    pub fn posts(&self) -> [[Bitboard; 2]; 6] {
        let board = &self.board;
        Role::ALL.map(|role| {
            let dearer = match role {
                Role::Pawn => !board.pawns(),
                Role::Knight | Role::Bishop => board.rooks_and_queens() | board.kings(),
                Role::Rook => board.queens() | board.kings(),
                Role::Queen | Role::King => board.kings(),
            };
            let prey = board.black() & (dearer | !self.theirs.all) & !board.by_role(role);
            let mut posts = [Bitboard::EMPTY; 2];
            for square in prey {
                let reach = reach_of(role.of(THEM), square, board.occupied());
                posts = [posts[0] | reach, posts[1] | (posts[0] & reach)];
            }
            posts
        })
    }

    /// The squares from which they could check without being taken for nothing.
    #[inline(always)]
    pub fn their_safe_checks(&self) -> Bitboard {
        let (king, occupied) = (self.our_king, self.board.occupied());
        let checks = (attacks::knight_attacks(king) & self.theirs.by_knights)
            | (attacks::bishop_attacks(king, occupied) & self.theirs.by_diagonals)
            | (attacks::rook_attacks(king, occupied) & self.theirs.by_lines);
        checks & !self.board.black() & !self.ours.all
    }

    /// The squares that their pawns could attack after one safe push.
    #[inline(always)]
    pub fn their_pawn_kicks(&self) -> [Bitboard; 2] {
        let empty = !self.board.occupied();
        let single = forward(self.board.pawns() & self.board.black(), THEM) & empty;
        let pushes = single | (forward(single & shakmaty::Rank::Sixth, THEM) & empty);
        pawn_captures(pushes & (self.theirs.all | !self.ours.all), THEM)
    }

    /// Whether a pawn or a knight of theirs could safely attack two worthwhile pieces.
    #[inline(always)]
    pub fn they_can_fork(&self) -> bool {
        let board = &self.board;
        let pieces = board.white() & !board.pawns();
        let [left, right] = self.their_pawn_kicks();
        let prey = pieces
            & (board.rooks_and_queens() | board.kings() | (board.bishops() & !self.ours.all));
        let landings = self.theirs.by_knights & !board.black() & !self.ours.all;
        (Bitboard((left & pieces).0 << 2) & right & pieces).any()
            || landings
                .into_iter()
                .any(|square| (attacks::knight_attacks(square) & prey).more_than_one())
    }
}

/// The most valuable role among some squares, from 1 to 5, or 0; then the same without that piece.
#[inline(always)]
pub fn two_largest(board: &Board, squares: Bitboard) -> [usize; 2] {
    let largest = |squares| (u32::BITS - roles_on(board, squares).leading_zeros()) as usize;
    let first = largest(squares);
    if !squares.more_than_one() {
        return [first, 0];
    }
    let of_first = squares & board.by_role(Role::ALL[first - 1]);
    [first, largest(squares ^ of_first.isolate_first())]
}
