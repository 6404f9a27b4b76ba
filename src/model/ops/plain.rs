//! What the plain ops need to run well on a GPU. `docs/gpu.md` lists what they avoid there.

use candle_core::backend::BackendStorage;
use candle_core::{
    CpuStorage, CudaStorage, CustomOp2, D, DType, Layout, MetalStorage, Result, Shape, Tensor,
};
use candle_nn::{Linear, Module, RmsNorm};
use serde::Serialize;

use crate::kernels::math::NORM_EPSILON;

/// The type in which matrices are multiplied. Weights and the loss are always f32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Precision {
    /// Single precision.
    F32,
    /// Brain floats, of 16 bits.
    Bf16,
}

impl Precision {
    pub(super) fn lower(self, tensor: &Tensor) -> Result<Tensor> {
        tensor.to_dtype(if self == Self::Bf16 { DType::BF16 } else { DType::F32 })
    }

    /// The product stays in this precision.
    pub(super) fn multiply(self, left: &Tensor, right: &Tensor) -> Result<Tensor> {
        // candle-nn keeps a matrix as `[outputs, inputs]`; the view is undone inside it.
        Linear::new(self.lower(right)?.t()?, None).forward(&self.lower(left)?)
    }

    pub(super) fn multiply_to_f32(self, left: &Tensor, right: &Tensor) -> Result<Tensor> {
        self.multiply(left, right)?.to_dtype(DType::F32)
    }
}

/// candle-nn's fused kernel has no backward pass, so it serves only where no gradient is needed.
pub(super) fn rms_norm(input: &Tensor, gain: &Tensor) -> Result<Tensor> {
    let layer = RmsNorm::new(gain.clone(), NORM_EPSILON.into());
    if input.track_op() || gain.track_op() {
        layer.forward_diff(input)
    } else {
        layer.forward(input)
    }
}

/// Along the last dimension. Fused as [`rms_norm`] is.
pub(super) fn softmax(scores: &Tensor) -> Result<Tensor> {
    match scores.track_op() {
        true => candle_nn::ops::softmax(scores, D::Minus1),
        false => candle_nn::ops::softmax_last_dim(&scores.contiguous()?),
    }
}

/// In two rounds, since a GPU gives each sum to one block of threads.
pub fn sum_of_squares(tensor: &Tensor) -> Result<Tensor> {
    tensor.sqr()?.sum_keepdim(D::Minus1)?.sum_all()
}

struct Substituted<F>(F);

fn copy<S: BackendStorage>(storage: &S, layout: &Layout) -> Result<(S, Shape)> {
    Ok((storage.try_clone(layout)?, layout.shape().clone()))
}

impl<F: Fn(&Tensor) -> Result<Tensor>> CustomOp2 for Substituted<F> {
    fn name(&self) -> &'static str {
        "substituted"
    }

    fn cpu_fwd(
        &self,
        output: &CpuStorage,
        layout: &Layout,
        _: &CpuStorage,
        _: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        copy(output, layout)
    }

    fn cuda_fwd(
        &self,
        output: &CudaStorage,
        layout: &Layout,
        _: &CudaStorage,
        _: &Layout,
    ) -> Result<(CudaStorage, Shape)> {
        copy(output, layout)
    }

    fn metal_fwd(
        &self,
        output: &MetalStorage,
        layout: &Layout,
        _: &MetalStorage,
        _: &Layout,
    ) -> Result<(MetalStorage, Shape)> {
        copy(output, layout)
    }

    fn bwd(
        &self,
        _: &Tensor,
        _: &Tensor,
        _: &Tensor,
        gradient: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>)> {
        Ok((None, Some(self.0(&gradient.contiguous()?)?)))
    }
}

/// `forward(input)`, with `backward` in place of candle's own backward pass.
pub(super) fn with_backward(
    input: &Tensor,
    forward: impl FnOnce(&Tensor) -> Result<Tensor>,
    backward: impl Fn(&Tensor) -> Result<Tensor> + Send + Sync + 'static,
) -> Result<Tensor> {
    let output = forward(&input.detach().contiguous()?)?;
    if !input.track_op() {
        return Ok(output);
    }
    if output.layout().contiguous_offsets().is_none_or(|(start, _)| start > 0) {
        candle_core::bail!("an op with its own backward pass must give a tensor of its own");
    }
    output.apply_op2(input, Substituted(backward))
}
