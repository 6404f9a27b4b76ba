//! A training run from start to end: the folder, the loop, and what it saves.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use candle_core::Device;
use serde::Serialize;

use super::checkpoint::{Checkpoint, Checkpoints, FORMAT_VERSION, State};
use super::learner::Learner;
use super::metrics::{Metrics, MetricsLog};
use super::shuffle::permute;
use super::stream::Stream;
use super::{Budget, Recipe};
use crate::chess::Game;
use crate::data::{Dataset, Split};
use crate::files;
use crate::measure::Scorer;
use crate::model::ops::Backend;
use crate::model::{Model, ModelConfig, Parameters, holds_model, remove_model, save_model};

/// What to do about an earlier run in the folder.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Start {
    Fresh,
    Resume,
    Overwrite,
}

pub struct Run {
    pub recipe: Recipe,
    /// Overrides the recipe's and the checkpoint's.
    pub budget: Option<Budget>,
    pub data: Vec<PathBuf>,
    pub folder: PathBuf,
    pub start: Start,
    /// A model to take the first weights from.
    pub from: Option<PathBuf>,
    /// Save and stop once this step is done.
    pub stop_at: Option<u64>,
    pub device: Device,
}

pub enum Event<'a> {
    Note(String),
    Step { progress: f64, seconds_left: f64, plies_per_second: f64, loss: f64 },
    Logged(&'a Metrics),
}

#[derive(Serialize)]
pub struct Outcome {
    /// False when the run stopped early and can be resumed.
    pub finished: bool,
    pub parameters: usize,
    pub steps: u64,
    pub plies: u64,
    pub seconds: f64,
    pub validation_bits: Option<f64>,
}

impl Run {
    pub fn train(&self, stop: &AtomicBool, report: &mut dyn FnMut(Event)) -> Result<Outcome> {
        let Recipe { schedule, output, .. } = &self.recipe;
        let dataset = Dataset::open(&self.data, Split::Train)?;
        let validation = Dataset::open(&self.data, Split::Validation)?;
        let fingerprint = dataset.fingerprint() ^ validation.fingerprint().rotate_left(1);
        let validation = validation_games(&validation, output.validation_games)?;
        let stream = Stream::new(&dataset, &self.recipe)?;
        let config =
            ModelConfig::new(self.recipe.model.clone(), dataset.tiers, stream.tier_a_share);
        // An earlier run in the folder is given up only for one that can start.
        stream.draw_step(&mut 0, 0.0)?;
        ensure!(
            !stop.load(Ordering::Relaxed),
            "interrupted before the first step; nothing changed"
        );
        let _lock = files::lock(&self.folder)?;
        let checkpoints = Checkpoints::of_run(&self.folder);
        let (mut learner, mut state) = self.begin(&checkpoints, fingerprint, report)?;
        let mut log = MetricsLog::open(&self.folder, state.step)?;
        let parameters = learner.parameters.count();
        report(Event::Note(format!(
            "{parameters} parameters; {} training games, {} for validation; {}",
            dataset.len(),
            validation.len(),
            state.budget
        )));

        let snapshot =
            |learner: &Learner| Model::new(config.clone(), &learner.parameters.to_tensors()?);
        let (began, first) = (Instant::now(), state.clone());
        let progress_of = |state: &State| state.budget.progress(state.step as f64, state.seconds);
        let (mut loss_sum, mut loss_steps, mut validation_bits) = (0.0, 0.0, None);
        let mut stopped = false;
        while progress_of(&state) < 1.0 && !stopped {
            // The middle of the step, so that neither the first nor the last has a rate of zero.
            let progress = state.budget.progress(state.step as f64 + 0.5, state.seconds);
            let rate = schedule.rate_at(progress);
            let draws = stream.draw_step(&mut state.data_position, progress)?;
            state.step += 1;
            let step = learner
                .step(&draws, |draw| draw.plies, |draw| stream.examples(draw), state.step, rate)
                .context("training stopped; the last good checkpoint is kept")?;
            state.plies += step.plies as u64;
            let elapsed = began.elapsed().as_secs_f64();
            state.seconds = first.seconds + elapsed;
            (loss_sum, loss_steps) = (loss_sum + step.loss, loss_steps + 1.0);

            let progress = progress_of(&state).min(1.0);
            let plies_per_second = (state.plies - first.plies) as f64 / elapsed;
            let seconds_left = elapsed * (1.0 - progress) / (progress - progress_of(&first));
            report(Event::Step {
                progress,
                seconds_left,
                plies_per_second,
                loss: loss_sum / loss_steps,
            });
            stopped =
                stop.load(Ordering::Relaxed) || self.stop_at.is_some_and(|last| state.step >= last);
            let is_due = |every: u64| state.step.is_multiple_of(every) || progress == 1.0;
            let validates = is_due(output.validation_steps) && !validation.is_empty();
            if validates {
                validation_bits =
                    Some(Scorer::of_every_move(&snapshot(&learner)?).bits_per_ply(&validation)?);
            }
            if validates || is_due(output.log_steps) {
                let metrics = Metrics {
                    step: state.step,
                    seconds: state.seconds,
                    plies: state.plies,
                    loss: loss_sum / loss_steps,
                    gradient_norm: step.gradient_norm,
                    rate,
                    plies_per_second,
                    validation_bits: validation_bits.filter(|_| validates),
                };
                log.append(&metrics)?;
                report(Event::Logged(&metrics));
                (loss_sum, loss_steps) = (0.0, 0.0);
            }
            if stopped || is_due(output.checkpoint_steps) {
                snapshot(&learner)
                    .context("training diverged; the last good checkpoint is kept")?;
                let mut tensors = learner.parameters.to_tensors()?;
                tensors.extend(learner.optimizer.state(&learner.parameters)?);
                checkpoints.save(&Checkpoint { state: state.clone(), tensors })?;
                checkpoints.prune(output.checkpoints_kept)?;
            }
        }
        let finished = progress_of(&state) >= 1.0;
        if finished {
            save_model(&snapshot(&learner)?, output.storage, &self.folder)?;
        }
        let State { step: steps, plies, seconds, .. } = state;
        Ok(Outcome { finished, parameters, steps, plies, seconds, validation_bits })
    }

    fn begin(
        &self,
        checkpoints: &Checkpoints,
        data_fingerprint: u64,
        report: &mut dyn FnMut(Event),
    ) -> Result<(Learner, State)> {
        let folder = self.folder.display();
        match (self.start, checkpoints.list()?.last()) {
            (Start::Resume, Some(path)) => {
                return self.resume(Checkpoint::read(path)?, data_fingerprint, report);
            }
            (Start::Fresh, Some(_)) => {
                bail!(
                    "{folder} holds a run already; --resume continues it, --overwrite replaces it"
                )
            }
            (Start::Fresh | Start::Resume, None) if holds_model(&self.folder) => {
                bail!("{folder} holds a finished model and no checkpoint; --overwrite replaces it")
            }
            (Start::Resume, None) => {
                report(Event::Note("no checkpoint yet: starting from step 0".into()))
            }
            _ => {}
        }
        let parameters = match &self.from {
            None => Parameters::random(&self.recipe.model, self.recipe.data.seed)?,
            Some(path) => {
                let model = Model::open(Some(path))?;
                let (name, found) = (path.display(), &model.config.model);
                ensure!(
                    !files::is_same(path, &self.folder),
                    "{name}: --from and --out must differ"
                );
                ensure!(
                    *found == self.recipe.model,
                    "{name}: the config's [model] differs from {}",
                    serde_json::to_string(found)?
                );
                model.parameters
            }
        };
        let budget = self.budget.or(self.recipe.budget());
        let state = State {
            format_version: FORMAT_VERSION,
            recipe: self.recipe.clone(),
            budget: budget.context("the config gives no length; pass --steps or --minutes")?,
            data_fingerprint,
            step: 0,
            data_position: 0,
            plies: 0,
            seconds: 0.0,
        };
        let learner = self.learner(parameters)?;
        checkpoints.prune(0)?;
        remove_model(&self.folder)?;
        Ok((learner, state))
    }

    fn resume(
        &self,
        checkpoint: Checkpoint,
        data_fingerprint: u64,
        report: &mut dyn FnMut(Event),
    ) -> Result<(Learner, State)> {
        let Checkpoint { mut state, tensors } = checkpoint;
        let refusal = format!("{}: cannot resume", self.folder.display());
        let differences = state.recipe.differences(&self.recipe)?;
        ensure!(
            differences.is_empty(),
            "{refusal} with another config: {}",
            differences.join("; ")
        );
        ensure!(
            state.data_fingerprint == data_fingerprint,
            "{refusal} with other data than the run began with"
        );
        let edited = self.recipe.budget().filter(|_| self.recipe.budget() != state.recipe.budget());
        if let Some(budget) = self.budget.or(edited).filter(|&budget| budget != state.budget) {
            report(Event::Note(format!(
                "the schedule now spans {budget} instead of {}",
                state.budget
            )));
            state.budget = budget;
        }
        state.recipe = self.recipe.clone();
        report(Event::Note(format!("resuming after step {}", state.step)));
        let learner = self.learner(Parameters::from_tensors(&self.recipe.model, &tensors)?)?;
        learner.optimizer.restore(&learner.parameters, &tensors)?;
        Ok((learner, state))
    }

    fn learner(&self, parameters: Parameters) -> Result<Learner> {
        Learner::new(&self.recipe, parameters, &self.device, Backend::fastest_on(&self.device))
    }
}

pub fn holds_run(folder: &Path) -> Result<bool> {
    Ok(!Checkpoints::of_run(folder).list()?.is_empty())
}

/// A fixed sample from all over the held-out games.
fn validation_games(held_out: &Dataset, count: u64) -> Result<Vec<Game>> {
    let chosen = (0..count.min(held_out.len())).map(|index| permute(index, held_out.len(), 0));
    chosen.map(|index| Ok(held_out.record(index)?.game)).collect()
}
