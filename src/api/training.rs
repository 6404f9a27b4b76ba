//! Training a model on prepared games.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Device, Error, ErrorKind, Monitor, Progress, Step, Trained};
use crate::base::{OrKind, files, require};
use crate::data::FactStore;
use crate::report::curves_page;
use crate::train::{Budget, Metrics, ProcessGroup, Recipe, Run, Start};

const REDRAW_EVERY: Duration = Duration::from_secs(10);

/// Trains a model on folders that [`Preparing`](crate::Preparing) wrote. Under `mpirun`, every rank
/// runs the same job.
///
/// ```
/// use plywood::{Games, Model, Monitor, Preparing, Training};
///
/// # let scratch = tempfile::tempdir().unwrap();
/// # let (data, run) = (scratch.path().join("data"), scratch.path().join("run"));
/// let monitor = Monitor::new();
/// Preparing::new(&data).run(&Games::example(), &monitor)?;
/// let trained = Training::new("tiny", [&data], &run).steps(5).run(&monitor)?;
/// assert!(trained.finished && Model::open(&run).is_ok());
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Training {
    config: PathBuf,
    data: Vec<PathBuf>,
    out: PathBuf,
    weights: Option<Vec<f64>>,
    budget: Option<Budget>,
    resume: bool,
    overwrite: bool,
    from_model: Option<PathBuf>,
    stop_at: Option<u64>,
    seed: Option<u64>,
    device: Device,
    stored_facts: f64,
}

impl Training {
    /// `config` is a TOML file or the name of a built-in one, such as `sighted`. `out` is the run's
    /// folder, which ends up as a model folder.
    pub fn new(
        config: impl Into<PathBuf>,
        data: impl IntoIterator<Item = impl Into<PathBuf>>,
        out: impl Into<PathBuf>,
    ) -> Self {
        Self {
            config: config.into(),
            data: data.into_iter().map(Into::into).collect(),
            out: out.into(),
            weights: None,
            budget: None,
            resume: false,
            overwrite: false,
            from_model: None,
            stop_at: None,
            seed: None,
            device: Device::default(),
            stored_facts: FactStore::USUAL_BUDGET as f64 / 1e9,
        }
    }

    /// The length of the whole run, in place of the config's. `None` leaves it as it is.
    #[must_use]
    pub fn steps(self, steps: impl Into<Option<u64>>) -> Self {
        Self { budget: steps.into().map(Budget::Steps).or(self.budget), ..self }
    }

    /// The same in minutes, counted across resumes.
    #[must_use]
    pub fn minutes(self, minutes: impl Into<Option<f64>>) -> Self {
        Self { budget: minutes.into().map(Budget::Minutes).or(self.budget), ..self }
    }

    /// How often each folder's games are used, relative to the others'.
    #[must_use]
    pub fn weights(self, weights: impl Into<Option<Vec<f64>>>) -> Self {
        Self { weights: weights.into(), ..self }
    }

    /// Go on from the folder's last checkpoint.
    #[must_use]
    pub fn resume(self, resume: bool) -> Self {
        Self { resume, ..self }
    }

    /// Replace the run or model in the folder, unless it is resumed.
    #[must_use]
    pub fn overwrite(self, overwrite: bool) -> Self {
        Self { overwrite, ..self }
    }

    /// Start from the weights of the model in this folder, or of `built-in`.
    #[must_use]
    pub fn from_model(self, folder: Option<&Path>) -> Self {
        Self { from_model: folder.map(Into::into), ..self }
    }

    /// Save and stop after this step, leaving the schedule as it is.
    #[must_use]
    pub fn stop_at(self, step: impl Into<Option<u64>>) -> Self {
        Self { stop_at: step.into(), ..self }
    }

    /// Seeds the first weights and the order of the games, in place of the config's seed.
    #[must_use]
    pub fn seed(self, seed: impl Into<Option<u64>>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// The CPU by default.
    #[must_use]
    pub fn device(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// How many GB each data folder may give to facts about its games, which are then worked out only
    /// once: 2 by default. It changes nothing that is learned.
    #[must_use]
    pub fn stored_facts(self, gigabytes: impl Into<Option<f64>>) -> Self {
        Self { stored_facts: gigabytes.into().unwrap_or(self.stored_facts), ..self }
    }

    /// The monitor hears of each step. If it cancels a run that has begun, a checkpoint is saved and
    /// [`Trained::finished`] is false.
    pub fn run(&self, monitor: &Monitor) -> Result<Trained, Error> {
        let group = ProcessGroup::join().or_kind(ErrorKind::Other)?;
        self.train(&group, monitor).or_kind(ErrorKind::InvalidInput).inspect_err(|error| {
            group.abort(|| monitor.note(format_args!("error on rank {}: {error}", group.rank)))
        })
    }

    fn plan(&self, local_rank: usize) -> Result<Run> {
        let mut recipe = Recipe::open(&self.config)?;
        recipe.data.seed = self.seed.unwrap_or(recipe.data.seed);
        recipe.data.weights = self.weights.clone().unwrap_or(recipe.data.weights);
        recipe.check()?;
        let has_end = self.budget.is_none_or(|budget| match budget {
            Budget::Steps(steps) => steps > 0,
            Budget::Minutes(minutes) => minutes > 0.0 && minutes.is_finite(),
        });
        require!(has_end, InvalidInput, "a run's length must be above zero");
        require!(
            (0.0..).contains(&self.stored_facts),
            InvalidInput,
            "the room for stored facts must be 0 GB or more"
        );
        Ok(Run {
            fact_bytes: (self.stored_facts * 1e9) as u64,
            recipe,
            budget: self.budget,
            data: files::expand(&self.data),
            folder: self.out.clone(),
            start: match (self.resume, self.overwrite) {
                (true, _) => Start::Resume,
                (_, true) => Start::Overwrite,
                _ => Start::Fresh,
            },
            from: self.from_model.clone(),
            stop_at: self.stop_at,
            compute: self.device.open(local_rank)?,
        })
    }

    fn train(&self, group: &ProcessGroup, monitor: &Monitor) -> Result<Trained> {
        let run = self.plan(group.local_rank)?.with_outgrown_shape_replaced()?;
        if !group.is_leader() {
            return run.train(group, &monitor.clone().on_progress(|_| ()));
        }
        let (users, folder, drawn) =
            (monitor.clone(), self.out.clone(), Mutex::new(None::<Instant>));
        let drawing = monitor.clone().on_progress(move |progress| {
            users.report(progress);
            let mut drawn = drawn.lock().unwrap_or_else(PoisonError::into_inner);
            let is_due = drawn.is_none_or(|time| time.elapsed() >= REDRAW_EVERY);
            if is_due && matches!(progress, Progress::Step(Step { is_logged: true, .. })) {
                draw_curves(&folder, &users);
                *drawn = Some(Instant::now());
            }
        });
        run.train(group, &drawing).inspect(|_| draw_curves(&self.out, monitor))
    }
}

/// A page that cannot be written is no reason to end a run.
fn draw_curves(folder: &Path, monitor: &Monitor) {
    let page = Metrics::read(folder).and_then(|log| curves_page(&log));
    if let Err(error) =
        page.and_then(|page| files::write_atomically(&folder.join("curves.html"), page.as_bytes()))
    {
        monitor.note(format_args!("{error:#}"));
    }
}
