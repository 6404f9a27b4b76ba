//! A step on candle's tensors: each worker sums the gradients of its batches, then the sums are added.

use std::collections::HashMap;

use anyhow::Result;
use candle_core::{DType, Device, Tensor};
use rayon::prelude::*;

use super::Learner;
use crate::model::kernels::math;
use crate::model::ops::bridge::{modify, read};
use crate::model::ops::{Backend, Gradient};
use crate::model::{Network, Parameters};
use crate::train::collator::GlobalBatch;
use crate::train::optimizer::{Optimizer, Update};
use crate::train::{ProcessGroup, TrainingConfig};

/// Values that one core takes at a time in a pass over the gradients.
const STRIP: usize = 1 << 14;

pub struct TensorLearner {
    parameters: Parameters,
    optimizer: Optimizer,
    config: TrainingConfig,
    backend: Backend,
    device: Device,
    /// Each one's gradients.
    workers: Vec<Vec<Gradient>>,
    /// Each step's loss and gradient norm, where they were computed.
    unread: Vec<Tensor>,
}

impl Learner for TensorLearner {
    fn step(&mut self, group: &ProcessGroup, global: &GlobalBatch, update: Update) -> Result<()> {
        let mut nats = self.differentiate(global)?;
        if group.size > 1 {
            nats = self.share_with(group, &nats)?;
        }
        let (plies, clip) = (global.plies as f64, self.config.optimizer.clip);
        let norm = (self.squared_norm()?.sqrt()? / plies)?;
        let excess = if clip > 0.0 { (&norm / clip)?.maximum(1f32)? } else { norm.ones_like()? };
        let scale = (excess * plies)?.recip()?;
        self.optimizer.update(&self.parameters, (&self.gradients(), &scale), update)?;
        let bits = (nats / (plies * std::f64::consts::LN_2))?;
        self.unread.push(Tensor::stack(&[bits, norm], 0)?);
        Ok(())
    }

    fn take_figures(&mut self) -> Result<Vec<Vec<f32>>> {
        Ok(Tensor::stack(&std::mem::take(&mut self.unread), 0)?.to_vec2()?)
    }

    fn weights(&self) -> Result<HashMap<String, Tensor>> {
        self.parameters.to_tensors()
    }

    fn moments(&self) -> Result<HashMap<String, Tensor>> {
        self.optimizer.state(&self.parameters)
    }

    fn restore(&self, moments: &HashMap<String, Tensor>) -> Result<()> {
        self.optimizer.restore(&self.parameters, moments)
    }
}

impl TensorLearner {
    pub fn new(
        config: &TrainingConfig,
        parameters: Parameters,
        (backend, device): (Backend, &Device),
        workers: usize,
    ) -> Result<Self> {
        let parameters = parameters.into_trainable(device)?;
        let worker = |_| parameters.0.iter().map(|it| Gradient::zeros_like(&it.value)).collect();
        Ok(Self {
            workers: (0..workers).map(worker).collect::<Result<_, _>>()?,
            optimizer: Optimizer::new(&config.optimizer, backend, &parameters)?,
            parameters,
            config: config.clone(),
            backend,
            device: device.clone(),
            unread: vec![],
        })
    }

    /// Those of the last global batch, for each parameter.
    fn gradients(&self) -> Vec<Tensor> {
        self.workers[0].iter().map(|gradient| gradient.sum().clone()).collect()
    }

    /// Finds the gradients, and returns the loss in nats.
    fn differentiate(&self, global: &GlobalBatch) -> Result<Tensor> {
        let (count, Self { device, backend, .. }) = (self.workers.len(), self);
        let unmasked_share = self.config.optimizer.unmasked_loss as f32;
        let networks =
            self.parameters.networks(&self.config.model, self.workers.iter().map(Vec::as_slice))?;
        // Batches go to workers by their number, so that the order of summation never varies.
        let work = |(index, network): (usize, &Network)| {
            self.clear(index)?;
            let mut nats = Tensor::zeros((), DType::F32, device)?;
            for batch in global.batches.iter().skip(index).step_by(count) {
                nats = (nats + network.learn(*backend, batch, unmasked_share)?)?;
            }
            Ok(nats)
        };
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
            if self.backend.is_fused() {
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
        let (gradients, backend) = (self.gradients(), self.backend);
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
