//! Where a network runs, and with which ops.

use candle_core::Device;

use super::ops::Backend;

#[derive(Clone)]
pub struct Compute {
    pub device: Device,
    pub backend: Backend,
}

impl Compute {
    pub const CPU: Self = Self { device: Device::Cpu, backend: Backend::Fused };

    /// The ops of a GPU, on the CPU.
    #[cfg(test)]
    pub const fn plain(precision: super::ops::Precision) -> Self {
        Self { device: Device::Cpu, backend: Backend::Plain(precision) }
    }
}
