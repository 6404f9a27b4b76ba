//! The speed of whole steps, of steps on batches that are ready, and of making batches.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use candle_core::Tensor;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use tempfile::TempDir;

use crate::base::{Monitor, files};
use crate::chess::Line;
use crate::data::{Dataset, FactStore, Games, Keep, Preparing, Split};
use crate::model::kernels::bf16;
use crate::model::ops::Precision;
use crate::model::{Batch, Compute, Condition, Device, Example, Parameters, Tables};
use crate::train::{
    Agreement, Budget, Census, Collator, DataLoader, GameStream, GlobalBatch, OptimizerKind,
    ProcessGroup, Run, Start, Trained, Trainer, TrainingConfig, agreement, memory,
};

const BENCH_GAMES: usize = 32;
const BENCH_PLIES: usize = 80;
const WARM_UP_STEPS: u64 = 3;
/// The share of the full rates.
const RATE: f64 = 0.1;
const PACKING_TIME: Duration = Duration::from_secs(3);

/// `width` comes with an MLP four times as wide.
pub fn training_config(
    name: &Path,
    optimizer: Option<OptimizerKind>,
    width: Option<usize>,
) -> Result<TrainingConfig> {
    let mut config = TrainingConfig::open(name)?;
    config.optimizer.kind = optimizer.unwrap_or(config.optimizer.kind);
    if let Some(width) = width {
        (config.model.width, config.model.mlp_width) = (width, 4 * width);
    }
    config.check().map(|()| config)
}

/// Those of the CPU with which this device multiplies.
pub fn bf16_instructions(device: &Device) -> Result<Option<bf16::Unit>> {
    let compute = device.open(0)?;
    Ok(bf16::unit().filter(|_| compute.is_fused_cpu() && compute.precision() == Precision::Bf16))
}

/// Times whole steps: building the inputs, forward, backward, clipping and the update. A GPU gets
/// a step as one batch.
pub fn plies_per_second(config: &TrainingConfig, device: &Device, steps: u64) -> Result<f64> {
    let (mut config, compute) = (config.clone(), &device.open(0)?);
    config.data.plies_per_step = BENCH_GAMES * BENCH_PLIES;
    if !compute.is_fused_cpu() {
        config.data.plies_per_batch = config.data.plies_per_step;
    }
    let config = &config;
    memory::check_training(config, compute, 1)?;
    let mut random = ChaCha8Rng::seed_from_u64(config.data.seed);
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
    let parameters = Parameters::random(&config.model, config.data.seed)?;
    let (mut trainer, collator) =
        (Trainer::new(config, parameters, compute)?, Collator::new(config, compute));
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

/// Those that a run of this config would read.
fn tables(config: &TrainingConfig, dataset: &Dataset) -> Result<Tables> {
    let mut tables = Tables::default();
    if config.model.reads_counts() {
        tables.set_counts(Census::new(dataset)?.count(&Monitor::new())?)?;
    }
    if config.model.reads_nnue() {
        tables.add_nnue()?;
    }
    Ok(tables)
}

/// As NumPy's `.npz`: the config, the first weights, and each batch.
fn export(
    path: &Path,
    config: &TrainingConfig,
    parameters: &Parameters,
    global: &GlobalBatch,
) -> Result<()> {
    let mut tensors = vec![
        ("config".to_owned(), Tensor::new(serde_json::to_vec(config)?, &candle_core::Device::Cpu)?),
        ("plies".to_owned(), Tensor::new(global.plies as i64, &candle_core::Device::Cpu)?),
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

/// A config, and real games for it.
pub struct Workload {
    config: TrainingConfig,
    data: Vec<PathBuf>,
    scratch: TempDir,
}

impl Workload {
    /// Without data folders, of the example games.
    pub fn new(config: TrainingConfig, data: &[PathBuf]) -> Result<Self> {
        let (mut data, scratch) = (files::expand(data), tempfile::tempdir()?);
        if data.is_empty() {
            data.push(scratch.path().into());
            Preparing::new(&data[0])
                .validation(0.05)
                .run(&Games::example().keep(Keep::All), &Monitor::new())?;
        }
        Ok(Self { config, data, scratch })
    }

    /// In the one precision that is given, or else in each that the device has.
    pub fn agreements(&self, device: &Device, only: Option<Precision>) -> Result<Vec<Agreement>> {
        let (compute, wanted) =
            (device.open(0)?, only.map_or(vec![Precision::F32, Precision::Bf16], |it| vec![it]));
        let computes = wanted.into_iter().filter_map(|precision| compute.in_precision(precision));
        computes.map(|compute| agreement(&self.config, &compute)).collect()
    }

    /// It validates once, after the time is taken.
    pub fn timed_run(&self, device: &Device, minutes: f64, monitor: &Monitor) -> Result<Trained> {
        let mut config = self.config.clone();
        (config.output.validation_steps, config.output.checkpoint_steps) = (u64::MAX, u64::MAX);
        let run = Run {
            settings: vec![],
            config,
            budget: Some(Budget::Minutes(minutes)),
            data: self.data.clone(),
            folder: self.scratch.path().join("run"),
            start: Start::Fresh,
            from: None,
            stop_at: None,
            compute: device.open(0)?,
            fact_bytes: 0,
        };
        run.train(&ProcessGroup::alone(), monitor)
    }

    /// Repeats a run's first step on its batches, which are made once and may be exported for a peer.
    /// Gives the plies a second, and the loss of the third step.
    pub fn ready_plies_per_second(
        &self,
        device: &Device,
        steps: u64,
        exported: Option<&Path>,
    ) -> Result<(f64, f64)> {
        let (mut config, compute) = (self.config.clone(), &device.open(0)?);
        let dataset = Dataset::open(&self.data, Split::Train)?;
        memory::check_training(&config, compute, 1)?;
        memory::fit_batches(&mut config, compute)?;
        let (mut stream, mut found) = (GameStream::new(&dataset, &config, (0, None))?, (0.0, 0.0));
        stream.set_tables(&tables(&config, &dataset)?)?;
        let (parameters, alone) =
            (Parameters::random(&config.model, config.data.seed)?, ProcessGroup::alone());
        let mut trainer = Trainer::new(&config, parameters.clone(), compute)?;
        let mut loader = DataLoader::new(&stream, Collator::new(&config, compute));
        let plies = loader.next_batch(&alone, &mut 0, (0.0, None), |global| {
            exported.map(|path| export(path, &config, &parameters, global)).transpose()?;
            found = timed(&mut trainer, steps, |trainer, step| {
                trainer.step(&alone, global, step, RATE)
            })?;
            Ok(())
        })?;
        Ok((plies as f64 * steps as f64 / found.0, found.1))
    }

    /// Plies a second from shards to batches with all their facts, on all cores: when the facts are worked
    /// out, and, if the model has any, when they are read from the store.
    pub fn packed_plies_per_second(&self) -> Result<(f64, Option<f64>)> {
        let Self { config, data, .. } = self;
        memory::check_batches(config)?;
        let (dataset, store) = (Dataset::open(data, Split::Train)?, tempfile::tempdir()?);
        let tables = tables(config, &dataset)?;
        let time = |budget| {
            let mut stream = GameStream::new(&dataset, config, (budget, Some(store.path())))?;
            stream.set_tables(&tables)?;
            let mut loader = DataLoader::new(&stream, Collator::new(config, &Compute::CPU));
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
        Ok((
            time(0)?,
            config.model.sight.as_ref().map(|_| time(FactStore::USUAL_BUDGET)).transpose()?,
        ))
    }
}
