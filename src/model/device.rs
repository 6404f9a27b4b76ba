//! Choosing a device and its arithmetic.

use anyhow::{Context, Result, anyhow};
use derive_setters::Setters;

use super::Compute;
use super::ops::{Backend, Precision};
use crate::base::{Error, ErrorKind, OrKind};

/// Where a model runs or is trained. The default is the CPU.
#[derive(Clone, Debug, Setters)]
pub struct Device {
    #[setters(skip)]
    name: String,
    /// The type in which matrices are multiplied: by default bf16 on a CUDA card that has it, and else f32.
    /// A CPU that has no instructions for bf16 stays with f32.
    #[setters(into)]
    precision: Option<Precision>,
    /// Runs the reference ops, which Metal uses too, on the CPU, slowly.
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

impl Device {
    /// `cpu`, `cuda`, `cuda:N` or `metal`. The last three need the crate's feature of that name.
    /// A name is checked when the device is first used.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), precision: None, plain: false }
    }

    /// `local_rank` counts the processes of one run on this machine.
    pub(crate) fn open(&self, local_rank: usize) -> Result<Compute, Error> {
        self.compute(local_rank).or_kind(ErrorKind::InvalidInput)
    }

    fn compute(&self, local_rank: usize) -> Result<Compute> {
        let name = &*self.name;
        let (kind, number) = name.split_once(':').map_or((name, None), |it| (it.0, Some(it.1)));
        let precision = self.precision.unwrap_or(Precision::F32);
        let opened = match (kind, number.map(str::parse).transpose()) {
            ("cpu", Ok(None | Some(0))) => {
                let backend = if self.plain { Backend::Plain } else { Backend::Fused };
                Ok(Compute::Candle(backend(precision), candle_core::Device::Cpu))
            }
            ("cuda", Ok(number)) => {
                Compute::cuda(number.unwrap_or_else(|| own_card(local_rank)), self.precision)
            }
            ("metal", Ok(number)) if cfg!(feature = "metal") => {
                let device = candle_core::Device::new_metal(number.unwrap_or(0));
                device.map(|it| Compute::Candle(Backend::Plain(precision), it)).map_err(Into::into)
            }
            ("metal", Ok(_)) => Err(anyhow!(
                "this build has no metal support; add `--features metal` to `cargo install` or `cargo build --release`"
            )),
            _ => Err(anyhow!("the devices are cpu, cuda, cuda:N and metal")),
        };
        opened.with_context(|| format!("--device {name}"))
    }
}
