//! Where a network runs, and with which ops.

use candle_core::Device;

use super::ops::{Backend, Precision};
use crate::kernels::bf16;
use crate::kernels::lanes::{Instructions, instructions};

#[derive(Clone)]
pub struct Compute {
    pub device: Device,
    pub backend: Backend,
}

impl Compute {
    pub const CPU: Self = Self { device: Device::Cpu, backend: Backend::Fused(Precision::F32) };

    /// Where training will be slower than it might be.
    pub fn advice(&self) -> Option<&'static str> {
        match (self.backend, bf16::unit()) {
            (Backend::Fused(_), _) if instructions() == Instructions::Portable => {
                Some("without AVX2 and FMA, or NEON, training is about ten times as slow")
            }
            (Backend::Fused(Precision::Bf16), None) => {
                Some("this processor has no fast instructions for bf16, so it multiplies in f32")
            }
            (Backend::Fused(Precision::F32), Some(_)) => {
                Some("this processor has instructions for bf16; --precision bf16 should be faster")
            }
            _ => None,
        }
    }

    /// The ops of a GPU, on the CPU.
    #[cfg(test)]
    pub const fn plain(precision: Precision) -> Self {
        Self { device: Device::Cpu, backend: Backend::Plain(precision) }
    }
}
