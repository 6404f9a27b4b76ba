//! Arithmetic on slices, with the same bits on every machine.
//!
//! Every kernel works on 16 lanes whatever the hardware has, sums in a fixed order, always fuses a
//! multiply with its add, and calls no maths library. A row's result does not depend on which other
//! rows are computed with it.

pub mod attention;
pub mod gemm;
pub mod lanes;
pub mod math;
pub mod sparse;
#[cfg(target_arch = "x86_64")]
pub mod x86;

pub(crate) use lanes::vectorised;
pub use lanes::{LANES, instructions};
