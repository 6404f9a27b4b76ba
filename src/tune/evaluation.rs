//! Training the evaluation: first on people's games, then in rounds of self-play.

use std::array::from_fn;
use std::sync::Arc;

use anyhow::{Result, ensure};
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;
use serde::Serialize;
use shakmaty::Position;

use super::labels::{self, Sample, SelfPlay};
use super::network::NnueTrainer;
use super::random_start;
use crate::base::random::stream;
use crate::chess::GameRecord;
use crate::search::Searcher;
use crate::search::eval::clusters::{self, Point};
use crate::search::eval::terms::MATERIAL;
use crate::search::eval::{HEADS, INPUTS, Nnue, NnueWeights};
use crate::search::ordering::Ordering;
use crate::search::see::value;

/// Games labelled with one table and history.
const GAMES_PER_JOB: usize = 64;
const CLUSTERED_POSITIONS: usize = 5000;
const REAL_RATE: f32 = 0.004;
const SELF_PLAY_RATE: f32 = 0.0015;
/// A round adds one real game for this many of self-play, to keep odd positions in mind.
const SELF_PLAY_PER_REAL_GAME: usize = 2;

#[derive(Clone, Copy, clap::Args)]
pub struct EvaluationPlan {
    /// Rounds on the real games alone, each labelled by the last one's network
    #[arg(long, value_name = "N", default_value_t = 1)]
    pub real_rounds: u16,
    /// Rounds of self-play after those
    #[arg(long, value_name = "N", default_value_t = 4)]
    pub rounds: u16,
    /// Games of self-play in a round, each from a position of the real games
    #[arg(long, value_name = "N", default_value_t = 20_000, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub round_games: u32,
    /// Self-play begins no iteration after this many nodes
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..))]
    pub nodes: u32,
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
}

#[derive(Serialize)]
pub struct Round {
    pub self_play: bool,
    pub positions: usize,
    /// Of the last pass, in nats.
    pub cross_entropy: f64,
}

/// Fuzzy c-means, begun from centres spread between the endgame and the opening.
fn centres(mut points: Vec<Point>) -> [Point; HEADS] {
    points.sort_by(|a, b| a.iter().sum::<f32>().total_cmp(&b.iter().sum()));
    let mut centres = from_fn(|head| points[(2 * head + 1) * points.len() / (2 * HEADS)]);
    for _ in 0..50 {
        let (mut sums, mut pulls) = ([Point::default(); HEADS], [0.0; HEADS]);
        for &point in &points {
            for (head, share) in clusters::memberships(&centres, point).into_iter().enumerate() {
                pulls[head] += share * share;
                sums[head] = from_fn(|axis| sums[head][axis] + share * share * point[axis]);
            }
        }
        centres = from_fn(|head| sums[head].map(|sum| sum / pulls[head]));
    }
    centres
}

/// Counts material, and knows nothing else.
fn untrained(games: &[GameRecord], random: &mut impl Rng) -> NnueWeights {
    let mut weights = NnueWeights::zero();
    weights.first.as_flattened_mut().fill_with(|| random.random_range(-0.1..0.1));
    weights.first[INPUTS].fill(0.3);
    for (term, role) in weights.terms.iter_mut().zip(MATERIAL) {
        term.fill(0.35 * value(role) as f32);
    }
    let points = (0..CLUSTERED_POSITIONS).map(|_| {
        clusters::point(clusters::signature(random_start(games, random).position().board()))
    });
    weights.centres = centres(points.collect());
    weights
}

/// Runs `label` on every item, on all cores.
fn label_all<Item: Sync, Labels: Send>(
    weights: &NnueWeights,
    items: &[Item],
    label: impl Fn(&Item, &mut Searcher) -> Labels + Sync,
) -> Result<impl Iterator<Item = Labels>> {
    let (evaluation, ordering) = (Arc::new(Nnue::new(weights)), Ordering::open(None)?);
    let jobs = items.par_chunks(GAMES_PER_JOB).map(|items| {
        let mut searcher = Searcher::new(evaluation.clone(), ordering.clone(), 1)?;
        Ok(items.iter().map(|item| label(item, &mut searcher)).collect())
    });
    Ok(jobs.collect::<Result<Vec<Vec<_>>>>()?.into_iter().flatten())
}

/// The rate falls evenly to nothing over two passes.
fn train(
    trainer: &mut NnueTrainer,
    samples: &mut [Sample],
    rate: f32,
    random: &mut impl Rng,
) -> f64 {
    [[rate, rate / 2.0], [rate / 2.0, 0.0]].map(|rates| {
        samples.shuffle(random);
        trainer.pass(samples, rates)
    })[1]
}

/// `finish_round` is given the weights so far, to save them.
pub fn tune_evaluation(
    games: &[GameRecord],
    start: Option<NnueWeights>,
    plan: EvaluationPlan,
    mut finish_round: impl FnMut(&NnueWeights, Round) -> Result<()>,
) -> Result<()> {
    ensure!(!games.is_empty(), "there are no games to learn from");
    ensure!(plan.real_rounds > 0 || plan.rounds > 0, "there are no rounds to run");
    let random = &mut stream(plan.seed, 0);
    let mut trainer = NnueTrainer::new(start.unwrap_or_else(|| untrained(games, random)));
    for _ in 0..plan.real_rounds {
        let mut samples: Vec<_> =
            label_all(&trainer.weights, games, labels::of_real_game)?.flatten().collect();
        let cross_entropy = train(&mut trainer, &mut samples, REAL_RATE, random);
        let round = Round { self_play: false, positions: samples.len(), cross_entropy };
        finish_round(&trainer.weights, round)?;
    }
    // Earlier rounds' games are kept: their labels are worse, but there are few games.
    let mut played: Vec<Sample> = vec![];
    for _ in 0..plan.rounds {
        let seeds: Vec<u64> = (0..plan.round_games).map(|_| random.random()).collect();
        let self_play = |&seed: &u64, searcher: &mut Searcher| {
            let start = random_start(games, &mut stream(seed, 0));
            labels::of_self_play(start, plan.nodes.into(), searcher)
        };
        let (mut drawn, mut decided) = (0, 1);
        for SelfPlay { samples, level_plies, is_drawn } in
            label_all(&trainer.weights, &seeds, self_play)?
        {
            played.extend(samples);
            *if is_drawn { &mut drawn } else { &mut decided } += level_plies;
        }
        // The margin at which a level score predicts this share of draws.
        trainer.weights.draw_margin = libm::log1pf(2.0 * drawn as f32 / decided as f32);
        let real: Vec<_> =
            games.choose_multiple(random, seeds.len() / SELF_PLAY_PER_REAL_GAME).collect();
        let real = label_all(&trainer.weights, &real, |game, searcher| {
            labels::of_real_game(game, searcher)
        });
        let mut samples: Vec<_> = real?.flatten().chain(played.iter().copied()).collect();
        let cross_entropy = train(&mut trainer, &mut samples, SELF_PLAY_RATE, random);
        let round = Round { self_play: true, positions: samples.len(), cross_entropy };
        finish_round(&trainer.weights, round)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_centres_find_clusters() {
        let truth = [0.0, 3.0, 6.0, 9.0];
        let points = truth.iter().flat_map(|at| [-0.2, 0.2].map(|off| [at + off, 1.0, 1.0, *at]));
        for (centre, at) in centres(points.collect()).iter().zip(truth) {
            assert!((centre[0] - at).abs() < 0.02 && (centre[3] - at).abs() < 0.02, "{centre:?}");
        }
    }
}
