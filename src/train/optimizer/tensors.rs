//! AdamW and Muon on candle's tensors.

use std::collections::HashMap;

use anyhow::Result;
use candle_core::{Device, Tensor};
use rayon::prelude::*;

use super::{MUON_EPSILON, NEWTON_SCHULZ, NEWTON_SCHULZ_STEPS, Update, moment_names, saved_moment};
use crate::model::kernels::math::{self, AdamStep};
use crate::model::ops::Backend;
use crate::model::ops::bridge::{modify, read};
use crate::model::{Parameter, Parameters};
use crate::train::config::OptimizerSettings;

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

impl Optimizer {
    pub fn new(
        settings: &OptimizerSettings,
        backend: Backend,
        parameters: &Parameters,
    ) -> Result<Self> {
        let moments = |parameter: &Parameter| {
            let muon = settings.uses_muon(parameter.kind);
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
            moment_names(parameter)
                .into_iter()
                .zip([&moments.mean].into_iter().chain(&moments.square))
        })
    }

    pub fn state(&self, parameters: &Parameters) -> Result<HashMap<String, Tensor>> {
        self.named(parameters)
            .map(|(name, tensor)| Ok((name, tensor.to_device(&Device::Cpu)?)))
            .collect()
    }

    pub fn restore(&self, parameters: &Parameters, state: &HashMap<String, Tensor>) -> Result<()> {
        self.named(parameters).try_for_each(|(name, tensor)| {
            let saved = saved_moment(state, &name, tensor)?;
            Ok(assign(tensor, &saved.to_device(tensor.device())?)?)
        })
    }

    /// The gradients are multiplied by `scale`, a scalar where they are.
    pub fn update(
        &self,
        parameters: &Parameters,
        (gradients, scale): (&[Tensor], &Tensor),
        update: Update,
    ) -> Result<()> {
        let update_one = |((parameter, gradient), moments): ((&Parameter, &Tensor), &Moments)| {
            let value = parameter.value.clone();
            match &moments.square {
                Some(square) => {
                    let step = self.settings.adam_step(parameter.kind, update);
                    self.adam(&value, gradient, scale, [&moments.mean, square], step)
                }
                None => {
                    self.muon(&value, &self.backend.scaled(gradient, scale)?, &moments.mean, update)
                }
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
        assign(mean, &((mean * momentum)? + gradient)?)?;
        let direction = self.orthogonalised(&((mean * momentum)? + gradient)?)?;
        let (retained, rate) = self.settings.muon_step(value.dims2()?, update);
        assign(value, &((value * retained)? - (direction * rate)?)?)
    }

    /// Brings every singular value near one.
    fn orthogonalised(&self, matrix: &Tensor) -> candle_core::Result<Tensor> {
        let product = |left: &Tensor, right: &Tensor| self.backend.product(left, right);
        let (rows, columns) = matrix.dims2()?;
        let mut x = self.backend.scaled(
            matrix,
            &(self.backend.sum_of_squares(matrix)?.sqrt()? + MUON_EPSILON)?.recip()?,
        )?;
        let [constant, slope, curve] = NEWTON_SCHULZ;
        let linear_term = (Tensor::eye(rows.min(columns), x.dtype(), x.device())? * constant)?;
        for _ in 0..NEWTON_SCHULZ_STEPS {
            let gram = if rows <= columns { product(&x, &x.t()?)? } else { product(&x.t()?, &x)? };
            let polynomial =
                (((product(&gram, &gram)? * curve)? + (gram * slope)?)? + &linear_term)?;
            x = if rows <= columns { product(&polynomial, &x)? } else { product(&x, &polynomial)? };
        }
        Ok(x)
    }
}

/// In place, since every worker's network shares the tensor.
fn assign(target: &Tensor, source: &Tensor) -> candle_core::Result<()> {
    target.flatten_all()?.slice_set(&source.flatten_all()?, 0, 0)
}
