//! One optimizer step: each worker sums the gradients of its batches, then the sums are added.

use anyhow::{Result, ensure};
use candle_core::{DType, Device, Tensor};
use rayon::prelude::*;

use super::ProcessGroup;
use super::collator::{Collator, GlobalBatch};
use super::optimizer::{Optimizer, Update};
use super::recipe::Recipe;
use crate::kernels::math;
use crate::model::ops::Gradient;
use crate::model::ops::bridge::{modify, read};
use crate::model::{Compute, Network, Parameters};

/// Values that one core takes at a time in a pass over the gradients.
const STRIP: usize = 1 << 14;

pub struct Trainer {
    pub parameters: Parameters,
    pub optimizer: Optimizer,
    recipe: Recipe,
    compute: Compute,
    /// Each one's gradients.
    workers: Vec<Vec<Gradient>>,
    /// Each step's number, and its loss and gradient norm where they were computed.
    unread: Vec<(u64, Tensor)>,
}

pub struct StepStats {
    /// In bits for each ply.
    pub loss: f64,
    pub gradient_norm: f64,
}

impl Trainer {
    pub fn new(recipe: &Recipe, parameters: Parameters, compute: &Compute) -> Result<Self> {
        let parameters = parameters.into_trainable(&compute.device)?;
        let worker = |_| {
            Ok(parameters
                .0
                .iter()
                .map(|it| Gradient::zeros_like(&it.value))
                .collect::<Result<_, _>>()?)
        };
        Ok(Self {
            workers: (0..Collator::new(recipe, compute).workers)
                .map(worker)
                .collect::<Result<_>>()?,
            optimizer: Optimizer::new(&recipe.optimizer, compute.backend, &parameters)?,
            parameters,
            recipe: recipe.clone(),
            compute: compute.clone(),
            unread: vec![],
        })
    }

    /// `step` counts from 1. Alone, it copies nothing back from a GPU: [`Self::take_stats`] does.
    pub fn step(
        &mut self,
        group: &ProcessGroup,
        global: &GlobalBatch,
        step: u64,
        rate: f64,
    ) -> Result<()> {
        let mut nats = self.differentiate(global)?;
        if group.size > 1 {
            nats = self.share_with(group, &nats)?;
        }
        let (plies, clip) = (global.plies as f64, self.recipe.optimizer.clip);
        let norm = (self.squared_norm()?.sqrt()? / plies)?;
        let excess = if clip > 0.0 { (&norm / clip)?.maximum(1f32)? } else { norm.ones_like()? };
        let update = Update { step, rate, gradient_scale: &(excess * plies)?.recip()? };
        self.optimizer.update(&self.parameters, &self.gradients(), update)?;
        let bits = (nats / (plies * std::f64::consts::LN_2))?;
        self.unread.push((step, Tensor::stack(&[bits, norm], 0)?));
        Ok(())
    }

    /// Of the steps since it was last called. One that is not finite is an error.
    pub fn take_stats(&mut self) -> Result<Vec<StepStats>> {
        let (steps, figures): (Vec<_>, Vec<_>) = self.unread.drain(..).unzip();
        let figures = Tensor::stack(&figures, 0)?.to_vec2::<f32>()?;
        let stats = |(step, figures): (u64, Vec<f32>)| {
            ensure!(
                figures.iter().all(|figure| figure.is_finite()),
                "the loss or its gradient is not finite at step {step}; try lower learning rates"
            );
            Ok(StepStats { loss: figures[0].into(), gradient_norm: figures[1].into() })
        };
        steps.into_iter().zip(figures).map(stats).collect()
    }

    /// Those of the last global batch, for each parameter.
    pub fn gradients(&self) -> Vec<Tensor> {
        self.workers[0].iter().map(|gradient| gradient.sum().clone()).collect()
    }

    /// Finds the gradients, and returns the loss in nats.
    pub fn differentiate(&mut self, global: &GlobalBatch) -> Result<Tensor> {
        let (count, Compute { device, backend }) = (self.workers.len(), &self.compute);
        let unmasked_share = self.recipe.optimizer.unmasked_loss as f32;
        let networks =
            self.parameters.networks(&self.recipe.model, self.workers.iter().map(Vec::as_slice))?;
        // Batches go to workers by their number, so that the order of summation never varies.
        let work = |(index, network): (usize, &Network)| {
            self.clear(index)?;
            let mut nats = Tensor::zeros((), DType::F32, device)?;
            for batch in global.batches.iter().skip(index).step_by(count) {
                nats = (nats + network.learn(*backend, batch, unmasked_share)?)?;
            }
            Ok(nats)
        };
        // A GPU's work stays on this thread, whose stream keeps it in order.
        if let [network] = &networks[..] {
            return work((0, network));
        }
        let nats: Vec<_> = networks.par_iter().enumerate().map(work).collect::<Result<_>>()?;
        let add_others = |(index, sum): (usize, &Tensor)| {
            let others: Vec<_> =
                self.workers[1..].iter().map(|it| it[index].sum().clone()).collect();
            let others = others.iter().map(read).collect::<Result<Vec<_>, _>>()?;
            let others: Vec<&[f32]> = others.iter().map(|other| &other[..]).collect();
            modify(sum, |sum| {
                sum.par_chunks_mut(STRIP).enumerate().for_each(|(strip, sum)| {
                    others.iter().for_each(|other| math::add(sum, &other[strip * STRIP..]));
                });
                Ok(())
            })
        };
        self.gradients().par_iter().enumerate().with_max_len(1).try_for_each(add_others)?;
        Ok(Tensor::stack(&nats, 0)?.sum_all()?)
    }

    fn clear(&self, worker: usize) -> Result<()> {
        for mut sum in self.workers[worker].iter().map(Gradient::sum) {
            if self.compute.backend.is_fused() {
                modify(&sum, |values| {
                    values.fill(0.0);
                    Ok(())
                })?;
            } else {
                *sum = sum.zeros_like()?;
            }
        }
        Ok(())
    }

    /// Makes the gradients those of the whole group, and returns its loss.
    fn share_with(&self, group: &ProcessGroup, nats: &Tensor) -> Result<Tensor> {
        let gradients = self.gradients();
        let flat = gradients.iter().chain([nats]).map(Tensor::flatten_all);
        let own = Tensor::cat(&flat.collect::<Result<Vec<_>, _>>()?, 0)?.to_vec1()?;
        let (sums, mut start) = (Tensor::new(group.sum(own), nats.device())?, 0);
        for gradient in gradients {
            let length = gradient.elem_count();
            gradient.flatten_all()?.slice_set(&sums.narrow(0, start, length)?, 0, 0)?;
            start += length;
        }
        Ok(sums.get(start)?)
    }

    fn squared_norm(&self) -> Result<Tensor> {
        let (gradients, backend) = (self.gradients(), self.compute.backend);
        let square = |gradient| backend.sum_of_squares(gradient);
        if !backend.is_fused() {
            let squares = gradients.iter().map(square).collect::<Result<Vec<_>, _>>()?;
            return Ok(Tensor::stack(&squares, 0)?.sum_all()?);
        }
        let squares = gradients.par_iter().with_max_len(1).map(|it| square(it)?.to_scalar());
        Ok(Tensor::new(
            squares.collect::<Result<Vec<f32>, _>>()?.iter().sum::<f32>(),
            &Device::Cpu,
        )?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chess::GameResult;
    use crate::model::Batch;
    use crate::model::ops::{Backend, Precision};
    use crate::testing::example;
    use crate::train::OptimizerKind;

    /// The losses of a few steps on the same games.
    fn losses(compute: Compute, kind: OptimizerKind, plies_per_batch: usize) -> Vec<f64> {
        let mut recipe = Recipe::open("tiny".as_ref()).unwrap();
        recipe.optimizer.kind = kind;
        recipe.data.plies_per_batch = plies_per_batch;
        let parameters = Parameters::random(&recipe.model, 1).unwrap();
        let mut trainer = Trainer::new(&recipe, parameters, &compute).unwrap();
        let examples = |&plies: &usize, batch: &mut Batch| {
            batch.push(
                &example(plies as u64, plies, Some(GameResult::Draw)),
                Default::default(),
                None,
            );
            Ok(())
        };
        let collator = Collator::new(&recipe, &compute);
        let global = collator.collate(&[30, 7, 19, 12, 25], |&plies| plies, examples).unwrap();
        (1..=5).for_each(|step| trainer.step(&ProcessGroup::alone(), &global, step, 0.3).unwrap());
        trainer.take_stats().unwrap().iter().map(|stats| stats.loss).collect()
    }

    #[test]
    fn backends_precisions_and_batch_sizes_learn_alike() {
        for kind in [OptimizerKind::Muon, OptimizerKind::Adamw] {
            let reference = losses(Compute::plain(Precision::F32), kind, 1000);
            assert!(reference[4] < reference[0] - 0.1, "{reference:?}");
            for (compute, batch, tolerance) in [
                (Compute::CPU, 1000, 2e-3),
                (Compute::CPU, 10, 2e-3),
                (Compute { backend: Backend::Fused(Precision::Bf16), ..Compute::CPU }, 10, 2e-2),
                (Compute::plain(Precision::F32), 10, 2e-3),
                (Compute::plain(Precision::Bf16), 10, 2e-2),
            ] {
                let backend = compute.backend;
                for (loss, expected) in losses(compute, kind, batch).iter().zip(&reference) {
                    assert!(
                        (loss - expected).abs() < tolerance,
                        "{kind:?} {backend:?}: {loss} {expected}"
                    );
                }
            }
        }
    }
}
