//! A step on a CUDA card.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use candle_core::Tensor;

use super::Learner;
use crate::model::kernels::Precision;
use crate::model::kernels::cuda::{Card, Matrix, Queue};
use crate::model::{CardWeights, Network, Parameters, Place};
use crate::train::collator::GlobalBatch;
use crate::train::optimizer::{CardOptimizer, Update};
use crate::train::{ProcessGroup, TrainingConfig};

pub struct CardLearner {
    queue: Queue,
    weights: CardWeights,
    gradients: Matrix,
    network: Network,
    optimizer: CardOptimizer,
    unmasked_share: f32,
    /// Each step's figures, still on the card.
    unread: Vec<Matrix>,
}

impl CardLearner {
    pub fn new(
        config: &TrainingConfig,
        parameters: &Parameters,
        precision: Precision,
        card: &Arc<Card>,
    ) -> Result<Self> {
        let weights = CardWeights::new(card, precision, parameters)?;
        let gradients = weights.new_gradients();
        Ok(Self {
            queue: Queue::new(card),
            network: weights.network(&config.model, Some(&gradients))?,
            optimizer: CardOptimizer::new(&config.optimizer, &weights)?,
            unmasked_share: config.optimizer.unmasked_loss as f32,
            unread: vec![],
            weights,
            gradients,
        })
    }
}

impl Learner for CardLearner {
    fn step(&mut self, group: &ProcessGroup, global: &GlobalBatch, update: Update) -> Result<()> {
        let Self { queue, weights, gradients, network, .. } = &*self;
        queue.clear(gradients);
        queue.submit()?;
        for batch in &global.batches {
            weights.learn((network, gradients), batch, self.unmasked_share)?;
        }
        if group.size > 1 {
            queue.write(gradients, &group.sum(queue.read(gradients)?))?;
        }
        self.unread.push(self.optimizer.update(weights, gradients, global.plies, update)?);
        Ok(())
    }

    fn take_figures(&mut self) -> Result<Vec<Vec<f32>>> {
        self.unread.drain(..).map(|it| Ok(self.queue.read(&it.part(0..2, 1))?)).collect()
    }

    fn weights(&self) -> Result<HashMap<String, Tensor>> {
        let row = self.queue.read(&self.weights.values)?;
        let named = |place: &Place| Ok((place.parameter.name.clone(), place.unpack(&row)?));
        self.weights.places.iter().map(named).collect()
    }

    fn moments(&self) -> Result<HashMap<String, Tensor>> {
        self.optimizer.state(&self.weights)
    }

    fn restore(&self, moments: &HashMap<String, Tensor>) -> Result<()> {
        self.optimizer.restore(&self.weights, moments)
    }
}
