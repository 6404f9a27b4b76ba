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

/// Runs a few kernels, since candle loads each only when it is first used.
fn try_kernels(device: &candle_core::Device, kind: DType) -> candle_core::Result<()> {
    let square = Tensor::ones((2, 2), DType::F32, device)?.to_dtype(kind)?.sqr()?;
    square.matmul(&square).map(drop)
}

/// What to do about an error of CUDA's, by the name that the driver gives it.
fn advice(error: &str) -> Option<&'static str> {
    const ADVICE: [(&[&str], &str); 5] = [
        (
            &["UNSUPPORTED_PTX_VERSION", "INSUFFICIENT_DRIVER", "CALL_REQUIRES_NEWER_DRIVER"],
            "the driver is older than the CUDA toolkit of this build; update it, or build with a toolkit no newer than the CUDA version that nvidia-smi shows",
        ),
        (
            &["INVALID_PTX", "NO_BINARY_FOR_GPU"],
            "this build is for a newer card; build again with CUDA_COMPUTE_CAP set to this card's compute capability, which must be 7.0 or more (70 for 7.0)",
        ),
        (
            &[
                "SYSTEM_DRIVER_MISMATCH",
                "STUB_LIBRARY",
                "COMPAT_NOT_SUPPORTED",
                "JIT_COMPILER_NOT_FOUND",
            ],
            "NVIDIA's driver is not installed whole, or its libraries are not those of the running kernel module; see whether nvidia-smi works",
        ),
        (
            &["NO_DEVICE", "INVALID_DEVICE"],
            "there is no such card; see nvidia-smi and CUDA_VISIBLE_DEVICES",
        ),
        (
            &["NOT_FOUND"],
            "this build has no bf16 kernels, which need compute capability 8.0; give --precision f32, or on such a card build again with CUDA_COMPUTE_CAP=80",
        ),
    ];
    let names =
        |names: &[&str]| names.iter().any(|name| error.contains(&format!("CUDA_ERROR_{name}")));
    ADVICE.iter().find(|it| names(it.0)).map(|it| it.1)
}

fn advised(error: candle_core::Error) -> anyhow::Error {
    match advice(&error.to_string()) {
        Some(advice) => anyhow::Error::new(error).context(advice),
        None => error.into(),
    }
}

impl Device {
    /// `cpu`, `cuda`, `cuda:N` or `metal`. The last three need the crate's feature of that name.
    /// A name is checked when the device is first used.
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), precision: None, plain: false }
    }

    /// The type in which matrices are multiplied: by default bf16 with CUDA, and else f32. A CPU
    /// that has no instructions for bf16 stays with f32.
    #[must_use]
    pub fn precision(self, precision: impl Into<Option<Precision>>) -> Self {
        Self { precision: precision.into(), ..self }
    }

    /// Runs a GPU's code on the CPU, slowly.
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
        let device = device.map_err(advised).with_context(|| format!("--device {name}"))?;
        let usual = if device.is_cuda() { Precision::Bf16 } else { Precision::F32 };
        let precision = self.precision.unwrap_or(usual);
        if device.is_cuda() {
            let kind = if precision == Precision::Bf16 { DType::BF16 } else { DType::F32 };
            try_kernels(&device, kind)
                .map_err(advised)
                .with_context(|| format!("--device {name}"))?;
        }
        let is_fused = device.is_cpu() && !self.plain;
        Ok(Compute {
            device,
            backend: if is_fused { Backend::Fused(precision) } else { Backend::Plain(precision) },
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_missing_kernel_is_blamed_on_the_precision() {
        let advice = |name| super::advice(&format!("DriverError(CUDA_ERROR_{name}, \"...\")"));
        assert!(advice("UNSUPPORTED_PTX_VERSION").unwrap().starts_with("the driver is older"));
        assert!(advice("INVALID_PTX").unwrap().contains("7.0 or more"));
        assert!(advice("JIT_COMPILER_NOT_FOUND").unwrap().contains("not installed whole"));
        assert!(advice("NOT_FOUND").unwrap().contains("--precision f32"));
        assert_eq!(advice("OUT_OF_MEMORY"), None);
    }
}
