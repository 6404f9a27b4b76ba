//! AdamW and Muon, with state that a checkpoint can hold.

mod card;
mod tensors;

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use candle_core::Tensor;
pub use card::CardOptimizer;
pub use tensors::Optimizer;

use super::config::{OptimizerKind, OptimizerSettings};
use crate::model::kernels::math::AdamStep;
use crate::model::{Parameter, ParameterKind};

const ADAM_EPSILON: f64 = 1e-10;
const MUON_EPSILON: f64 = 1e-12;
/// Muon's polynomial in the Gram matrix, from the constant term up.
const NEWTON_SCHULZ: [f64; 3] = [3.4445, -4.775, 2.0315];
const NEWTON_SCHULZ_STEPS: usize = 5;

#[derive(Clone, Copy)]
pub struct Update {
    /// From 1.
    pub step: u64,
    /// The schedule's share of the full rates.
    pub rate: f64,
}

/// In a checkpoint. Muon keeps only the first.
fn moment_names(parameter: &Parameter) -> [String; 2] {
    ["mean", "square"].map(|moment| format!("{moment}/{}", parameter.name))
}

fn saved_moment<'a>(
    state: &'a HashMap<String, Tensor>,
    name: &str,
    like: &Tensor,
) -> Result<&'a Tensor> {
    let saved = state.get(name).with_context(|| format!("tensor {name} is missing"))?;
    ensure!(saved.dims() == like.dims(), "tensor {name} has the wrong shape");
    Ok(saved)
}

impl OptimizerSettings {
    pub(super) fn uses_muon(&self, kind: ParameterKind) -> bool {
        self.kind == OptimizerKind::Muon && kind == ParameterKind::Hidden
    }

    fn adam_step(&self, kind: ParameterKind, update: Update) -> AdamStep {
        let (rate, decay) = match kind {
            ParameterKind::Embedding => (self.embedding_rate, self.weight_decay),
            ParameterKind::Hidden | ParameterKind::Edge => (self.learning_rate, self.weight_decay),
            ParameterKind::Gain => (self.learning_rate, 0.0),
        };
        let rate = rate * update.rate;
        let [mean_bias, square_bias] = self.betas.map(|beta| 1.0 - beta.powf(update.step as f64));
        AdamStep {
            rate: (rate * square_bias.sqrt() / mean_bias) as f32,
            betas: self.betas.map(|beta| beta as f32),
            epsilon: (ADAM_EPSILON * square_bias.sqrt()) as f32,
            retained: (1.0 - rate * decay) as f32,
            gradient_scale: 1.0,
        }
    }

    /// What weight decay leaves of a matrix, and the rate of its direction.
    fn muon_step(&self, (inputs, outputs): (usize, usize), update: Update) -> (f64, f64) {
        let rate = self.muon_rate * update.rate;
        let widening = (outputs as f64 / inputs as f64).max(1.0).sqrt();
        (1.0 - rate * self.weight_decay, rate * widening)
    }
}
