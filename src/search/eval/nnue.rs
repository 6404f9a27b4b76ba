//! The evaluation's weights in whole numbers, which give the same scores on every machine.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::Result;

use super::clusters::SIGNATURES;
use super::terms::TERMS;
use super::{ATTACK_WIDTH, CHANNELS, NnueWeights, WIDTH};
use crate::base::lanes::vectorised;
use crate::search::RawScore;
use crate::search::board::PLACEMENTS;

pub const CENTIPAWNS_PER_LOGIT: f32 = 200.0;

/// What stands for 1 in each kind of number.
pub(super) const FIRST_UNIT: i16 = 255;
const ACTIVATION_UNIT: i64 = 255 * 255 / 8;
const HEAD_UNIT: i64 = 512;
pub(super) const OUTPUT_UNIT: i64 = ACTIVATION_UNIT * HEAD_UNIT;

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(64))]
pub(super) struct Row<const N: usize = WIDTH>(pub [i16; N]);

impl<const N: usize> Row<N> {
    pub const ZERO: Self = Self([0; N]);

    #[inline(always)]
    fn of(weights: &[f32; N], unit: i64) -> Self {
        // Adding 1.5 times 2 to the 23rd leaves the rounded value in the low bits.
        let mut row = Self::ZERO;
        for (whole, weight) in row.0.iter_mut().zip(weights) {
            *whole = (weight * unit as f32 + 12_582_912.0).to_bits() as i16;
        }
        row
    }

    #[inline(always)]
    pub fn add(&mut self, row: &Self, sign: i16) {
        for (sum, weight) in self.0.iter_mut().zip(&row.0) {
            *sum = sum.wrapping_add(weight.wrapping_mul(sign));
        }
    }
}

pub(super) struct WholeHead {
    pub units: [Row; 2],
    pub pawns: [Row<CHANNELS>; 2],
    pub terms: [i32; TERMS],
}

pub struct Nnue {
    /// By `View::input`.
    pub(super) first: Vec<Row>,
    pub(super) bias: Row,
    pub(super) attacks: Vec<Row<ATTACK_WIDTH>>,
    pub(super) pawn_filters: Vec<Row<CHANNELS>>,
    /// By material signature.
    pub(super) heads: Vec<WholeHead>,
    draw_margin: f32,
}

vectorised! {
    fn rounded(weights: &NnueWeights) -> Nnue {
        let unit = FIRST_UNIT.into();
        let mut nnue = Nnue {
            first: Vec::with_capacity(weights.king.len()),
            bias: Row::of(&weights.first[PLACEMENTS], unit),
            attacks: weights.attacks.iter().map(|row| Row::of(row, unit)).collect(),
            pawn_filters: weights.pawn_filters.iter().map(|row| Row::of(row, unit)).collect(),
            heads: Vec::with_capacity(SIGNATURES),
            draw_margin: weights.draw_margin.abs(),
        };
        for input in 0..weights.king.len() {
            nnue.first.push(Row::of(&weights.row(input), unit));
        }
        for signature in 0..SIGNATURES {
            let head = weights.head(signature);
            nnue.heads.push(WholeHead {
                units: [Row::of(&head.units[0], HEAD_UNIT), Row::of(&head.units[1], HEAD_UNIT)],
                pawns: head.pawns.map(|row| Row::of(&row, HEAD_UNIT)),
                terms: head.terms.map(|term| (term * OUTPUT_UNIT as f32) as i32),
            });
        }
        nnue
    }
}

impl Nnue {
    pub fn new(weights: &NnueWeights) -> Self {
        rounded(weights)
    }

    /// The built-in one without a path, which all searchers share.
    pub fn open(path: Option<&Path>) -> Result<Arc<Self>> {
        static BUILT_IN: OnceLock<Arc<Nnue>> = OnceLock::new();
        if let (None, Some(known)) = (path, BUILT_IN.get()) {
            return Ok(known.clone());
        }
        let opened = Arc::new(Self::new(&NnueWeights::open(path)?));
        Ok(if path.is_none() { BUILT_IN.get_or_init(|| opened).clone() } else { opened })
    }

    /// Thousandths of a win, a draw and a loss.
    pub fn outlook(&self, score: RawScore) -> [u32; 3] {
        let [win, loss] = [1.0, -1.0].map(|sign| {
            let lead = sign * score.0 as f32 / CENTIPAWNS_PER_LOGIT - self.draw_margin;
            (1000.0 / (1.0 + libm::expf(-lead))) as u32
        });
        [win, 1000u32.saturating_sub(win + loss), loss]
    }

    #[cfg(test)]
    pub fn of_position(&self, position: &shakmaty::Chess) -> i32 {
        super::Evaluator::default().score(self, 0, &crate::search::Node::new(position))
    }
}
