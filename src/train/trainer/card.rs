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

/// The loss, the gradient's norm, and its scale.
const FIGURES: usize = 3;
const PAGE_STEPS: usize = 1024;

pub struct CardLearner {
    queue: Queue,
    weights: CardWeights,
    gradients: Matrix,
    network: Network,
    optimizer: CardOptimizer,
    unmasked_share: f32,
    /// The figures of the steps, still on the card, in pages that one copy reads.
    pages: Vec<Matrix>,
    unread: usize,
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
            pages: vec![],
            unread: 0,
            weights,
            gradients,
        })
    }
}

impl Learner for CardLearner {
    fn step(&mut self, group: &ProcessGroup, global: &GlobalBatch, update: Update) -> Result<()> {
        let (page, first) = (self.unread / PAGE_STEPS, self.unread % PAGE_STEPS * FIGURES);
        self.pages.resize_with(page + 1, || Matrix::new(PAGE_STEPS, FIGURES, Precision::F32));
        self.unread += 1;
        let Self { queue, weights, gradients, network, .. } = &*self;
        queue.clear(gradients);
        queue.submit()?;
        for batch in &global.batches {
            weights.learn((network, gradients), batch, self.unmasked_share)?;
        }
        if group.size > 1 {
            queue.write(gradients, &group.sum(queue.read(gradients)?))?;
        }
        let figures = self.pages[page].part(first..first + FIGURES, 1);
        self.optimizer.update(weights, gradients, global.plies, update, &figures)
    }

    fn take_figures(&mut self) -> Result<Vec<Vec<f32>>> {
        let pages = self.pages.drain(..).map(|page| self.queue.read(&page));
        let values = pages.collect::<Result<Vec<_>, _>>()?.concat();
        Ok(values
            .chunks(FIGURES)
            .take(std::mem::take(&mut self.unread))
            .map(|it| it[..2].into())
            .collect())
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
