//! Which games a model's counts of opening moves were made from.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::inputs::Sighting;

/// Keys are this sparse, so one game in so many is mistaken for a counted one.
const SPARSITY: u64 = 256;

/// A set of hashes, in about ten bits for each game.
#[derive(Serialize, Deserialize)]
pub struct CountedGames {
    range: u64,
    /// Between the sorted keys, each as bytes of 255 and a last one that add up to it.
    steps: Vec<u8>,
    #[serde(skip)]
    keys: std::sync::OnceLock<Vec<u32>>,
}

/// Of the moves of a game that were counted.
pub fn hash_of(sightings: &[Sighting]) -> u64 {
    xxh3_64(&sightings.iter().flat_map(|it| it.to_bytes()).collect_vec())
}

impl CountedGames {
    pub fn new(hashes: &[u64]) -> Self {
        let range = (SPARSITY * hashes.len() as u64).clamp(1 << 20, 1 << 32);
        let keys = hashes.iter().map(|hash| hash % range).sorted().dedup();
        let bytes = |(before, key): (u64, u64)| {
            std::iter::repeat_n(255, ((key - before) / 255) as usize)
                .chain([((key - before) % 255) as u8])
        };
        let steps = [0].into_iter().chain(keys).tuple_windows().flat_map(bytes).collect();
        Self { range, steps, keys: Default::default() }
    }

    pub fn holds(&self, sightings: &[Sighting]) -> bool {
        let keys = self.keys.get_or_init(|| {
            let mut sum = 0u32;
            let key = |&step: &u8| {
                sum = sum.saturating_add(step.into());
                (step < 255).then_some(sum)
            };
            self.steps.iter().filter_map(key).collect()
        });
        keys.binary_search(&((hash_of(sightings) % self.range.max(1)) as u32)).is_ok()
    }
}
