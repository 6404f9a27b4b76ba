//! Collating the games of one step: a global batch, cut into batches whose gradients are summed.

use anyhow::Result;
use rayon::prelude::*;

use super::TrainingConfig;
use crate::model::{Architecture, Batch, Compute};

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
    pub fn new(config: &TrainingConfig, compute: &Compute) -> Self {
        let workers = if compute.is_fused_cpu() { rayon::current_num_threads() } else { 1 };
        Self { model: config.model.clone(), plies_per_batch: config.data.plies_per_batch, workers }
    }

    /// `add` puts a game into a batch. Each game is one core's work, however few the batches are.
    pub fn collate<G: Sync>(
        &self,
        games: &[G],
        plies: impl Fn(&G) -> usize,
        add: impl Fn(&G, &mut Batch) -> Result<()> + Sync,
    ) -> Result<GlobalBatch> {
        let total: usize = games.iter().map(&plies).sum();
        let rounds = (total as f64 / (self.plies_per_batch * self.workers) as f64).round().max(1.0);
        let alone = |game: &&G| {
            let mut batch = Batch::new(&self.model);
            add(game, &mut batch).map(|()| batch)
        };
        let batch = |games: &Vec<&G>| {
            let parts = games.par_iter().with_max_len(1).map(alone).collect::<Result<Vec<_>>>()?;
            Ok(Batch::joined(&self.model, &parts))
        };
        let hands = deal(games, plies, rounds as usize * self.workers);
        Ok(GlobalBatch {
            batches: hands.par_iter().map(batch).collect::<Result<_>>()?,
            plies: total,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::{Condvar, Mutex};
    use std::time::Duration;

    use super::*;
    use crate::model::ops::Precision;

    #[test]
    fn every_core_works_on_the_one_batch_of_a_gpu() {
        const CORES: usize = 20;
        let (arrived, changed) = (Mutex::new(0), Condvar::new());
        let meet_the_others = |_: &usize, _: &mut Batch| {
            *arrived.lock().unwrap() += 1;
            changed.notify_all();
            let patience = Duration::from_secs(60);
            let wait =
                changed.wait_timeout_while(arrived.lock().unwrap(), patience, |it| *it < CORES);
            anyhow::ensure!(!wait.unwrap().1.timed_out(), "some cores never came");
            Ok(())
        };
        let collator = Collator::new(
            &TrainingConfig::open("gpu".as_ref()).unwrap(),
            &Compute::plain(Precision::F32),
        );
        let pool = rayon::ThreadPoolBuilder::new().num_threads(CORES).build().unwrap();
        let global =
            pool.install(|| collator.collate(&[10; CORES], |&plies| plies, meet_the_others));
        assert_eq!(global.unwrap().batches.len(), 1);
    }
}
