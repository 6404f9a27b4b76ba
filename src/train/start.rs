//! Where a run starts from: random weights, a model, or its last checkpoint.

use anyhow::{Context, Result, bail, ensure};

use super::checkpoint::{Checkpoint, Checkpoints, FORMAT_VERSION, State};
use super::{ProcessGroup, Run};
use crate::base::{ErrorKind, Monitor, OrKind, files};
use crate::model::{LoadedModel, Parameters, holds_model};

/// What to do about an earlier run in the folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    Fresh,
    Resume,
    Overwrite,
}

impl Run {
    /// The leader's, so that the others need no run folder. At step 0 it holds the weights alone.
    pub(super) fn first_checkpoint(
        &self,
        group: &ProcessGroup,
        data_fingerprint: u64,
        monitor: &Monitor,
    ) -> Result<Checkpoint> {
        if group.is_leader() {
            let checkpoint = self.begin(data_fingerprint, monitor)?;
            if group.size > 1 {
                group.broadcast(checkpoint.to_bytes()?);
            }
            return Ok(checkpoint);
        }
        let checkpoint = Checkpoint::parse(&group.broadcast(vec![]))?;
        let State { recipe, data_fingerprint: leaders_data, .. } = &checkpoint.state;
        ensure!(*recipe == self.recipe, "its config differs from rank 0's");
        ensure!(*leaders_data == data_fingerprint, "its data differs from rank 0's");
        Ok(checkpoint)
    }

    fn begin(&self, data_fingerprint: u64, monitor: &Monitor) -> Result<Checkpoint> {
        let folder = self.folder.display();
        let taken =
            |by: &str| ErrorKind::AlreadyExists.because(format_args!("{folder} holds {by}"));
        match (self.start, Checkpoints::of_run(&self.folder).list()?.last()) {
            (Start::Resume, Some(path)) => {
                return self.resume(
                    Checkpoint::read(path).or_kind(ErrorKind::InvalidData)?,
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
        let parameters = match &self.from {
            None => Parameters::random(&self.recipe.model, self.recipe.data.seed)?,
            Some(path) => {
                let model = LoadedModel::open(Some(path)).or_kind(ErrorKind::InvalidData)?;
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
        Ok(Checkpoint { state, tensors: parameters.to_tensors()? })
    }

    fn resume(
        &self,
        checkpoint: Checkpoint,
        data_fingerprint: u64,
        monitor: &Monitor,
    ) -> Result<Checkpoint> {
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
            monitor
                .note(format_args!("the schedule now spans {budget} instead of {}", state.budget));
            state.budget = budget;
        }
        state.recipe = self.recipe.clone();
        monitor.note(format_args!("resuming after step {}", state.step));
        Ok(Checkpoint { state, tensors })
    }
}
