//! What one person has played in the positions that they have been in before.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use shakmaty::{Chess, Move};

use super::Distribution;
use super::inputs::position_key;
use crate::chess::vocab::{self, Token};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Habit {
    pub key: u64,
    token: Token,
    /// In games.
    pub weight: f32,
}

impl Habit {
    pub fn new(position: &Chess, played: Move) -> Self {
        Self { key: position_key(position), token: vocab::move_token(played), weight: 1.0 }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Habits {
    /// The network's prediction counts as this many games.
    pub prior_weight: f32,
    /// Sorted by position, with each move once.
    moves: Vec<Habit>,
}

impl Habits {
    pub fn new(mut moves: Vec<Habit>, prior_weight: f32) -> Self {
        moves.sort_by_key(|it| (it.key, it.token));
        moves.dedup_by(|next, kept| {
            let is_same = (next.key, next.token) == (kept.key, kept.token);
            kept.weight += if is_same { next.weight } else { 0.0 };
            is_same
        });
        Self { prior_weight, moves }
    }

    pub(super) fn check(&self) -> Result<()> {
        let mut weights = self.moves.iter().map(|it| it.weight).chain([self.prior_weight]);
        ensure!(
            self.prior_weight > 0.0 && weights.all(|it| (0.0..1e9).contains(&it)),
            "a weight is out of range"
        );
        Ok(())
    }

    fn at(&self, key: u64) -> &[Habit] {
        let from = &self.moves[self.moves.partition_point(|it| it.key < key)..];
        &from[..from.iter().take_while(|it| it.key == key).count()]
    }

    /// Of a move to which the network gives `prior`.
    pub fn probability(&self, wanted: Habit, prior: f32) -> f32 {
        let seen = self.at(wanted.key);
        let own = seen.iter().find(|it| it.token == wanted.token).map_or(0.0, |it| it.weight);
        let total = seen.iter().fold(self.prior_weight, |total, it| total + it.weight);
        (own + self.prior_weight * prior) / total
    }

    /// How often the move was played here, where the network's prediction counts as one.
    pub fn weight(&self, wanted: Habit) -> f32 {
        let own = self.at(wanted.key).iter().find(|it| it.token == wanted.token);
        own.map_or(0.0, |it| it.weight / self.prior_weight)
    }

    pub(super) fn mix_into(&self, prediction: &mut Distribution, position: &Chess) {
        let key = position_key(position);
        if !self.at(key).is_empty() {
            for (&legal, chance) in prediction.moves.iter().zip(&mut prediction.probabilities) {
                let habit = Habit { key, token: vocab::move_token(legal), weight: 1.0 };
                *chance = self.probability(habit, *chance);
            }
        }
    }
}
