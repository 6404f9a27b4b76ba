//! Model folders, and the model that is built in.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use candle_core::{DType, Device, Tensor};
use serde::{Deserialize, Serialize};

use super::ops::Backend;
use super::{ModelConfig, Network, Parameters};
use crate::{files, vocab};

const CONFIG: &str = "config.json";
const WEIGHTS: &str = "model.safetensors";
const TOKENIZER: &str = "tokenizer.json";

/// How weights are written. They are always computed with in f32.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Storage {
    #[default]
    F32,
    F16,
}

/// A model ready to predict.
pub struct Model {
    pub config: ModelConfig,
    pub parameters: Parameters,
    pub(super) network: Network,
    pub(super) backend: Backend,
}

impl Model {
    pub fn new(config: ModelConfig, tensors: &HashMap<String, Tensor>) -> Result<Self> {
        let parameters = Parameters::from_tensors(&config.model, tensors)?;
        let network = parameters.network(&config.model, &[])?;
        Ok(Self { config, parameters, network, backend: Backend::Fused })
    }

    /// With plain ops, predictions are neither cached nor exact.
    pub fn moved_to(mut self, device: &Device, backend: Backend) -> Result<Self> {
        for parameter in &mut self.parameters.0 {
            parameter.value = parameter.value.to_device(device)?;
        }
        Ok(Self { network: self.parameters.network(&self.config.model, &[])?, backend, ..self })
    }

    /// The model in `folder`, or the built-in one.
    pub fn open(folder: Option<&Path>) -> Result<Self> {
        let Some(folder) = folder else {
            let config = include_bytes!("../../models/default/config.json");
            let weights = include_bytes!("../../models/default/model.safetensors");
            return Self::parse(Path::new("the built-in model"), config, weights);
        };
        ensure!(
            folder.join(CONFIG).exists(),
            "{}: not a model folder (no {CONFIG}); if it is a stopped run, `train --resume` finishes it",
            folder.display()
        );
        Self::parse(
            folder,
            &files::read(&folder.join(CONFIG))?,
            &files::read(&folder.join(WEIGHTS))?,
        )
    }

    fn parse(folder: &Path, config: &[u8], weights: &[u8]) -> Result<Self> {
        let place = |name| folder.join(name).display().to_string();
        let config = ModelConfig::parse(config).with_context(|| place(CONFIG))?;
        let tensors = candle_core::safetensors::load_buffer(weights, &Device::Cpu)
            .with_context(|| format!("{}: damaged or cut off", place(WEIGHTS)))?;
        let model = Self::new(config, &tensors).with_context(|| place(WEIGHTS))?;
        let unused = tensors.len() - model.parameters.0.len();
        ensure!(
            unused == 0,
            "{}: {unused} tensors have no place in {CONFIG}'s model",
            place(WEIGHTS)
        );
        Ok(model)
    }
}

pub fn holds_model(folder: &Path) -> bool {
    folder.join(WEIGHTS).exists()
}

pub fn remove_model(folder: &Path) -> Result<()> {
    if holds_model(folder) {
        for path in [CONFIG, TOKENIZER, WEIGHTS].map(|name| folder.join(name)) {
            if path.exists() {
                std::fs::remove_file(&path).with_context(|| path.display().to_string())?;
            }
        }
    }
    Ok(())
}

pub fn save_model(model: &Model, storage: Storage, folder: &Path) -> Result<()> {
    let dtype = if storage == Storage::F16 { DType::F16 } else { DType::F32 };
    let mut stored = BTreeMap::new();
    for parameter in &model.parameters.0 {
        stored.insert(&parameter.name, parameter.value.to_dtype(dtype)?);
    }
    files::write_atomically(&folder.join(WEIGHTS), &safetensors::serialize(stored, None)?)?;
    files::write_atomically(&folder.join(TOKENIZER), vocab::tokenizer_json()?.as_bytes())?;
    files::write_json(&folder.join(CONFIG), &model.config)
}
