//! The flags that choose a device and its arithmetic.

use anyhow::{Context, Result, bail};
use candle_core::{DType, Device, Tensor};

use crate::model::Compute;
use crate::model::ops::{Backend, Precision};

#[derive(clap::Args)]
pub struct ComputeFlags {
    /// cpu, cuda, cuda:N or metal [default: cpu]
    #[arg(long)]
    pub device: Option<String>,
    /// The type in which matrices are multiplied [default: bf16 with cuda, or else f32]
    #[arg(long)]
    pub precision: Option<Precision>,
    /// Run a GPU's code on the CPU, slowly; bf16 implies it
    #[arg(long)]
    pub plain: bool,
}

/// A launcher may show each process all the machine's cards, or its own alone.
fn own_card(local_rank: usize) -> usize {
    let visible = std::env::var("CUDA_VISIBLE_DEVICES").map(|cards| cards.split(',').count());
    visible.map_or(local_rank, |count| local_rank % count)
}

/// An older card lacks the kernels, and candle would only name a missing symbol.
fn try_bf16(device: &Device) -> candle_core::Result<()> {
    let square = Tensor::ones((2, 2), DType::F32, device)?.to_dtype(DType::BF16)?.sqr()?;
    square.matmul(&square).map(drop)
}

impl ComputeFlags {
    /// `local_rank` counts the processes of one run on this machine.
    pub fn open(&self, local_rank: usize) -> Result<Compute> {
        let name = self.device.as_deref().unwrap_or("cpu");
        let (kind, number) = name.split_once(':').map_or((name, None), |it| (it.0, Some(it.1)));
        let device = match (kind, number.map(str::parse).transpose()) {
            ("cpu", Ok(None | Some(0))) => Ok(Device::Cpu),
            ("cuda", Ok(number)) if cfg!(feature = "cuda") => {
                Device::new_cuda(number.unwrap_or_else(|| own_card(local_rank)))
            }
            ("metal", Ok(number)) if cfg!(feature = "metal") => {
                Device::new_metal(number.unwrap_or(0))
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
