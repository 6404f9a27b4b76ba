//! A checkpoint's file: safetensors, with the run's state as JSON in the header. It is a model too.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use candle_core::{Device, Tensor};
use safetensors::{SafeTensors, View};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::Model;
use crate::base::files;
use crate::chess::Tiers;
use crate::model::{Architecture, ModelConfig, Tables, Transformer};

pub const CHECKPOINT_VERSION: u32 = 3;
const STATE_KEY: &str = "plywood";
const CHECKSUM_KEY: &str = "checksum";

pub struct Checkpoint<State> {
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

impl<State> Checkpoint<State> {
    pub fn to_bytes(&self) -> Result<Vec<u8>>
    where
        State: Serialize,
    {
        let json = serde_json::to_string(&self.state)?;
        let header = [
            (CHECKSUM_KEY.to_owned(), checksum(&json, &self.tensors)),
            (STATE_KEY.to_owned(), json),
        ];
        Ok(safetensors::serialize(&self.tensors, Some(header.into()))?)
    }

    pub fn parse(bytes: &[u8]) -> Result<Self>
    where
        State: DeserializeOwned,
    {
        let (_, header) = SafeTensors::read_metadata(bytes)?;
        let field = |key| header.metadata().as_ref().and_then(|fields| fields.get(key));
        let json = field(STATE_KEY).context("it holds no training state")?;
        let state = files::parse_versioned(json.as_bytes(), CHECKPOINT_VERSION)?;
        let tensors = candle_core::safetensors::load_buffer(bytes, &Device::Cpu)?;
        ensure!(field(CHECKSUM_KEY) == Some(&checksum(json, &tensors)), "it is damaged");
        Ok(Self { state, tensors })
    }
}

pub fn model_in(path: &Path) -> Result<Model> {
    #[derive(Deserialize)]
    struct Config {
        model: Architecture,
    }
    #[derive(Deserialize)]
    struct State {
        #[serde(rename = "recipe")]
        config: Config,
        tiers: Option<(Tiers, f32)>,
    }
    let open = |bytes: Vec<u8>| {
        let Checkpoint { state: State { config, tiers }, tensors } = Checkpoint::parse(&bytes)?;
        config.model.check()?;
        let (tiers, share) = tiers.unwrap_or((Tiers::REFERENCE, 0.5));
        let config = ModelConfig::new(config.model, tiers, share);
        Transformer::new(config, &tensors, Tables::from_tensors(&tensors)?)
    };
    let transformer = open(files::read(path)?)
        .with_context(|| format!("{}: not a model folder, nor a checkpoint", path.display()))?;
    Ok(Model { folder: Some(path.into()), ..Model::of(transformer) })
}
