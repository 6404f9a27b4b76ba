//! The loss.

use candle_core::{Result, Tensor};

use super::bridge::{attach, read};
use super::{Backend, Spans};
use crate::model::kernels::math;

/// For each group of logits: which one was right, and how much that counts.
#[derive(Clone, Debug, Default)]
pub struct Choices {
    chosen: Vec<u32>,
    weights: Vec<f32>,
}

impl Choices {
    pub fn push(&mut self, chosen: usize, weight: f32) {
        self.chosen.push(chosen as u32);
        self.weights.push(weight);
    }
}

/// The weighted sum, in nats, over the groups of the flattened logits.
pub fn cross_entropy(
    backend: Backend,
    logits: &Tensor,
    groups: &Spans,
    choices: &Choices,
) -> Result<Tensor> {
    let device = logits.device();
    if backend == Backend::Plain {
        let logits = groups.pad_logits(&logits.flatten_all()?)?;
        let centred = logits.broadcast_sub(&logits.detach().max_keepdim(1)?)?;
        let chosen = Tensor::new(&choices.chosen[..], device)?.unsqueeze(1)?;
        let nats = (centred.exp()?.sum(1)?.log()? - centred.gather(&chosen, 1)?.squeeze(1)?)?;
        return (nats * Tensor::new(&choices.weights[..], device)?)?.sum_all();
    }
    let mut slopes = read::<f32>(logits)?.to_vec();
    let mut nats = 0.0;
    for ((group, &chosen), &weight) in groups.iter().zip(&choices.chosen).zip(&choices.weights) {
        let (group, chosen) = (&mut slopes[group], chosen as usize);
        let logit = group[chosen];
        let (largest, sum) = math::softmax(group, weight);
        nats += f64::from(weight * (sum.ln() + largest - logit));
        group[chosen] -= weight;
    }
    attach([logits, logits], vec![nats as f32], (), move |gradient| {
        Ok([Some(slopes.iter().map(|slope| slope * gradient[0]).collect()), None])
    })
}
