//! Where a run starts from: random weights, a model, or its last checkpoint.

use anyhow::{Context, Result, bail, ensure};

use super::census::Census;
use super::checkpoint::{self, Checkpoint, Checkpoints, State};
use super::curves::CURVES;
use super::stream::GameStream;
use super::{Metrics, ProcessGroup, Provenance, Run};
use crate::base::{ErrorKind, Mark, Monitor, OrKind, files, require_own};
use crate::data::{Dataset, Split};
use crate::model::{Parameters, Tables};
use crate::predict::{CHECKPOINT_VERSION, Model, holds_model, require_own_model};

/// What to do about an earlier run in the folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    Fresh,
    Resume,
    Overwrite,
}

impl Run {
    /// A length in passes becomes one in steps.
    pub fn with_passes_counted(mut self) -> Result<Self> {
        if let Some(passes) = self.config.schedule.passes.take() {
            let dataset = Dataset::open(&self.data, Split::Train)?;
            let plies = GameStream::new(&dataset, &self.config, (0, None))?.plies_per_pass;
            let steps = passes * plies / self.config.data.plies_per_step as f64;
            self.config.schedule.steps = Some((steps as u64).max(1));
        }
        Ok(self)
    }

    /// The leader's, so that the others need no run folder. At step 0 it holds the model alone.
    pub(super) fn first_checkpoint(
        &self,
        group: &ProcessGroup,
        (dataset, data_fingerprint): (&Dataset, u64),
        monitor: &Monitor,
    ) -> Result<Checkpoint> {
        if group.is_leader() {
            let checkpoint = self.begin(dataset, data_fingerprint, monitor)?;
            if group.size > 1 {
                group.broadcast(checkpoint.to_bytes()?);
            }
            return Ok(checkpoint);
        }
        let checkpoint = Checkpoint::parse(&group.broadcast(vec![]))?;
        let State { config, data_fingerprint: leaders_data, .. } = &checkpoint.state;
        ensure!(*config == self.config, "its config differs from rank 0's");
        ensure!(*leaders_data == data_fingerprint, "its data differs from rank 0's");
        Ok(checkpoint)
    }

    fn require_own_folder(&self) -> Result<()> {
        let logs =
            [Provenance::FILE, Metrics::FILE, CURVES].map(|it| (self.folder.join(it.0), it.1));
        let checkpoints = Checkpoints::of_run(&self.folder).list()?.into_iter();
        require_own(
            logs.into_iter().chain(checkpoints.map(|it| (it, Mark::Holds("\"plywood\"")))),
        )?;
        require_own_model(&self.folder)
    }

    fn begin(
        &self,
        dataset: &Dataset,
        data_fingerprint: u64,
        monitor: &Monitor,
    ) -> Result<Checkpoint> {
        let folder = self.folder.display();
        self.require_own_folder()?;
        let taken =
            |by: &str| ErrorKind::AlreadyExists.because(format_args!("{folder} holds {by}"));
        match (self.start, Checkpoints::of_run(&self.folder).list()?.last()) {
            (Start::Resume, Some(path)) => {
                return self.resume(
                    checkpoint::read(path).or_kind(ErrorKind::InvalidData)?,
                    data_fingerprint,
                    monitor,
                );
            }
            (Start::Fresh, Some(_)) => {
                bail!(taken("a run already; --resume continues it, --overwrite replaces it"))
            }
            (Start::Fresh | Start::Resume, None) if holds_model(&self.folder) => {
                bail!(taken("a finished model and no checkpoint; --overwrite replaces it"))
            }
            (Start::Resume, None) => monitor.note("no checkpoint yet: starting from step 0"),
            _ => {}
        }
        let mut tables = Tables::default();
        let parameters = match &self.from {
            None => Parameters::random(&self.config.model, self.config.data.seed)?,
            Some(path) => {
                let model = Model::open(path)?.transformer;
                let (name, found) = (path.display(), &model.config.model);
                ensure!(
                    !path.ancestors().take(3).step_by(2).any(
                        |it| files::is_same(it, &self.folder) && (it == path || path.is_file())
                    ),
                    "{name}: --from and --out must differ"
                );
                ensure!(
                    found.grows_into(&self.config.model),
                    "{name}: the config's [model] differs from {}; it may only add layers, \
                     mlp_width, thinking_time and a later inputs_version",
                    serde_json::to_string(found)?
                );
                if self.config.model.reads_counts() {
                    tables = model.tables.with_habits(None)?;
                }
                model.parameters.grown(&self.config.model, self.config.data.seed)?
            }
        };
        let budget = self.budget.or(self.config.budget());
        let state = State {
            format_version: CHECKPOINT_VERSION,
            config: self.config.clone(),
            budget: budget.context("the config gives no length; pass --steps or --minutes")?,
            data_fingerprint,
            step: 0,
            data_position: 0,
            plies: 0,
            seconds: 0.0,
            tiers: None,
        };
        if self.config.model.reads_counts() && tables.counts().is_none() {
            monitor.note("counting the moves of the openings");
            tables.set_counts(Census::new(dataset)?.count(monitor)?)?;
        }
        if self.config.model.reads_nnue() {
            tables.add_nnue()?;
        }
        let tensors = parameters.to_tensors()?.into_iter().chain(tables.tensors()).collect();
        Ok(Checkpoint { state, tensors })
    }

    fn resume(
        &self,
        checkpoint: Checkpoint,
        data_fingerprint: u64,
        monitor: &Monitor,
    ) -> Result<Checkpoint> {
        let Checkpoint { mut state, tensors } = checkpoint;
        let refusal = format!("{}: cannot resume", self.folder.display());
        let differences = state.config.differences(&self.config)?;
        ensure!(
            differences.is_empty(),
            "{refusal} with another config: {}",
            differences.join("; ")
        );
        ensure!(
            state.data_fingerprint == data_fingerprint,
            "{refusal} with other data than the run began with"
        );
        let edited = self.config.budget().filter(|_| self.config.budget() != state.config.budget());
        if let Some(budget) = self.budget.or(edited).filter(|&budget| budget != state.budget) {
            monitor
                .note(format_args!("the schedule now spans {budget} instead of {}", state.budget));
            state.budget = budget;
        }
        (state.config, state.format_version) = (self.config.clone(), CHECKPOINT_VERSION);
        monitor.note(format_args!("resuming after step {}", state.step));
        Ok(Checkpoint { state, tensors })
    }
}
