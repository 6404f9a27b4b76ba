//! Linear maps, normalisation and the MLP.

use candle_core::{DType, Result, Tensor};

use super::{Plain, Value, aligned, lower, raise};
use crate::model::kernels::math::NORM_EPSILON;
use crate::model::ops::{Dense, MlpLayer, Precision, Weight};

/// A weight and its input, both in the precision in which they are multiplied, as its results are.
pub(super) struct Applied<'a> {
    weight: &'a Weight,
    precision: Precision,
    input: Tensor,
}

impl Applied<'_> {
    pub fn output(&self) -> Result<Tensor> {
        let output = self.input.matmul(&self.weight.lowered(self.precision, 1)?)?;
        output.narrow(1, 0, self.weight.value.dim(1)?)
    }

    fn learn(&self, gradient: &Tensor) -> Result<Tensor> {
        let gradient = aligned(&lower(self.precision, gradient)?, 1)?;
        self.weight.accumulate(&self.input.t()?.matmul(&gradient)?)?;
        Ok(gradient)
    }

    /// Adds to the matrix's gradient, and returns the input's.
    pub fn backward(&self, gradient: &Tensor) -> Result<Tensor> {
        self.learn(gradient)?.matmul(&self.weight.lowered(self.precision, 1)?.t()?)
    }
}

impl<'a> Plain<'a> {
    pub(super) fn apply(&self, weight: &'a Weight, input: &Tensor) -> Result<Applied<'a>> {
        Ok(Applied { weight, precision: self.precision, input: lower(self.precision, input)? })
    }
}

pub(super) fn norm(input: &Tensor, gain: &Weight) -> Result<Tensor> {
    candle_nn::ops::rms_norm(input, &gain.value, NORM_EPSILON)
}

/// Sums are taken as products, since a GPU is slow at summing across rows.
pub(super) fn norm_backward(input: &Tensor, gain: &Weight, gradient: &Tensor) -> Result<Tensor> {
    let ((rows, width), gradient) = (input.dims2()?, raise(gradient)?);
    let per_value = 1.0 / width as f64;
    let scale = input.sqr()?.sum_keepdim(1)?.affine(per_value, NORM_EPSILON.into())?.powf(-0.5)?;
    let unit = input.broadcast_mul(&scale)?;
    let to_gains = (&gradient * &unit)?;
    let ones = Tensor::ones((1, rows), DType::F32, input.device())?;
    gain.accumulate(&ones.matmul(&to_gains)?.squeeze(0)?)?;
    let along = (to_gains.matmul(&gain.value.unsqueeze(1)?)? * per_value)?;
    (gradient.broadcast_mul(&gain.value)? - unit.broadcast_mul(&along)?)?.broadcast_mul(&scale)
}

impl<'a> Dense<'a> for Plain<'a> {
    fn linear(&self, input: &Value, matrix: &'a Weight) -> Result<Value> {
        let (slot, map) = (input.slot, self.apply(matrix, &input.tensor)?);
        self.result(raise(&map.output()?)?.contiguous()?, move |gradient, tape| {
            tape.give(slot, raise(&map.backward(&gradient)?)?)
        })
    }

    fn add_linear(&self, base: &Value, given: &'a [f32], matrix: &'a Weight) -> Result<Value> {
        let given = Tensor::from_slice(given, given.len(), self.device)?;
        let (slot, map) =
            (base.slot, self.apply(matrix, &given.reshape(((), matrix.value.dim(0)?))?)?);
        self.result((&base.tensor + raise(&map.output()?)?)?, move |gradient, tape| {
            map.learn(&gradient)?;
            tape.give(slot, gradient)
        })
    }

    fn norm(&self, input: &Value, gain: &'a Weight) -> Result<Value> {
        let input = input.clone();
        self.result(norm(&input.tensor, gain)?, move |gradient, tape| {
            tape.give(input.slot, norm_backward(&input.tensor, gain, &gradient)?)
        })
    }

    fn mlp(&self, input: &Value, layer: &'a MlpLayer) -> Result<Value> {
        let (input, up) =
            (input.clone(), self.apply(&layer.up, &norm(&input.tensor, &layer.gain)?)?);
        let positive = up.output()?.relu()?;
        let down = self.apply(&layer.down, &positive.sqr()?)?;
        self.result((&input.tensor + raise(&down.output()?)?)?, move |gradient, tape| {
            let to_normed = up.backward(&((down.backward(&gradient)? * positive)? * 2.0)?)?;
            tape.give(
                input.slot,
                (norm_backward(&input.tensor, &layer.gain, &to_normed)? + gradient)?,
            )
        })
    }
}
