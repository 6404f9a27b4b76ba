//! An evaluation's weights as real numbers.

use super::attacks::ATTACK_INPUTS;
use super::clusters::{self, DIMENSIONS, Point};
use super::pawns::PAWN_INPUTS;
use super::pieces::KING_BUCKETS;
use super::terms::TERMS;
use crate::search::board::PLACEMENTS;

/// Units for each side.
pub const WIDTH: usize = 256;
/// The attack inputs feed only the first of each side's units.
pub const ATTACK_UNITS: usize = 32;
pub const ATTACK_WIDTH: usize = 2 * ATTACK_UNITS;
/// Of the pawn network.
pub const CHANNELS: usize = 32;
pub const HEADS: usize = 4;
/// So that whole-number sums stay within their words.
const LARGEST_WEIGHT: f32 = 1.95;
/// So that a file can keep one in a byte.
const LARGEST_OFFSET: f32 = 0.498;
const LARGEST_OTHER: f32 = 30.0;

#[derive(Clone, Debug, PartialEq)]
pub struct NnueWeights {
    /// A row for each piece on each square, then the bias.
    pub first: Vec<[f32; WIDTH]>,
    /// What each king bucket adds to those rows. Rare buckets learn from the common part.
    pub king: Vec<[f32; WIDTH]>,
    pub attacks: Vec<[f32; ATTACK_WIDTH]>,
    /// For each head, a row for the mover's units and one for the opponent's.
    pub heads: Vec<[f32; WIDTH]>,
    /// In logits of the expected score.
    pub terms: Vec<[f32; HEADS]>,
    /// These two are empty without a pawn network.
    pub pawn_filters: Vec<[f32; CHANNELS]>,
    pub pawn_heads: Vec<[f32; CHANNELS]>,
    pub centres: [Point; HEADS],
    /// The lead, in logits, at which a win is as likely as not.
    pub draw_margin: f32,
}

pub struct Tensor<'a> {
    pub name: &'static str,
    pub columns: usize,
    /// No value is beyond this, either way.
    pub largest: f32,
    pub values: &'a mut [f32],
}

/// The heads as blended for some material: the mover's rows, then the opponent's.
#[derive(Clone)]
pub struct Head {
    pub units: [[f32; WIDTH]; 2],
    pub pawns: [[f32; CHANNELS]; 2],
    pub terms: [f32; TERMS],
}

impl Head {
    pub const ZERO: Self =
        Self { units: [[0.0; WIDTH]; 2], pawns: [[0.0; CHANNELS]; 2], terms: [0.0; TERMS] };
}

#[inline(always)]
fn add<const N: usize>(sum: &mut [f32; N], row: &[f32; N], scale: f32) {
    for (sum, value) in sum.iter_mut().zip(row) {
        *sum += value * scale;
    }
}

impl NnueWeights {
    pub fn zero(has_pawn_network: bool) -> Self {
        let mut weights = Self {
            first: vec![[0.0; WIDTH]; PLACEMENTS + 1],
            king: vec![[0.0; WIDTH]; KING_BUCKETS * PLACEMENTS],
            attacks: vec![[0.0; ATTACK_WIDTH]; ATTACK_INPUTS],
            heads: vec![[0.0; WIDTH]; 2 * HEADS],
            terms: vec![[0.0; HEADS]; TERMS],
            pawn_filters: vec![],
            pawn_heads: vec![],
            centres: [[0.0; DIMENSIONS]; HEADS],
            draw_margin: 0.0,
        };
        weights.set_pawn_network(has_pawn_network);
        weights
    }

    pub fn has_pawn_network(&self) -> bool {
        !self.pawn_filters.is_empty()
    }

    /// A new one is all zeros.
    pub fn set_pawn_network(&mut self, is_wanted: bool) {
        self.pawn_filters.resize(usize::from(is_wanted) * PAWN_INPUTS, [0.0; CHANNELS]);
        self.pawn_heads.resize(usize::from(is_wanted) * 2 * HEADS, [0.0; CHANNELS]);
    }

    pub(super) fn tensors(&mut self) -> [Tensor<'_>; 9] {
        [
            ("first", WIDTH, LARGEST_WEIGHT, self.first.as_flattened_mut()),
            ("king", WIDTH, LARGEST_OFFSET, self.king.as_flattened_mut()),
            ("attacks", ATTACK_WIDTH, LARGEST_WEIGHT, self.attacks.as_flattened_mut()),
            ("heads", WIDTH, LARGEST_WEIGHT, self.heads.as_flattened_mut()),
            ("terms", HEADS, LARGEST_OTHER, self.terms.as_flattened_mut()),
            ("pawn_filters", CHANNELS, LARGEST_WEIGHT, self.pawn_filters.as_flattened_mut()),
            ("pawn_heads", CHANNELS, LARGEST_WEIGHT, self.pawn_heads.as_flattened_mut()),
            ("centres", DIMENSIONS, LARGEST_OTHER, self.centres.as_flattened_mut()),
            ("draw_margin", 1, LARGEST_OTHER, std::slice::from_mut(&mut self.draw_margin)),
        ]
        .map(|(name, columns, largest, values)| Tensor { name, columns, largest, values })
    }

    /// What gradients train.
    pub fn learned(&mut self) -> [Tensor<'_>; 7] {
        let [learned @ .., _centres, _draw_margin] = self.tensors();
        learned
    }

    /// The first layer's row for an input of a `View`.
    #[inline(always)]
    pub fn row(&self, input: usize) -> [f32; WIDTH] {
        let mut row = self.first[input % PLACEMENTS];
        add(&mut row, &self.king[input], 1.0);
        row
    }

    #[inline(always)]
    pub fn head(&self, signature: usize) -> Head {
        let mut blend = Head::ZERO;
        for (head, share) in
            clusters::memberships(&self.centres, clusters::point(signature)).into_iter().enumerate()
        {
            for side in 0..2 {
                add(&mut blend.units[side], &self.heads[2 * head + side], share);
                if let Some(row) = self.pawn_heads.get(2 * head + side) {
                    add(&mut blend.pawns[side], row, share);
                }
            }
            for (sum, term) in blend.terms.iter_mut().zip(&self.terms) {
                *sum += term[head] * share;
            }
        }
        blend
    }

    /// The reverse of `head`, for a gradient: each head takes its share.
    #[inline(always)]
    pub fn spread(&mut self, blend: &Head, shares: [f32; HEADS]) {
        for (head, share) in shares.into_iter().enumerate() {
            for side in 0..2 {
                add(&mut self.heads[2 * head + side], &blend.units[side], share);
                if let Some(row) = self.pawn_heads.get_mut(2 * head + side) {
                    add(row, &blend.pawns[side], share);
                }
            }
            for (term, slope) in self.terms.iter_mut().zip(blend.terms) {
                term[head] += slope * share;
            }
        }
    }
}

#[cfg(test)]
impl NnueWeights {
    /// In whole 255ths, which a file keeps exactly.
    pub fn random(seed: u64) -> Self {
        use rand::Rng;
        let (mut weights, mut random) = (Self::zero(true), crate::base::random::stream(seed, 0));
        for tensor in weights.tensors() {
            tensor.values.fill_with(|| f32::from(random.random_range(-30i8..=32)) / 255.0);
        }
        weights
    }
}
