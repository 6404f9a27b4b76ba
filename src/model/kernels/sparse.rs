//! Sums of table rows chosen by id, and their gradients.

use super::lanes::{LANES, Lanes, vectorised};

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
