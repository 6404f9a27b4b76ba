//! Where a network runs, and with which ops.

use candle_core::Device;

use super::ops::{Backend, Precision};
use crate::kernels::bf16;

#[derive(Clone)]
pub struct Compute {
    pub device: Device,
    pub backend: Backend,
}

impl Compute {
    pub const CPU: Self = Self { device: Device::Cpu, backend: Backend::Fused(Precision::F32) };

    /// Where the precision is not what it might be, or not what was asked for.
    pub fn advice(&self) -> Option<&'static str> {
        match (self.backend, bf16::unit()) {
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
