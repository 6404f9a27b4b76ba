//! Attention within one sequence. A row of `qkv` is its query, key and value, each split into heads.

use std::ops::Range;

use super::Buffer;
use super::gemm::{Matrix, Mode, multiply};
use super::math::{dot, softmax_row};
use crate::base::lanes::{LANES, vectorised};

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

impl Block {
    /// Between the rows of its weights: whole vectors, since loading what a masked store wrote stalls.
    fn step(&self) -> usize {
        self.keys.len().next_multiple_of(LANES)
    }

    fn size(&self) -> usize {
        self.queries.len() * self.step()
    }

    fn matrix<'a>(&self, weights: &'a [f32]) -> Matrix<'a> {
        Matrix::strided(weights, self.queries.len(), self.keys.len(), self.step())
    }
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

    /// The room for the attention weights of the rows from `first_query` on.
    pub fn weight_count(self, first_query: usize, rows: usize) -> usize {
        self.blocks(first_query, rows).map(|block| block.size()).sum()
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
            (scores, *weights) = std::mem::take(weights).split_at_mut(block.size());
            let (query, key) = (self.part(qkv, queries, 0, *head), self.part(qkv, keys, 1, *head));
            multiply(scores, block.step(), Mode::Write, query, key.transposed());
            weigh(self, &block, scores);
            let out =
                &mut out[(queries.start - first_query) * self.width + head * self.head_width()..];
            multiply(
                out,
                self.width,
                Mode::Write,
                block.matrix(scores),
                self.part(qkv, keys, 2, *head),
            );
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
        for block in self.blocks(0, rows) {
            let (Block { head, queries, keys }, own) =
                (&block, weights.split_off(..block.size()).unwrap_or_default());
            let mixed = &gradient[queries.start * self.width + head * self.head_width()..];
            let mixed = Matrix::strided(mixed, queries.len(), self.head_width(), self.width);
            let by_key = block.matrix(own).transposed();
            multiply(&mut out[self.offset(keys.start, 2, *head)..], step, to_keys, by_key, mixed);

            let (mut scores, values) = (Buffer::stale(own.len()), self.part(qkv, keys, 2, *head));
            multiply(&mut scores, block.step(), Mode::Write, mixed, values.transposed());
            softmax_backward(&block, own, &mut scores, self.scale());
            let scores = block.matrix(&scores);
            let (query, key) = (self.part(qkv, queries, 0, *head), self.part(qkv, keys, 1, *head));
            multiply(
                &mut out[self.offset(queries.start, 0, *head)..],
                step,
                Mode::Write,
                scores,
                key,
            );
            multiply(
                &mut out[self.offset(keys.start, 1, *head)..],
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
        for (query, row) in block.queries.clone().zip(scores.chunks_exact_mut(block.step())) {
            let count = attention.window.map_or(block.keys.len(), |_| query + 1 - block.keys.start);
            let (seen, unseen) = row.as_chunks_mut::<LANES>().0.split_at_mut(count.div_ceil(LANES));
            for vector in unseen {
                *vector = V::splat(0.0).to_array();
            }
            let mut offsets = V::load(&COUNTING).sub(V::splat((count - 1) as f32));
            for (first, vector) in (0..).step_by(LANES).zip(&mut *seen) {
                let scores = V::load_part(&vector[..LANES.min(count - first)], f32::NEG_INFINITY);
                *vector = match attention.window {
                    Some(_) => scores.fma(scale, offsets.mul(slope)).to_array(),
                    None => scores.mul(scale).to_array(),
                };
                offsets = offsets.add(V::splat(LANES as f32));
            }
            let seen = seen.as_flattened_mut();
            seen[..attention.window.map_or(0, |window| count.saturating_sub(window))].fill(f32::NEG_INFINITY);
            softmax_row::<V>(seen, 1.0);
        }
    }
}

vectorised! {
    fn softmax_backward(block: &Block, weights: &[f32], gradient: &mut [f32], scale: f32) {
        let (step, keys) = (block.step(), block.keys.len());
        for (weights, gradient) in weights.chunks_exact(step).zip(gradient.chunks_exact_mut(step)) {
            let mean = V::splat(dot::<V>(&weights[..keys], &gradient[..keys]));
            for (first, weights) in (0..).step_by(LANES).zip(weights.as_chunks().0) {
                let centred = V::load_part(&gradient[first..keys], 0.0).sub(mean).mul(V::splat(scale));
                centred.mul(V::load(weights)).store_part(&mut gradient[first..first + LANES]);
            }
        }
    }
}
