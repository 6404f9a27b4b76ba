//! Kernels that work row by row or value by value.

use super::Buffer;
use crate::base::lanes::{LANES, Lanes, unrolled, vectorised};

pub const NORM_EPSILON: f32 = 1e-6;

#[inline(always)]
pub(super) fn dot<V: Lanes>(left: &[f32], right: &[f32]) -> f32 {
    let mut sum = V::splat(0.0);
    for (left, right) in left.as_chunks().0.iter().zip(right.as_chunks().0) {
        sum = V::load(left).fma(V::load(right), sum);
    }
    let whole = left.len() / LANES * LANES;
    if whole < left.len() {
        sum = V::load_part(&left[whole..], 0.0).fma(V::load_part(&right[whole..], 0.0), sum);
    }
    sum.sum()
}

/// Turns logits into probabilities times `total`. Returns the largest logit and the sum of the
/// exponentials relative to it.
#[inline(always)]
pub(super) fn softmax_row<V: Lanes>(row: &mut [f32], total: f32) -> (f32, f32) {
    let (whole, rest) = row.as_chunks_mut();
    let unseen = f32::NEG_INFINITY;
    let last = if rest.is_empty() { V::splat(unseen) } else { V::load_part(rest, unseen) };
    let mut largest = last;
    for chunk in whole.iter() {
        largest = largest.max(V::load(chunk));
    }
    let largest = largest.largest();
    let mut sum = V::splat(0.0);
    for chunk in whole.iter_mut() {
        let weights = V::load(chunk).sub(V::splat(largest)).exp();
        sum = sum.add(weights);
        *chunk = weights.to_array();
    }
    let last = if rest.is_empty() { V::splat(0.0) } else { last.sub(V::splat(largest)).exp() };
    let sum = sum.add(last).sum();
    let scale = V::splat(total / sum);
    for chunk in whole {
        *chunk = V::load(chunk).mul(scale).to_array();
    }
    if !rest.is_empty() {
        last.mul(scale).store_part(rest);
    }
    (largest, sum)
}

vectorised! {
    /// See [`softmax_row`].
    pub fn softmax(row: &mut [f32], total: f32) -> (f32, f32) {
        softmax_row::<V>(row, total)
    }
}

vectorised! {
    pub fn sum_of_squares(values: &[f32]) -> f32 {
        dot::<V>(values, values)
    }
}

#[inline(always)]
fn inverse_rms<V: Lanes>(row: &[f32]) -> f32 {
    1.0 / (dot::<V>(row, row) / row.len() as f32 + NORM_EPSILON).sqrt()
}

vectorised! {
    pub fn rms_norm(input: &[f32], gain: &[f32]) -> Buffer {
        let mut out = Buffer::stale(input.len());
        unrolled!(width = gain.len(), {
            let gain = &gain[..width];
            for (row, out) in input.chunks_exact(width).zip(out.chunks_exact_mut(width)) {
                let scale = V::splat(inverse_rms::<V>(row));
                let vectors = row.as_chunks().0.iter().zip(gain.as_chunks().0);
                for ((value, gain), out) in vectors.zip(out.as_chunks_mut().0) {
                    *out = V::load(value).mul(scale).mul(V::load(gain)).to_array();
                }
            }
        });
        out
    }
}

vectorised! {
    /// Turns `gradient` from the output's into the input's, and adds to the gain's.
    pub fn rms_norm_backward(input: &[f32], gain: &[f32], gradient: &mut [f32], gain_gradient: &mut [f32]) {
        unrolled!(width = gain.len(), {
            let (gain, gain_gradient) = (&gain[..width], &mut gain_gradient[..width]);
            for (row, gradient) in input.chunks_exact(width).zip(gradient.chunks_exact_mut(width)) {
                let scale = inverse_rms::<V>(row);
                let (row, gradient) = (row.as_chunks().0, gradient.as_chunks_mut().0);
                let gains = gain.as_chunks().0.iter().zip(gain_gradient.as_chunks_mut().0);
                let mut along = V::splat(0.0);
                for ((value, gradient), (gain, gain_gradient)) in row.iter().zip(&mut *gradient).zip(gains) {
                    let scaled = V::load(gradient).mul(V::splat(scale));
                    *gain_gradient = scaled.fma(V::load(value), V::load(gain_gradient)).to_array();
                    let scaled = scaled.mul(V::load(gain));
                    along = scaled.fma(V::load(value), along);
                    *gradient = scaled.to_array();
                }
                let pull = V::splat(-along.sum() * scale * scale / width as f32);
                for (value, gradient) in row.iter().zip(gradient) {
                    *gradient = V::load(value).fma(pull, V::load(gradient)).to_array();
                }
            }
        });
    }
}

vectorised! {
    pub fn squared_relu(values: &mut [f32]) {
        for value in values {
            *value = if *value < 0.0 { 0.0 } else { *value * *value };
        }
    }
}

vectorised! {
    pub fn squared_relu_backward(outputs: &[f32], gradient: &mut [f32]) {
        for (gradient, output) in gradient.iter_mut().zip(outputs) {
            *gradient *= 2.0 * output.sqrt();
        }
    }
}

vectorised! {
    pub fn add(sum: &mut [f32], term: &[f32]) {
        for (sum, term) in sum.iter_mut().zip(term) {
            *sum += term;
        }
    }
}

vectorised! {
    /// The backward pass of a product with one column: writes the input's gradient, and adds to the column's.
    pub fn dot_backward(input: &[f32], column: &[f32], gradient: &[f32], to_input: &mut [f32], to_column: &mut [f32]) {
        unrolled!(width = column.len(), {
            let (column, to_column) = (column[..width].as_chunks().0, to_column[..width].as_chunks_mut().0);
            for ((row, to_row), &slope) in input.chunks_exact(width).zip(to_input.chunks_exact_mut(width)).zip(gradient) {
                let vectors = row.as_chunks().0.iter().zip(to_row.as_chunks_mut().0);
                for ((value, to_value), (weights, sum)) in vectors.zip(column.iter().zip(&mut *to_column)) {
                    *sum = V::load(value).fma(V::splat(slope), V::load(sum)).to_array();
                    *to_value = V::load(weights).mul(V::splat(slope)).to_array();
                }
            }
        });
    }
}

/// One AdamW update. The rate and epsilon already hold the bias corrections.
#[derive(Clone, Copy)]
pub struct AdamStep {
    pub rate: f32,
    pub betas: [f32; 2],
    pub epsilon: f32,
    /// What weight decay leaves of a weight.
    pub retained: f32,
    pub gradient_scale: f32,
}

vectorised! {
    pub fn adam(weights: &mut [f32], gradient: &[f32], mean: &mut [f32], square: &mut [f32], step: AdamStep) {
        let AdamStep { rate, betas: [beta1, beta2], epsilon, retained, gradient_scale } = step;
        for (((weight, gradient), mean), square) in weights.iter_mut().zip(gradient).zip(mean).zip(square) {
            let gradient = gradient * gradient_scale;
            let (new_mean, new_square) =
                (*mean * beta1 + gradient * (1.0 - beta1), *square * beta2 + gradient * gradient * (1.0 - beta2));
            // Rows that are rarely used would decay into denormals, which are slow.
            *mean = if new_mean.abs() < 1e-30 { 0.0 } else { new_mean };
            *square = if new_square < 1e-30 { 0.0 } else { new_square };
            *weight = *weight * retained - rate * *mean / (square.sqrt() + epsilon);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::lanes::Portable;

    #[test]
    fn exp_is_within_rounding_of_the_true_value() {
        let exp = |x: f32| Portable::splat(x).exp().to_array()[0];
        for step in -8600..800 {
            let x = step as f32 / 100.0;
            assert!((f64::from(exp(x)) / f64::from(x).exp() - 1.0).abs() < 4e-7, "{x}");
        }
        assert_eq!([exp(0.0), exp(-88.0), exp(f32::NEG_INFINITY)], [1.0, 0.0, 0.0]);
        assert!(exp(f32::NAN).is_nan());
    }
}
