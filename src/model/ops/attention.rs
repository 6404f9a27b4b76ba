//! The attention half of a transformer block.

use candle_core::{Result, Tensor};

use super::bridge::{attach, read};
use super::plain_attention::attend;
use super::{Backend, Spans, Weight, norm};
use crate::kernels::attention::Attention;
use crate::kernels::math;

/// `x + out(attend(qkv(norm(x))))`
#[derive(Clone)]
pub struct AttentionLayer {
    pub shape: Attention,
    pub gain: Weight,
    pub qkv: Weight,
    pub out: Weight,
}

impl AttentionLayer {
    /// Each span is a sequence of its own.
    pub fn forward(&self, backend: Backend, input: &Tensor, spans: &Spans) -> Result<Tensor> {
        if let Backend::Plain(precision) = backend {
            let qkv = precision.multiply(&norm(backend, input, &self.gain)?, &self.qkv.value)?;
            let mixed = attend(self.shape, &qkv, spans)?;
            return input + precision.multiply_to_f32(&mixed, &self.out.value)?;
        }
        let width = self.shape.width;
        let mut out = read(input)?.to_vec();
        let normed = self.gain.norm(&out)?;
        let qkv = self.qkv.apply(&normed)?;
        let (mut mixed, mut weights) = (vec![0.0; out.len()], vec![]);
        for (wide, narrow) in spans.scaled(3 * width).zip(spans.scaled(width)) {
            self.shape.forward(&qkv[wide], 0, &mut mixed[narrow], &mut weights);
        }
        self.out.add_applied(&mixed, &mut out)?;
        let (layer, kept_input, spans) = (self.clone(), input.clone(), spans.clone());
        attach([input, &self.gain.value], out, input.shape(), move |gradient| {
            let to_mixed = layer.out.apply_backward(&mixed, gradient)?;
            let (mut to_qkv, mut weights) = (vec![0.0; qkv.len()], &weights[..]);
            for (wide, narrow) in spans.scaled(3 * width).zip(spans.scaled(width)) {
                layer.shape.backward(
                    &qkv[wide.clone()],
                    &mut weights,
                    &to_mixed[narrow],
                    &mut to_qkv[wide],
                );
            }
            let to_normed = layer.qkv.apply_backward(&normed, &to_qkv)?;
            let mut to_input = layer.gain.norm_backward(&kept_input, to_normed)?;
            math::add_scaled(&mut to_input, gradient, 1.0);
            Ok([Some(to_input), None])
        })
    }

    /// Continues the one sequence whose earlier rows are in `cache`. No gradient.
    pub fn forward_cached(&self, input: &Tensor, cache: &mut Vec<f32>) -> Result<Tensor> {
        let mut out = read(input)?.to_vec();
        let first_new = cache.len() / (3 * self.shape.width);
        cache.extend(self.qkv.apply(&self.gain.norm(&out)?)?);
        let mut mixed = vec![0.0; out.len()];
        self.shape.forward(cache, first_new, &mut mixed, &mut vec![]);
        self.out.add_applied(&mixed, &mut out)?;
        Tensor::from_vec(out, input.shape(), input.device())
    }
}
