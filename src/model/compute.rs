//! Where a network runs, and with which ops.

use std::fmt;
use std::sync::Arc;

use anyhow::{Context, Result};
use candle_core::Device;

use super::kernels::bf16;
use super::kernels::cuda::Card;
use super::ops::{Backend, Precision};
use crate::base::lanes::{Instructions, instructions};

#[derive(Clone)]
pub enum Compute {
    /// On candle's tensors, on the CPU or with Metal.
    Candle(Backend, Device),
    Cuda(Precision, Arc<Card>),
}

impl Compute {
    pub const CPU: Self = Self::Candle(Backend::EXACT, Device::Cpu);

    /// By default in bf16, if the card has it.
    pub fn cuda(number: usize, precision: Option<Precision>) -> Result<Self> {
        let card = Card::open(number)?;
        let usual = if card.has_bf16 { Precision::Bf16 } else { Precision::F32 };
        Self::Cuda(usual, card.clone()).in_precision(precision.unwrap_or(usual)).with_context(
            || {
                format!(
                    "{} has no bf16, which needs compute capability 8.0; give --precision f32",
                    card.name
                )
            },
        )
    }

    /// `None` for a card that lacks it.
    pub fn in_precision(&self, precision: Precision) -> Option<Self> {
        match self.clone() {
            Self::Candle(Backend::Fused(_), device) => {
                Some(Self::Candle(Backend::Fused(precision), device))
            }
            Self::Candle(Backend::Plain(_), device) => {
                Some(Self::Candle(Backend::Plain(precision), device))
            }
            Self::Cuda(_, card) => (card.has_bf16 || precision == Precision::F32)
                .then_some(Self::Cuda(precision, card)),
        }
    }

    pub fn precision(&self) -> Precision {
        let (Self::Candle(Backend::Fused(precision) | Backend::Plain(precision), _)
        | Self::Cuda(precision, _)) = self;
        *precision
    }

    /// Where its parameters' tensors are. A CUDA card has a copy of those.
    pub fn device(&self) -> &Device {
        if let Self::Candle(_, device) = self { device } else { &Device::Cpu }
    }

    pub fn is_cpu(&self) -> bool {
        matches!(self, Self::Candle(_, Device::Cpu))
    }

    /// These ops alone have a cache, and keep every core busy.
    pub fn is_fused_cpu(&self) -> bool {
        matches!(self, Self::Candle(Backend::Fused(_), _))
    }

    /// Where training will be slower than it might be.
    pub fn advice(&self) -> Option<&'static str> {
        match (self.precision(), bf16::unit()) {
            _ if !self.is_fused_cpu() => None,
            _ if instructions() == Instructions::Portable => {
                Some("without AVX2 and FMA, or NEON, training is about ten times as slow")
            }
            (Precision::Bf16, None) => {
                Some("this processor has no fast instructions for bf16, so it multiplies in f32")
            }
            (Precision::F32, Some(_)) => {
                Some("this processor has instructions for bf16; --precision bf16 should be faster")
            }
            _ => None,
        }
    }

    /// The reference ops, on the CPU.
    #[cfg(test)]
    pub const fn plain(precision: Precision) -> Self {
        Self::Candle(Backend::Plain(precision), Device::Cpu)
    }
}

impl fmt::Display for Compute {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = match self {
            Self::Candle(Backend::Fused(_), _) => "the CPU",
            Self::Candle(Backend::Plain(_), Device::Cpu) => "the plain ops",
            Self::Candle(..) => "Metal",
            Self::Cuda(_, card) => &card.name,
        };
        write!(out, "{place} in {}", self.precision())
    }
}
