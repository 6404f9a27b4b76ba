//! The network with its weights and tables, and the two files that hold them.

use std::collections::HashMap;
use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use candle_core::{Device, Tensor};
use tokenizers::Tokenizer;

use super::{CardWeights, Compute, ModelConfig, Network, Parameters, Storage, Tables, storage};
use crate::base::checksum;
use crate::chess::vocab;

pub const CONFIG: &str = "config.json";
pub const WEIGHTS: &str = "model.safetensors";

/// A network ready to predict.
pub struct Transformer {
    pub config: ModelConfig,
    pub parameters: Parameters,
    pub tables: Tables,
    pub(super) network: Network,
    pub(super) compute: Compute,
    /// The folder's, or else made when it is first needed.
    pub tokenizer: OnceLock<Tokenizer>,
}

impl Transformer {
    pub fn new(
        config: ModelConfig,
        tensors: &HashMap<String, Tensor>,
        tables: Tables,
    ) -> Result<Self> {
        ensure!(
            !config.model.reads_counts() || tables.counts().is_some(),
            "cannot find the tensor of counts that these inputs read"
        );
        ensure!(
            !config.model.reads_nnue() || tables.lookups(&[]).nnue.is_some(),
            "cannot find the tensor nnue, which these inputs read"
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

    pub fn weights_file(&self, storage: Storage) -> Result<Vec<u8>> {
        let mut stored: Vec<_> = self.tables.tensors().collect();
        for parameter in &self.parameters.0 {
            stored.extend(storage.stored(&parameter.name, &parameter.value)?);
        }
        let named = stored.iter().map(|(name, tensor)| (name.as_str(), tensor));
        checksum::tensors_file(named, &self.config.model.unshaped_numbers(), &[])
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
        checksum::verify_tensors(weights, &model.config.model.unshaped_numbers())
            .with_context(|| place(WEIGHTS))?;
        Ok(model)
    }
}
