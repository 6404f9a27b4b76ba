//! Pawn structure, on the turned board.

use shakmaty::Color;

use super::board::Board;
use super::row::{Part, exact};
use super::squares::{Square, beside, forward, shift};
use super::view::{THEM, US};
use crate::model::kernels::words::{Wide, Words};

/// The squares in front of some pawns.
#[inline(always)]
fn ahead<W: Words>(pawns: Wide<W>, side: Color) -> Wide<W> {
    let mut span = forward(pawns, side);
    for places in [8, 16, 32] {
        span = span | side.fold_wb(span << places, span >> places);
    }
    span
}

#[derive(Clone, Copy)]
pub struct SidePawns<W> {
    pub files: Wide<W>,
    /// The squares that the pawns attack, now or after any advance.
    pub reach: Wide<W>,
    pub passed: Wide<W>,
    /// Isolated and doubled pawns.
    pub weaknesses: Wide<W>,
}

impl<W: Words> SidePawns<W> {
    #[inline(always)]
    fn of(own: Wide<W>, enemy: Wide<W>, side: Color) -> Self {
        let files = own | ahead(own, side) | ahead(own, !side);
        let stopped = ahead(enemy, !side);
        Self {
            files,
            reach: beside(ahead(own, side)),
            passed: own & !stopped & !beside(stopped),
            weaknesses: (own & !beside(files)).count() + (own & ahead(own, side)).count(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Structure<W> {
    pub ours: SidePawns<W>,
    pub theirs: SidePawns<W>,
}

impl<W: Words> Structure<W> {
    #[inline(always)]
    pub fn of(board: Board<W>) -> Self {
        let (ours, theirs) = (board.pawns & board.own, board.pawns & board.enemy);
        Self { ours: SidePawns::of(ours, theirs, US), theirs: SidePawns::of(theirs, ours, THEM) }
    }

    /// Open, ours only, theirs only, or closed.
    #[inline(always)]
    pub fn file(&self, square: Wide<W>) -> Part<W> {
        exact((self.ours.files.meets(square) & 1) | (self.theirs.files.meets(square) & 2), 4)
    }

    /// How many more passed pawns we have than they.
    #[inline(always)]
    pub fn passers(&self) -> Wide<W> {
        self.ours.passed.count() - self.theirs.passed.count()
    }
}

/// For each offset `(files toward the centre, ranks ahead)`: no pawn, ours, or theirs.
#[inline(always)]
pub fn pattern<W: Words, const N: usize>(
    board: Board<W>,
    square: Square<W>,
    offsets: [(i32, i32); N],
) -> Part<W> {
    let mut index = Wide::new(0);
    for (inward, ahead) in offsets {
        let (east, west) =
            (shift(square.bit, 8 * ahead + inward), shift(square.bit, 8 * ahead - inward));
        let pawn = square.file().below(4).pick(east, west) & board.pawns;
        index = index.times(3) + (pawn.meets(board.own) & 1) + (pawn.meets(board.enemy) & 2);
    }
    exact(index, 3i32.pow(N as u32))
}
