//! Collating the games of one step: a global batch, cut into batches whose gradients are summed.

use anyhow::Result;
use rayon::prelude::*;

use super::Recipe;
use crate::model::ops::Backend;
use crate::model::{Architecture, Batch, Compute, Example};

pub struct GlobalBatch {
    pub batches: Vec<Batch>,
    /// Of the whole step, other processes' shares included.
    pub plies: usize,
}

pub struct Collator {
    model: Architecture,
    plies_per_batch: usize,
    /// Each gets as many batches as the others.
    pub workers: usize,
}

/// Deals items into at most `count` hands of nearly equal size, the largest item first.
pub fn deal<T>(items: &[T], size: impl Fn(&T) -> usize, count: usize) -> Vec<Vec<&T>> {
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

impl Collator {
    pub fn new(recipe: &Recipe, compute: &Compute) -> Self {
        let workers =
            if compute.backend == Backend::Fused { rayon::current_num_threads() } else { 1 };
        Self { model: recipe.model.clone(), plies_per_batch: recipe.data.plies_per_batch, workers }
    }

    /// Each batch is one core's work.
    pub fn collate<G: Sync>(
        &self,
        games: &[G],
        plies: impl Fn(&G) -> usize,
        examples: impl Fn(&G) -> Result<Vec<Example>> + Sync,
    ) -> Result<GlobalBatch> {
        let total: usize = games.iter().map(&plies).sum();
        let rounds = (total as f64 / (self.plies_per_batch * self.workers) as f64).round().max(1.0);
        let batch = |games: &Vec<&G>| {
            let mut batch = Batch::new(&self.model);
            for game in games {
                examples(game)?.iter().for_each(|example| batch.push(example));
            }
            Ok(batch)
        };
        let hands = deal(games, plies, rounds as usize * self.workers);
        Ok(GlobalBatch {
            batches: hands.par_iter().map(batch).collect::<Result<_>>()?,
            plies: total,
        })
    }
}
