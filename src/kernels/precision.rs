//! The two types of float.

use serde::Serialize;

/// The type in which matrices are multiplied. Weights and the loss are always f32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Precision {
    /// Single precision.
    F32,
    /// Brain floats, of 16 bits.
    Bf16,
}

impl Precision {
    pub(crate) fn bytes(self) -> usize {
        if self == Self::Bf16 { 2 } else { 4 }
    }
}
