//! Matrix products of values rounded to bf16, with f32 sums, where the processor has instructions
//! for them. Unlike the other kernels, their bits depend on the processor.

use super::gemm::{Matrix, Mode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
pub enum Unit {
    Avx512Bf16,
    Amx,
}

#[cfg(target_arch = "x86_64")]
pub use super::x86::bf16::{Packed, unit};

#[cfg(not(target_arch = "x86_64"))]
pub fn unit() -> Option<Unit> {
    None
}

#[cfg(not(target_arch = "x86_64"))]
pub enum Packed {}

#[cfg(not(target_arch = "x86_64"))]
impl Packed {
    pub fn new(_: Matrix) -> Option<Self> {
        None
    }

    pub fn multiply(&self, _: &mut [f32], _: Mode, _: Matrix) {
        match *self {}
    }
}

/// Writes or adds `left * right`, in f32 where bf16 is not at hand or would not pay.
pub fn multiply(out: &mut [f32], mode: Mode, left: Matrix, right: Matrix) {
    // So that what is packed stays in the cache.
    const DEPTH: usize = 512;
    for inner in (0..left.columns).step_by(DEPTH) {
        let (left, right) =
            (left.part(0, left.rows, inner, DEPTH), right.part(inner, DEPTH, 0, right.columns));
        let mode = if inner == 0 { mode } else { Mode::Add };
        match Packed::new(right) {
            Some(right) => right.multiply(out, mode, left),
            None => super::gemm::multiply(out, right.columns, mode, left, right),
        }
    }
}
