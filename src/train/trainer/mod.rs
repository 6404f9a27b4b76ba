//! One optimizer step, wherever it is computed.

mod card;
mod tensors;

use std::collections::HashMap;

use anyhow::Result;
use candle_core::Tensor;
use card::CardLearner;
use tensors::TensorLearner;

use super::collator::{Collator, GlobalBatch};
use super::optimizer::Update;
use super::{ProcessGroup, TrainingConfig};
use crate::base::require;
use crate::model::{Compute, Parameters};

pub const DIVERGED: &str = "training diverged; the last good checkpoint is kept";

/// The weights in training, and the optimizer's state.
pub trait Learner {
    /// Alone, it does not wait for a GPU.
    fn step(&mut self, group: &ProcessGroup, global: &GlobalBatch, update: Update) -> Result<()>;

    /// For each step since it was last called: the loss in bits a ply, and the gradient's norm.
    fn take_figures(&mut self) -> Result<Vec<Vec<f32>>>;

    /// On the CPU, like the moments.
    fn weights(&self) -> Result<HashMap<String, Tensor>>;

    fn moments(&self) -> Result<HashMap<String, Tensor>>;

    fn restore(&self, moments: &HashMap<String, Tensor>) -> Result<()>;
}

pub struct Trainer {
    pub learner: Box<dyn Learner>,
    /// The numbers of the steps whose figures have not been taken.
    unread: Vec<u64>,
}

pub struct StepStats {
    /// In bits for each ply.
    pub loss: f64,
    pub gradient_norm: f64,
}

impl Trainer {
    pub fn new(config: &TrainingConfig, parameters: Parameters, compute: &Compute) -> Result<Self> {
        let learner: Box<dyn Learner> = match compute {
            Compute::Candle(backend, device) => {
                let workers = Collator::new(config, compute).workers;
                Box::new(TensorLearner::new(config, parameters, (*backend, device), workers)?)
            }
            Compute::Cuda(precision, card) => {
                Box::new(CardLearner::new(config, &parameters, *precision, card)?)
            }
        };
        Ok(Self { learner, unread: vec![] })
    }

    /// `step` counts from 1.
    pub fn step(
        &mut self,
        group: &ProcessGroup,
        global: &GlobalBatch,
        step: u64,
        rate: f64,
    ) -> Result<()> {
        self.unread.push(step);
        self.learner.step(group, global, Update { step, rate })
    }

    /// Of the steps since it was last called. One that is not finite is an error.
    pub fn take_stats(&mut self) -> Result<Vec<StepStats>> {
        let stats = |(step, figures): (u64, Vec<f32>)| {
            require!(
                figures.iter().all(|figure| figure.is_finite()),
                Other,
                "{DIVERGED}: the loss or its gradient is not finite at step {step}; try lower learning rates"
            );
            Ok(StepStats { loss: figures[0].into(), gradient_norm: figures[1].into() })
        };
        self.unread.drain(..).zip(self.learner.take_figures()?).map(stats).collect()
    }
}

#[cfg(test)]
mod tests {
    use candle_core::Device;

    use super::*;
    use crate::chess::GameResult;
    use crate::model::Batch;
    use crate::model::ops::{Backend, Precision};
    use crate::testing::example;
    use crate::train::OptimizerKind;

    /// The losses of a few steps on the same games.
    fn losses(compute: Compute, kind: OptimizerKind, plies_per_batch: usize) -> Vec<f64> {
        let mut config = TrainingConfig::open("tiny".as_ref()).unwrap();
        config.optimizer.kind = kind;
        config.data.plies_per_batch = plies_per_batch;
        let parameters = Parameters::random(&config.model, 1).unwrap();
        let mut trainer = Trainer::new(&config, parameters, &compute).unwrap();
        let examples = |&plies: &usize, batch: &mut Batch| {
            batch.push(
                &example(plies as u64, plies, Some(GameResult::Draw)),
                Default::default(),
                None,
            );
            Ok(())
        };
        let collator = Collator::new(&config, &compute);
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
                (Compute::Candle(Backend::Fused(Precision::Bf16), Device::Cpu), 10, 2e-2),
                (Compute::plain(Precision::F32), 10, 2e-3),
                (Compute::plain(Precision::Bf16), 10, 2e-2),
            ] {
                let backend = compute.to_string();
                for (loss, expected) in losses(compute, kind, batch).iter().zip(&reference) {
                    assert!(
                        (loss - expected).abs() < tolerance,
                        "{kind:?} {backend}: {loss} {expected}"
                    );
                }
            }
        }
    }
}
