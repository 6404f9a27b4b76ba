//! The kernels' vectors in x86 registers.

mod amx;
pub mod bf16;
pub mod words;
