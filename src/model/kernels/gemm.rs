//! Matrix products. Each output is one chain of fused multiply-adds in the order of the inner index,
//! so tiling and vector width do not show in the result.

use std::cell::RefCell;

use crate::base::lanes::{LANES, Lanes, vectorised};

/// The block of the right operand that is packed at a time; it fits a core's L2 cache.
const BLOCK_DEPTH: usize = 256;
const BLOCK_COLUMNS: usize = 256;
const TILE_ROWS: usize = 6;
const TALL_ROWS: usize = 8;
/// Rows of a transposed left operand that are packed at a time: whole tiles and whole vectors.
const BAND_ROWS: usize = 48;

#[derive(Clone, Copy)]
pub struct Matrix<'a> {
    values: &'a [f32],
    pub rows: usize,
    pub columns: usize,
    row_step: usize,
    column_step: usize,
}

impl<'a> Matrix<'a> {
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        Self::strided(values, values.len() / columns, columns, columns)
    }

    pub fn strided(values: &'a [f32], rows: usize, columns: usize, row_step: usize) -> Self {
        assert!(rows == 0 || (rows - 1) * row_step + columns <= values.len());
        Self { values, rows, columns, row_step, column_step: 1 }
    }

    pub fn transposed(self) -> Self {
        let Self { values, rows, columns, row_step, column_step } = self;
        Self { values, rows: columns, columns: rows, row_step: column_step, column_step: row_step }
    }

    /// The values, and the steps from row to row and from column to column.
    #[cfg(target_arch = "x86_64")]
    pub(super) fn layout(self) -> (&'a [f32], [usize; 2]) {
        (self.values, [self.row_step, self.column_step])
    }

    #[inline(always)]
    pub(super) fn part(self, row: usize, rows: usize, column: usize, columns: usize) -> Self {
        let values = &self.values[row * self.row_step + column * self.column_step..];
        let (rows, columns) = (rows.min(self.rows - row), columns.min(self.columns - column));
        Self { values, rows, columns, ..self }
    }
}

/// What becomes of the values that a product lands on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Write,
    Add,
}

/// Writes or adds `left * right` to `out`, whose rows are `out_step` apart.
pub fn multiply(out: &mut [f32], out_step: usize, mode: Mode, left: Matrix, right: Matrix) {
    #[derive(Clone, Copy)]
    #[repr(align(64))]
    struct Aligned([f32; BLOCK_DEPTH * (BLOCK_COLUMNS + BAND_ROWS)]);
    thread_local! {
        static PACKED: RefCell<Box<Aligned>> = RefCell::new(Box::new(Aligned([0.0; _])));
    }
    assert_eq!(left.columns, right.rows);
    if right.columns == 1 && out_step == 1 && left.rows > 1 {
        // The same sums, with rows in the lanes.
        return multiply(out, left.rows, mode, right.transposed(), left.transposed());
    }
    let is_whole_vectors = right.columns.is_multiple_of(LANES) && right.rows.is_multiple_of(4);
    if left.rows == 1 && left.column_step == 1 && right.column_step == 1 && is_whole_vectors {
        if mode == Mode::Write {
            out[..right.columns].fill(0.0);
        }
        multiply_row(&mut out[..right.columns], &left.values[..left.columns], right);
    } else if left.rows > 0 {
        PACKED.with_borrow_mut(|packed| {
            multiply_tiles(out, out_step, mode, left, right, &mut packed.0)
        });
    }
}

vectorised! {
    /// One row uses each weight once, so the time goes into reading them: read them in order.
    fn multiply_row(out: &mut [f32], row: &[f32], right: Matrix) {
        let out = out.as_chunks_mut::<LANES>().0;
        for (first, factors) in (0..).step_by(4).zip(row.as_chunks::<4>().0) {
            let weights: [&[[f32; LANES]]; 4] = std::array::from_fn(|offset| {
                &right.values[(first + offset) * right.row_step..].as_chunks().0[..out.len()]
            });
            for (vector, out) in out.iter_mut().enumerate() {
                let mut sum = V::load(out);
                for (&factor, weights) in factors.iter().zip(weights) {
                    sum = V::splat(factor).fma(V::load(&weights[vector]), sum);
                }
                *out = sum.to_array();
            }
        }
    }
}

vectorised! {
    fn multiply_tiles(out: &mut [f32], out_step: usize, mode: Mode, left: Matrix, right: Matrix, scratch: &mut [f32]) {
        let panel_width = if V::MANY_REGISTERS { 4 * LANES } else { LANES };
        let (packed, packed_left) = scratch.split_at_mut(BLOCK_DEPTH * BLOCK_COLUMNS);
        // Packing pays only when many rows reuse the block.
        let in_place = right.column_step == 1
            && right.columns.is_multiple_of(LANES)
            && (left.rows <= 2 * TILE_ROWS || right.row_step <= panel_width);
        for inner in (0..left.columns).step_by(BLOCK_DEPTH) {
            for first_column in (0..right.columns).step_by(BLOCK_COLUMNS) {
                let block = right.part(inner, BLOCK_DEPTH, first_column, BLOCK_COLUMNS);
                let depth = block.rows;
                if !in_place {
                    // A few rows across all panels, so that the source is read nearly in order.
                    let run = if block.column_step == 1 { 4 } else { depth };
                    for row in (0..depth).step_by(run) {
                        for column in (0..block.columns).step_by(panel_width) {
                            let target = &mut packed[column * depth + row * panel_width..];
                            pack::<V>(block.part(row, run, column, panel_width), target, panel_width);
                        }
                    }
                }
                for first_row in (0..left.rows).step_by(BAND_ROWS) {
                    let mut band = left.part(first_row, BAND_ROWS, inner, depth);
                    if band.row_step == 1 && band.column_step > BAND_ROWS {
                        // Each column is a cache line of its own, and they crowd into a few sets.
                        pack::<V>(band.transposed(), packed_left, BAND_ROWS);
                        band = Matrix::strided(packed_left, depth, band.rows, BAND_ROWS).transposed();
                    }
                    let mut row = 0;
                    while row < band.rows {
                        let height = match band.rows - row {
                            // Six sums of one vector each would wait for each other.
                            TALL_ROWS.. if V::MANY_REGISTERS && block.columns <= 2 * LANES => TALL_ROWS,
                            TILE_ROWS.. => TILE_ROWS,
                            2.. => 2,
                            _ => 1,
                        };
                        let strip = band.part(row, height, 0, depth);
                        for column in (0..block.columns).step_by(panel_width) {
                            let width = panel_width.min(block.columns - column);
                            let (panel, step) = match in_place {
                                true => (&block.values[column..], block.row_step),
                                false => (&packed[column * depth..], panel_width),
                            };
                            let out = &mut out[(first_row + row) * out_step + first_column + column..];
                            let tile = Tile { out, out_step, adds: mode == Mode::Add || inner > 0, width, strip, panel, step };
                            match height {
                                TALL_ROWS if width > LANES => tile.run::<V, TALL_ROWS, 2>(),
                                TALL_ROWS => tile.run::<V, TALL_ROWS, 1>(),
                                TILE_ROWS => tile.run_rows::<V, TILE_ROWS>(),
                                2 => tile.run_rows::<V, 2>(),
                                _ => tile.run_rows::<V, 1>(),
                            }
                        }
                        row += height;
                    }
                }
            }
        }
    }
}

/// Lanes past the panel's last column may keep old values: they are computed but never stored.
#[inline(always)]
fn pack<V: Lanes>(panel: Matrix, packed: &mut [f32], step: usize) {
    let packed = &mut packed[..panel.rows * step];
    if panel.column_step == 1 {
        for (row, target) in packed.chunks_exact_mut(step).enumerate() {
            let source = &panel.values[row * panel.row_step..][..panel.columns];
            for (source, target) in source.chunks(LANES).zip(target.as_chunks_mut().0) {
                *target = V::load_part(source, 0.0).to_array();
            }
        }
        return;
    }
    for first_column in (0..panel.columns).step_by(LANES) {
        for (first_row, targets) in (0..).step_by(LANES).zip(packed.chunks_mut(LANES * step)) {
            let square = panel.part(first_row, LANES, first_column, LANES);
            let mut vectors = [V::splat(0.0); LANES];
            for (column, vector) in vectors.iter_mut().enumerate() {
                if column < square.columns {
                    *vector = V::load_part(
                        &square.values[column * square.column_step..][..square.rows],
                        0.0,
                    );
                }
            }
            for (vector, target) in
                V::transposed(vectors).iter().zip(targets.chunks_exact_mut(step))
            {
                vector.store_part(&mut target[first_column..][..LANES]);
            }
        }
    }
}

struct Tile<'a> {
    out: &'a mut [f32],
    out_step: usize,
    adds: bool,
    width: usize,
    strip: Matrix<'a>,
    panel: &'a [f32],
    step: usize,
}

impl Tile<'_> {
    #[inline(always)]
    fn run_rows<V: Lanes, const ROWS: usize>(self) {
        match if V::MANY_REGISTERS { self.width.div_ceil(LANES) } else { 1 } {
            4 => self.run::<V, ROWS, 4>(),
            3 => self.run::<V, ROWS, 3>(),
            2 => self.run::<V, ROWS, 2>(),
            _ => self.run::<V, ROWS, 1>(),
        }
    }

    #[inline(always)]
    fn run<V: Lanes, const ROWS: usize, const VECTORS: usize>(self) {
        let Self { out, out_step, adds, width, strip, panel, step } = self;
        let last = strip.columns - 1;
        assert!(last * step + VECTORS * LANES <= panel.len());
        assert!((ROWS - 1) * strip.row_step + last * strip.column_step < strip.values.len());
        assert!(width > (VECTORS - 1) * LANES);
        let mut sums = [[V::splat(0.0); VECTORS]; ROWS];
        if adds {
            for (row, sums) in sums.iter_mut().enumerate() {
                let out = &out[row * out_step..][..width];
                for (vector, sum) in sums.iter_mut().enumerate() {
                    *sum = V::load_part(&out[vector * LANES..], 0.0);
                }
            }
        }
        for inner in 0..strip.columns {
            let mut factors = [V::splat(0.0); VECTORS];
            for (vector, factor) in factors.iter_mut().enumerate() {
                // SAFETY: the first assertion covers the last vector of the last row.
                *factor =
                    V::load(unsafe { &*panel.as_ptr().add(inner * step + vector * LANES).cast() });
            }
            for (row, sums) in sums.iter_mut().enumerate() {
                let index = row * strip.row_step + inner * strip.column_step;
                // SAFETY: the second assertion covers the largest index.
                let value = V::splat(unsafe { *strip.values.get_unchecked(index) });
                for (sum, factor) in sums.iter_mut().zip(factors) {
                    *sum = value.fma(factor, *sum);
                }
            }
        }
        for (row, sums) in sums.iter().enumerate() {
            let out = &mut out[row * out_step..][..width];
            for (vector, sum) in sums.iter().enumerate() {
                sum.store_part(&mut out[vector * LANES..]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(100))]

        #[test]
        fn a_product_has_the_bits_of_the_plain_loop(
            rows in 1usize..30, depth in 1usize..300, columns in 1usize..300, form in 0..8,
        ) {
            let columns = if form & 4 == 0 { columns } else { columns.next_multiple_of(LANES) };
            let values: Vec<f32> = (0..depth * (rows + columns)).map(|n| (n as f32).sin()).collect();
            let (left, right) = values.split_at(depth * rows);
            let matrix = |values, rows, columns, flipped| match flipped {
                true => Matrix::new(values, rows).transposed(),
                false => Matrix::new(values, columns),
            };
            let left = matrix(left, rows, depth, form & 1 == 0);
            let right = matrix(right, depth, columns, form & 2 == 0);
            let at = |m: Matrix, row, column| m.values[row * m.row_step + column * m.column_step];
            let expected: Vec<f32> = (0..rows * columns)
                .map(|n| (0..depth).fold(0.0, |sum, k| at(left, n / columns, k).mul_add(at(right, k, n % columns), sum)))
                .collect();
            let mut out = vec![f32::NAN; rows * columns];
            multiply(&mut out, columns, Mode::Write, left, right);
            prop_assert_eq!(out, expected);
        }
    }
}
