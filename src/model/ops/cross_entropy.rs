//! The loss.

use candle_core::{Result, Tensor};
use candle_nn::ops::log_softmax;

use super::bridge::{attach, read};
use super::{Backend, Spans};
use crate::kernels::math;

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
    if backend != Backend::Fused {
        let logits = groups.pad_logits(&logits.flatten_all()?)?;
        let chosen = Tensor::new(&choices.chosen[..], device)?.unsqueeze(1)?;
        let nats = log_softmax(&logits, 1)?.gather(&chosen, 1)?.squeeze(1)?.neg()?;
        return (nats * Tensor::new(&choices.weights[..], device)?)?.sum_all();
    }
    let mut slopes = read::<f32>(logits)?.to_vec();
    let nats = into_slopes(&mut slopes, groups, choices, 1.0);
    attach_loss(logits, nats, slopes)
}

/// The same logits judged twice: among all of a row, and among those that the rules allow.
pub struct Masked<'a> {
    pub among_all: &'a Choices,
    pub among_allowed: &'a Choices,
    /// Indices into the flattened logits, in one group for each row.
    pub allowed: &'a [u32],
    pub groups: &'a Spans,
    /// The weight of the first loss. The second has the rest.
    pub unmasked_share: f32,
}

pub fn masked_cross_entropy(backend: Backend, logits: &Tensor, masked: Masked) -> Result<Tensor> {
    let Masked { among_all, among_allowed, allowed, groups, unmasked_share } = masked;
    let rows = Spans::uniform(logits.dim(0)?, logits.dim(1)?);
    if backend != Backend::Fused {
        let width = logits.dim(1)? as u32;
        let columns =
            Tensor::from_iter(allowed.iter().map(|index| index % width), logits.device())?;
        let kept = groups.pick(logits, &columns.unsqueeze(1)?)?;
        let unmasked =
            (cross_entropy(backend, logits, &rows, among_all)? * f64::from(unmasked_share))?;
        return unmasked
            + (cross_entropy(backend, &kept, groups, among_allowed)?
                * f64::from(1.0 - unmasked_share))?;
    }
    let mut slopes = read::<f32>(logits)?.to_vec();
    let mut kept: Vec<f32> = allowed.iter().map(|&index| slopes[index as usize]).collect();
    let nats = into_slopes(&mut slopes, &rows, among_all, unmasked_share)
        + into_slopes(&mut kept, groups, among_allowed, 1.0 - unmasked_share);
    for (&index, slope) in allowed.iter().zip(kept) {
        slopes[index as usize] += slope;
    }
    attach_loss(logits, nats, slopes)
}

/// Replaces logits with the gradient of their loss, and returns the loss.
fn into_slopes(logits: &mut [f32], groups: &Spans, choices: &Choices, scale: f32) -> f64 {
    let mut nats = 0.0;
    for ((group, &chosen), &weight) in groups.iter().zip(&choices.chosen).zip(&choices.weights) {
        let (group, chosen, weight) = (&mut logits[group], chosen as usize, weight * scale);
        let logit = group[chosen];
        let (largest, sum) = math::softmax(group, weight);
        nats += f64::from(weight * (sum.ln() + largest - logit));
        group[chosen] -= weight;
    }
    nats
}

fn attach_loss(logits: &Tensor, nats: f64, slopes: Vec<f32>) -> Result<Tensor> {
    attach([logits, logits], vec![nats as f32], (), move |gradient| {
        Ok([Some(slopes.iter().map(|slope| slope * gradient[0]).collect()), None])
    })
}
