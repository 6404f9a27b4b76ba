//! Checkpoints: one safetensors file each, with the run's state as JSON in its header.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use candle_core::{Device, Tensor};
use safetensors::{SafeTensors, View};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::{Budget, Recipe};
use crate::base::{files, partial};
use crate::chess::Tiers;
use crate::model::{LoadedModel, ModelConfig, Tables};

pub const FORMAT_VERSION: u32 = 2;
const STATE_KEY: &str = "plywood";
const CHECKSUM_KEY: &str = "checksum";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct State {
    pub format_version: u32,
    pub recipe: Recipe,
    pub budget: Budget,
    pub data_fingerprint: u64,
    pub step: u64,
    /// Draws made from the data. With the recipe's seed, this is also the whole random state.
    pub data_position: u64,
    pub plies: u64,
    pub seconds: f64,
    /// With its share of tier A, for a model's config. Version 1 has none.
    #[serde(default)]
    pub tiers: Option<(Tiers, f32)>,
}

pub struct Checkpoint {
    pub state: State,
    pub tensors: HashMap<String, Tensor>,
}

fn checksum(state: &str, tensors: &HashMap<String, Tensor>) -> String {
    let mut names: Vec<&String> = tensors.keys().collect();
    names.sort();
    let mut hash = Xxh3::new();
    hash.update(state.as_bytes());
    for name in names {
        hash.update(&tensors[name].data());
    }
    format!("{:016x}", hash.digest())
}

impl Checkpoint {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(&files::read(path)?).with_context(|| {
            format!(
                "{}: cannot resume from this checkpoint; remove it to use the one before",
                path.display()
            )
        })
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let json = serde_json::to_string(&self.state)?;
        let header = [
            (CHECKSUM_KEY.to_owned(), checksum(&json, &self.tensors)),
            (STATE_KEY.to_owned(), json),
        ];
        Ok(safetensors::serialize(&self.tensors, Some(header.into()))?)
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let (_, header) = SafeTensors::read_metadata(bytes)?;
        let field = |key| header.metadata().as_ref().and_then(|fields| fields.get(key));
        let json = field(STATE_KEY).context("it holds no training state")?;
        let state = files::parse_versioned(json.as_bytes(), FORMAT_VERSION)?;
        let tensors = candle_core::safetensors::load_buffer(bytes, &Device::Cpu)?;
        ensure!(field(CHECKSUM_KEY) == Some(&checksum(json, &tensors)), "it is damaged");
        Ok(Self { state, tensors })
    }
}

/// A model folder, `built-in`, or a checkpoint's file.
pub fn open_model(path: Option<&Path>) -> Result<LoadedModel> {
    let Some(path) = path.filter(|path| path.is_file()) else { return LoadedModel::open(path) };
    let open = |bytes: Vec<u8>| {
        let Checkpoint { state, tensors } = Checkpoint::parse(&bytes)?;
        state.recipe.model.check()?;
        let (tiers, share) = state.tiers.unwrap_or((Tiers::REFERENCE, 0.5));
        let config = ModelConfig::new(state.recipe.model, tiers, share);
        LoadedModel::new(config, &tensors, Tables::from_tensors(&tensors)?)
    };
    open(files::read(path)?)
        .with_context(|| format!("{}: not a model folder, nor a checkpoint", path.display()))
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
