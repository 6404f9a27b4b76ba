//! Training speed on random games of a fixed size, and the speed at which batches are made.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::collator::Collator;
use super::data_loader::DataLoader;
use super::stream::GameStream;
use super::trainer::Trainer;
use super::{ProcessGroup, Recipe, memory};
use crate::chess::Line;
use crate::data::{Dataset, FactStore, Split};
use crate::model::{Batch, Compute, Condition, Example, Parameters};

const BENCH_GAMES: usize = 32;
const BENCH_PLIES: usize = 80;
const WARM_UP_STEPS: u64 = 3;
const PACKING_TIME: Duration = Duration::from_secs(3);

/// Times whole steps: building the inputs, forward, backward, clipping and the update. A GPU gets
/// a step as one batch.
pub fn plies_per_second(recipe: &Recipe, compute: &Compute, steps: u64) -> Result<f64> {
    let mut recipe = recipe.clone();
    recipe.data.plies_per_step = BENCH_GAMES * BENCH_PLIES;
    if !compute.backend.is_fused() {
        recipe.data.plies_per_batch = recipe.data.plies_per_step;
    }
    let recipe = &recipe;
    memory::check_training(recipe, compute, 1)?;
    let mut random = ChaCha8Rng::seed_from_u64(recipe.data.seed);
    let games: Vec<Line> =
        (0..BENCH_GAMES).map(|_| Line::random(BENCH_PLIES, &mut random)).collect();
    let examples = |line: &Line, batch: &mut Batch| {
        let (line, scored, condition) =
            (line.clone(), vec![true; BENCH_PLIES], Condition::default());
        batch.push(
            &Example { line, condition, scored, seconds: vec![], result: None, outcome: None },
            Default::default(),
            None,
        );
        Ok(())
    };
    let parameters = Parameters::random(&recipe.model, recipe.data.seed)?;
    let (mut trainer, collator) =
        (Trainer::new(recipe, parameters, compute)?, Collator::new(recipe, compute));
    let mut began = Instant::now();
    for step in 1..=WARM_UP_STEPS + steps {
        trainer.step(
            &ProcessGroup::alone(),
            &collator.collate(&games, |_| BENCH_PLIES, examples)?,
            step,
            0.1,
        )?;
        if step == WARM_UP_STEPS {
            trainer.take_stats()?;
            began = Instant::now();
        }
    }
    trainer.take_stats()?;
    Ok((BENCH_GAMES * BENCH_PLIES) as f64 * steps as f64 / began.elapsed().as_secs_f64())
}

/// Plies a second from shards to batches with all their facts, on all cores: when the facts are worked
/// out, and, if the model has any, when they are read from the store.
pub fn packed_plies_per_second(recipe: &Recipe, data: &[PathBuf]) -> Result<(f64, Option<f64>)> {
    memory::check_batches(recipe)?;
    let (dataset, store) = (Dataset::open(data, Split::Train)?, tempfile::tempdir()?);
    let time = |budget| {
        let stream = GameStream::new(&dataset, recipe, (budget, Some(store.path())))?;
        let mut loader = DataLoader::new(&stream, Collator::new(recipe, &Compute::CPU));
        let mut pack = |position: &mut u64| {
            loader.next_batch(&ProcessGroup::alone(), position, (0.0, None), |_| Ok(()))
        };
        // Only a run's first step has to get its memory from the system.
        let mut position = 0;
        pack(&mut position)?;
        let (began, mut plies, mut steps) = (Instant::now(), 0, 0);
        while began.elapsed() < PACKING_TIME {
            (plies, steps) = (plies + pack(&mut position)?, steps + 1);
        }
        let (first, began) = (plies as f64 / began.elapsed().as_secs_f64(), Instant::now());
        if budget == 0 {
            return Ok(first);
        }
        position = 0;
        let plies = (0..=steps).map(|_| pack(&mut position)).sum::<Result<usize>>()?;
        anyhow::Ok(plies as f64 / began.elapsed().as_secs_f64())
    };
    Ok((time(0)?, recipe.model.sight.as_ref().map(|_| time(FactStore::USUAL_BUDGET)).transpose()?))
}
