//! Training the evaluation: first on people's games, then in rounds of self-play.

use std::array::from_fn;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rand::Rng;
use rayon::prelude::*;
use serde::Serialize;
use shakmaty::Position;

use super::labels::LabelledGame;
use super::random_start;
use super::store::{self, Store};
use super::trainer::{Loss, NnueTrainer};
use crate::base::random::stream;
use crate::chess::GameRecord;
use crate::search::Searcher;
use crate::search::board::{Board, PLACEMENTS};
use crate::search::eval::clusters::{self, Point};
use crate::search::eval::terms::MATERIAL;
use crate::search::eval::{HEADS, Nnue, NnueWeights, WIDTH};
use crate::search::ordering::Ordering;
use crate::search::see::value;

/// Games labelled with one table and history.
const GAMES_PER_SHARD: usize = 512;
const CLUSTERED_POSITIONS: usize = 5000;
/// A score within this is level.
const LEVEL: i16 = 25;

#[derive(Clone)]
pub struct EvaluationPlan {
    pub real_rounds: u16,
    pub rounds: u16,
    pub round_games: u32,
    pub nodes: u32,
    pub passes: u16,
    pub self_play: Option<PathBuf>,
    pub pawn_network: Option<bool>,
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
    let mut weights = NnueWeights::zero(true);
    for (term, role) in weights.terms.iter_mut().zip(MATERIAL) {
        term.fill(0.35 * value(role) as f32);
    }
    let points = (0..CLUSTERED_POSITIONS).map(|_| {
        clusters::point(clusters::signature(&Board::new(
            random_start(games, random).position().board(),
        )))
    });
    weights.centres = centres(points.collect());
    weights
}

/// Gives random inputs to the units that no head reads, so that they can learn. No score changes.
fn wake(weights: &mut NnueWeights, random: &mut impl Rng) {
    for unit in (0..WIDTH).filter(|&unit| weights.heads.iter().all(|row| row[unit] == 0.0)) {
        weights.first.iter_mut().for_each(|row| row[unit] = random.random_range(-0.1..0.1));
        weights.first[PLACEMENTS][unit] = 0.3;
    }
    if weights.pawn_heads.as_flattened().iter().all(|&weight| weight == 0.0) {
        weights.pawn_filters.as_flattened_mut().fill_with(|| random.random_range(-0.15..0.25));
    }
}

/// Writes `count` games, on all cores, as shards from the number `first` on. `label` is given the
/// shard's random numbers. Returns the draw margin that the games show.
fn label_all(
    weights: &NnueWeights,
    store: &Store,
    (first, count, seed): (u32, usize, u64),
    label: impl Fn(usize, &mut Searcher, &mut rand_chacha::ChaCha8Rng) -> LabelledGame + Sync,
) -> Result<Option<f32>> {
    let (evaluation, ordering) = (Arc::new(Nnue::new(weights)), Ordering::open(None)?);
    let shards = (0..count.div_ceil(GAMES_PER_SHARD)).par_bridge().map(|shard| {
        let number = u32::try_from(shard)
            .ok()
            .and_then(|shard| first.checked_add(shard))
            .context("the shards' numbers have run out")?;
        let mut searcher = Searcher::new(evaluation.clone(), ordering.clone(), 1)?;
        let random = &mut stream(seed, 1 + u64::from(number));
        let indices = shard * GAMES_PER_SHARD..count.min((shard + 1) * GAMES_PER_SHARD);
        let games: Vec<_> = indices.map(|index| label(index, &mut searcher, random)).collect();
        store.write(number, &games)?;
        Ok(games.iter().fold([0, 0], tally_level_plies))
    });
    let [drawn, decided] =
        shards.try_reduce(|| [0, 0], |a, b| anyhow::Ok([a[0] + b[0], a[1] + b[1]]))?;
    // The margin at which a level score predicts this share of draws.
    Ok((decided > 0).then(|| libm::log1pf(2.0 * drawn as f32 / decided as f32)))
}

/// In drawn games, and in decided ones.
fn tally_level_plies(mut tally: [usize; 2], game: &LabelledGame) -> [usize; 2] {
    let is_lopsided = game.plies.last().is_some_and(|last| last.score.abs() > 16 * LEVEL);
    if game.result.is_some() || is_lopsided {
        tally[usize::from(game.result != Some(1))] +=
            game.plies.iter().filter(|ply| ply.score.abs() <= LEVEL).count();
    }
    tally
}

/// `finish_round` is given the weights so far, to save them.
pub fn tune_evaluation(
    games: &[GameRecord],
    start: Option<NnueWeights>,
    plan: &EvaluationPlan,
    mut finish_round: impl FnMut(&NnueWeights, Round) -> Result<()>,
) -> Result<()> {
    ensure!(!games.is_empty(), "there are no games to learn from");
    ensure!(plan.real_rounds > 0 || plan.rounds > 0, "there are no rounds to run");
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let real = Store::open(&scratch.path().join("real"))?;
    let played =
        Store::open(plan.self_play.as_deref().unwrap_or(&scratch.path().join("self-play")))?;
    // A damaged shard would otherwise show only after a round of games.
    let earlier = played.paths()?;
    for path in &earlier {
        store::read(path)?;
    }
    let has_games = plan.round_games > 0 || !earlier.is_empty();
    ensure!(plan.rounds == 0 || has_games, "--round-games 0 needs earlier games in --self-play");

    let mut weights = start.unwrap_or_else(|| untrained(games, &mut stream(plan.seed, u64::MAX)));
    weights.set_pawn_network(plan.pawn_network.unwrap_or(weights.has_pawn_network()));
    wake(&mut weights, &mut stream(plan.seed, u64::MAX - 1));
    let (mut trainer, random) = (NnueTrainer::new(weights), &mut stream(plan.seed, 0));
    let mut learn = |trainer: &mut NnueTrainer, store: &Store, self_play| {
        let Loss { nats, positions } =
            trainer.train(&store.paths()?, plan.passes.into(), random)?;
        finish_round(
            &trainer.weights,
            Round { self_play, positions, cross_entropy: nats / positions.max(1) as f64 },
        )
    };
    for _ in 0..plan.real_rounds {
        label_all(&trainer.weights, &real, (0, games.len(), plan.seed), |index, searcher, _| {
            LabelledGame::of_real_game(&games[index], searcher)
        })?;
        learn(&mut trainer, &real, false)?;
    }
    for _ in 0..plan.rounds {
        let first = played.numbers()?.last().map_or(0, |last| last.saturating_add(1));
        let margin = label_all(
            &trainer.weights,
            &played,
            (first, plan.round_games as usize, plan.seed),
            |_, searcher, random| {
                let start = random_start(games, random).position().clone();
                LabelledGame::of_self_play(start, plan.nodes.into(), searcher, random)
            },
        )?;
        trainer.weights.draw_margin = margin.unwrap_or(trainer.weights.draw_margin);
        learn(&mut trainer, &played, true)?;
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
