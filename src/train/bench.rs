//! Training speed on random games of a fixed size.

use std::time::Instant;

use anyhow::Result;
use candle_core::Device;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::Recipe;
use super::learner::Learner;
use crate::chess::Line;
use crate::model::ops::Backend;
use crate::model::{Condition, Example, Parameters};

const BENCH_GAMES: usize = 32;
const BENCH_PLIES: usize = 80;
const WARM_UP_STEPS: u64 = 3;

/// Times whole steps: building the inputs, forward, backward, clipping and the update.
pub fn plies_per_second(
    recipe: &Recipe,
    device: &Device,
    backend: Backend,
    steps: u64,
) -> Result<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(recipe.data.seed);
    let games: Vec<Line> =
        (0..BENCH_GAMES).map(|_| Line::random(BENCH_PLIES, &mut random)).collect();
    let examples = |line: &Line| {
        let scored = vec![true; BENCH_PLIES];
        Ok(vec![Example {
            line: line.clone(),
            condition: Condition::default(),
            scored,
            result: None,
            outcome: None,
        }])
    };
    let parameters = Parameters::random(&recipe.model, recipe.data.seed)?;
    let mut learner = Learner::new(recipe, parameters, device, backend)?;
    let mut began = Instant::now();
    for step in 1..=WARM_UP_STEPS + steps {
        learner.step(&games, |_| BENCH_PLIES, examples, step, 0.1)?;
        device.synchronize()?;
        if step == WARM_UP_STEPS {
            began = Instant::now();
        }
    }
    Ok((BENCH_GAMES * BENCH_PLIES) as f64 * steps as f64 / began.elapsed().as_secs_f64())
}
