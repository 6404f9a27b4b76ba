//! Counting a player's own moves, with their latest counting most.

use std::collections::HashMap;

use itertools::iproduct;
use shakmaty::Position;

use crate::chess::GameRecord;
use crate::data::Filter;
use crate::model::{Habit, Habits};
use crate::predict::measure::GameScore;

/// Later positions hardly ever come again.
const PLIES: usize = 40;

/// How fast a player forgets, and how far the network is trusted beside their counts.
#[derive(Clone, Copy)]
pub struct Memory {
    /// What is left of a move's weight after one more visit to its position, and after one more game.
    per_visit: f32,
    per_game: f32,
    prior_weight: f32,
}

/// Each with its ply.
fn own_moves(game: &GameRecord, filter: &Filter) -> Vec<(usize, Habit)> {
    let (side, mut position, mut moves) = (filter.side(&game.info), game.start(), vec![]);
    for (ply, &played) in game.moves.iter().take(PLIES).enumerate() {
        moves.extend((side == Some(position.turn())).then(|| (ply, Habit::new(&position, played))));
        position.play_unchecked(played);
    }
    moves
}

/// A player's moves, game by game from the oldest.
pub struct Record(Vec<Vec<(usize, Habit)>>);

impl Record {
    pub fn new(games: &[GameRecord], filter: &Filter) -> Self {
        Self(games.iter().map(|game| own_moves(game, filter)).collect())
    }

    /// Of so many games from the first.
    pub fn habits(&self, games: usize, memory: Memory) -> Habits {
        let (mut by_visits, mut by_age, mut weighed) = (HashMap::new(), 1.0, vec![]);
        for game in self.0[..games].iter().rev() {
            for &(_, mut habit) in game {
                let left = by_visits.entry(habit.key).or_insert(1.0);
                habit.weight = by_age * *left;
                *left *= memory.per_visit;
                weighed.push(habit);
            }
            by_age *= memory.per_game;
        }
        Habits::new(weighed, memory.prior_weight)
    }

    /// The memory with which the earlier games explain the last ones best, given the network's scores
    /// of those. `None` if the network does better alone.
    pub fn best_memory(&self, held_out: &[GameScore]) -> Option<Memory> {
        let earlier = self.0.len() - held_out.len();
        let moves = self.0[earlier..].iter().zip(held_out).flat_map(|(moves, score)| {
            let bits = |ply| score.plies.iter().find(|it| it.index == ply).map(|it| it.bits);
            moves.iter().filter_map(move |&(ply, habit)| Some((habit, (-bits(ply)?).exp2() as f32)))
        });
        let (moves, mut best) = (moves.collect::<Vec<_>>(), (0.0, None));
        for (per_visit, per_game) in iproduct!([0.7, 0.85, 0.93, 0.97], [0.997, 0.999, 1.0]) {
            let mut habits =
                self.habits(earlier, Memory { per_visit, per_game, prior_weight: 1.0 });
            for prior_weight in [0.5, 1.0, 1.5, 2.0, 3.0, 5.0, 8.0, 16.0] {
                habits.prior_weight = prior_weight;
                let gain = |&(habit, prior): &(Habit, f32)| {
                    libm::logf(habits.probability(habit, prior) / prior)
                };
                let gain: f32 = moves.iter().map(gain).sum();
                if gain > best.0 {
                    best = (gain, Some(Memory { per_visit, per_game, prior_weight }));
                }
            }
        }
        best.1
    }
}
