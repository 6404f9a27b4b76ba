//! The trained correction: its file, and what it does to a prediction.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use candle_core::Device;
use safetensors::SafeTensors;

use super::{Corrector, Layout, Lists, Shortlist};
use crate::base::{Mark, checksum, files};
use crate::chess::Line;
use crate::model::kernels::math::softmax;
use crate::model::{Condition, Distribution, Parameters};

const VERSION_KEY: &str = "format_version";
const FORMAT_VERSION: &str = "1";

pub struct Correction {
    parameters: Parameters,
    network: Corrector,
}

impl Correction {
    pub const MARK: Mark = Mark::Holds("\"format_version\":\"");

    pub fn new(parameters: Parameters) -> Result<Self> {
        Ok(Self { network: parameters.network(&Layout)?, parameters })
    }

    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let (_, header) = SafeTensors::read_metadata(bytes)?;
        let version = header.metadata().as_ref().and_then(|keys| keys.get(VERSION_KEY));
        let version = version.with_context(|| format!("its header has no {VERSION_KEY}"))?;
        files::check_version(version.as_str(), FORMAT_VERSION)?;
        checksum::verify_tensors(bytes, &[])?;
        let tensors = candle_core::safetensors::load_buffer(bytes, &Device::Cpu)?;
        Self::new(Parameters::from_tensors(&Layout, &tensors)?)
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let tensors = self.parameters.to_tensors()?;
        checksum::tensors_file(
            tensors.iter().map(|it| (&**it.0, it.1)),
            &[],
            &[(VERSION_KEY, FORMAT_VERSION)],
        )
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        files::write_atomically(path, &self.to_bytes()?)
    }

    pub fn applied(
        &self,
        at: (&Line, usize),
        condition: &Condition,
        prediction: &Distribution,
    ) -> Result<Distribution> {
        let mut corrected = prediction.clone();
        let Some(list) = Shortlist::new(at, condition, prediction)? else { return Ok(corrected) };
        let mut shares = self.network.logits(&Lists::from_iter([&list]))?;
        softmax(&mut shares, 1.0);
        let factors =
            shares.iter().zip(&list.priors).map(|(share, &prior)| share / libm::expf(prior));
        let factors: Vec<_> = factors.collect();
        ensure!(factors.iter().all(|it| it.is_finite()), "the correction's output is not finite");
        for (index, probability) in corrected.probabilities.iter_mut().enumerate() {
            *probability = (*probability * factors[list.row_of(index)]).max(Distribution::LEAST);
        }
        Ok(corrected)
    }
}
