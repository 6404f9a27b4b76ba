//! Linear maps, normalisation and the MLP. A matrix is stored `[inputs, outputs]`.

use candle_core::{Device, Result, Tensor};
use candle_nn::Activation;

use super::bridge::{attach, read};
use super::{Backend, Weight, plain};
use crate::kernels::gemm::{self, Matrix};
use crate::kernels::math;

/// The pieces from which the fused ops are put together.
impl Weight {
    pub(super) fn add_applied(&self, input: &[f32], out: &mut [f32]) -> Result<()> {
        let ((inputs, outputs), values) = (self.value.dims2()?, read(&self.value)?);
        gemm::add_product(out, outputs, Matrix::new(input, inputs), Matrix::new(&values, outputs));
        Ok(())
    }

    pub(super) fn apply(&self, input: &[f32]) -> Result<Vec<f32>> {
        let (inputs, outputs) = self.value.dims2()?;
        let mut out = vec![0.0; input.len() / inputs * outputs];
        self.add_applied(input, &mut out)?;
        Ok(out)
    }

    /// Adds to the matrix's gradient, and returns the input's.
    pub(super) fn apply_backward(&self, input: &[f32], gradient: &[f32]) -> Result<Vec<f32>> {
        let (inputs, outputs) = self.value.dims2()?;
        let (input, gradient) = (Matrix::new(input, inputs), Matrix::new(gradient, outputs));
        self.add_gradient(|sum| gemm::add_product(sum, outputs, input.transposed(), gradient))?;
        Ok(gemm::product(gradient, Matrix::new(&read(&self.value)?, outputs).transposed()))
    }

    pub(super) fn norm(&self, input: &[f32]) -> Result<Vec<f32>> {
        Ok(math::rms_norm(input, &read(&self.value)?))
    }

    pub(super) fn norm_backward(&self, input: &Tensor, mut gradient: Vec<f32>) -> Result<Vec<f32>> {
        let (input, gain) = (read(input)?, read(&self.value)?);
        self.add_gradient(|sum| math::rms_norm_backward(&input, &gain, &mut gradient, sum))?;
        Ok(gradient)
    }
}

pub fn linear(backend: Backend, input: &Tensor, matrix: &Weight) -> Result<Tensor> {
    if let Backend::Plain(precision) = backend {
        return precision.multiply_to_f32(input, &matrix.value);
    }
    let out = matrix.apply(&read(input)?)?;
    let (kept_input, kept_matrix) = (input.clone(), matrix.clone());
    attach([input, &matrix.value], out, (input.dim(0)?, matrix.value.dim(1)?), move |gradient| {
        Ok([Some(kept_matrix.apply_backward(&read(&kept_input)?, gradient)?), None])
    })
}

/// RMS normalisation of each row.
pub fn norm(backend: Backend, input: &Tensor, gain: &Weight) -> Result<Tensor> {
    if backend != Backend::Fused {
        return plain::rms_norm(input, &gain.value);
    }
    let out = gain.norm(&read(input)?)?;
    let (kept_input, kept_gain) = (input.clone(), gain.clone());
    attach([input, &gain.value], out, input.shape(), move |gradient| {
        Ok([Some(kept_gain.norm_backward(&kept_input, gradient.to_vec())?), None])
    })
}

/// A matrix product without a gradient. Either side may be a transposed view.
pub fn product(backend: Backend, left: &Tensor, right: &Tensor) -> Result<Tensor> {
    if let Backend::Plain(precision) = backend {
        return precision.multiply_to_f32(left, right);
    }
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
    let out = gemm::product(view(left, &read(&left_values)?)?, view(right, &read(&right_values)?)?);
    Tensor::from_vec(out, (left.dim(0)?, right.dim(1)?), &Device::Cpu)
}

/// The product with a scalar, which is not copied back from a GPU.
pub fn scaled(backend: Backend, tensor: &Tensor, scalar: &Tensor) -> Result<Tensor> {
    match backend {
        Backend::Plain(_) => tensor.broadcast_mul(scalar),
        Backend::Fused => tensor * f64::from(scalar.to_scalar::<f32>()?),
    }
}

/// `x + down(relu(up(norm(x)))²)`
#[derive(Clone)]
pub struct MlpLayer {
    pub gain: Weight,
    pub up: Weight,
    pub down: Weight,
}

impl MlpLayer {
    pub fn forward(&self, backend: Backend, input: &Tensor) -> Result<Tensor> {
        if let Backend::Plain(precision) = backend {
            let hidden = precision.multiply(&norm(backend, input, &self.gain)?, &self.up.value)?;
            return input
                + precision
                    .multiply_to_f32(&hidden.apply(&Activation::Relu2)?, &self.down.value)?;
        }
        let mut out = read(input)?.to_vec();
        let normed = self.gain.norm(&out)?;
        let mut hidden = self.up.apply(&normed)?;
        math::squared_relu(&mut hidden);
        self.down.add_applied(&hidden, &mut out)?;
        let (layer, kept_input) = (self.clone(), input.clone());
        attach([input, &self.gain.value], out, input.shape(), move |gradient| {
            let mut to_hidden = layer.down.apply_backward(&hidden, gradient)?;
            math::squared_relu_backward(&hidden, &mut to_hidden);
            let to_normed = layer.up.apply_backward(&normed, &to_hidden)?;
            let mut to_input = layer.gain.norm_backward(&kept_input, to_normed)?;
            math::add_scaled(&mut to_input, gradient, 1.0);
            Ok([Some(to_input), None])
        })
    }
}
