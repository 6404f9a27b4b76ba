//! The first layer's sums for both sides, kept up move by move.

use arrayvec::ArrayVec;
use shakmaty::{Board, Color, File, Piece, Square};

use super::{INPUTS, WIDTH};
use crate::kernels::vectorised;
use crate::search::node::{Change, for_each_piece, placement};

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(64))]
pub struct Row(pub [i16; WIDTH]);

/// A piece as one side sees it: from its own end, mirrored so that its king is on the left.
#[inline(always)]
fn input(viewer: Color, king: Square, (piece, square): (Piece, Square)) -> usize {
    let flip = viewer.fold_wb(0, 56) ^ if king.file() >= File::E { 7 } else { 0 };
    placement(piece.role.of(Color::from_white(piece.color == viewer)), square) ^ flip
}

/// The rows that a board sums for one side, the bias first.
#[inline(always)]
pub fn inputs(board: &Board, viewer: Color) -> ArrayVec<usize, 65> {
    let king = board.king_of(viewer).unwrap_or(Square::A1);
    let mut inputs = ArrayVec::new();
    inputs.push(INPUTS);
    for_each_piece(board, |piece| inputs.push(input(viewer, king, piece)));
    inputs
}

/// By `Color as usize`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Accumulator(pub(super) [Row; 2]);

impl Accumulator {
    pub const ZERO: Self = Self([Row([0; WIDTH]); 2]);
}

#[inline(always)]
fn add(sums: &mut Row, row: &Row, sign: i16) {
    for (sum, weight) in sums.0.iter_mut().zip(&row.0) {
        *sum = sum.wrapping_add(weight.wrapping_mul(sign));
    }
}

vectorised! {
    pub(super) fn sum_of_pieces(rows: &[Row], board: &Board, viewer: Color) -> Row {
        let mut sums = Row([0; WIDTH]);
        for &input in &inputs(board, viewer) {
            add(&mut sums, &rows[input], 1);
        }
        sums
    }
}

vectorised! {
    /// `board` is the one after the change.
    pub(super) fn update(rows: &[Row], before: &Accumulator, after: &mut Accumulator, board: &Board, change: &Change) {
        for viewer in Color::ALL {
            let king = board.king_of(viewer).unwrap_or(Square::A1);
            let (piece, from) = change.lifted;
            if piece == viewer.king() && (from.file() >= File::E) != (king.file() >= File::E) {
                after.0[viewer as usize] = sum_of_pieces(rows, board, viewer);
                continue;
            }
            let mut sums = before.0[viewer as usize];
            add(&mut sums, &rows[input(viewer, king, change.lifted)], -1);
            add(&mut sums, &rows[input(viewer, king, change.placed)], 1);
            if let Some(lifted) = change.also_lifted {
                add(&mut sums, &rows[input(viewer, king, lifted)], -1);
            }
            if let Some(placed) = change.also_placed {
                add(&mut sums, &rows[input(viewer, king, placed)], 1);
            }
            after.0[viewer as usize] = sums;
        }
    }
}
