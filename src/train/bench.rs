//! The speed of whole steps, of steps on batches that are ready, and of making batches.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use candle_core::{Device, Tensor};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::census::Census;
use super::collator::{Collator, GlobalBatch};
use super::data_loader::DataLoader;
use super::stream::GameStream;
use super::trainer::Trainer;
use super::{ProcessGroup, Recipe, memory};
use crate::base::{Monitor, files};
use crate::chess::Line;
use crate::data::{Dataset, FactStore, Split};
use crate::model::{Batch, Compute, Condition, Example, Parameters, Tables};

const BENCH_GAMES: usize = 32;
const BENCH_PLIES: usize = 80;
const WARM_UP_STEPS: u64 = 3;
/// The share of the full rates.
const RATE: f64 = 0.1;
const PACKING_TIME: Duration = Duration::from_secs(3);

/// Times whole steps: building the inputs, forward, backward, clipping and the update. A GPU gets
/// a step as one batch.
pub fn plies_per_second(recipe: &Recipe, compute: &Compute, steps: u64) -> Result<f64> {
    let mut recipe = recipe.clone();
    recipe.data.plies_per_step = BENCH_GAMES * BENCH_PLIES;
    if !compute.is_fused_cpu() {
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
    let (seconds, _) = timed(&mut trainer, steps, |trainer, step| {
        let global = collator.collate(&games, |_| BENCH_PLIES, examples)?;
        trainer.step(&ProcessGroup::alone(), &global, step, RATE)
    })?;
    Ok((BENCH_GAMES * BENCH_PLIES) as f64 * steps as f64 / seconds)
}

/// The seconds that so many steps take after the warm-up, and the loss of the warm-up's last.
fn timed(
    trainer: &mut Trainer,
    steps: u64,
    mut step: impl FnMut(&mut Trainer, u64) -> Result<()>,
) -> Result<(f64, f64)> {
    (1..=WARM_UP_STEPS).try_for_each(|number| step(trainer, number))?;
    let (loss, began) = (trainer.take_stats()?[WARM_UP_STEPS as usize - 1].loss, Instant::now());
    (1..=steps).try_for_each(|number| step(trainer, WARM_UP_STEPS + number))?;
    trainer.take_stats()?;
    Ok((began.elapsed().as_secs_f64(), loss))
}

/// The counts of openings that a run of this recipe would read.
fn tables(recipe: &Recipe, dataset: &Dataset) -> Result<Tables> {
    let mut tables = Tables::default();
    if recipe.model.reads_counts() {
        tables.set_counts(Census::new(dataset)?.count(&Monitor::new())?)?;
    }
    Ok(tables)
}

/// As NumPy's `.npz`: the recipe, the first weights, and each batch.
fn export(
    path: &Path,
    recipe: &Recipe,
    parameters: &Parameters,
    global: &GlobalBatch,
) -> Result<()> {
    let mut tensors = vec![
        ("config".to_owned(), Tensor::new(serde_json::to_vec(recipe)?, &Device::Cpu)?),
        ("plies".to_owned(), Tensor::new(global.plies as i64, &Device::Cpu)?),
    ];
    tensors
        .extend(parameters.0.iter().map(|it| (format!("weights/{}", it.name), it.value.clone())));
    for (number, batch) in global.batches.iter().enumerate() {
        tensors.extend(
            batch.tensors()?.into_iter().map(|(name, it)| (format!("{number}/{name}"), it)),
        );
    }
    let file = files::temporary_in(files::folder_of(path))?;
    Tensor::write_npz(&tensors, file.path())?;
    files::publish(file, path)
}

/// Repeats a run's first step on its batches, which are made once and may be exported for a peer.
/// Gives the plies a second, and the loss of the third step.
pub fn ready_plies_per_second(
    recipe: &Recipe,
    data: &[PathBuf],
    compute: &Compute,
    (steps, exported): (u64, Option<&Path>),
) -> Result<(f64, f64)> {
    let (mut recipe, dataset) = (recipe.clone(), Dataset::open(data, Split::Train)?);
    memory::check_training(&recipe, compute, 1)?;
    memory::fit_batches(&mut recipe, compute)?;
    let (mut stream, mut found) = (GameStream::new(&dataset, &recipe, (0, None))?, (0.0, 0.0));
    stream.set_tables(&tables(&recipe, &dataset)?, &Monitor::new())?;
    let (parameters, alone) =
        (Parameters::random(&recipe.model, recipe.data.seed)?, ProcessGroup::alone());
    let mut trainer = Trainer::new(&recipe, parameters.clone(), compute)?;
    let mut loader = DataLoader::new(&stream, Collator::new(&recipe, compute));
    let plies = loader.next_batch(&alone, &mut 0, (0.0, None), |global| {
        exported.map(|path| export(path, &recipe, &parameters, global)).transpose()?;
        found =
            timed(&mut trainer, steps, |trainer, step| trainer.step(&alone, global, step, RATE))?;
        Ok(())
    })?;
    Ok((plies as f64 * steps as f64 / found.0, found.1))
}

/// Plies a second from shards to batches with all their facts, on all cores: when the facts are worked
/// out, and, if the model has any, when they are read from the store.
pub fn packed_plies_per_second(recipe: &Recipe, data: &[PathBuf]) -> Result<(f64, Option<f64>)> {
    memory::check_batches(recipe)?;
    let (dataset, store) = (Dataset::open(data, Split::Train)?, tempfile::tempdir()?);
    let tables = tables(recipe, &dataset)?;
    let time = |budget| {
        let mut stream = GameStream::new(&dataset, recipe, (budget, Some(store.path())))?;
        stream.set_tables(&tables, &Monitor::new())?;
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
