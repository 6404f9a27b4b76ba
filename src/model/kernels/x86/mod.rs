//! The kernels' vectors in x86 registers.

mod amx;
pub mod bf16;
mod lanes;
pub mod words;

pub use lanes::{avx2, avx512};
