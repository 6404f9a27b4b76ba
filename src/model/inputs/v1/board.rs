//! A board in each lane.

use shakmaty::{Bitboard, Color, Role};

use super::squares::{Square, king_reach, knight_reach, pawn_reach};
use crate::model::kernels::words::{Operand, Wide, Words};

/// In pawns.
#[inline(always)]
pub fn value(role: Role) -> i32 {
    [0, 1, 3, 3, 5, 9, 100][role as usize]
}

/// A role in each lane, numbered as shakmaty does from the pawn's 1. Zero is none.
#[derive(Clone, Copy)]
pub struct Roles<W>(pub Wide<W>);

impl<W: Words> Roles<W> {
    #[inline(always)]
    pub fn is(self, role: Role) -> Wide<W> {
        self.0.is(role as i32)
    }

    /// The role's entry, the pawn's first, or zero.
    #[inline(always)]
    pub fn look_up(self, table: [u8; 6]) -> Wide<W> {
        let [a, b, c, d, e, f] = table;
        Wide::new(u64::from_le_bytes([0, a, b, c, d, e, f, 0])) >> (self.0 << 3) & 0xFF
    }

    #[inline(always)]
    pub fn value(self) -> Wide<W> {
        self.look_up([1, 3, 3, 5, 9, 100])
    }

    /// What such a piece attacks along lines.
    #[inline(always)]
    pub fn slides(self, from: Square<W>, occupied: Wide<W>) -> Wide<W> {
        (from.bishop_reach(occupied) & (self.is(Role::Bishop) | self.is(Role::Queen)))
            | (from.rook_reach(occupied) & (self.is(Role::Rook) | self.is(Role::Queen)))
    }

    #[inline(always)]
    pub fn reach(self, side: Color, from: Square<W>, occupied: Wide<W>) -> Wide<W> {
        self.slides(from, occupied)
            | (pawn_reach(from.bit, side) & self.is(Role::Pawn))
            | (knight_reach(from.bit) & self.is(Role::Knight))
            | (king_reach(from.bit) & self.is(Role::King))
    }
}

/// Wherever a method takes a `side`, it is the colour of `own`.
#[derive(Clone, Copy)]
pub struct Board<W> {
    pub pawns: Wide<W>,
    pub knights: Wide<W>,
    /// Bishops and queens.
    pub diagonal: Wide<W>,
    /// Rooks and queens.
    pub straight: Wide<W>,
    pub own: Wide<W>,
    pub enemy: Wide<W>,
}

impl<W: Words> Board<W> {
    /// The same in every lane.
    #[inline(always)]
    pub fn of(board: &shakmaty::Board, side: Color) -> Self {
        Self {
            pawns: board.pawns().wide(),
            knights: board.knights().wide(),
            diagonal: board.bishops_and_queens().wide(),
            straight: board.rooks_and_queens().wide(),
            own: board.by_color(side).wide(),
            enemy: board.by_color(!side).wide(),
        }
    }

    #[inline(always)]
    pub fn from_words([pawns, knights, diagonal, straight, own, enemy]: [Wide<W>; 6]) -> Self {
        Self { pawns, knights, diagonal, straight, own, enemy }
    }

    #[inline(always)]
    pub fn words(self) -> [Wide<W>; 6] {
        [self.pawns, self.knights, self.diagonal, self.straight, self.own, self.enemy]
    }

    /// As the other side has it.
    #[inline(always)]
    pub fn swapped(self) -> Self {
        Self { own: self.enemy, enemy: self.own, ..self }
    }

    /// With an own piece moved. A pawn that reaches the last rank becomes a queen.
    #[inline(always)]
    pub fn moved(self, from: Wide<W>, to: Wide<W>) -> Self {
        let mut planes = [self.pawns, self.knights, self.diagonal, self.straight];
        for plane in &mut planes {
            *plane = (*plane & !(from | to)) | (plane.meets(from) & to);
        }
        let [pawns, knights, diagonal, straight] = planes;
        let promoted = pawns & Bitboard::BACKRANKS;
        Self {
            pawns: pawns ^ promoted,
            knights,
            diagonal: diagonal | promoted,
            straight: straight | promoted,
            own: self.own ^ from ^ to,
            enemy: self.enemy & !to,
        }
    }

    #[inline(always)]
    pub fn occupied(self) -> Wide<W> {
        self.own | self.enemy
    }

    #[inline(always)]
    pub fn sliders(self) -> Wide<W> {
        self.diagonal | self.straight
    }

    #[inline(always)]
    pub fn bishops(self) -> Wide<W> {
        self.diagonal & !self.straight
    }

    #[inline(always)]
    pub fn rooks(self) -> Wide<W> {
        self.straight & !self.diagonal
    }

    #[inline(always)]
    pub fn queens(self) -> Wide<W> {
        self.straight & self.diagonal
    }

    #[inline(always)]
    pub fn kings(self) -> Wide<W> {
        self.occupied() & !(self.pawns | self.knights | self.sliders())
    }

    /// The bishops, rooks and queens of both sides that reach a square past `occupied`.
    #[inline(always)]
    pub fn sliders_to(self, square: Square<W>, occupied: Wide<W>) -> Wide<W> {
        (square.rook_reach(occupied) & self.straight)
            | (square.bishop_reach(occupied) & self.diagonal)
    }

    /// Of both sides, past `occupied` and among it.
    #[inline(always)]
    pub fn attackers(self, side: Color, square: Square<W>, occupied: Wide<W>) -> Wide<W> {
        let pawns = (pawn_reach(square.bit, side) & self.enemy)
            | (pawn_reach(square.bit, !side) & self.own);
        let steppers = (pawns & self.pawns)
            | (knight_reach(square.bit) & self.knights)
            | (king_reach(square.bit) & self.kings());
        (steppers | self.sliders_to(square, occupied)) & occupied
    }

    /// The enemy's pieces that attack the own king.
    #[inline(always)]
    pub fn checkers(self, side: Color) -> Wide<W> {
        let king = self.kings() & self.own;
        let steppers = (pawn_reach(king, side) & self.pawns) | (knight_reach(king) & self.knights);
        (steppers | self.sliders_to(Square::of(king), self.occupied())) & self.enemy
    }

    /// One bit for each role that stands on any of the squares, the pawn's lowest.
    #[inline(always)]
    pub fn roles_on(self, squares: Wide<W>) -> Wide<W> {
        (squares.meets(self.pawns) & 1)
            | (squares.meets(self.knights) & 2)
            | (squares.meets(self.bishops()) & 4)
            | (squares.meets(self.rooks()) & 8)
            | (squares.meets(self.queens()) & 16)
            | (squares.meets(self.kings()) & 32)
    }

    /// Of equal pieces, the one on the lowest square. Where there is none, the role is the king's.
    #[inline(always)]
    pub fn cheapest(self, pieces: Wide<W>) -> (Roles<W>, Wide<W>) {
        (Choice { pieces, role: Wide::new(Role::King as i32), chosen: pieces })
            .prefer(Role::Queen, self.queens())
            .prefer(Role::Rook, self.rooks())
            .prefer(Role::Bishop, self.bishops())
            .prefer(Role::Knight, self.knights)
            .prefer(Role::Pawn, self.pawns)
            .first()
    }

    /// Likewise, but kings do not count, and where there is no piece there is no role.
    #[inline(always)]
    pub fn dearest(self, pieces: Wide<W>) -> (Roles<W>, Wide<W>) {
        (Choice { pieces, role: Wide::new(0), chosen: Wide::new(0) })
            .prefer(Role::Pawn, self.pawns)
            .prefer(Role::Knight, self.knights)
            .prefer(Role::Bishop, self.bishops())
            .prefer(Role::Rook, self.rooks())
            .prefer(Role::Queen, self.queens())
            .first()
    }
}

struct Choice<W> {
    pieces: Wide<W>,
    role: Wide<W>,
    chosen: Wide<W>,
}

impl<W: Words> Choice<W> {
    #[inline(always)]
    fn prefer(self, role: Role, squares: Wide<W>) -> Self {
        let found = self.pieces & squares;
        let (role, chosen) =
            (found.any().pick(role as i32, self.role), found.any().pick(found, self.chosen));
        Self { role, chosen, ..self }
    }

    #[inline(always)]
    fn first(self) -> (Roles<W>, Wide<W>) {
        (Roles(self.role), self.chosen.lowest())
    }
}
