//! A training run from start to end: the folder, the loop, and what it saves.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use serde::Serialize;

use super::checkpoint::{Checkpoint, Checkpoints, State};
use super::collator::Collator;
use super::data_loader::DataLoader;
use super::metrics::{Metrics, MetricsLog};
use super::shuffle::permute;
use super::stream::GameStream;
use super::think::{ThinkPlan, train_correction};
use super::trainer::{DIVERGED, StepStats, Trainer};
use super::{Budget, ProcessGroup, Provenance, Setting, Start, TrainingConfig, agreement, memory};
use crate::base::{ErrorKind, Monitor, OrKind, Progress, Step, files, require};
use crate::chess::GameRecord;
use crate::data::{Dataset, Filter, Split};
use crate::model::{Compute, ModelConfig, Parameters, Tables, Transformer};
use crate::predict::measure::Scoring;
use crate::predict::{CORRECTION, Model, holds_model};

const UNJUDGED: &str = "no game is held out, so nothing will show whether the model gets worse";

pub struct Run {
    pub config: TrainingConfig,
    /// Those that made the config what it is, for the record.
    pub settings: Vec<Setting>,
    /// Overrides the config's and the checkpoint's.
    pub budget: Option<Budget>,
    pub data: Vec<PathBuf>,
    pub folder: PathBuf,
    pub start: Start,
    /// A model to take the first weights from.
    pub from: Option<PathBuf>,
    /// Save and stop once this step is done.
    pub stop_at: Option<u64>,
    pub compute: Compute,
    /// The most that stored facts may take in each data folder.
    pub fact_bytes: u64,
}

/// How a training run ended.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Trained {
    /// False when the run stopped early and can be resumed.
    pub finished: bool,
    /// Of the model.
    pub parameters: usize,
    /// Of the whole run, across resumes.
    pub steps: u64,
    /// Likewise.
    pub plies: u64,
    /// Likewise.
    pub seconds: f64,
    /// Bits per ply on the held-out games, when they were last scored.
    pub validation_bits: Option<f64>,
    /// The same before the first step.
    pub first_validation_bits: Option<f64>,
    /// Since this process began to train.
    pub plies_per_second: f64,
    /// The share of that time spent waiting for batches.
    pub data_wait: f64,
    /// False on the ranks of an MPI job that neither validate nor write.
    #[serde(skip)]
    pub is_leader: bool,
}

impl Run {
    /// Of a group, only the leader writes and validates.
    pub fn train(&self, group: &ProcessGroup, monitor: &Monitor) -> Result<Trained> {
        let TrainingConfig { schedule, output, .. } = &self.config;
        memory::check_training(&self.config, &self.compute, group.size)?;
        let collator = self.collator(monitor)?;
        let dataset = Dataset::open(&self.data, Split::Train)?;
        let validation = Dataset::open(&self.data, Split::Validation)?;
        let fingerprint = dataset.fingerprint() ^ validation.fingerprint().rotate_left(1);
        let validation = validation_games(&validation, output.validation_games)?;
        let mut stream = GameStream::new(&dataset, &self.config, (self.fact_bytes, None))?;
        let model_config =
            ModelConfig::new(self.config.model.clone(), dataset.tiers, stream.tier_a_share);
        require!(
            !monitor.is_cancelled(),
            Cancelled,
            "interrupted before the first step; nothing changed"
        );
        if !self.compute.is_cpu() {
            agreement(&self.config, &self.compute)?.require().or_kind(ErrorKind::Other)?;
        }
        let _lock = group.is_leader().then(|| files::lock(&self.folder)).transpose()?;
        let checkpoint = self.first_checkpoint(group, (&dataset, fingerprint), monitor)?;
        let tables = Tables::from_tensors(&checkpoint.tensors)?;
        stream.set_tables(&tables)?;
        let (mut trainer, mut state) = self.trainer(checkpoint)?;
        state.tiers = Some((model_config.tiers, model_config.tier_a_share));
        let checkpoints = Checkpoints::of_run(&self.folder);
        if state.step == 0 {
            // An earlier run in the folder is given up only for one that can start.
            stream.draw_step(group, 0, 0.0)?;
        }
        if state.step == 0 && group.is_leader() {
            checkpoints.prune(0)?;
            if holds_model(&self.folder) {
                monitor.note(format_args!(
                    "{}: the old model stays until this run has finished",
                    self.folder.display()
                ));
            }
        }
        let mut log =
            group.is_leader().then(|| MetricsLog::open(&self.folder, state.step)).transpose()?;
        group.is_leader().then(|| Provenance::write(self, state.budget)).transpose()?;
        let parameters = Parameters::sizes(&self.config.model)?.iter().map(|it| it.1).sum();
        let ranks =
            if group.size > 1 { format!(" on {} ranks", group.size) } else { String::new() };
        monitor.note(format_args!(
            "{parameters} parameters; {} training games, {} for validation; {}{ranks}",
            dataset.len(),
            validation.len(),
            state.budget
        ));
        self.compute.advice().into_iter().for_each(|advice| monitor.note(format_args!("{advice}")));

        let snapshot = |trainer: &Trainer| {
            Transformer::new(model_config.clone(), &trainer.learner.weights()?, tables.clone())
                .map(Model::of)
                .context(DIVERGED)
                .or_kind(ErrorKind::Other)
                .map_err(anyhow::Error::from)
        };
        let validate = |trainer: &Trainer| {
            let model = Model::of(snapshot(trainer)?.transformer.moved_to(&self.compute)?);
            Scoring::new(&model).bits_per_ply(&validation, &Filter::default())
        };
        if let Some(log) = log.as_mut().filter(|_| state.step == 0) {
            log.first_validation_bits =
                (!validation.is_empty()).then(|| validate(&trainer)).transpose()?;
            match log.first_validation_bits {
                Some(bits) => monitor.note(format_args!("step      0  validation {bits:.4} bits")),
                None if self.from.is_some() => monitor.note(UNJUDGED),
                None => {}
            }
        }
        let mut loader = DataLoader::new(&stream, collator);
        let (began, first) = (Instant::now(), state.clone());
        let progress_of = |state: &State| state.budget.progress(state.step as f64, state.seconds);
        let (mut unlogged, mut loss) = (Vec::<StepStats>::new(), None);
        let (mut validation_bits, mut stopped) = (None, false);
        let (mut plies_per_second, mut data_wait) = (0.0, 0.0);
        while progress_of(&state) < 1.0 && !stopped {
            // The middle of the step, so that neither the first nor the last has a rate of zero.
            let [progress, next] = [0.5, 1.5]
                .map(|part| state.budget.progress(state.step as f64 + part, state.seconds));
            // The CPU's ops leave no core free to work ahead.
            let next = (next < 1.0 && !self.compute.is_fused_cpu()).then_some(next);
            let rate = schedule.rate_at(progress);
            state.step += 1;
            let learn = |global: &_| trainer.step(group, global, state.step, rate);
            state.plies +=
                loader.next_batch(group, &mut state.data_position, (progress, next), learn)? as u64;
            let (elapsed, is_told_to_stop) = agree(group, began.elapsed().as_secs_f64(), monitor);
            state.seconds = first.seconds + elapsed;
            stopped = is_told_to_stop || self.stop_at.is_some_and(|last| state.step >= last);

            let progress = progress_of(&state).min(1.0);
            let is_due = |every: u64| state.step.is_multiple_of(every) || progress == 1.0;
            let validates = is_due(output.validation_steps) && !validation.is_empty();
            let (logs, saves) =
                (validates || is_due(output.log_steps), stopped || is_due(output.checkpoint_steps));
            if logs || saves || state.step == 1 || self.compute.is_cpu() {
                unlogged.extend(trainer.take_stats()?);
                loss = Some(unlogged.iter().map(|it| it.loss).sum::<f64>() / unlogged.len() as f64);
            }
            plies_per_second = (state.plies - first.plies) as f64 / elapsed;
            data_wait = loader.waited.as_secs_f64() / elapsed;
            // The first step's loss and gradient are those of the first weights.
            if let (1, Some(log), Some(first)) = (state.step, &mut log, unlogged.first())
                && let validation_bits @ Some(_) = log.first_validation_bits
            {
                let StepStats { loss, gradient_norm, .. } = *first;
                log.append(&Metrics {
                    loss,
                    gradient_norm,
                    validation_bits,
                    ..Metrics::default()
                })?;
            }
            let last = unlogged.drain(..if logs { unlogged.len() } else { 0 }).next_back();
            let Some(log) = &mut log else { continue };
            if validates {
                validation_bits = Some(validate(&trainer)?);
            }
            if let Some((StepStats { gradient_norm, .. }, loss)) = last.zip(loss) {
                let metrics = Metrics {
                    step: state.step,
                    seconds: state.seconds,
                    plies: state.plies,
                    loss,
                    gradient_norm,
                    rate,
                    plies_per_second,
                    data_wait,
                    validation_bits: validation_bits.filter(|_| validates),
                };
                log.append(&metrics)?;
            }
            monitor.report(Progress::Step(Step {
                number: state.step,
                share_done: progress,
                seconds: state.seconds,
                seconds_left: elapsed * (1.0 - progress) / (progress - progress_of(&first)),
                plies_per_second,
                data_wait,
                loss,
                validation_bits: validation_bits.filter(|_| validates),
                is_logged: logs,
            }));
            if saves {
                let mut tensors = snapshot(&trainer)?.transformer.parameters.to_tensors()?;
                tensors.extend(trainer.learner.moments()?);
                tensors.extend(tables.tensors());
                let checkpoint = Checkpoint { state: state.clone(), tensors };
                stream.facts.giving_way(|| checkpoints.save(&checkpoint))?;
                checkpoints.prune(output.checkpoints_kept)?;
            }
        }
        let mut finished = progress_of(&state) >= 1.0;
        if finished && group.is_leader() {
            let model = snapshot(&trainer)?;
            stream.facts.giving_way(|| model.write(&self.folder, output.storage))?;
            finished = self.add_correction(state.plies, monitor)?;
        }
        if let Some(failure) = stream.facts.failure() {
            monitor.note(format_args!("{failure}; facts were not stored, which costs only time"));
        }
        let first_validation_bits = log.and_then(|log| log.first_validation_bits);
        if let Some((first, last)) = first_validation_bits.zip(validation_bits)
            && finished
            && last > first
        {
            monitor.note(format_args!(
                "warning: the run ends worse than it began, at {last:.4} bits against {first:.4}. \
                 Try lower rates or fewer steps, as in the config finetune"
            ));
        }
        let State { step: steps, plies, seconds, .. } = state;
        Ok(Trained {
            finished,
            parameters,
            steps,
            plies,
            seconds,
            validation_bits,
            first_validation_bits,
            plies_per_second,
            data_wait,
            is_leader: group.is_leader(),
        })
    }

    /// The last stage, for the model in the folder. False if it was cancelled.
    fn add_correction(&self, plies_learned: u64, monitor: &Monitor) -> Result<bool> {
        let path = self.folder.join(CORRECTION);
        let Some(settings) = self.config.correction.filter(|_| !path.exists()) else {
            return Ok(true);
        };
        let plies = ((plies_learned as f64 * settings.share) as u32).clamp(1, settings.most_plies);
        monitor.note(format_args!("training the correction on {plies} plies"));
        let (data, config) = (self.data.clone(), self.config.clone());
        let plan =
            ThinkPlan { data, passes: settings.passes, plies, seed: config.data.seed, config };
        let quiet = monitor.clone().on_progress(|_| ());
        match train_correction(&Model::open(&self.folder)?.transformer, &plan, &quiet) {
            Ok((correction, _)) => correction.save(&path).map(|()| true),
            Err(_) if monitor.is_cancelled() => Ok(false),
            Err(error) => Err(error),
        }
    }

    /// A card's batches are as large as suits its memory, unless a setting gives their size.
    fn collator(&self, monitor: &Monitor) -> Result<Collator> {
        let mut config = self.config.clone();
        if let Compute::Cuda(..) = &self.compute {
            if self.settings.iter().all(|it| it.key != "data.plies_per_batch") {
                memory::fit_batches(&mut config, &self.compute)?;
            }
            monitor.note(format_args!(
                "{}; batches of {} plies",
                self.compute, config.data.plies_per_batch
            ));
        }
        Ok(Collator::new(&config, &self.compute))
    }

    fn trainer(&self, Checkpoint { state, tensors }: Checkpoint) -> Result<(Trainer, State)> {
        let parameters = Parameters::from_tensors(&self.config.model, &tensors)?;
        let trainer = Trainer::new(&self.config, parameters, &self.compute)?;
        if state.step > 0 {
            trainer.learner.restore(&tensors)?;
        }
        Ok((trainer, state))
    }
}

/// The leader's clock, and whether any member was told to stop.
fn agree(group: &ProcessGroup, seconds: f64, monitor: &Monitor) -> (f64, bool) {
    let own = [if group.is_leader() { seconds as f32 } else { 0.0 }, monitor.is_cancelled().into()];
    let all = group.sum(own.into());
    (all[0].into(), all[1] > 0.0)
}

pub fn holds_run(folder: &Path) -> Result<bool> {
    Ok(!Checkpoints::of_run(folder).list()?.is_empty())
}

/// A fixed sample from all over the held-out games.
fn validation_games(held_out: &Dataset, count: u64) -> Result<Vec<GameRecord>> {
    let chosen = (0..count.min(held_out.len())).map(|index| permute(index, held_out.len(), 0));
    chosen.map(|index| Ok(held_out.record(index)?.game)).collect()
}
