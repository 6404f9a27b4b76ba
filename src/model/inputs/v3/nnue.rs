//! A small evaluation network (NNUE) in whole numbers, which a model stores among its tables.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use shakmaty::{Color, File, Piece, Role, Square};

pub use super::board::Board;
use super::board::Step;
use super::outlook::Recent;
use crate::base::lanes::vectorised;

/// Each piece on each square, and then the bias.
pub const INPUTS: usize = 769;
/// Units for each side.
pub const WIDTH: usize = 128;
/// By the number of pieces.
pub const HEADS: usize = 8;
/// What stands for 1 in the first layer, and in a head.
const FIRST_UNIT: i16 = 255;
const HEAD_UNIT: i32 = 256;
/// The output is in units of so many centipawns.
pub const SCALE: i32 = 400;
const LARGEST_SCORE: i32 = 3000;

type Row = [i16; WIDTH];

#[derive(Serialize, Deserialize)]
pub struct SmallNnue {
    first: Vec<i16>,
    /// For each head, a row for the mover's units and one for the opponent's.
    heads: Vec<i16>,
    #[serde(skip)]
    pub(super) recent: Recent,
}

/// The first layer's sums, by `Color as usize`.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Accumulator([Row; 2]);

/// The board from one side's end, with its king on the left half.
#[derive(Clone, Copy, PartialEq)]
struct View {
    side: Color,
    flip: usize,
}

impl View {
    #[inline(always)]
    fn of(board: &Board, side: Color) -> Self {
        let is_right = board.king(side).file() >= File::E;
        Self { side, flip: side.fold_wb(0, 56) ^ if is_right { 7 } else { 0 } }
    }

    #[inline(always)]
    fn input(self, piece: Piece, square: Square) -> usize {
        let kind = usize::from(piece.color != self.side) * 6 + piece.role as usize - 1;
        kind * 64 + (square as usize ^ self.flip)
    }
}

/// Calls `take` with those that are on for one side.
#[inline(always)]
pub fn for_each_input(board: &Board, side: Color, mut take: impl FnMut(usize)) {
    let view = View::of(board, side);
    for color in Color::ALL {
        for role in Role::ALL {
            for square in board.pieces(color, role) {
                take(view.input(role.of(color), square));
            }
        }
    }
    take(INPUTS - 1);
}

#[inline(always)]
pub fn head(board: &Board) -> usize {
    (board.occupied().count().saturating_sub(1) / 4).min(HEADS - 1)
}

impl SmallNnue {
    pub fn rounded(first: &[f32], heads: &[f32]) -> Self {
        let whole =
            |all: &[f32], unit: f32| all.iter().map(|it| (it * unit).round() as i16).collect();
        Self {
            first: whole(first, FIRST_UNIT.into()),
            heads: whole(heads, HEAD_UNIT as f32),
            recent: Recent::default(),
        }
    }

    pub fn check(&self) -> Result<()> {
        let lengths = [self.first.len(), self.heads.len()];
        ensure!(lengths == [INPUTS * WIDTH, 2 * HEADS * WIDTH], "it has the wrong shape");
        Ok(())
    }

    pub(super) fn sums(&self, board: &Board) -> Accumulator {
        let mut sums = Accumulator([[0; WIDTH]; 2]);
        Color::ALL.into_iter().for_each(|side| refresh(self, board, side, &mut sums));
        sums
    }

    #[inline(always)]
    fn row(&self, input: usize) -> &Row {
        &self.first.as_chunks().0[input]
    }

    #[inline(always)]
    fn output(&self, sums: &Accumulator, board: &Board) -> i32 {
        let heads = &self.heads.as_chunks::<WIDTH>().0[2 * head(board)..];
        let mut total = 0i32;
        for (side, weights) in [board.turn, !board.turn].into_iter().zip(heads) {
            for (&sum, &weight) in sums.0[side as usize].iter().zip(weights) {
                let clipped = sum.clamp(0, FIRST_UNIT) as u16;
                let unit = ((clipped * clipped) >> 3) as i16;
                total = total.wrapping_add(i32::from(unit) * i32::from(weight));
            }
        }
        let one = i32::from(FIRST_UNIT).pow(2) / 8 * HEAD_UNIT;
        (total / (one / SCALE)).clamp(-LARGEST_SCORE, LARGEST_SCORE)
    }
}

#[inline(always)]
fn add(sums: &mut Row, row: &Row, sign: i16) {
    for (sum, weight) in sums.iter_mut().zip(row) {
        *sum = sum.wrapping_add(weight.wrapping_mul(sign));
    }
}

vectorised! {
    fn refresh(nnue: &SmallNnue, board: &Board, side: Color, sums: &mut Accumulator) {
        let mut own = [0; WIDTH];
        for_each_input(board, side, #[inline(always)] |input| add(&mut own, nnue.row(input), 1));
        sums.0[side as usize] = own;
    }
}

vectorised! {
    /// Centipawns for the side to move.
    pub(super) fn evaluate(nnue: &SmallNnue, sums: &Accumulator, board: &Board) -> i32 {
        nnue.output(sums, board)
    }
}

vectorised! {
    /// The same for the board after a move, whose sums it makes from those before.
    pub(super) fn update(
        nnue: &SmallNnue,
        before: &Accumulator,
        step: Step,
        board: &Board,
        after: &mut Accumulator,
    ) -> i32 {
        let (Step { role, from, to, victim }, mover) = (step, !board.turn);
        for side in Color::ALL {
            let crosses = (from.file() >= File::E) != (to.file() >= File::E);
            if crosses && role.of(mover) == side.king() {
                refresh(nnue, board, side, after);
                continue;
            }
            let (view, mut sums) = (View::of(board, side), before.0[side as usize]);
            add(&mut sums, nnue.row(view.input(role.of(mover), from)), -1);
            add(&mut sums, nnue.row(view.input(step.standing().of(mover), to)), 1);
            if let Some(victim) = victim {
                add(&mut sums, nnue.row(view.input(victim.of(!mover), to)), -1);
            }
            after.0[side as usize] = sums;
        }
        nnue.output(after, board)
    }
}
