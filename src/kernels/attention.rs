//! Attention within one sequence. A row of `qkv` is its query, key and value, each split into heads.

use std::ops::Range;

use super::Buffer;
use super::gemm::{Matrix, Mode, multiply};
use super::lanes::{LANES, vectorised};
use super::math::{dot, softmax_row};

/// Queries taken together. Fewer waste less work above the causal diagonal.
const BLOCK: usize = 48;

#[derive(Clone, Copy)]
pub struct Attention {
    pub width: usize,
    pub heads: usize,
    /// A row sees itself and the rows before it, this many in all, the distant ones less.
    /// Without a window the rows are a set: each sees all the others alike.
    pub window: Option<usize>,
}

/// Some queries of one head, and the keys that any of them sees.
struct Block {
    head: usize,
    queries: Range<usize>,
    keys: Range<usize>,
}

impl Attention {
    pub fn head_width(self) -> usize {
        self.width / self.heads
    }

    pub fn scale(self) -> f32 {
        1.0 / (self.head_width() as f32).sqrt()
    }

    /// ALiBi: what a head's score loses for each ply of distance: from 1/2 down to about 1/128.
    pub fn alibi_slope(self, head: usize) -> f32 {
        1.0 / (2 << (head * 8 / self.heads)) as f32
    }

    fn blocks(self, first_query: usize, rows: usize) -> impl Iterator<Item = Block> {
        (first_query..rows).step_by(BLOCK).flat_map(move |start| {
            let end = rows.min(start + BLOCK);
            // A key keeps its lane whatever the block, so sums do not depend on the blocking.
            let keys = self
                .window
                .map_or(0..rows, |window| (start + 1).saturating_sub(window) / LANES * LANES..end);
            (0..self.heads).map(move |head| Block { head, queries: start..end, keys: keys.clone() })
        })
    }

    /// Where a head's part of a row starts, for queries (0), keys (1) or values (2).
    fn offset(self, row: usize, part: usize, head: usize) -> usize {
        (3 * row + part) * self.width + head * self.head_width()
    }

    fn part<'a>(self, qkv: &'a [f32], rows: &Range<usize>, part: usize, head: usize) -> Matrix<'a> {
        let values = &qkv[self.offset(rows.start, part, head)..];
        Matrix::strided(values, rows.len(), self.head_width(), 3 * self.width)
    }

    /// How many attention weights the rows from `first_query` on have.
    pub fn weight_count(self, first_query: usize, rows: usize) -> usize {
        self.blocks(first_query, rows).map(|block| block.queries.len() * block.keys.len()).sum()
    }

    /// Writes the mix for the rows from `first_query` on. Their attention weights go to the front of
    /// `weights`, which is taken off.
    pub fn forward(
        self,
        qkv: &[f32],
        first_query: usize,
        out: &mut [f32],
        weights: &mut &mut [f32],
    ) {
        for block in self.blocks(first_query, qkv.len() / (3 * self.width)) {
            let Block { head, queries, keys } = &block;
            let scores;
            (scores, *weights) = std::mem::take(weights).split_at_mut(queries.len() * keys.len());
            let (query, key) = (self.part(qkv, queries, 0, *head), self.part(qkv, keys, 1, *head));
            multiply(scores, keys.len(), Mode::Write, query, key.transposed());
            weigh(self, &block, scores);
            let out =
                &mut out[(queries.start - first_query) * self.width + head * self.head_width()..];
            let (scores, values) =
                (Matrix::new(scores, keys.len()), self.part(qkv, keys, 2, *head));
            multiply(out, self.width, Mode::Write, scores, values);
        }
    }

    /// Takes this sequence's weights off the front of `weights`, and writes the gradient of `qkv`.
    pub fn backward(self, qkv: &[f32], weights: &mut &[f32], gradient: &[f32], out: &mut [f32]) {
        let (step, rows) = (3 * self.width, qkv.len() / (3 * self.width));
        // Later blocks add to the keys and values of earlier ones.
        let to_keys = if rows > BLOCK { Mode::Add } else { Mode::Write };
        if to_keys == Mode::Add {
            out.fill(0.0);
        }
        let mut scores = Buffer::stale(
            BLOCK.min(rows) * rows.min(self.window.map_or(rows, |it| it + BLOCK + LANES)),
        );
        for Block { head, queries, keys } in self.blocks(0, rows) {
            let block_weights;
            (block_weights, *weights) = weights.split_at(queries.len() * keys.len());
            let mixed = &gradient[queries.start * self.width + head * self.head_width()..];
            let mixed = Matrix::strided(mixed, queries.len(), self.head_width(), self.width);
            let by_key = Matrix::new(block_weights, keys.len()).transposed();
            multiply(&mut out[self.offset(keys.start, 2, head)..], step, to_keys, by_key, mixed);

            let (scores, values) =
                (&mut scores[..block_weights.len()], self.part(qkv, &keys, 2, head));
            multiply(scores, keys.len(), Mode::Write, mixed, values.transposed());
            softmax_backward(block_weights, scores, keys.len(), self.scale());
            let scores = Matrix::new(scores, keys.len());
            let (query, key) = (self.part(qkv, &queries, 0, head), self.part(qkv, &keys, 1, head));
            multiply(
                &mut out[self.offset(queries.start, 0, head)..],
                step,
                Mode::Write,
                scores,
                key,
            );
            multiply(
                &mut out[self.offset(keys.start, 1, head)..],
                step,
                to_keys,
                scores.transposed(),
                query,
            );
        }
    }
}

vectorised! {
    fn weigh(attention: Attention, block: &Block, scores: &mut [f32]) {
        const COUNTING: [f32; LANES] = [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];
        let (scale, slope) = (V::splat(attention.scale()), V::splat(attention.alibi_slope(block.head)));
        for (query, row) in block.queries.clone().zip(scores.chunks_exact_mut(block.keys.len())) {
            let Some(window) = attention.window else {
                for chunk in row.chunks_mut(LANES) {
                    V::load_part(chunk, 0.0).mul(scale).store_part(chunk);
                }
                softmax_row::<V>(row, 1.0);
                continue;
            };
            let own = query - block.keys.start;
            let (seen, unseen) = row.split_at_mut(own + 1);
            unseen.fill(0.0);
            let mut offsets = V::load(&COUNTING).sub(V::splat(own as f32));
            for chunk in seen.chunks_mut(LANES) {
                V::load_part(chunk, 0.0).fma(scale, offsets.mul(slope)).store_part(chunk);
                offsets = offsets.add(V::splat(LANES as f32));
            }
            seen[..(own + 1).saturating_sub(window)].fill(f32::NEG_INFINITY);
            softmax_row::<V>(seen, 1.0);
        }
    }
}

vectorised! {
    fn softmax_backward(weights: &[f32], gradient: &mut [f32], keys: usize, scale: f32) {
        for (weights, gradient) in weights.chunks_exact(keys).zip(gradient.chunks_exact_mut(keys)) {
            let mean = V::splat(dot::<V>(weights, gradient));
            for (weights, gradient) in weights.chunks(LANES).zip(gradient.chunks_mut(LANES)) {
                let centred = V::load_part(gradient, 0.0).sub(mean).mul(V::splat(scale));
                centred.mul(V::load_part(weights, 0.0)).store_part(gradient);
            }
        }
    }
}
