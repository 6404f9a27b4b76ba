//! The evaluation in whole numbers, which gives the same scores on every machine.

use std::array::from_fn;

use shakmaty::{Board, Color, Position};

use super::accumulator::{self, Accumulator, Row};
use super::clusters::{self, SIGNATURES};
use super::terms::{MATERIAL, TEMPO, for_each_pawn_term, material_lead};
use super::{HEADS, WIDTH, Weights, bare_king};
use crate::kernels::vectorised;
use crate::search::Score;
use crate::search::node::{Change, Node};

pub const CENTIPAWNS_PER_LOGIT: f32 = 200.0;
const LARGEST_SCORE: i32 = 10_000;

/// What stands for 1 in each kind of number.
const FIRST_UNIT: i16 = 255;
const ACTIVATION_UNIT: i64 = 255 * 255 / 8;
const HEAD_UNIT: i64 = 512;
const TERM_UNIT: i64 = 1024;
const MEMBERSHIP_UNIT: i64 = 1024;

const PAWN_SLOTS: usize = 8192;

/// Each head's sum of pawn terms for White, under the pawn hash. No pawns hash to zero and sum to
/// zero, so empty slots are true.
pub struct PawnCache(Vec<(u64, [i16; HEADS])>);

impl Default for PawnCache {
    fn default() -> Self {
        Self(vec![(0, [0; HEADS]); PAWN_SLOTS])
    }
}

pub struct Evaluation {
    first: Vec<Row>,
    heads: Vec<Row>,
    terms: Vec<[i32; HEADS]>,
    /// By material signature.
    memberships: Vec<[i16; HEADS]>,
    draw_margin: f32,
}

impl Evaluation {
    pub fn new(weights: &Weights) -> Self {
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
    pub(in crate::search) fn score(
        &self,
        node: &Node,
        sums: &Accumulator,
        cache: &mut PawnCache,
    ) -> i32 {
        let (board, mover) = (node.position.board(), node.position.turn());
        if let Some(score) = bare_king::score(board) {
            return mover.fold_wb(score, -score).clamp(-LARGEST_SCORE, LARGEST_SCORE);
        }
        let slot = &mut cache.0[node.pawn_hash as usize % PAWN_SLOTS];
        if slot.0 != node.pawn_hash {
            *slot = (node.pawn_hash, self.pawn_terms(board));
        }
        blend(self, board, mover, sums, slot.1).clamp(-LARGEST_SCORE, LARGEST_SCORE)
    }

    fn pawn_terms(&self, board: &Board) -> [i16; HEADS] {
        let mut sums = [0; HEADS];
        for side in Color::ALL {
            for_each_pawn_term(board, side, |term| {
                sums = from_fn(|head| sums[head] + side.fold_wb(1, -1) * self.terms[term][head]);
            });
        }
        sums.map(|sum| sum.clamp(-32_000, 32_000) as i16)
    }

    #[cfg(test)]
    pub fn of_position(&self, position: &shakmaty::Chess) -> i32 {
        let sums = self.accumulate(position.board());
        self.score(&Node::new(position.clone()), &sums, &mut PawnCache::default())
    }
}

vectorised! {
    fn blend(evaluation: &Evaluation, board: &Board, mover: Color, sums: &Accumulator, pawn_terms: [i16; HEADS]) -> i32 {
        let mut units = [Row([0; WIDTH]); 2];
        for (units, side) in units.iter_mut().zip([mover, !mover]) {
            for (unit, &sum) in units.0.iter_mut().zip(&sums.0[side as usize].0) {
                let clipped = sum.clamp(0, FIRST_UNIT) as u16;
                *unit = ((clipped * clipped) >> 3) as i16;
            }
        }
        let mut terms = evaluation.terms[TEMPO];
        for (role, weights) in MATERIAL.into_iter().zip(&evaluation.terms) {
            let lead = material_lead(board, role, mover);
            for head in 0..HEADS {
                terms[head] += lead * weights[head];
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
            let linear = terms[head] + mover.fold_wb(1, -1) * i32::from(pawn_terms[head]);
            let linear = i64::from(linear) * (ACTIVATION_UNIT * HEAD_UNIT / TERM_UNIT);
            total += (i64::from(output) + linear) * i64::from(memberships[head]);
        }
        (total * CENTIPAWNS_PER_LOGIT as i64 / (ACTIVATION_UNIT * HEAD_UNIT * MEMBERSHIP_UNIT)) as i32
    }
}
