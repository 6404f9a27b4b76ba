//! One optimizer step: each worker sums the gradients of its batches, then the sums are added.

use anyhow::{Result, ensure};
use candle_core::{Device, Tensor};
use rayon::prelude::*;

use super::optimizer::{Optimizer, Update};
use super::recipe::Recipe;
use crate::kernels::math;
use crate::model::ops::Backend;
use crate::model::ops::bridge::{modify, read};
use crate::model::{Batch, Example, Network, Parameters};

struct Worker {
    network: Network,
    gradients: Vec<Tensor>,
    unmasked_share: f32,
}

pub struct Learner {
    pub parameters: Parameters,
    pub optimizer: Optimizer,
    backend: Backend,
    workers: Vec<Worker>,
    plies_per_batch: usize,
    clip: f64,
}

pub struct StepReport {
    pub plies: usize,
    /// In bits for each ply.
    pub loss: f64,
    pub gradient_norm: f64,
}

/// Deals items into `count` hands of nearly equal size, the largest item first.
fn deal<T>(items: &[T], size: impl Fn(&T) -> usize, count: usize) -> Vec<Vec<&T>> {
    let mut sorted: Vec<&T> = items.iter().collect();
    sorted.sort_by_key(|item| std::cmp::Reverse(size(item)));
    let mut hands = vec![(0, vec![]); count.min(items.len())];
    for item in sorted {
        if let Some((total, hand)) = hands.iter_mut().min_by_key(|(total, _)| *total) {
            *total += size(item);
            hand.push(item);
        }
    }
    hands.into_iter().map(|(_, hand)| hand).collect()
}

impl Learner {
    pub fn new(
        recipe: &Recipe,
        parameters: Parameters,
        device: &Device,
        backend: Backend,
    ) -> Result<Self> {
        let parameters = parameters.into_trainable(device)?;
        let worker = |_| {
            let zeros = parameters.0.iter().map(|parameter| parameter.value.zeros_like());
            let gradients = zeros.collect::<Result<Vec<_>, _>>()?;
            let network = parameters.network(&recipe.model, &gradients)?;
            Ok(Worker { network, gradients, unmasked_share: recipe.optimizer.unmasked_loss as f32 })
        };
        let threads = if backend == Backend::Fused { rayon::current_num_threads() } else { 1 };
        Ok(Self {
            workers: (0..threads).map(worker).collect::<Result<_>>()?,
            optimizer: Optimizer::new(&recipe.optimizer, backend, &parameters)?,
            parameters,
            backend,
            plies_per_batch: recipe.data.plies_per_batch,
            clip: recipe.optimizer.clip,
        })
    }

    /// Learns from `games`, which the workers turn into examples. `step` counts from 1.
    /// A loss that is not finite is an error, and changes nothing.
    pub fn step<G: Sync>(
        &mut self,
        games: &[G],
        plies: impl Fn(&G) -> usize,
        examples: impl Fn(&G) -> Result<Vec<Example>> + Sync,
        step: u64,
        rate: f64,
    ) -> Result<StepReport> {
        let total: usize = games.iter().map(&plies).sum();
        let threads = self.workers.len();
        let rounds = (total as f64 / (self.plies_per_batch * threads) as f64).round().max(1.0);
        let batches = deal(games, plies, rounds as usize * threads);
        let (backend, parameters) = (self.backend, &self.parameters);
        // Batches go to workers by their number, so that the order of summation never varies.
        let work = |(index, worker): (usize, &mut Worker)| {
            worker.clear(backend)?;
            let mut nats = 0.0;
            for games in batches.iter().skip(index).step_by(threads) {
                let mut batch = worker.network.empty_batch();
                for game in games {
                    examples(game)?.iter().for_each(|example| batch.push(example));
                }
                nats += worker.learn(backend, parameters, &batch)?;
            }
            Ok(nats)
        };
        let nats: Vec<f64> =
            self.workers.par_iter_mut().enumerate().map(work).collect::<Result<_>>()?;
        let loss = nats.iter().sum::<f64>() / total as f64 / std::f64::consts::LN_2;
        let gradient_norm = self.sum_gradients()?.sqrt() / total as f64;
        ensure!(
            loss.is_finite() && gradient_norm.is_finite(),
            "the loss or its gradient is not finite at step {step}; try lower learning rates"
        );
        let clipped = self.clip > 0.0 && gradient_norm > self.clip;
        let gradient_scale = if clipped { self.clip / gradient_norm } else { 1.0 } / total as f64;
        let update = Update { step, rate, gradient_scale };
        self.optimizer.update(&self.parameters, &self.workers[0].gradients, update)?;
        Ok(StepReport { plies: total, loss, gradient_norm })
    }

    /// Leaves the sums with the first worker, and returns their squared norm.
    fn sum_gradients(&self) -> Result<f64> {
        let (first, others) = (&self.workers[0].gradients, &self.workers[1..]);
        if self.backend == Backend::Plain {
            let squares = first.iter().map(|gradient| gradient.sqr()?.sum_all());
            let squares = Tensor::stack(&squares.collect::<Result<Vec<_>, _>>()?, 0)?;
            return Ok(squares.sum_all()?.to_scalar::<f32>()?.into());
        }
        let sum_one = |(index, sum): (usize, &Tensor)| {
            modify(sum, |sum| {
                others.iter().try_for_each(|other| {
                    math::add_scaled(sum, &read(&other.gradients[index])?, 1.0);
                    Ok(())
                })
            })?;
            Ok(math::sum_of_squares(&read(sum)?).into())
        };
        let squares: Vec<f64> =
            first.par_iter().enumerate().with_max_len(1).map(sum_one).collect::<Result<_>>()?;
        Ok(squares.iter().sum())
    }
}

impl Worker {
    fn clear(&mut self, backend: Backend) -> Result<()> {
        for gradient in &mut self.gradients {
            match backend {
                Backend::Plain => *gradient = gradient.zeros_like()?,
                Backend::Fused => modify(gradient, |values| {
                    values.fill(0.0);
                    Ok(())
                })?,
            }
        }
        Ok(())
    }

    /// Adds the batch's gradients to the worker's, and returns its loss.
    fn learn(&mut self, backend: Backend, parameters: &Parameters, batch: &Batch) -> Result<f64> {
        let loss = self.network.loss(backend, batch, self.unmasked_share)?;
        let store = loss.backward()?;
        // Only plain ops leave anything in the store.
        for (sum, parameter) in self.gradients.iter_mut().zip(&parameters.0) {
            if let Some(gradient) = store.get(&parameter.value) {
                *sum = (&*sum + gradient.detach())?;
            }
        }
        Ok(loss.to_scalar::<f32>()?.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chess::GameResult;
    use crate::testing::example;
    use crate::train::OptimizerKind;

    /// The losses of a few steps on the same games.
    fn losses(backend: Backend, kind: OptimizerKind, plies_per_batch: usize) -> Vec<f64> {
        let mut recipe = Recipe::open("tiny".as_ref()).unwrap();
        recipe.optimizer.kind = kind;
        recipe.data.plies_per_batch = plies_per_batch;
        let parameters = Parameters::random(&recipe.model, 1).unwrap();
        let mut learner = Learner::new(&recipe, parameters, &Device::Cpu, backend).unwrap();
        let examples =
            |&plies: &usize| Ok(vec![example(plies as u64, plies, Some(GameResult::Draw))]);
        let step = |step| {
            learner.step(&[30, 7, 19, 12, 25], |&plies| plies, examples, step, 0.3).unwrap().loss
        };
        (1..=5).map(step).collect()
    }

    #[test]
    fn backends_and_batch_sizes_learn_alike() {
        for kind in [OptimizerKind::Muon, OptimizerKind::Adamw] {
            let reference = losses(Backend::Plain, kind, 1000);
            assert!(reference[4] < reference[0] - 0.1, "{reference:?}");
            for (backend, batch) in
                [(Backend::Fused, 1000), (Backend::Fused, 10), (Backend::Plain, 10)]
            {
                for (loss, expected) in losses(backend, kind, batch).iter().zip(&reference) {
                    assert!(
                        (loss - expected).abs() < 2e-3,
                        "{kind:?} {backend:?}: {loss} {expected}"
                    );
                }
            }
        }
    }
}
