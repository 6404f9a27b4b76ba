//! Training the move ordering: a logistic regression on whether a move caused a cutoff.

use std::sync::Arc;

use anyhow::{Result, ensure};
use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::Serialize;

use super::{random_start, sigmoid};
use crate::base::random::stream;
use crate::chess::GameRecord;
use crate::search::eval::Nnue;
use crate::search::ordering::{COUNTS, CutoffSampler, FLAGS, Ordering, Trial};
use crate::search::{Request, Searcher, StopRules};

/// Searched in turn from each start, so that the history is as full as in a game.
const PLIES_PER_START: usize = 4;
const PASSES: usize = 3;
const RATE: f32 = 0.05;

#[derive(Clone, Copy)]
pub struct OrderingPlan {
    pub positions: u16,
    pub nodes: u32,
    pub seed: u64,
}

#[derive(Serialize)]
pub struct OrderingReport {
    pub moves: usize,
    /// Of the last pass, in nats.
    pub cross_entropy: f64,
}

pub fn tune_ordering(
    games: &[GameRecord],
    evaluation: Arc<Nnue>,
    plan: OrderingPlan,
) -> Result<(Ordering, OrderingReport)> {
    ensure!(!games.is_empty(), "there are no games to learn from");
    let limits = StopRules { nodes: Some(plan.nodes.into()), ..StopRules::default() };
    let jobs = (1..=usize::from(plan.positions)).into_par_iter().map(|job| {
        let mut searcher = Searcher::new(evaluation.clone(), Ordering::hand_set(), 4)?;
        searcher.sampler = Some(CutoffSampler::default());
        let mut line = random_start(games, &mut stream(plan.seed, job as u64));
        for _ in 0..PLIES_PER_START {
            if let Some(best) = searcher.search(&Request::new(&line, limits)).variations.first() {
                line.play(best.moves[0]);
            }
        }
        Ok(searcher.sampler.unwrap_or_default().trials)
    });
    let mut trials = jobs.collect::<Result<Vec<_>>>()?.concat();
    ensure!(!trials.is_empty(), "the searches were too short to learn from; raise --nodes");
    trials.shuffle(&mut stream(plan.seed, 0));
    Ok(regress(&trials))
}

/// By AdaGrad, which suits flags that are set rarely.
fn regress(trials: &[Trial]) -> (Ordering, OrderingReport) {
    let mut weights = vec![0.0; FLAGS + COUNTS];
    let mut squares = vec![1.0f32; FLAGS + COUNTS];
    let mut loss = 0.0;
    for _ in 0..PASSES {
        loss = 0.0;
        for Trial { features, cut_off } in trials {
            let flags = features.flags.into_iter().map(|flag| (usize::from(flag), 1.0));
            let inputs = flags.chain((FLAGS..).zip(features.counts()));
            let chance = sigmoid(inputs.clone().map(|(index, x)| weights[index] * x).sum());
            loss -= f64::from(libm::logf(if *cut_off { chance } else { 1.0 - chance }));
            for (index, x) in inputs {
                let slope = (chance - f32::from(*cut_off)) * x;
                squares[index] += slope * slope;
                weights[index] -= RATE * slope / squares[index].sqrt();
            }
        }
    }
    let counts = std::array::from_fn(|count| weights[FLAGS + count]);
    let report = OrderingReport { moves: trials.len(), cross_entropy: loss / trials.len() as f64 };
    (Ordering::from_logits(&weights[..FLAGS], counts), report)
}
