//! Training a model on prepared games.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use derive_setters::Setters;

use super::checkpoint::{self, Checkpoints};
use super::curves::{CURVES, curves_page};
use super::{
    Budget, Metrics, ProcessGroup, Provenance, Run, Setting, Start, Trained, TrainingConfig,
    holds_run,
};
use crate::base::{Error, ErrorKind, Monitor, OrKind, Progress, Step, files, locked, require};
use crate::data::FactStore;
use crate::model::Device;
use crate::predict::Model;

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
#[derive(Clone, Debug, Setters)]
#[setters(generate = false)]
pub struct Training {
    config: Option<PathBuf>,
    data: Vec<PathBuf>,
    out: PathBuf,
    settings: Vec<Setting>,
    budget: Option<Budget>,
    from_model: Option<PathBuf>,
    /// Go on from the folder's last checkpoint.
    #[setters(generate)]
    resume: bool,
    /// Replace the run or model in the folder, unless it is resumed.
    #[setters(generate)]
    overwrite: bool,
    /// Save and stop after this step, leaving the schedule as it is.
    #[setters(generate, into)]
    stop_at: Option<u64>,
    /// The CPU by default.
    #[setters(generate)]
    device: Device,
    /// How many GB each data folder may give to facts about its games, which are then worked out only
    /// once: 2 by default. It changes nothing that is learned.
    #[setters(generate, into)]
    stored_facts: Option<f64>,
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
            config: Some(config.into()),
            data: data.into_iter().map(Into::into).collect(),
            out: out.into(),
            settings: vec![],
            budget: None,
            resume: false,
            overwrite: false,
            from_model: None,
            stop_at: None,
            device: Device::default(),
            stored_facts: None,
        }
    }

    /// Goes on with the run in this folder, which knows its config, its settings and its data.
    pub fn resuming(out: impl Into<PathBuf>) -> Self {
        Self { config: None, ..Self::new("", None::<PathBuf>, out).resume(true) }
    }

    /// The data folders, in place of those that were given or that the run had.
    #[must_use]
    pub fn data(self, folders: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self { data: folders.into_iter().map(Into::into).collect(), ..self }
    }

    /// Overrides a key of the config, as in `set("optimizer.betas", "[0.9, 0.95]")`. The value is
    /// TOML or JSON; a word needs no quotes, and `none` leaves the key out.
    #[must_use]
    pub fn set(mut self, key: &str, value: &str) -> Self {
        self.settings.push(Setting::new(key, value));
        self
    }

    fn with(mut self, key: &str, value: Option<impl Into<serde_json::Value>>) -> Self {
        self.settings.extend(value.map(|value| Setting { key: key.into(), value: value.into() }));
        self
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
        self.with("data.weights", weights.into())
    }

    /// Start from the weights of this model folder or checkpoint, or of `built-in`.
    #[must_use]
    pub fn from_model(self, folder: Option<&Path>) -> Self {
        Self { from_model: folder.map(Into::into), ..self }
    }

    /// Seeds the first weights and the order of the games, in place of the config's seed.
    #[must_use]
    pub fn seed(self, seed: impl Into<Option<u64>>) -> Self {
        self.with("data.seed", seed.into())
    }

    /// The monitor hears of each step. If it cancels a run that has begun, a checkpoint is saved and
    /// [`Trained::finished`] is false.
    pub fn run(&self, monitor: &Monitor) -> Result<Trained, Error> {
        let group = ProcessGroup::join(&self.out).or_kind(ErrorKind::Other)?;
        self.train(&group, monitor).or_kind(ErrorKind::InvalidInput).inspect_err(|error| {
            group.abort(|| monitor.note(format_args!("error on rank {}: {error}", group.rank)))
        })
    }

    /// With the model to start from. What is not given is as it was when the run was last started.
    fn config(
        &self,
        earlier: Option<&Provenance>,
        monitor: &Monitor,
    ) -> Result<(TrainingConfig, Option<PathBuf>)> {
        let mut from = self.from_model.clone().or_else(|| Some(earlier?.from.clone()?.into()));
        let Some(path) = &self.config else {
            let config = match (earlier, Checkpoints::of_run(&self.out).list()?.last()) {
                (Some(earlier), _) => earlier.config.clone(),
                (None, Some(latest)) => checkpoint::read(latest)?.state.config,
                (None, None) => {
                    bail!(
                        "{} has no run.json; give the run's config and its --data",
                        self.out.display()
                    )
                }
            };
            return Ok((config, from));
        };
        let config = TrainingConfig::open_or(path, || {
            if let Some(earlier) = earlier {
                return Ok(earlier.config.model.clone());
            }
            if from.is_none() {
                monitor.note("the config has no [model], so the run starts from the built-in one");
            }
            Ok(Model::open(from.get_or_insert("built-in".into()))?.transformer.config.model.clone())
        })?;
        Ok((config, from))
    }

    fn plan(&self, group: &ProcessGroup, monitor: &Monitor) -> Result<Run> {
        let earlier = if self.resume { Provenance::read(&self.out, group)? } else { None };
        let (mut config, from) = self.config(earlier.as_ref(), monitor)?;
        let mut settings = earlier.as_ref().map_or(vec![], |it| it.settings.clone());
        settings.retain(|old| self.settings.iter().all(|new| new.key != old.key));
        settings.extend(self.settings.clone());
        for setting in &settings {
            config = setting.applied_to(&config)?;
        }
        config.check()?;
        let data = match &earlier {
            Some(earlier) if self.data.is_empty() => earlier.data(),
            _ => files::expand(&self.data),
        };
        require!(!data.is_empty(), InvalidInput, "name the folders to train on with --data");
        // A checkpoint knows its own length.
        let unsaved =
            earlier.filter(|_| !holds_run(&self.out).unwrap_or(true) && self.config.is_none());
        let has_end = self.budget.is_none_or(|budget| match budget {
            Budget::Steps(steps) => steps > 0,
            Budget::Minutes(minutes) => minutes > 0.0 && minutes.is_finite(),
        });
        require!(has_end, InvalidInput, "a run's length must be above zero");
        let fact_bytes = self.stored_facts.map_or(FactStore::USUAL_BUDGET as f64, |it| it * 1e9);
        require!(
            (0.0..).contains(&fact_bytes),
            InvalidInput,
            "the room for stored facts must be 0 GB or more"
        );
        Ok(Run {
            fact_bytes: fact_bytes as u64,
            config,
            settings,
            budget: self.budget.or(unsaved.map(|it| it.length)),
            data,
            folder: self.out.clone(),
            start: match (self.resume, self.overwrite) {
                (true, _) => Start::Resume,
                (_, true) => Start::Overwrite,
                _ => Start::Fresh,
            },
            from,
            stop_at: self.stop_at,
            compute: self.device.open(group.local_rank)?,
        })
    }

    fn train(&self, group: &ProcessGroup, monitor: &Monitor) -> Result<Trained> {
        let run = self.plan(group, monitor)?.with_passes_counted()?;
        if !group.is_leader() {
            return run.train(group, &monitor.clone().on_progress(|_| ()));
        }
        let (users, folder, drawn) =
            (monitor.clone(), self.out.clone(), Mutex::new(None::<Instant>));
        let drawing = monitor.clone().on_progress(move |progress| {
            users.report(progress);
            let mut drawn = locked(&drawn);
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
        page.and_then(|page| files::write_atomically(&folder.join(CURVES.0), page.as_bytes()))
    {
        monitor.note(format_args!("{error:#}"));
    }
}
