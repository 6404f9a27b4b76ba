//! Sums of table rows chosen by id, and their gradients.

use super::Buffer;
use super::math::dot;
use crate::base::lanes::{LANES, Lanes, unrolled, vectorised};

type Vector = [f32; LANES];

/// A table of rows of `vectors` vectors, and ids that are known to be in it.
struct Lookup<'a, T> {
    table: T,
    vectors: usize,
    ids: &'a [u16],
    per_row: usize,
}

impl<'a, T: AsRef<[Vector]>> Lookup<'a, T> {
    /// Checking the ids here, all at once, halves the instructions of the loops below.
    #[inline(always)]
    fn new(table: T, width: usize, ids: &'a [u16], per_row: usize) -> Self {
        let (vectors, largest) =
            (width / LANES, ids.iter().fold(0, |largest, &id| id.max(largest)));
        assert!((usize::from(largest) + 1) * vectors <= table.as_ref().len());
        Self { table, vectors, ids, per_row }
    }
}

/// Sums `N` vectors, from vector `first`, for `R` rows at once: each sum must wait for its last term.
#[inline(always)]
fn gather_rows<V: Lanes, const N: usize, const R: usize>(
    lookup: &Lookup<&[Vector]>,
    out: &mut [Vector],
    first_row: usize,
    first: usize,
) {
    let Lookup { table, vectors, ids, per_row } = *lookup;
    assert!(first + N <= vectors);
    let (ids, mut sums) = (&ids[first_row * per_row..][..R * per_row], [[V::splat(0.0); N]; R]);
    for term in 0..per_row {
        for (row, sums) in sums.iter_mut().enumerate() {
            // SAFETY: `ids` has `R` rows, `Lookup` has checked each, and the assertion keeps to its row.
            let terms = unsafe {
                let start = usize::from(*ids.get_unchecked(row * per_row + term)) * vectors + first;
                table.get_unchecked(start..start + N)
            };
            for (sum, vector) in sums.iter_mut().zip(terms) {
                *sum = sum.add(V::load(vector));
            }
        }
    }
    for (row, sums) in sums.iter().enumerate() {
        for (out, sum) in out[(first_row + row) * vectors + first..][..N].iter_mut().zip(sums) {
            *out = sum.to_array();
        }
    }
}

#[inline(always)]
fn gather<V: Lanes, const N: usize>(lookup: &Lookup<&[Vector]>, out: &mut [Vector], first: usize) {
    let (rows, mut row) = (out.len() / lookup.vectors, 0);
    while V::MANY_REGISTERS && row + 4 <= rows {
        gather_rows::<V, N, 4>(lookup, out, row, first);
        row += 4;
    }
    while N <= 2 && row + 2 <= rows {
        gather_rows::<V, N, 2>(lookup, out, row, first);
        row += 2;
    }
    for row in row..rows {
        gather_rows::<V, N, 1>(lookup, out, row, first);
    }
}

#[inline(always)]
fn scatter<V: Lanes, const N: usize>(
    lookup: &mut Lookup<&mut [Vector]>,
    rows: &[Vector],
    first: usize,
) {
    let Lookup { ref mut table, vectors, ids, per_row } = *lookup;
    for (ids, row) in ids.chunks_exact(per_row).zip(rows.chunks_exact(vectors)) {
        let mut terms = [V::splat(0.0); N];
        for (term, vector) in terms.iter_mut().zip(&row[first..][..N]) {
            *term = V::load(vector);
        }
        for &id in ids {
            let start = usize::from(id) * vectors + first;
            // SAFETY: `Lookup` has checked the id, and these vectors were just found in a row as wide.
            for (sum, term) in
                unsafe { table.get_unchecked_mut(start..start + N) }.iter_mut().zip(terms)
            {
                *sum = V::load(sum).add(term).to_array();
            }
        }
    }
}

/// Covers a row of `$vectors` vectors with calls of `$kernel` of four, two or one.
macro_rules! across_row {
    ($kernel:ident($($argument:expr),*), $vectors:expr) => {
        let mut first = 0;
        while first + 4 <= $vectors {
            $kernel::<V, 4>($($argument),*, first);
            first += 4;
        }
        if first + 2 <= $vectors {
            $kernel::<V, 2>($($argument),*, first);
            first += 2;
        }
        if first < $vectors {
            $kernel::<V, 1>($($argument),*, first);
        }
    };
}

vectorised! {
    /// One output row for every `per_row` ids.
    pub fn sum_rows(table: &[f32], width: usize, ids: &[u16], per_row: usize) -> Buffer {
        let mut out = Buffer::stale(ids.len() / per_row * width);
        let lookup = Lookup::new(table.as_chunks().0, width, ids, per_row);
        across_row!(gather(&lookup, out.as_chunks_mut().0), width / LANES);
        out
    }
}

vectorised! {
    pub fn sum_rows_backward(table: &mut [f32], width: usize, ids: &[u16], per_row: usize, gradient: &[f32]) {
        let mut lookup = Lookup::new(table.as_chunks_mut().0, width, ids, per_row);
        across_row!(scatter(&mut lookup, gradient.as_chunks().0), width / LANES);
    }
}

vectorised! {
    /// Each row times one plus a gate, plus a shift. `context` is the gate, then the shift.
    pub fn gate(rows: &[f32], context: &[f32], out: &mut [f32]) {
        unrolled!(width = context.len() / 2, {
            let (gates, shifts) = context[..2 * width].as_chunks().0.split_at(width / LANES);
            for (row, out) in rows.chunks_exact(width).zip(out.chunks_exact_mut(width)) {
                let vectors = row.as_chunks().0.iter().zip(out.as_chunks_mut().0);
                for ((value, out), (gate, shift)) in vectors.zip(gates.iter().zip(shifts)) {
                    *out = V::load(value).fma(V::load(gate).add(V::splat(1.0)), V::load(shift)).to_array();
                }
            }
        });
    }
}

vectorised! {
    /// Turns `gradient` from the output's into the rows', and adds to the context's.
    pub fn gate_backward(rows: &[f32], context: &[f32], gradient: &mut [f32], to_context: &mut [f32]) {
        unrolled!(width = context.len() / 2, {
            let (context, to_context) = (&context[..width], &mut to_context[..2 * width]);
            let (to_gates, to_shifts) = to_context.as_chunks_mut().0.split_at_mut(width / LANES);
            for (row, gradient) in rows.chunks_exact(width).zip(gradient.chunks_exact_mut(width)) {
                let vectors = row.as_chunks().0.iter().zip(gradient.as_chunks_mut().0).zip(context.as_chunks().0);
                for (((value, gradient), gate), (to_gate, to_shift)) in vectors.zip(to_gates.iter_mut().zip(&mut *to_shifts)) {
                    let slope = V::load(gradient);
                    *to_gate = slope.fma(V::load(value), V::load(to_gate)).to_array();
                    *to_shift = slope.add(V::load(to_shift)).to_array();
                    *gradient = slope.fma(V::load(gate), slope).to_array();
                }
            }
        });
    }
}

vectorised! {
    /// For every `per_row` ids, the dot product of `context` with the sum of those rows.
    pub fn dot_rows(table: &[f32], ids: &[u16], per_row: usize, context: &[f32], out: &mut [f32]) {
        let width = context.len();
        for (ids, out) in ids.chunks_exact(per_row).zip(out) {
            for &id in ids {
                *out += dot::<V>(&table[id as usize * width..][..width], context);
            }
        }
    }
}

vectorised! {
    /// Adds to the table's gradient, and writes the context's.
    pub fn dot_rows_backward(
        table: &[f32], ids: &[u16], context: &[f32], gradient: &[f32], to_table: &mut [f32], to_context: &mut [f32],
    ) {
        let width = context.len();
        let (table, to_table) = (table.as_chunks().0, to_table.as_chunks_mut().0);
        let (context, to_context) = (context.as_chunks().0, to_context.as_chunks_mut().0);
        across_row!(dots_backward(table, ids, context, gradient, to_table, to_context), width / LANES);
    }
}

#[inline(always)]
fn dots_backward<V: Lanes, const N: usize>(
    table: &[Vector],
    ids: &[u16],
    context: &[Vector],
    gradient: &[f32],
    to_table: &mut [Vector],
    to_context: &mut [Vector],
    first: usize,
) {
    let (mut sums, own) = ([V::splat(0.0); N], &context[first..][..N]);
    for (ids, &slope) in ids.chunks_exact(ids.len() / gradient.len()).zip(gradient) {
        for &id in ids {
            let start = id as usize * context.len() + first;
            let rows = table[start..][..N].iter().zip(&mut to_table[start..][..N]);
            for ((row, to_row), (context, sum)) in rows.zip(own.iter().zip(&mut sums)) {
                *to_row = V::load(context).fma(V::splat(slope), V::load(to_row)).to_array();
                *sum = V::load(row).fma(V::splat(slope), *sum);
            }
        }
    }
    for (out, sum) in to_context[first..][..N].iter_mut().zip(sums) {
        *out = sum.to_array();
    }
}
