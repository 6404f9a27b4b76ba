//! The attention half of a transformer block.

use std::rc::Rc;

use candle_core::Result;

use super::dense::{norm, norm_backward};
use super::{Fused, Value};
use crate::model::kernels::Buffer;
use crate::model::ops::{Attend, AttentionLayer, Spans};

impl<'a> Attend<'a> for Fused<'a> {
    fn attention(
        &self,
        input: &Value,
        groups: &Rc<Spans>,
        cache: Option<&mut Vec<f32>>,
        layer: &'a AttentionLayer,
    ) -> Result<Value> {
        let (input, spans, shape) = (input.clone(), groups.clone(), layer.shape);
        let (into, out_of, width) = (self.map(&layer.qkv), self.map(&layer.out), shape.width);
        let normed = norm(&input.values, &layer.gain)?;
        let (qkv, mut mixed) = (into.apply(&normed)?, Buffer::stale(normed.len()));
        let past = cache.as_ref().map_or(0, |cache| cache.len() / (3 * width));
        let counts = spans.iter().map(|span| shape.weight_count(past, past + span.len()));
        let mut weights = Buffer::stale(counts.sum());
        let mut unfilled = &mut weights[..];
        if let Some(cache) = cache {
            cache.extend_from_slice(&qkv);
            shape.forward(cache, past, &mut mixed, &mut unfilled);
        } else {
            for (wide, narrow) in spans.scaled(3 * width).zip(spans.scaled(width)) {
                shape.forward(&qkv[wide], 0, &mut mixed[narrow], &mut unfilled);
            }
        }
        self.result(out_of.add_applied(&mixed, &input.values)?, move |gradient, tape| {
            let to_mixed = out_of.backward(&mixed, &gradient)?;
            let (mut to_qkv, mut weights) = (Buffer::stale(qkv.len()), &weights[..]);
            for (wide, narrow) in spans.scaled(3 * width).zip(spans.scaled(width)) {
                shape.backward(
                    &qkv[wide.clone()],
                    &mut weights,
                    &to_mixed[narrow],
                    &mut to_qkv[wide],
                );
            }
            let to_normed = into.backward(&normed, &to_qkv)?;
            tape.give(input.slot, norm_backward(&input.values, &layer.gain, to_normed)?)?;
            tape.give(input.slot, gradient)
        })
    }
}
