//! The two types of float.

use serde::Serialize;

/// The type in which matrices are multiplied. Weights and the loss are always f32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[derive(strum::Display, strum::VariantArray, strum::EnumMessage)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Precision {
    /// Single precision.
    F32,
    /// Brain floats, of 16 bits, on a GPU or a CPU with AMX or AVX-512 BF16.
    Bf16,
}

impl Precision {
    pub(crate) fn bytes(self) -> usize {
        if self == Self::Bf16 { 2 } else { 4 }
    }
}
