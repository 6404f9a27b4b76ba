//! Moves on the turned board. Castling is the king's move.

use shakmaty::{Bitboard, Color, Move, Role};

use super::board::{Board, Roles};
use super::squares::{Square, forward};
use super::view::THEM;
use crate::chess::vocab::{self, Token};
use crate::model::kernels::words::{Wide, Words};

#[derive(Clone, Copy)]
pub struct Step {
    pub role: Role,
    pub from: shakmaty::Square,
    pub to: shakmaty::Square,
    pub capture: Option<Role>,
    pub promotion: Option<Role>,
    is_castle: bool,
    is_en_passant: bool,
}

impl Step {
    #[inline(always)]
    pub fn new(played: Move, mover: Color) -> Self {
        let to = played.castling_side().map_or(played.to(), |wing| {
            shakmaty::Square::from_coords(wing.king_to_file(), played.to().rank())
        });
        let turned = |square: shakmaty::Square| mover.fold_wb(square, square.flip_vertical());
        Self {
            role: played.role(),
            from: turned(played.from().unwrap_or(to)),
            to: turned(to),
            capture: played.capture(),
            promotion: played.promotion(),
            is_castle: played.is_castle(),
            is_en_passant: played.is_en_passant(),
        }
    }

    #[inline(always)]
    pub fn token(self) -> Token {
        vocab::squares_token(self.from, self.to, self.promotion)
    }

    /// From 0 to 5.
    #[inline(always)]
    pub fn piece(self) -> usize {
        self.role as usize - 1
    }

    #[inline(always)]
    pub fn arriving(self) -> Role {
        self.promotion.unwrap_or(self.role)
    }

    /// For [`Steps::unpack`]. `rested` is our turns since the piece arrived, from 1; 0 if not lately.
    #[inline(always)]
    pub fn packed(self, rested: u8) -> u64 {
        u64::from_le_bytes([
            self.from as u8,
            self.to as u8,
            self.role as u8,
            self.arriving() as u8,
            self.capture.map_or(0, |role| role as u8),
            self.is_castle.into(),
            self.is_en_passant.into(),
            rested,
        ])
    }
}

/// One of our moves in each lane.
#[derive(Clone, Copy)]
pub struct Steps<W> {
    pub from: Square<W>,
    pub to: Square<W>,
    pub role: Roles<W>,
    pub arriving: Roles<W>,
    pub capture: Roles<W>,
    pub is_castle: Wide<W>,
    pub is_en_passant: Wide<W>,
    pub rested: Wide<W>,
}

impl<W: Words> Steps<W> {
    #[inline(always)]
    pub fn unpack(word: Wide<W>) -> Self {
        Self {
            from: Square::at(word & 63),
            to: Square::at(word >> 8 & 63),
            role: Roles(word >> 16 & 7),
            arriving: Roles(word >> 24 & 7),
            capture: Roles(word >> 32 & 7),
            is_castle: word.meets(1u64 << 40),
            is_en_passant: word.meets(1u64 << 48),
            rested: word >> 56,
        }
    }

    #[inline(always)]
    pub fn promotes(&self) -> Wide<W> {
        !self.role.0.is(self.arriving.0)
    }

    #[inline(always)]
    pub fn material_won(&self) -> Wide<W> {
        self.capture.value() + self.arriving.value() - self.role.value()
    }

    #[inline(always)]
    pub fn played_on(&self, board: Board<W>) -> Board<W> {
        let (from, to, arriving) = (self.from.bit, self.to.bit, self.arriving);
        let kept = !(from | to | (forward(to, THEM) & self.is_en_passant));
        let rook = |left, landed| Bitboard::from(left) | landed;
        let (short, long) = {
            use shakmaty::Square::{A1, D1, F1, H1};
            (rook(H1, F1), rook(A1, D1))
        };
        let rook = self.is_castle & self.to.index.above(self.from.index).pick(short, long);
        let queen = arriving.is(Role::Queen);
        Board {
            pawns: (board.pawns & kept) | (to & arriving.is(Role::Pawn)),
            knights: (board.knights & kept) | (to & arriving.is(Role::Knight)),
            diagonal: (board.diagonal & kept) | (to & (arriving.is(Role::Bishop) | queen)),
            straight: ((board.straight & kept) | (to & (arriving.is(Role::Rook) | queen))) ^ rook,
            own: board.own ^ from ^ to ^ rook,
            enemy: board.enemy & kept,
        }
    }
}
