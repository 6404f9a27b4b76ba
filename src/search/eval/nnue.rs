//! The evaluation in whole numbers, which gives the same scores on every machine.

use shakmaty::{Board, Chess, Color, Position};

use super::accumulator::{self, Accumulator, Row};
use super::clusters::{self, SIGNATURES};
use super::terms::terms;
use super::{HEADS, NnueWeights, WIDTH, bare_king};
use crate::kernels::vectorised;
use crate::search::Score;
use crate::search::node::Change;

pub const CENTIPAWNS_PER_LOGIT: f32 = 200.0;
const LARGEST_SCORE: i32 = 10_000;

/// What stands for 1 in each kind of number.
const FIRST_UNIT: i16 = 255;
const ACTIVATION_UNIT: i64 = 255 * 255 / 8;
const HEAD_UNIT: i64 = 512;
const TERM_UNIT: i64 = 1024;
const MEMBERSHIP_UNIT: i64 = 1024;

pub struct Nnue {
    first: Vec<Row>,
    heads: Vec<Row>,
    terms: Vec<[i32; HEADS]>,
    /// By material signature.
    memberships: Vec<[i16; HEADS]>,
    draw_margin: f32,
}

impl Nnue {
    pub fn new(weights: &NnueWeights) -> Self {
        let whole = |weight: f32, unit: i64| (weight * unit as f32).round() as i16;
        let rows = |rows: &[[f32; WIDTH]], unit| {
            rows.iter().map(|row| Row(row.map(|weight| whole(weight, unit)))).collect()
        };
        let memberships = (0..SIGNATURES).map(|signature| {
            let shares = clusters::memberships(&weights.centres, clusters::point(signature));
            shares.map(|share| whole(share, MEMBERSHIP_UNIT))
        });
        let terms = weights.terms.iter().map(|term| term.map(|w| whole(w, TERM_UNIT).into()));
        Self {
            first: rows(&weights.first, FIRST_UNIT.into()),
            heads: rows(&weights.heads, HEAD_UNIT),
            terms: terms.collect(),
            memberships: memberships.collect(),
            draw_margin: weights.draw_margin.abs(),
        }
    }

    /// Thousandths of a win, a draw and a loss.
    pub fn outlook(&self, score: Score) -> [u32; 3] {
        let [win, loss] = [1.0, -1.0].map(|sign| {
            let lead = sign * score.0 as f32 / CENTIPAWNS_PER_LOGIT - self.draw_margin;
            (1000.0 / (1.0 + libm::expf(-lead))) as u32
        });
        [win, 1000u32.saturating_sub(win + loss), loss]
    }

    pub(in crate::search) fn accumulate(&self, board: &Board) -> Accumulator {
        let sides = [Color::Black, Color::White];
        Accumulator(sides.map(|viewer| accumulator::sum_of_pieces(&self.first, board, viewer)))
    }

    #[inline]
    pub(in crate::search) fn update(
        &self,
        before: &Accumulator,
        after: &mut Accumulator,
        board: &Board,
        change: &Change,
    ) {
        accumulator::update(&self.first, before, after, board, change);
    }

    /// Centipawns for the side to move.
    #[inline]
    pub(in crate::search) fn score(&self, position: &Chess, sums: &Accumulator) -> i32 {
        let (board, mover) = (position.board(), position.turn());
        if let Some(score) = bare_king::score(board) {
            return mover.fold_wb(score, -score).clamp(-LARGEST_SCORE, LARGEST_SCORE);
        }
        blend(self, board, mover, sums).clamp(-LARGEST_SCORE, LARGEST_SCORE)
    }

    #[cfg(test)]
    pub fn of_position(&self, position: &Chess) -> i32 {
        self.score(position, &self.accumulate(position.board()))
    }
}

vectorised! {
    fn blend(evaluation: &Nnue, board: &Board, mover: Color, sums: &Accumulator) -> i32 {
        let mut units = [Row([0; WIDTH]); 2];
        for (units, side) in units.iter_mut().zip([mover, !mover]) {
            for (unit, &sum) in units.0.iter_mut().zip(&sums.0[side as usize].0) {
                let clipped = sum.clamp(0, FIRST_UNIT) as u16;
                *unit = ((clipped * clipped) >> 3) as i16;
            }
        }
        let mut linear = [0; HEADS];
        for (count, weights) in terms(board, mover).into_iter().zip(&evaluation.terms) {
            for head in 0..HEADS {
                linear[head] += count * weights[head];
            }
        }
        let memberships = evaluation.memberships[clusters::signature(board)];
        let mut total = 0;
        for (head, rows) in evaluation.heads.as_chunks::<2>().0[..HEADS].iter().enumerate() {
            let mut output = 0i32;
            for (units, row) in units.iter().zip(rows) {
                for (&unit, &weight) in units.0.iter().zip(&row.0) {
                    output = output.wrapping_add(i32::from(unit) * i32::from(weight));
                }
            }
            let linear = i64::from(linear[head]) * (ACTIVATION_UNIT * HEAD_UNIT / TERM_UNIT);
            total += (i64::from(output) + linear) * i64::from(memberships[head]);
        }
        (total * CENTIPAWNS_PER_LOGIT as i64 / (ACTIVATION_UNIT * HEAD_UNIT * MEMBERSHIP_UNIT)) as i32
    }
}
