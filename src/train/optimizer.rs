//! AdamW and Muon, with state that a checkpoint can hold.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use candle_core::{Device, Tensor};
use rayon::prelude::*;

use super::recipe::{OptimizerKind, OptimizerSettings};
use crate::kernels::math::{self, AdamStep};
use crate::model::ops::Backend;
use crate::model::ops::bridge::{modify, read};
use crate::model::{Parameter, ParameterKind, Parameters};

const EPSILON: f64 = 1e-10;

/// One parameter's state. Muon keeps no mean of squares.
struct Moments {
    mean: Tensor,
    square: Option<Tensor>,
}

pub struct Optimizer {
    settings: OptimizerSettings,
    backend: Backend,
    moments: Vec<Moments>,
}

#[derive(Clone, Copy)]
pub struct Update<'a> {
    /// From 1.
    pub step: u64,
    /// The schedule's share of the full rates.
    pub rate: f64,
    /// A scalar where the gradients are.
    pub gradient_scale: &'a Tensor,
}

impl Optimizer {
    pub fn new(
        settings: &OptimizerSettings,
        backend: Backend,
        parameters: &Parameters,
    ) -> Result<Self> {
        let moments = |parameter: &Parameter| {
            let muon =
                settings.kind == OptimizerKind::Muon && parameter.kind == ParameterKind::Hidden;
            let zeros = || parameter.value.zeros_like();
            Ok(Moments { mean: zeros()?, square: (!muon).then(zeros).transpose()? })
        };
        let moments = parameters.0.iter().map(moments).collect::<Result<_>>()?;
        Ok(Self { settings: settings.clone(), backend, moments })
    }

    fn named<'a>(
        &'a self,
        parameters: &'a Parameters,
    ) -> impl Iterator<Item = (String, &'a Tensor)> {
        parameters.0.iter().zip(&self.moments).flat_map(|(parameter, moments)| {
            let both = [("mean", Some(&moments.mean)), ("square", moments.square.as_ref())];
            both.into_iter()
                .filter_map(|(kind, tensor)| Some((format!("{kind}/{}", parameter.name), tensor?)))
        })
    }

    pub fn state(&self, parameters: &Parameters) -> Result<HashMap<String, Tensor>> {
        self.named(parameters)
            .map(|(name, tensor)| Ok((name, tensor.to_device(&Device::Cpu)?)))
            .collect()
    }

    pub fn restore(&self, parameters: &Parameters, state: &HashMap<String, Tensor>) -> Result<()> {
        self.named(parameters).try_for_each(|(name, tensor)| {
            let saved = state.get(&name).with_context(|| format!("tensor {name} is missing"))?;
            ensure!(saved.dims() == tensor.dims(), "tensor {name} has the wrong shape");
            Ok(assign(tensor, &saved.to_device(tensor.device())?)?)
        })
    }

    pub fn update(
        &self,
        parameters: &Parameters,
        gradients: &[Tensor],
        update: Update,
    ) -> Result<()> {
        let update_one = |((parameter, gradient), moments): ((&Parameter, &Tensor), &Moments)| {
            let value = parameter.value.clone();
            match &moments.square {
                Some(square) => {
                    let step = self.adam_step(parameter.kind, update);
                    self.adam(
                        &value,
                        gradient,
                        update.gradient_scale,
                        [&moments.mean, square],
                        step,
                    )
                }
                None => self.muon(&value, gradient, &moments.mean, update),
            }
        };
        match self.backend {
            Backend::Plain(_) => {
                parameters.0.iter().zip(gradients).zip(&self.moments).try_for_each(update_one)?
            }
            Backend::Fused(_) => {
                let all = parameters.0.par_iter().zip(gradients).zip(&self.moments);
                all.with_max_len(1).try_for_each(update_one)?;
            }
        }
        Ok(())
    }

    fn adam_step(&self, kind: ParameterKind, update: Update) -> AdamStep {
        let settings = &self.settings;
        let (rate, decay) = match kind {
            ParameterKind::Embedding => (settings.embedding_rate, settings.weight_decay),
            ParameterKind::Hidden | ParameterKind::Edge => {
                (settings.learning_rate, settings.weight_decay)
            }
            ParameterKind::Gain => (settings.learning_rate, 0.0),
        };
        let rate = rate * update.rate;
        let [mean_bias, square_bias] =
            settings.betas.map(|beta| 1.0 - beta.powf(update.step as f64));
        AdamStep {
            rate: (rate * square_bias.sqrt() / mean_bias) as f32,
            betas: settings.betas.map(|beta| beta as f32),
            epsilon: (EPSILON * square_bias.sqrt()) as f32,
            retained: (1.0 - rate * decay) as f32,
            gradient_scale: 1.0,
        }
    }

    fn adam(
        &self,
        value: &Tensor,
        gradient: &Tensor,
        scale: &Tensor,
        [mean, square]: [&Tensor; 2],
        step: AdamStep,
    ) -> candle_core::Result<()> {
        if self.backend.is_fused() {
            let (gradient, step) =
                (read(gradient)?, AdamStep { gradient_scale: scale.to_scalar()?, ..step });
            return modify(value, |value| {
                modify(mean, |mean| {
                    modify(square, |square| {
                        math::adam(value, &gradient, mean, square, step);
                        Ok(())
                    })
                })
            });
        }
        let [beta1, beta2] = step.betas.map(f64::from);
        let gradient = gradient.broadcast_mul(scale)?;
        assign(mean, &((mean * beta1)? + (&gradient * (1.0 - beta1))?)?)?;
        assign(square, &((square * beta2)? + (gradient.sqr()? * (1.0 - beta2))?)?)?;
        let direction = (mean / (square.sqrt()? + f64::from(step.epsilon))?)?;
        assign(value, &((value * f64::from(step.retained))? - (direction * f64::from(step.rate))?)?)
    }

    fn muon(
        &self,
        value: &Tensor,
        gradient: &Tensor,
        mean: &Tensor,
        update: Update,
    ) -> candle_core::Result<()> {
        let momentum = self.settings.muon_momentum;
        let gradient = self.backend.scaled(gradient, update.gradient_scale)?;
        assign(mean, &((mean * momentum)? + &gradient)?)?;
        let direction = self.orthogonalised(&((mean * momentum)? + gradient)?)?;
        let (inputs, outputs) = value.dims2()?;
        let rate = self.settings.muon_rate * update.rate;
        let widening = (outputs as f64 / inputs as f64).max(1.0).sqrt();
        assign(
            value,
            &((value * (1.0 - rate * self.settings.weight_decay))?
                - (direction * (rate * widening))?)?,
        )
    }

    /// Brings every singular value near one, by five Newton-Schulz steps with Muon's coefficients.
    fn orthogonalised(&self, matrix: &Tensor) -> candle_core::Result<Tensor> {
        let product = |left: &Tensor, right: &Tensor| self.backend.product(left, right);
        let (rows, columns) = matrix.dims2()?;
        let mut x = self
            .backend
            .scaled(matrix, &(self.backend.sum_of_squares(matrix)?.sqrt()? + 1e-12)?.recip()?)?;
        let linear_term = (Tensor::eye(rows.min(columns), x.dtype(), x.device())? * 3.4445)?;
        for _ in 0..5 {
            let gram = if rows <= columns { product(&x, &x.t()?)? } else { product(&x.t()?, &x)? };
            let polynomial =
                (((product(&gram, &gram)? * 2.0315)? - (gram * 4.775)?)? + &linear_term)?;
            x = if rows <= columns { product(&polynomial, &x)? } else { product(&x, &polynomial)? };
        }
        Ok(x)
    }
}

/// In place, since every worker's network shares the tensor.
fn assign(target: &Tensor, source: &Tensor) -> candle_core::Result<()> {
    target.flatten_all()?.slice_set(&source.flatten_all()?, 0, 0)
}
