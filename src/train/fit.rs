//! Adapting a model to one player.

use anyhow::Result;
use candle_core::Tensor;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use super::collator::Collator;
use super::recipe::{OptimizerSettings, Recipe};
use super::stream::example;
use super::trainer::Trainer;
use super::{PlayerGames, ProcessGroup};
use crate::base::{Monitor, Progress, require};
use crate::chess::GameRecord;
use crate::data::ShardRecord;
use crate::measure::Scorer;
use crate::model::{Batch, Compute, Condition, Example, FittedPlayer, LoadedModel, Parameters};

const FEWEST_GAMES: usize = 5;
const MOST_HELD_OUT: usize = 100;
const GAMES_PER_STEP: usize = 8;
const MOST_PASSES: usize = 12;
const WARM_UP_STEPS: f64 = 4.0;

/// What fitting did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FitReport {
    /// Whom the model now stands for.
    #[serde(flatten)]
    pub player: FittedPlayer,
    /// Theirs, each once.
    pub games: usize,
    /// Copies that were dropped.
    pub duplicates: usize,
    /// The latest, which were not learned from.
    pub held_out_games: usize,
    /// Behind the weights that were kept. Zero when fitting did not help.
    pub passes: usize,
    /// On the player's own moves in the held-out games.
    pub bits_before: f64,
    /// The same, after fitting.
    pub bits_after: f64,
}

fn recipe(model: &LoadedModel) -> Recipe {
    let optimizer = OptimizerSettings {
        muon_rate: 0.002,
        learning_rate: 0.0001,
        embedding_rate: 0.001,
        weight_decay: 0.0,
        ..OptimizerSettings::default()
    };
    Recipe {
        model: model.config.model.clone(),
        optimizer,
        data: Default::default(),
        schedule: Default::default(),
        output: Default::default(),
    }
}

/// Tunes all weights gently on the player's own moves, and keeps their running mean, which starts
/// at the base model.
pub fn fit(
    base: &LoadedModel,
    player: &PlayerGames,
    seed: u64,
    monitor: &Monitor,
) -> Result<(LoadedModel, FitReport)> {
    let PlayerGames { name, games, duplicates, .. } = player;
    require!(
        games.len() >= FEWEST_GAMES,
        NoGames,
        "{name} has {} games; fitting needs at least {FEWEST_GAMES}",
        games.len()
    );
    let (earlier, latest) = games.split_at(games.len() - (games.len() / 5).min(MOST_HELD_OUT));
    let bits = |model: &LoadedModel| {
        Scorer { player: Some(name), ..Scorer::of_every_move(model) }.bits_per_ply(latest)
    };
    let examples = |game: &&GameRecord, batch: &mut Batch| {
        let scored = (0..game.moves.len())
            .map(|ply| game.info.side_of(name) == Some(game.mover(ply)))
            .collect();
        let condition = Condition::of_game(game).classified(&base.config.tiers);
        let whole = example(ShardRecord { game: (*game).clone(), scored }, condition);
        // So few results would only be learned by heart.
        batch.push(&Example { outcome: None, ..whole }, None);
        Ok(())
    };

    let (mut config, fitted) = (base.config.clone(), player.player());
    config.player = Some(fitted.clone());
    let mut mean = base.parameters.to_tensors()?;
    let bits_before = bits(base)?;
    let (mut best, mut bits_after, mut passes) =
        (LoadedModel::new(config.clone(), &mean)?, bits_before, 0);
    let start = Parameters::from_tensors(&config.model, &mean)?;
    let mut trainer = Trainer::new(&recipe(base), start, &Compute::CPU)?;
    let collator = Collator::new(&recipe(base), &Compute::CPU);
    // The mean reaches back about a third of a pass.
    let pull = 1.0 / (earlier.len().div_ceil(GAMES_PER_STEP) as f64 / 3.0).max(WARM_UP_STEPS);
    let (mut random, mut step) = (ChaCha8Rng::seed_from_u64(seed), 0);
    for pass in 1..=MOST_PASSES {
        for games in roughly_by_date(earlier, &mut random).chunks(GAMES_PER_STEP) {
            monitor.check()?;
            step += 1;
            let global = collator.collate(games, |game| game.moves.len(), examples)?;
            trainer.step(
                &ProcessGroup::alone(),
                &global,
                step,
                (step as f64 / WARM_UP_STEPS).min(1.0),
            )?;
            trainer.take_stats()?;
            for (name, tensor) in trainer.parameters.to_tensors()? {
                if let Some(mean) = mean.get_mut(&name) {
                    *mean = blend(mean, &tensor, pull)?;
                }
            }
        }
        let candidate = LoadedModel::new(config.clone(), &mean)?;
        let candidate_bits = bits(&candidate)?;
        monitor.report(Progress::Pass { number: pass, bits_per_ply: candidate_bits });
        if candidate_bits >= bits_after {
            break;
        }
        (best, bits_after, passes) = (candidate, candidate_bits, pass);
    }
    let (games, duplicates, held_out_games) = (games.len(), *duplicates, latest.len());
    Ok((
        best,
        FitReport {
            player: fitted,
            games,
            duplicates,
            held_out_games,
            passes,
            bits_before,
            bits_after,
        },
    ))
}

/// A player changes, so the latest games come last; each is put off at random by up to half a pass.
fn roughly_by_date<'a>(games: &'a [GameRecord], random: &mut impl Rng) -> Vec<&'a GameRecord> {
    let mut placed: Vec<_> = games.iter().enumerate().collect();
    placed.sort_by_cached_key(|(index, _)| index + random.random_range(0..=games.len() / 2));
    placed.into_iter().map(|(_, game)| game).collect()
}

fn blend(old: &Tensor, new: &Tensor, pull: f64) -> candle_core::Result<Tensor> {
    old + ((new - old)? * pull)?
}
