//! Model folders, and the model that is built in.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use candle_core::{DType, Device, Tensor};
use serde::{Deserialize, Serialize};

use super::{Compute, ModelConfig, Network, Parameters};
use crate::base::files;
use crate::vocab;

const CONFIG: &str = "config.json";
const WEIGHTS: &str = "model.safetensors";
/// The player's levels for this model. Optional.
pub const CALIBRATION: &str = "calibration.json";
const TOKENIZER: &str = "tokenizer.json";

/// How weights are written. They are always computed with in f32.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Storage {
    #[default]
    F32,
    F16,
}

/// Names a model by all that decides its predictions.
#[derive(Clone, Copy, PartialEq)]
pub struct Digest(pub [u8; 8]);

impl Digest {
    /// White space does not count, since a copy of the config may have other line ends.
    fn of(config: &[u8], weights: &[u8]) -> Self {
        let mut config = files::without_bom(config).to_vec();
        config.retain(|byte| !byte.is_ascii_whitespace());
        let hash = blake3::Hasher::new().update(&config).update(weights).finalize();
        Self(std::array::from_fn(|index| hash.as_bytes()[index]))
    }
}

impl std::fmt::Display for Digest {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{:016x}", u64::from_be_bytes(self.0))
    }
}

/// A model ready to predict.
pub struct LoadedModel {
    pub config: ModelConfig,
    pub parameters: Parameters,
    pub(super) network: Network,
    pub(super) compute: Compute,
}

impl LoadedModel {
    pub fn new(config: ModelConfig, tensors: &HashMap<String, Tensor>) -> Result<Self> {
        let parameters = Parameters::from_tensors(&config.model, tensors)?;
        let network = parameters.network(&config.model, &[])?;
        Ok(Self { config, parameters, network, compute: Compute::CPU })
    }

    /// With plain ops, predictions are neither cached nor exact.
    pub fn moved_to(mut self, compute: &Compute) -> Result<Self> {
        for parameter in &mut self.parameters.0 {
            parameter.value = parameter.value.to_device(&compute.device)?;
        }
        // Other threads, whose GPU streams are their own, must find the weights there.
        compute.device.synchronize()?;
        let network = self.parameters.network(&self.config.model, &[])?;
        Ok(Self { network, compute: compute.clone(), ..self })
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

    /// The model in `folder`, or the small frozen one.
    pub fn open_for_codec(folder: Option<&Path>) -> Result<(Self, Digest)> {
        if let Some(folder) = folder {
            let model = Self::open(Some(folder))?;
            let [config, weights] = [CONFIG, WEIGHTS].map(|name| files::read(&folder.join(name)));
            return Ok((model, Digest::of(&config?, &weights?)));
        }
        let config = include_bytes!("../../models/codec/config.json");
        let weights = include_bytes!("../../models/codec/model.safetensors");
        Ok((
            Self::parse(Path::new("the codec's model"), config, weights)?,
            Digest::of(config, weights),
        ))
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
        for path in [CALIBRATION, CONFIG, TOKENIZER, WEIGHTS].map(|name| folder.join(name)) {
            if path.exists() {
                std::fs::remove_file(&path).with_context(|| path.display().to_string())?;
            }
        }
    }
    Ok(())
}

pub fn save_model(model: &LoadedModel, storage: Storage, folder: &Path) -> Result<()> {
    let dtype = if storage == Storage::F16 { DType::F16 } else { DType::F32 };
    let mut stored = BTreeMap::new();
    for parameter in &model.parameters.0 {
        stored.insert(&parameter.name, parameter.value.to_dtype(dtype)?);
    }
    files::write_atomically(&folder.join(WEIGHTS), &safetensors::serialize(stored, None)?)?;
    files::write_atomically(&folder.join(TOKENIZER), vocab::tokenizer_json()?.as_bytes())?;
    files::write_json(&folder.join(CONFIG), &model.config)
}
