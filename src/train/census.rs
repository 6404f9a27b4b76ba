//! Which moves of the training games go into a model's counts.

use std::collections::HashMap;

use anyhow::Result;
use rayon::prelude::*;
use shakmaty::{ByColor, Position};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::base::Monitor;
use crate::chess::GameRecord;
use crate::data::Dataset;
use crate::model::inputs::{COUNTED_PLIES, MoveCounts, Sighting};

/// Of more games, an even sample is counted. It bounds the time, the memory and the model's size.
const MOST_GAMES: u64 = 1_000_000;
/// Or one person's repertoire would pass for the fashion.
const GAMES_PER_PLAYER: u32 = 300;

/// Says the same of a game every time, so that its moves can be taken out of the counts again.
pub struct Census<'a> {
    dataset: &'a Dataset,
    stride: u64,
    /// By the hash of their name.
    games_of: HashMap<u64, u32>,
}

impl<'a> Census<'a> {
    pub fn new(dataset: &'a Dataset) -> Result<Self> {
        let stride = dataset.len().div_ceil(MOST_GAMES).max(1);
        let mut games_of = HashMap::new();
        for index in (0..dataset.len()).step_by(stride as usize) {
            for player in dataset.summary(index)?.info.players {
                if !player.name.is_empty() {
                    *games_of.entry(xxh3_64(player.name.as_bytes())).or_default() += 1;
                }
            }
        }
        games_of.retain(|_, games| *games > GAMES_PER_PLAYER);
        Ok(Self { dataset, stride, games_of })
    }

    pub fn sightings(&self, index: u64, game: &GameRecord) -> Vec<Sighting> {
        if !index.is_multiple_of(self.stride) || game.setup.is_some() {
            return vec![];
        }
        let is_counted: ByColor<bool> = game.info.players.as_ref().map(|player| {
            let name = player.name.as_bytes();
            let turn = |&games: &u32| xxh3_64_with_seed(name, index) % u64::from(games);
            self.games_of.get(&xxh3_64(name)).map_or(0, turn) < GAMES_PER_PLAYER.into()
        });
        let (mut position, mut sightings) = (game.start(), Vec::with_capacity(COUNTED_PLIES));
        for &played in game.moves.iter().take(COUNTED_PLIES) {
            if is_counted[position.turn()] {
                let rating = game.info.players[position.turn()].rating;
                sightings.push(Sighting::new(&position, played, rating, game.info.date.is_early()));
            }
            position.play_unchecked(played);
        }
        sightings
    }

    pub fn count(&self, monitor: &Monitor) -> Result<MoveCounts> {
        let (games, mut all) = (self.dataset.len().div_ceil(self.stride) as usize, vec![]);
        for first in (0..games).step_by(1 << 14) {
            monitor.check()?;
            let of_game = |number: usize| {
                let index = number as u64 * self.stride;
                Ok(self.sightings(index, &self.dataset.record(index)?.game))
            };
            let some = (first..games.min(first + (1 << 14))).into_par_iter().map(of_game);
            all.extend(some.collect::<Result<Vec<_>>>()?.into_iter().flatten());
        }
        Ok(MoveCounts::new(all, self.dataset.fingerprint()))
    }
}
