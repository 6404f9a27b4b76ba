//! Sums of table rows chosen by id, and their gradients.

use super::lanes::{LANES, Lanes, vectorised};
use super::math::dot;

type Vector = [f32; LANES];

/// Sums `N` vectors of each row, from vector `first`, in registers.
#[inline(always)]
fn gather<V: Lanes, const N: usize>(
    table: &[Vector],
    ids: &[u32],
    out: &mut [Vector],
    first: usize,
) {
    let mut sums = [V::splat(0.0); N];
    for &id in ids {
        let row = &table[id as usize * out.len() + first..][..N];
        for (sum, vector) in sums.iter_mut().zip(row) {
            *sum = sum.add(V::load(vector));
        }
    }
    for (out, sum) in out[first..][..N].iter_mut().zip(sums) {
        *out = sum.to_array();
    }
}

#[inline(always)]
fn scatter<V: Lanes, const N: usize>(
    table: &mut [Vector],
    ids: &[u32],
    row: &[Vector],
    first: usize,
) {
    let mut terms = [V::splat(0.0); N];
    for (term, vector) in terms.iter_mut().zip(&row[first..][..N]) {
        *term = V::load(vector);
    }
    for &id in ids {
        for (sum, term) in table[id as usize * row.len() + first..][..N].iter_mut().zip(terms) {
            *sum = V::load(sum).add(term).to_array();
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
    pub fn sum_rows(table: &[f32], width: usize, ids: &[u32], per_row: usize) -> Vec<f32> {
        let mut out = vec![0.0; ids.len() / per_row * width];
        for (ids, out) in ids.chunks_exact(per_row).zip(out.chunks_exact_mut(width)) {
            across_row!(gather(table.as_chunks().0, ids, out.as_chunks_mut().0), width / LANES);
        }
        out
    }
}

vectorised! {
    pub fn sum_rows_backward(table: &mut [f32], width: usize, ids: &[u32], per_row: usize, gradient: &[f32]) {
        for (ids, row) in ids.chunks_exact(per_row).zip(gradient.chunks_exact(width)) {
            across_row!(scatter(table.as_chunks_mut().0, ids, row.as_chunks().0), width / LANES);
        }
    }
}

vectorised! {
    /// Each row times one plus a gate, plus a shift. `context` is the gate, then the shift.
    pub fn gate(rows: &[f32], context: &[f32], out: &mut [f32]) {
        let width = context.len() / 2;
        let (gates, shifts) = context.as_chunks().0.split_at(width / LANES);
        for (row, out) in rows.chunks_exact(width).zip(out.chunks_exact_mut(width)) {
            let vectors = row.as_chunks().0.iter().zip(out.as_chunks_mut().0);
            for ((value, out), (gate, shift)) in vectors.zip(gates.iter().zip(shifts)) {
                *out = V::load(value).fma(V::load(gate).add(V::splat(1.0)), V::load(shift)).to_array();
            }
        }
    }
}

vectorised! {
    /// Turns `gradient` from the output's into the rows', and adds to the context's.
    pub fn gate_backward(rows: &[f32], context: &[f32], gradient: &mut [f32], to_context: &mut [f32]) {
        let width = context.len() / 2;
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
    }
}

vectorised! {
    /// For every `per_row` ids, the dot product of `context` with the sum of those rows.
    pub fn dot_rows(table: &[f32], ids: &[u32], per_row: usize, context: &[f32], out: &mut [f32]) {
        let width = context.len();
        for (ids, out) in ids.chunks_exact(per_row).zip(out) {
            for &id in ids {
                *out += dot::<V>(&table[id as usize * width..][..width], context);
            }
        }
    }
}

vectorised! {
    pub fn dot_rows_backward(
        table: &[f32], ids: &[u32], context: &[f32], gradient: &[f32], to_table: &mut [f32], to_context: &mut [f32],
    ) {
        let width = context.len();
        for (ids, &slope) in ids.chunks_exact(ids.len() / gradient.len()).zip(gradient) {
            for &id in ids {
                let row = id as usize * width..(id as usize + 1) * width;
                let sums = to_table[row.clone()].as_chunks_mut().0.iter_mut().zip(to_context.as_chunks_mut().0);
                let values = table[row].as_chunks().0.iter().zip(context.as_chunks().0);
                for ((to_row, to_context), (row, context)) in sums.zip(values) {
                    *to_row = V::load(context).fma(V::splat(slope), V::load(to_row)).to_array();
                    *to_context = V::load(row).fma(V::splat(slope), V::load(to_context)).to_array();
                }
            }
        }
    }
}
