//! Arithmetic on slices, with the same bits on every machine, `bf16` and `cuda` apart.
//!
//! Every kernel works on 16 lanes whatever the hardware has, sums in a fixed order, always fuses a
//! multiply with its add, and calls no maths library. A row's result does not depend on which other
//! rows are computed with it.

pub mod attention;
pub mod bf16;
mod buffer;
pub mod cuda;
pub mod gemm;
pub mod math;
mod precision;
pub mod sparse;
pub mod words;
#[cfg(target_arch = "x86_64")]
pub mod x86;

pub use buffer::Buffer;
pub use precision::Precision;
