//! Which moves carry bits, and with what weights. Stored games depend on all of it.

use std::ops::RangeInclusive;

use shakmaty::{ByColor, Chess, Color, Position};

use crate::chess::{Tier, TimeControl};
use crate::codec::weight;
use crate::model::inputs::v1::net_gain;
use crate::model::{Condition, Distribution};

/// In pawns.
pub const MARGINS: RangeInclusive<u8> = 0..=9;

pub const CONDITION: Condition = {
    let ratings = ByColor { white: Some(1800), black: Some(1800) };
    Condition::literal(ratings, Some(TimeControl { base: 600.0, increment: 0.0 }), false)
        .tier(Tier::B)
};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Channel {
    /// `None` for both.
    pub side: Option<Color>,
    /// A move that loses more than this beside the best is never played.
    pub margin: Option<u8>,
}

/// One position's moves, for any channel.
pub struct Menu {
    weights: Vec<u32>,
    /// Pawns short of the best move.
    shortfalls: Vec<i32>,
}

impl Menu {
    pub fn new(position: &Chess, prediction: &Distribution) -> Self {
        let gains: Vec<_> = prediction.moves.iter().map(|&it| net_gain(position, it)).collect();
        let best = gains.iter().copied().max().unwrap_or(0);
        Self {
            weights: prediction.probabilities.iter().copied().map(weight).collect(),
            shortfalls: gains.iter().map(|gain| best - gain).collect(),
        }
    }
}

impl Channel {
    pub fn all() -> impl Iterator<Item = Self> {
        let margins = || [None].into_iter().chain(MARGINS.map(Some));
        let sides = [None, Some(Color::White), Some(Color::Black)];
        sides.into_iter().flat_map(move |side| margins().map(move |margin| Self { side, margin }))
    }

    pub fn carries(self, position: &Chess) -> bool {
        self.side.is_none_or(|side| side == position.turn())
    }

    /// Zero for a move beyond the margin.
    pub fn weights(self, menu: &Menu) -> Vec<u32> {
        let is_allowed =
            |shortfall| self.margin.is_none_or(|margin| shortfall <= i32::from(margin));
        let pairs = menu.weights.iter().zip(&menu.shortfalls);
        pairs.map(|(&weight, &shortfall)| if is_allowed(shortfall) { weight } else { 0 }).collect()
    }
}
