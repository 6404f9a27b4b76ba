//! Pawn structure, on the turned board.

use shakmaty::{Bitboard, Board, Color, Square};

use super::control::{forward, pawn_captures};
use super::row::Part;
use super::view::{THEM, US};

/// The squares in front of some pawns.
fn ahead(pawns: Bitboard, side: Color) -> Bitboard {
    let mut span = forward(pawns, side).0;
    for shift in [8, 16, 32] {
        span |= side.fold_wb(span << shift, span >> shift);
    }
    Bitboard(span)
}

#[derive(Clone, Copy)]
pub struct SidePawns {
    pub files: Bitboard,
    /// The squares that the pawns attack, now or after any advance.
    pub reach: Bitboard,
    pub passed: Bitboard,
    /// Isolated and doubled pawns.
    pub weaknesses: i32,
}

#[derive(Clone, Copy)]
pub struct Structure {
    pub ours: SidePawns,
    pub theirs: SidePawns,
}

impl Structure {
    #[inline(always)]
    pub fn of(board: &Board) -> Self {
        let pawns = |side| board.pawns() & board.by_color(side);
        let beside = |squares, side| {
            pawn_captures(squares, side).into_iter().fold(Bitboard::EMPTY, |all, one| all | one)
        };
        let reach = |side| beside(pawns(side) | ahead(pawns(side), side), side);
        let of_side = |side: Color| {
            let own = pawns(side);
            let files = own | ahead(own, side) | ahead(own, !side);
            SidePawns {
                files,
                reach: reach(side),
                passed: own & !reach(!side) & !ahead(pawns(!side), !side),
                weaknesses: ((own & !beside(files, side)).count()
                    + (own & ahead(own, side)).count()) as i32,
            }
        };
        Self { ours: of_side(US), theirs: of_side(THEM) }
    }

    /// Open, ours only, theirs only, or closed.
    pub fn file(&self, square: Square) -> Part {
        (
            usize::from(self.ours.files.contains(square))
                + 2 * usize::from(self.theirs.files.contains(square)),
            4,
        )
    }
}

/// For each offset `(files toward the centre, ranks ahead)`: no pawn, ours, or theirs.
#[inline(always)]
pub fn pattern<const N: usize>(board: &Board, square: Square, offsets: [(i32, i32); N]) -> Part {
    let (file, rank) = (square.file() as i32, square.rank() as i32);
    let (ours, theirs) = ((board.pawns() & board.white()).0, (board.pawns() & board.black()).0);
    let mut index = 0;
    for (inward, ahead) in offsets {
        let (file, rank) = (if file < 4 { file + inward } else { file - inward }, rank + ahead);
        let bit = u64::from((file | rank) & !7 == 0) << ((8 * rank + file) & 63);
        index = 3 * index + usize::from(ours & bit != 0) + 2 * usize::from(theirs & bit != 0);
    }
    (index, 3usize.pow(N as u32))
}
