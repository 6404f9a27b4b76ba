//! Choosing a device and its arithmetic.

use anyhow::{Context, Result, bail};
use candle_core::{DType, Tensor};

use super::{Error, ErrorKind, Precision};
use crate::base::OrKind;
use crate::model::Compute;
use crate::model::ops::Backend;

/// Where a model runs or is trained. The default is the CPU.
#[derive(Clone, Debug)]
pub struct Device {
    name: String,
    precision: Option<Precision>,
    plain: bool,
}

impl Default for Device {
    fn default() -> Self {
        Self::named("cpu")
    }
}

/// A launcher may show each process all the machine's cards, or its own alone.
fn own_card(local_rank: usize) -> usize {
    let visible = std::env::var("CUDA_VISIBLE_DEVICES").map(|cards| cards.split(',').count());
    visible.map_or(local_rank, |count| local_rank % count)
}

/// An older card lacks the kernels, and candle would only name a missing symbol.
fn try_bf16(device: &candle_core::Device) -> candle_core::Result<()> {
    let square = Tensor::ones((2, 2), DType::F32, device)?.to_dtype(DType::BF16)?.sqr()?;
    square.matmul(&square).map(drop)
}

impl Device {
    /// `cpu`, `cuda`, `cuda:N` or `metal`. The last three need the crate's feature of that name.
    /// A name is checked when the device is first used.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), precision: None, plain: false }
    }

    /// The type in which matrices are multiplied: by default bf16 with CUDA, and else f32.
    #[must_use]
    pub fn precision(self, precision: impl Into<Option<Precision>>) -> Self {
        Self { precision: precision.into(), ..self }
    }

    /// Runs a GPU's code on the CPU, slowly. bf16 implies it.
    #[must_use]
    pub fn plain(self, plain: bool) -> Self {
        Self { plain, ..self }
    }

    /// `local_rank` counts the processes of one run on this machine.
    pub(crate) fn open(&self, local_rank: usize) -> Result<Compute, Error> {
        self.compute(local_rank).or_kind(ErrorKind::InvalidInput)
    }

    fn compute(&self, local_rank: usize) -> Result<Compute> {
        let name = &*self.name;
        let (kind, number) = name.split_once(':').map_or((name, None), |it| (it.0, Some(it.1)));
        let device = match (kind, number.map(str::parse).transpose()) {
            ("cpu", Ok(None | Some(0))) => Ok(candle_core::Device::Cpu),
            ("cuda", Ok(number)) if cfg!(feature = "cuda") => {
                candle_core::Device::new_cuda(number.unwrap_or_else(|| own_card(local_rank)))
            }
            ("metal", Ok(number)) if cfg!(feature = "metal") => {
                candle_core::Device::new_metal(number.unwrap_or(0))
            }
            ("cuda" | "metal", Ok(_)) => bail!(
                "this build has no {kind} support; add `--features {kind}` to `cargo install` or `cargo build --release`"
            ),
            _ => bail!("--device {name}: the devices are cpu, cuda, cuda:N and metal"),
        };
        let device = device.with_context(|| format!("--device {name}"))?;
        let usual = if device.is_cuda() { Precision::Bf16 } else { Precision::F32 };
        let backend = match self.precision.unwrap_or(usual) {
            Precision::F32 if device.is_cpu() && !self.plain => Backend::Fused,
            precision => Backend::Plain(precision),
        };
        if device.is_cuda() && backend == Backend::Plain(Precision::Bf16) {
            try_bf16(&device).context(
                "bf16 failed on this card; below compute capability 8.0, give --precision f32",
            )?;
        }
        Ok(Compute { device, backend })
    }
}
