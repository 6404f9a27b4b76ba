//! Linear maps, normalisation and the MLP.

use candle_core::{Device, Result, Tensor};

use super::{Fused, Value};
use crate::model::kernels::bf16::{self, Packed};
use crate::model::kernels::gemm::{self, Matrix, Mode};
use crate::model::kernels::{Buffer, math};
use crate::model::ops::bridge::read;
use crate::model::ops::{Dense, MlpLayer, Precision, Weight};

fn multiply(precision: Precision, out: &mut [f32], mode: Mode, left: Matrix, right: Matrix) {
    match precision {
        Precision::F32 => gemm::multiply(out, right.columns, mode, left, right),
        Precision::Bf16 => bf16::multiply(out, mode, left, right),
    }
}

pub fn product(precision: Precision, left: &Tensor, right: &Tensor) -> Result<Tensor> {
    fn view<'a>(tensor: &Tensor, values: &'a [f32]) -> Result<Matrix<'a>> {
        let (rows, columns) = tensor.dims2()?;
        Ok(match tensor.is_contiguous() {
            true => Matrix::new(values, columns),
            false => Matrix::new(values, rows).transposed(),
        })
    }
    let stored =
        |tensor: &Tensor| if tensor.is_contiguous() { Ok(tensor.clone()) } else { tensor.t() };
    let (left_values, right_values) = (stored(left)?, stored(right)?);
    let (left_values, right_values) = (read(&left_values)?, read(&right_values)?);
    let (left, right) = (view(left, &left_values)?, view(right, &right_values)?);
    let mut out = vec![0.0; left.rows * right.columns];
    multiply(precision, &mut out, Mode::Write, left, right);
    Tensor::from_vec(out, (left.rows, right.columns), &Device::Cpu)
}

/// A weight, and the precision in which it is multiplied.
#[derive(Clone, Copy)]
pub(super) struct Map<'a>(&'a Weight, Precision);

impl Map<'_> {
    fn multiply(self, input: &[f32], is_transposed: bool, out: Option<Buffer>) -> Result<Buffer> {
        let (Self(Weight { value, forms, .. }, precision), values) = (self, read(&self.0.value)?);
        let matrix = Matrix::new(&values, value.dim(1)?);
        let (matrix, packed) = match is_transposed {
            true => (matrix.transposed(), &forms.packed_transposed),
            false => (matrix, &forms.packed),
        };
        let (input, mode) =
            (Matrix::new(input, matrix.rows), out.as_ref().map_or(Mode::Write, |_| Mode::Add));
        let mut out = out.unwrap_or_else(|| Buffer::stale(input.rows * matrix.columns));
        match (precision == Precision::Bf16).then(|| packed.get_or_init(|| Packed::new(matrix))) {
            Some(Some(packed)) => packed.multiply(&mut out, mode, input),
            _ => gemm::multiply(&mut out, matrix.columns, mode, input, matrix),
        }
        Ok(out)
    }

    pub fn apply(self, input: &[f32]) -> Result<Buffer> {
        self.multiply(input, false, None)
    }

    pub fn add_applied(self, input: &[f32], residual: &[f32]) -> Result<Buffer> {
        self.multiply(input, false, Some(Buffer::copy_of(residual)))
    }

    fn learn(self, input: &[f32], gradient: &[f32]) -> Result<()> {
        let (inputs, outputs) = self.0.value.dims2()?;
        let (input, gradient) = (Matrix::new(input, inputs), Matrix::new(gradient, outputs));
        self.0.add_gradient(|sum| multiply(self.1, sum, Mode::Add, input.transposed(), gradient))
    }

    /// Adds to the matrix's gradient, and returns the input's.
    pub fn backward(self, input: &[f32], gradient: &[f32]) -> Result<Buffer> {
        if self.0.value.dim(1)? > 1 {
            self.learn(input, gradient)?;
            return self.multiply(gradient, true, None);
        }
        let (column, mut to_input) = (read(&self.0.value)?, Buffer::stale(input.len()));
        self.0
            .add_gradient(|sum| math::dot_backward(input, &column, gradient, &mut to_input, sum))?;
        Ok(to_input)
    }
}

impl<'a> Fused<'a> {
    pub(super) fn map(&self, matrix: &'a Weight) -> Map<'a> {
        Map(matrix, self.precision)
    }
}

pub(super) fn norm(input: &[f32], gain: &Weight) -> Result<Buffer> {
    Ok(math::rms_norm(input, &read(&gain.value)?))
}

pub(super) fn norm_backward(input: &[f32], gain: &Weight, mut gradient: Buffer) -> Result<Buffer> {
    let gains = read(&gain.value)?;
    gain.add_gradient(|sum| math::rms_norm_backward(input, &gains, &mut gradient, sum))?;
    Ok(gradient)
}

impl<'a> Dense<'a> for Fused<'a> {
    fn linear(&self, input: &Value, matrix: &'a Weight) -> Result<Value> {
        let (input, map) = (input.clone(), self.map(matrix));
        self.result(map.apply(&input.values)?, move |gradient, tape| {
            tape.give(input.slot, map.backward(&input.values, &gradient)?)
        })
    }

    fn add_linear(&self, base: &Value, given: &'a [f32], matrix: &'a Weight) -> Result<Value> {
        let (map, slot) = (self.map(matrix), base.slot);
        let mut out = map.apply(given)?;
        math::add(&mut out, &base.values);
        self.result(out, move |gradient, tape| {
            map.learn(given, &gradient)?;
            tape.give(slot, gradient)
        })
    }

    fn norm(&self, input: &Value, gain: &'a Weight) -> Result<Value> {
        let input = input.clone();
        self.result(norm(&input.values, gain)?, move |gradient, tape| {
            tape.give(input.slot, norm_backward(&input.values, gain, gradient)?)
        })
    }

    fn mlp(&self, input: &Value, layer: &'a MlpLayer) -> Result<Value> {
        let (input, up, down) = (input.clone(), self.map(&layer.up), self.map(&layer.down));
        let normed = norm(&input.values, &layer.gain)?;
        let mut hidden = up.apply(&normed)?;
        math::squared_relu(&mut hidden);
        self.result(down.add_applied(&hidden, &input.values)?, move |gradient, tape| {
            let mut to_hidden = down.backward(&hidden, &gradient)?;
            math::squared_relu_backward(&hidden, &mut to_hidden);
            let to_normed = up.backward(&normed, &to_hidden)?;
            tape.give(input.slot, norm_backward(&input.values, &layer.gain, to_normed)?)?;
            tape.give(input.slot, gradient)
        })
    }
}
