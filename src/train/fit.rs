//! Adapting a model to one player.

use std::collections::HashMap;
use std::sync::Mutex;

use anyhow::Result;
use candle_core::Tensor;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use super::ProcessGroup;
use super::census::Overlap;
use super::collator::Collator;
use super::config::{OptimizerSettings, TrainingConfig};
use super::habits::Record;
use super::outcomes::with_outcomes_of;
use super::player_games::PlayerGames;
use super::stream::example;
use super::trainer::Trainer;
use crate::base::{Monitor, Progress, locked, require};
use crate::chess::GameRecord;
use crate::data::{Filter, ShardRecord};
use crate::model::inputs::Memo;
use crate::model::{Batch, Compute, Condition, Example, FittedPlayer, Transformer};
use crate::predict::Model;
use crate::predict::measure::Scoring;

pub const FEWEST_GAMES: usize = 5;
const MOST_HELD_OUT: usize = 100;
const GAMES_PER_STEP: usize = 8;
const MOST_PASSES: usize = 12;
const GAMES_FOR_OUTCOMES: usize = 300;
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
    /// The latest, which were learned only after the figures below were measured.
    pub held_out_games: usize,
    /// Behind the weights that were kept. Zero when tuning them did not help.
    pub passes: usize,
    /// On the player's own moves in the held-out games.
    pub bits_before: f64,
    /// The same, after fitting.
    pub bits_after: f64,
}

fn config(model: &Transformer) -> TrainingConfig {
    let optimizer = OptimizerSettings {
        muon_rate: 0.002,
        learning_rate: 0.0001,
        embedding_rate: 0.001,
        weight_decay: 0.0,
        ..OptimizerSettings::default()
    };
    TrainingConfig {
        model: model.config.model.clone(),
        optimizer,
        data: Default::default(),
        schedule: Default::default(),
        output: Default::default(),
        correction: None,
    }
}

/// The player's games as the network learns from them.
struct Lessons<'a> {
    base: &'a Transformer,
    filter: &'a Filter,
    overlap: Overlap,
    /// By a game's fingerprint, so that its facts are worked out once.
    memos: Mutex<HashMap<u64, Vec<u8>>>,
}

impl Lessons<'_> {
    /// With a `rating` in place of both players' own.
    fn add(&self, game: &GameRecord, rating: Option<u16>, batch: &mut Batch) {
        let is_own = |ply| self.filter.side(&game.info) == Some(game.mover(ply));
        let scored = (0..game.moves.len()).map(is_own).collect();
        let condition = Condition::of_game(game).rating(rating).classified(&self.base.config.tiers);
        // So few results would only be learned by heart.
        let example = Example {
            outcome: None,
            ..example(ShardRecord { game: game.clone(), scored }, condition)
        };
        let (key, own) = (example.line.fingerprint(), self.overlap.sightings(game));
        let mut memo = Memo::new(locked(&self.memos).get(&key).cloned().unwrap_or_default());
        batch.push(&example, self.base.tables.lookups(&own), Some(&mut memo));
        locked(&self.memos).insert(key, memo.bytes().into());
    }

    /// On the latest games, each as it was and at some other rating.
    fn keep_outcomes(&self, tuned: &Transformer, games: &[GameRecord]) -> Result<Transformer> {
        let games = &games[games.len().saturating_sub(GAMES_FOR_OUTCOMES)..];
        with_outcomes_of(self.base, tuned, games.len(), |index| {
            let mut batch = Batch::new(&self.base.config.model);
            for rating in [None, Some(800 + 400 * (index % 5) as u16)] {
                self.add(&games[index], rating, &mut batch);
            }
            batch
        })
    }
}

/// Tunes all weights gently on the player's own moves, and keeps their running mean.
struct Tuner<'a> {
    lessons: &'a Lessons<'a>,
    trainer: Trainer,
    mean: HashMap<String, Tensor>,
    /// How far the mean moves toward the weights in a step.
    pull: f64,
    step: u64,
}

impl<'a> Tuner<'a> {
    /// The mean starts at the base, and reaches back about a third of a pass over so many games.
    fn new(lessons: &'a Lessons, games: usize) -> Result<Self> {
        let base = lessons.base;
        let trainer = Trainer::new(&config(base), base.parameters.clone(), &Compute::CPU)?;
        let pull = 1.0 / (games.div_ceil(GAMES_PER_STEP) as f64 / 3.0).max(WARM_UP_STEPS);
        Ok(Self { lessons, trainer, mean: base.parameters.to_tensors()?, pull, step: 0 })
    }

    fn pass(&mut self, games: &[&GameRecord], monitor: &Monitor) -> Result<Model> {
        let (base, lessons) = (self.lessons.base, self.lessons);
        let examples = |game: &&GameRecord, batch: &mut Batch| {
            lessons.add(game, None, batch);
            Ok(())
        };
        let collator = Collator::new(&config(base), &Compute::CPU);
        monitor.report(Progress::Total(games.len() as u64));
        for (done, games) in (0..).step_by(GAMES_PER_STEP).zip(games.chunks(GAMES_PER_STEP)) {
            monitor.report(Progress::Done(done));
            monitor.check()?;
            self.step += 1;
            let global = collator.collate(games, |game| game.moves.len(), examples)?;
            let rate = (self.step as f64 / WARM_UP_STEPS).min(1.0);
            self.trainer.step(&ProcessGroup::alone(), &global, self.step, rate)?;
            self.trainer.take_stats()?;
            for (name, tensor) in self.trainer.learner.weights()? {
                if let Some(mean) = self.mean.get_mut(&name) {
                    *mean = blend(mean, &tensor, self.pull)?;
                }
            }
        }
        Transformer::new(base.config.clone(), &self.mean, base.tables.clone()).map(Model::of)
    }
}

/// The latest games first judge how long to tune and how to count, and then are learned too.
pub fn fit(
    base: &Model,
    player: &PlayerGames,
    seed: u64,
    monitor: &Monitor,
) -> Result<(Model, FitReport)> {
    let (PlayerGames { filter, games, duplicates, .. }, fitted) = (player, player.player());
    let (name, count) = (&fitted.name, games.len());
    require!(
        count >= FEWEST_GAMES,
        NoGames,
        "{name} has {count} games; fitting needs at least {FEWEST_GAMES}"
    );
    let (earlier, latest) = games.split_at(count - (count / 5).min(MOST_HELD_OUT));
    let bits = |model: &Model| Scoring::new(model).bits_per_ply(latest, filter);
    let theirs = |model: &Model, habits, player: &FittedPlayer| {
        let Transformer { config, parameters, tables, .. } = &*model.transformer;
        let mut config = config.renewed();
        config.player = Some(player.clone());
        Transformer::new(config, &parameters.to_tensors()?, tables.with_habits(habits)?)
            .map(Model::of)
    };
    let (start, overlap) = (theirs(base, None, &fitted)?, Overlap::new(&base.transformer.tables)?);
    let lessons = Lessons { base: &start.transformer, filter, overlap, memos: Mutex::default() };
    let bits_before = bits(&base.unthinking())?;
    let (mut best, mut best_bits, mut passes) = (start.clone(), bits(&start)?, 0);
    let (mut tuner, mut random) =
        (Tuner::new(&lessons, earlier.len())?, ChaCha8Rng::seed_from_u64(seed));
    for pass in 1..=MOST_PASSES {
        let candidate = tuner.pass(&roughly_by_date(earlier, &mut random), monitor)?;
        let candidate_bits = bits(&candidate)?;
        monitor.report(Progress::Pass { number: pass, bits_per_ply: candidate_bits });
        if candidate_bits >= best_bits {
            break;
        }
        (best, best_bits, passes) = (candidate, candidate_bits, pass);
    }

    let record = Record::new(games, filter);
    let memory = record.best_memory(&Scoring::new(&best).score_all(latest, filter, monitor)?);
    let habits = |games| memory.map(|it| record.habits(games, it));
    let bits_after = bits(&theirs(&best, habits(earlier.len()), &fitted)?)?;
    // From the start again, since one more look at the earlier games would overfit.
    let mut tuner = Tuner::new(&lessons, count)?;
    for _ in 0..passes {
        best = tuner.pass(&roughly_by_date(games, &mut random), monitor)?;
    }
    let best = Model::of(lessons.keep_outcomes(&best.transformer, games)?);
    let best =
        Model { transformer: theirs(&best, habits(count), &fitted)?.transformer, ..base.clone() };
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
