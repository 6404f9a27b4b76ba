//! Products in bf16 on AMX or AVX-512 BF16.
//!
//! Both multiply pairs of values along the inner index, here those 16 apart. So both operands are
//! packed as tiles of 16 by 16 such pairs: a row of a left tile belongs to a row of the product, and a
//! column of a right tile to a column.

use std::arch::x86_64::*;
use std::marker::PhantomData;
use std::mem::transmute;
use std::sync::LazyLock;

use bytemuck::{cast_slice, cast_slice_mut};

use super::amx::{self, Tiles};
use crate::base::lanes::{Instructions, LANES, Lanes, instructions, wish};
use crate::model::kernels::Buffer;
use crate::model::kernels::bf16::Unit;
use crate::model::kernels::gemm::{Matrix, Mode};

/// Each pair is kept in the bits of an f32.
pub type Tile = [[f32; LANES]; LANES];
/// The side of a block of the product, and the depth of a tile.
const BLOCK: usize = 2 * LANES;

/// The fastest that the processor has, unless `PLYWOOD_SIMD` asks for another.
pub fn unit() -> Option<Unit> {
    static CHOSEN: LazyLock<Option<Unit>> = LazyLock::new(|| {
        let has_vectors =
            instructions() == Instructions::Avx512 && is_x86_feature_detected!("avx512bf16");
        // Intel's vector instruction for bf16 does half the work a cycle of the one for f32.
        let is_amd = __cpuid(0).ebx.to_le_bytes() == *b"Auth";
        match wish().as_str() {
            _ if !has_vectors => None,
            "avx512" => Some(Unit::Avx512Bf16),
            _ if amx::is_usable() => Some(Unit::Amx),
            _ => is_amd.then_some(Unit::Avx512Bf16),
        }
    });
    *CHOSEN
}

/// A right operand: for each 32 columns, for each 32 rows, two tiles. It proves that [`unit`] is some.
pub struct Packed {
    tiles: Buffer,
    depth: usize,
    columns: usize,
    unit: Unit,
}

impl Packed {
    /// `None` without a unit, and for a matrix that would be mostly padding.
    pub fn new(right: Matrix) -> Option<Self> {
        Self::on(unit()?, right)
    }

    /// The unit must be [`unit`]'s, or less.
    fn on(unit: Unit, right: Matrix) -> Option<Self> {
        let Matrix { rows: depth, columns, .. } = right;
        if depth <= LANES || columns < LANES {
            return None;
        }
        let strip = depth.next_multiple_of(BLOCK) * LANES;
        let mut tiles = Buffer::stale(columns.div_ceil(BLOCK) * strip);
        for (first, tiles) in (0..).step_by(BLOCK).zip(tiles.chunks_exact_mut(strip)) {
            let part = right.transposed().part(first, BLOCK, 0, depth);
            // SAFETY: `unit` has detected these features.
            unsafe { pack(part, false, cast_slice_mut(tiles)) };
        }
        Some(Self { tiles, depth, columns, unit })
    }

    /// Writes or adds `left` times this matrix.
    pub fn multiply(&self, out: &mut [f32], mode: Mode, left: Matrix) {
        assert!(left.columns == self.depth && out.len() == left.rows * self.columns);
        // SAFETY: the unit is detected, and no code that could run while these live asks for tiles.
        let amx = (self.unit == Unit::Amx).then(|| unsafe { Tiles::new() });
        let block = |out: &mut [f32], step, left: &[f32], right: &[f32]| match &amx {
            Some(amx) => {
                amx.block(out, step, mode == Mode::Add, cast_slice(left), cast_slice(right))
            }
            // SAFETY: `unit` has detected these features.
            None => unsafe { vector_block(out, step, mode, cast_slice(left), cast_slice(right)) },
        };
        let mut strip = Buffer::stale(self.depth.next_multiple_of(BLOCK) * LANES);
        let mut edge = Buffer::stale(BLOCK * BLOCK);
        for (first_row, out) in (0..).step_by(BLOCK).zip(out.chunks_mut(BLOCK * self.columns)) {
            let part = left.part(first_row, BLOCK, 0, self.depth);
            // SAFETY: `unit` has detected these features.
            unsafe { pack(part, true, cast_slice_mut(&mut strip)) };
            for (first, right) in (0..).step_by(BLOCK).zip(self.tiles.chunks_exact(strip.len())) {
                let (out, width) = (&mut out[first..], BLOCK.min(self.columns - first));
                if part.rows == BLOCK && width == BLOCK {
                    block(out, self.columns, &strip, right);
                    continue;
                }
                if mode == Mode::Add {
                    for (edge, out) in edge.chunks_mut(BLOCK).zip(out.chunks(self.columns)) {
                        edge[..width].copy_from_slice(&out[..width]);
                    }
                }
                block(&mut edge, BLOCK, &strip, right);
                for (edge, out) in edge.chunks(BLOCK).zip(out.chunks_mut(self.columns)) {
                    out[..width].copy_from_slice(&edge[..width]);
                }
            }
        }
    }
}

/// Up to 32 rows, whose columns are the inner index, with zeros for what is missing.
#[target_feature(enable = "avx512f")]
fn pack(strip: Matrix, is_left: bool, tiles: &mut [[Tile; 2]]) {
    for (inner, tiles) in (0..).step_by(BLOCK).zip(tiles) {
        let block = strip.part(0, BLOCK, inner, BLOCK);
        let (values, [row_step, column_step]) = block.layout();
        let (is_by_rows, step) =
            (column_step == 1, if column_step == 1 { row_step } else { column_step });
        if (block.rows, block.columns) == (BLOCK, BLOCK) {
            pack_square(values, step, is_by_rows, is_left, tiles);
            continue;
        }
        let (lines, length) =
            if is_by_rows { (block.rows, block.columns) } else { (block.columns, block.rows) };
        let mut square = [[0.0; BLOCK]; BLOCK];
        for (line, padded) in square[..lines].iter_mut().enumerate() {
            padded[..length].copy_from_slice(&values[line * step..][..length]);
        }
        pack_square(square.as_flattened(), BLOCK, is_by_rows, is_left, tiles);
    }
}

/// 32 lines of 32 values. The inner index runs along a line if `is_by_rows`, and else across them.
#[target_feature(enable = "avx512f")]
fn pack_square(
    values: &[f32],
    step: usize,
    is_by_rows: bool,
    is_left: bool,
    tiles: &mut [Tile; 2],
) {
    assert!((BLOCK - 1) * step + BLOCK <= values.len());
    for (half, tile) in tiles.iter_mut().enumerate() {
        for (row, pairs) in tile.iter_mut().enumerate() {
            let (low, high) = match is_by_rows {
                true => ((half * LANES + row) * step, LANES),
                false => (row * step + half * LANES, LANES * step),
            };
            // SAFETY: the assertion covers both halves of every line, and `pairs` the 64 bytes written.
            unsafe {
                let low = values.as_ptr().add(low);
                let [low, high] =
                    [_mm512_loadu_si512(low.cast()), _mm512_loadu_si512(low.add(high).cast())];
                _mm512_storeu_si512(pairs.as_mut_ptr().cast(), paired(low, high));
            }
        }
        if is_by_rows != is_left {
            transpose(crate::base::lanes::x86::avx512(), tile);
        }
    }
}

/// Rounds to the nearest, and ties away from zero. Integers do it faster than the instruction for it.
#[inline]
#[target_feature(enable = "avx512f")]
fn paired(low: __m512i, high: __m512i) -> __m512i {
    let (half, upper) = (_mm512_set1_epi32(0x8000), _mm512_set1_epi32(!0xFFFF));
    let low = _mm512_srli_epi32::<16>(_mm512_add_epi32(low, half));
    _mm512_or_si512(low, _mm512_and_si512(_mm512_add_epi32(high, half), upper))
}

#[inline(always)]
fn transpose<V: Lanes>(_: PhantomData<V>, tile: &mut Tile) {
    let mut rows = [V::splat(0.0); LANES];
    for (row, values) in rows.iter_mut().zip(&*tile) {
        *row = V::load(values);
    }
    for (values, column) in tile.iter_mut().zip(V::transposed(rows)) {
        *values = column.to_array();
    }
}

/// As [`Tiles::block`], eight rows at a time.
#[target_feature(enable = "avx512f,avx512bf16")]
fn vector_block(out: &mut [f32], step: usize, mode: Mode, left: &[[Tile; 2]], right: &[[Tile; 2]]) {
    assert!(out.len() >= (BLOCK - 1) * step + BLOCK);
    // SAFETY: both types are 64 bytes, and any bits are valid in either.
    let as_pairs = |vector| unsafe { transmute::<__m512, __m512bh>(vector) };
    // SAFETY: the reference covers the 64 bytes read.
    let load = |values: &[f32]| unsafe { _mm512_loadu_ps(values[..LANES].as_ptr()) };
    for first in (0..BLOCK).step_by(8) {
        let mut sums = [[_mm512_setzero_ps(); 2]; 8];
        if mode == Mode::Add {
            for (row, sums) in sums.iter_mut().enumerate() {
                let out = &out[(first + row) * step..];
                *sums = [load(out), load(&out[LANES..])];
            }
        }
        for (left, right) in left.iter().zip(right) {
            let rows = &left[first / LANES][first % LANES..][..8];
            for pair in 0..LANES {
                let factors = [as_pairs(load(&right[0][pair])), as_pairs(load(&right[1][pair]))];
                for (sums, row) in sums.iter_mut().zip(rows) {
                    let value = as_pairs(_mm512_set1_ps(row[pair]));
                    for (sum, factor) in sums.iter_mut().zip(factors) {
                        *sum = _mm512_dpbf16_ps(*sum, value, factor);
                    }
                }
            }
        }
        for (row, sums) in sums.iter().enumerate() {
            for (out, &sum) in
                out[(first + row) * step..][..BLOCK].chunks_exact_mut(LANES).zip(sums)
            {
                // SAFETY: the chunk covers the 64 bytes written.
                unsafe { _mm512_storeu_ps(out.as_mut_ptr(), sum) };
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::kernels::gemm;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(100))]

        /// On whichever units this processor has.
        #[test]
        fn a_product_is_that_of_the_rounded_values(
            rows in 1usize..100, depth in 17usize..150, columns in 16usize..100, form in 0..8,
        ) {
            let values: Vec<f32> = (0..depth * (rows + columns)).map(|n| (n as f32).sin()).collect();
            let nearest = |bits: u32| f32::from_bits((bits + 0x8000) & !0xFFFF);
            let rounded: Vec<f32> = values.iter().map(|value| nearest(value.to_bits())).collect();
            let operands = |values| {
                let (left, right) = <[f32]>::split_at(values, depth * rows);
                let matrix = |values, rows, columns, flipped| match flipped {
                    true => Matrix::new(values, rows).transposed(),
                    false => Matrix::new(values, columns),
                };
                (matrix(left, rows, depth, form & 1 == 0), matrix(right, depth, columns, form & 2 == 0))
            };
            let mode = if form & 4 == 0 { Mode::Add } else { Mode::Write };
            let before: Vec<f32> = (0..rows * columns).map(|n| (n as f32).cos()).collect();
            let (mut expected, (left, right)) = (before.clone(), operands(&rounded));
            gemm::multiply(&mut expected, columns, mode, left, right);
            for unit in unit().into_iter().flat_map(|best| [best, Unit::Avx512Bf16]) {
                let (mut out, (left, right)) = (before.clone(), operands(&values));
                Packed::on(unit, right).unwrap().multiply(&mut out, mode, left);
                prop_assert!(out.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-4), "{unit:?}");
            }
        }
    }
}
