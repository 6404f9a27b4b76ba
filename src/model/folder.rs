//! Model folders, and the model that is built in.

use std::collections::HashMap;
use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use candle_core::{Device, Tensor};
use safetensors::SafeTensors;
use tokenizers::Tokenizer;

use super::{
    CardWeights, Compute, ModelConfig, Network, Parameters, Storage, Tables, checksum, storage,
};
use crate::base::{files, require};
use crate::vocab;

const CONFIG: &str = "config.json";
const WEIGHTS: &str = "model.safetensors";
/// The player's levels for this model. Optional.
pub const CALIBRATION: &str = "calibration.json";
/// The correction of `--think`. Optional.
pub const THINK: &str = "think.safetensors";
const TOKENIZER: &str = "tokenizer.json";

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
    pub tables: Tables,
    pub(super) network: Network,
    pub(super) compute: Compute,
    /// The folder's, or else made when it is first needed.
    tokenizer: OnceLock<Tokenizer>,
}

impl LoadedModel {
    pub fn new(
        config: ModelConfig,
        tensors: &HashMap<String, Tensor>,
        tables: Tables,
    ) -> Result<Self> {
        ensure!(
            !config.model.reads_counts() || tables.counts().table.is_some(),
            "cannot find the tensor of counts that these inputs read"
        );
        let parameters = Parameters::from_tensors(&config.model, tensors)?;
        let network = parameters.network(&config.model)?;
        Ok(Self {
            config,
            parameters,
            tables,
            network,
            compute: Compute::CPU,
            tokenizer: OnceLock::new(),
        })
    }

    /// Only with the CPU's own ops are predictions cached and exact.
    pub fn moved_to(&self, compute: &Compute) -> Result<Self> {
        let (mut parameters, model) = (self.parameters.clone(), &self.config.model);
        for parameter in &mut parameters.0 {
            parameter.value = parameter.value.to_device(compute.device())?;
        }
        let network = match compute {
            Compute::Candle(..) => parameters.network(model)?,
            Compute::Cuda(precision, card) => {
                CardWeights::new(card, *precision, &parameters)?.network(model, None)?
            }
        };
        Ok(Self {
            config: self.config.clone(),
            network,
            parameters,
            tables: self.tables.clone(),
            compute: compute.clone(),
            tokenizer: self.tokenizer.clone(),
        })
    }

    pub fn tokenizer(&self) -> Result<&Tokenizer> {
        match self.tokenizer.get() {
            Some(tokenizer) => Ok(tokenizer),
            None => vocab::tokenizer().map(|made| self.tokenizer.get_or_init(|| made)),
        }
    }

    /// The model in `folder`, or the built-in one.
    pub fn open(folder: Option<&Path>) -> Result<Self> {
        let Some(folder) = model_folder(folder) else {
            let config = include_bytes!("../../models/default/config.json");
            let weights = include_bytes!("../../models/default/model.safetensors");
            return Self::parse(Path::new("the built-in model"), config, weights);
        };
        require!(
            folder.join(CONFIG).exists(),
            NotFound,
            "{}: not a model folder (no {CONFIG}); if it is a stopped run, `train --resume` finishes it, and a file in its checkpoints is a model too",
            folder.display()
        );
        let (config, weights) =
            (files::read(&folder.join(CONFIG))?, files::read(&folder.join(WEIGHTS))?);
        let mut model = Self::parse(folder, &config, &weights)?;
        // The weights and the config alone have always made a model.
        let path = folder.join(TOKENIZER);
        if path.exists() {
            let tokenizer =
                vocab::parse_tokenizer(&files::read_small(&path)?).with_context(|| {
                    format!(
                        "{}: not this model's tokenizer (the model opens without one)",
                        path.display()
                    )
                })?;
            model.tokenizer = tokenizer.into();
        }
        Ok(model)
    }

    /// The model in `folder`, or the small frozen one.
    pub fn open_for_codec(folder: Option<&Path>) -> Result<(Self, Digest)> {
        if let Some(folder) = model_folder(folder) {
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

    pub fn weights_file(&self, storage: Storage) -> Result<Vec<u8>> {
        let mut stored: Vec<_> = self.tables.tensors().collect();
        for parameter in &self.parameters.0 {
            stored.extend(storage.stored(&parameter.name, &parameter.value)?);
        }
        let named = stored.iter().map(|(name, tensor)| (name.as_str(), tensor));
        checksum::serialize(&self.config.model, named.collect())
    }

    /// From the bytes of its two files. `folder` names them in an error.
    pub fn parse(folder: &Path, config: &[u8], weights: &[u8]) -> Result<Self> {
        let place = |name| folder.join(name).display().to_string();
        let config = ModelConfig::parse(config).with_context(|| place(CONFIG))?;
        let mut tensors = candle_core::safetensors::load_buffer(weights, &Device::Cpu)
            .with_context(|| format!("{}: damaged or cut off", place(WEIGHTS)))?;
        let model = storage::widen(&mut tensors)
            .and_then(|()| Tables::from_tensors(&tensors))
            .and_then(|tables| Self::new(config, &tensors, tables))
            .with_context(|| place(WEIGHTS))?;
        let unused = tensors.len() - model.parameters.0.len() - model.tables.tensors().count();
        ensure!(
            unused == 0,
            "{}: {unused} tensors have no place in {CONFIG}'s model",
            place(WEIGHTS)
        );
        checksum::verify(&model.config.model, weights).with_context(|| place(WEIGHTS))?;
        Ok(model)
    }
}

/// `None` for the name `built-in`, unless a model folder has that name.
pub fn model_folder(named: Option<&Path>) -> Option<&Path> {
    named.filter(|&path| path != "built-in" || path.join(CONFIG).exists())
}

pub fn holds_model(folder: &Path) -> bool {
    folder.join(WEIGHTS).exists()
}

fn same_tensors(one: &[u8], other: &[u8]) -> bool {
    let tensors =
        |bytes| Some(HashMap::<_, _>::from_iter(SafeTensors::deserialize(bytes).ok()?.tensors()));
    tensors(one) == tensors(other)
}

/// A model that is there already stays until all of the new one is on the disk.
pub fn save_model(model: &LoadedModel, storage: Storage, folder: &Path) -> Result<()> {
    let weights = model.weights_file(storage)?;
    let tokenizer = model.tokenizer()?.to_string(false).map_err(anyhow::Error::from_boxed)?;
    let (config, had_model) = (model.config.renewed(), holds_model(folder));
    let keeps_weights = had_model && same_tensors(&files::read(&folder.join(WEIGHTS))?, &weights);
    // Archives name a model by its bytes, so one that is the same is not written in a newer form.
    let old_config = || ModelConfig::parse(&files::read(&folder.join(CONFIG))?);
    if keeps_weights && old_config().is_ok_and(|old| old.renewed() == config) {
        return Ok(());
    }
    // Both are fitted to one model's mistakes.
    let mut stale = [CALIBRATION, THINK].map(|name| folder.join(name)).to_vec();
    stale.retain(|path| path.exists() && had_model && !keeps_weights);
    let mut staged = vec![];
    for (name, bytes) in
        [(TOKENIZER, tokenizer.into()), (WEIGHTS, weights), (CONFIG, files::json(&config)?)]
    {
        let path = folder.join(name);
        staged.push((files::stage(&path, &bytes)?, path));
    }
    files::publish_together(staged)?;
    for path in stale {
        std::fs::remove_file(&path).with_context(|| path.display().to_string())?;
    }
    Ok(())
}
