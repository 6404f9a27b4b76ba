//! Seeded chance.

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

/// Each job has a stream of its own, so that no result depends on the order of the jobs.
pub fn stream(seed: u64, job: u64) -> ChaCha8Rng {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    random.set_stream(job);
    random
}

/// The index at which the running sum of the weights passes `target`.
pub fn index_at(weights: impl IntoIterator<Item = f64>, mut target: f64) -> Option<usize> {
    weights.into_iter().position(|weight| {
        target -= weight;
        target < 0.0
    })
}
