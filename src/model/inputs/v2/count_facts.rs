//! The counts of a position's moves, as facts.

use shakmaty::{Chess, Move, Position};

use super::counts::{ByBand, Counts, RECENT_BANDS};
use crate::chess::vocab::{self, Token};
use crate::model::Condition;
use crate::model::inputs::Table;

/// A move's share is taken of three pools: players of about this rating, recent games, early games.
const POOLS: usize = 3;
/// The usual rating in each recent band. A band counts for less with distance, and from `REACH` on
/// for nothing.
const CENTRES: [f32; RECENT_BANDS] = [1250.0, 1550.0, 1800.0, 2000.0, 2250.0];
const REACH: f32 = 450.0;

/// Never played, then thirds of an octave down from the whole pool.
const SHARES: u16 = 24;
/// A share of few games means less.
const POOL_SIZES: [f32; 6] = [0.1, 4.0, 8.0, 20.0, 60.0, 300.0];
const POOL_IDS: u16 = SHARES * (POOL_SIZES.len() as u16 + 1);
/// Of a number of games, with the first for none.
const OCTAVES: u16 = 14;
/// With fewer pieces, no move leads back into the openings.
const OPENING_PIECES: usize = 24;

pub const OF_POSITION: Table = Table { ids: (OCTAVES * OCTAVES) as usize, per_row: 1 };
pub const OF_MOVE: Table =
    Table { ids: POOLS * POOL_IDS as usize + 4 * OCTAVES as usize, per_row: POOLS + 1 };

/// The logarithm to base 2, rounded down.
fn exponent(value: f32) -> i32 {
    (value.to_bits() >> 23) as i32 - 127
}

fn octave(games: f32) -> u16 {
    exponent(games).clamp(0, i32::from(OCTAVES) - 1) as u16
}

fn sum(bands: &[u32]) -> f32 {
    bands.iter().map(|&count| count as f32).sum()
}

pub struct Known<'a> {
    counts: Counts<'a>,
    position: &'a Chess,
    moves: Vec<(Token, [f32; POOLS])>,
    totals: [f32; POOLS],
    /// For each pool, the id of a move that was never played in it.
    unplayed: [u16; POOLS],
}

impl<'a> Known<'a> {
    pub fn of(counts: Counts<'a>, position: &'a Chess, condition: &Condition) -> Self {
        let rating = condition.ratings[position.turn()].map(|it| f32::from(it.clamp(1100, 2400)));
        let nearness = CENTRES
            .map(|centre| rating.map_or(0.0, |it| (1.0 - (it - centre).abs() / REACH).max(0.0)));
        let pooled = |(token, bands): (Token, ByBand)| {
            let near = bands.iter().zip(nearness).map(|(&count, weight)| count as f32 * weight);
            (token, [near.sum(), sum(&bands[..RECENT_BANDS]), sum(&bands[RECENT_BANDS..])])
        };
        let moves: Vec<_> = counts.moves_at(position).map(pooled).collect();
        let totals: [f32; POOLS] =
            std::array::from_fn(|pool| moves.iter().fold(0.0, |sum, it| sum + it.1[pool]));
        let unplayed = std::array::from_fn(|pool| {
            let size = POOL_SIZES.partition_point(|&limit| limit <= totals[pool]) as u16;
            pool as u16 * POOL_IDS + size * SHARES
        });
        Self { counts, position, moves, totals, unplayed }
    }

    pub fn position_facts(&self) -> [u16; OF_POSITION.per_row] {
        let [_, recent, early] = self.totals.map(|total| octave(2.0 * total));
        [recent * OCTAVES + early]
    }

    pub fn move_facts(&self, played: Move) -> [u16; OF_MOVE.per_row] {
        let own = (!self.moves.is_empty()).then(|| vocab::move_token(played));
        let own = self.moves.iter().find(|it| Some(it.0) == own).map(|it| it.1);
        let in_pool = |pool: usize| {
            let (count, total) = (own.map_or(0.0, |own| own[pool]), self.totals[pool]);
            let rarity = |ratio: f32| exponent(ratio * ratio * ratio).min(i32::from(SHARES) - 2);
            let share = if count > 0.0 { 1 + rarity(total / count) as u16 } else { 0 };
            self.unplayed[pool] + share
        };
        let state = 2 * u16::from(self.moves.is_empty()) + u16::from(own.is_some());
        let onward = POOLS as u16 * POOL_IDS + state * OCTAVES + octave(self.games_after(played));
        [in_pool(0), in_pool(1), in_pool(2), onward]
    }

    /// By whatever order of moves. A recent game counts twice.
    fn games_after(&self, played: Move) -> f32 {
        if self.position.board().occupied().count() < OPENING_PIECES {
            return 0.0;
        }
        let mut next = self.position.clone();
        next.play_unchecked(played);
        let games = self.counts.moves_at(&next).map(|it| sum(&it.1) + sum(&it.1[..RECENT_BANDS]));
        games.fold(0.0, |all, games| all + games)
    }
}
