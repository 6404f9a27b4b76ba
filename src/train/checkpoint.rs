//! A run's state, and its folder of checkpoints.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{Budget, TrainingConfig};
use crate::base::{files, partial};
use crate::chess::Tiers;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct State {
    pub format_version: u32,
    #[serde(rename = "recipe")]
    pub config: TrainingConfig,
    pub budget: Budget,
    pub data_fingerprint: u64,
    pub step: u64,
    /// Draws made from the data. With the config's seed, this is also the whole random state.
    pub data_position: u64,
    pub plies: u64,
    pub seconds: f64,
    /// With its share of tier A, for a model's config. Version 1 has none.
    #[serde(default)]
    pub tiers: Option<(Tiers, f32)>,
}

pub type Checkpoint = crate::predict::Checkpoint<State>;

pub fn read(path: &Path) -> Result<Checkpoint> {
    Checkpoint::parse(&files::read(path)?).with_context(|| {
        format!(
            "{}: cannot resume from this checkpoint; remove it to use the one before",
            path.display()
        )
    })
}

/// The checkpoints of one run.
pub struct Checkpoints {
    folder: PathBuf,
}

impl Checkpoints {
    pub fn of_run(run_folder: &Path) -> Self {
        Self { folder: run_folder.join("checkpoints") }
    }

    /// Oldest first.
    pub fn list(&self) -> Result<Vec<PathBuf>> {
        if !self.folder.exists() {
            return Ok(vec![]);
        }
        let mut paths = vec![];
        for entry in
            fs::read_dir(&self.folder).with_context(|| self.folder.display().to_string())?
        {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with("step-") && name.ends_with(".safetensors") {
                paths.push(entry.path());
            }
        }
        paths.sort();
        Ok(paths)
    }

    pub fn save(&self, checkpoint: &Checkpoint) -> Result<()> {
        fs::create_dir_all(&self.folder).with_context(|| self.folder.display().to_string())?;
        partial::sweep(&self.folder);
        let path = self.folder.join(format!("step-{:010}.safetensors", checkpoint.state.step));
        files::write_atomically(&path, &checkpoint.to_bytes()?)
    }

    pub fn prune(&self, kept: usize) -> Result<()> {
        for path in self.list()?.iter().rev().skip(kept) {
            fs::remove_file(path).with_context(|| path.display().to_string())?;
        }
        Ok(())
    }
}
