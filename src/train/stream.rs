//! The endless stream of training games. Its whole state is the number of draws made.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};
use rand::Rng;
use rand_chacha::ChaCha8Rng;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::recipe::{DataSettings, Recipe};
use super::shuffle::permute;
use crate::chess::{GameInfo, Line, Termination, Tier};
use crate::data::{Dataset, Keep, REFERENCE_MAX_PLIES, Record, Summary};
use crate::model::{Condition, Example};

/// A game that has been chosen, but not yet replayed.
pub struct Draw {
    pub plies: usize,
    index: u64,
    random: ChaCha8Rng,
}

pub struct Stream<'a> {
    dataset: &'a Dataset,
    settings: &'a DataSettings,
    /// A model that cannot see the board can learn nothing from a set-up position.
    sighted: bool,
    /// For players over the cap, by the hash of their name: the share of their games to use.
    capped: HashMap<u64, f64>,
    pub tier_a_share: f32,
}

fn player_keys(info: &GameInfo) -> impl Iterator<Item = u64> {
    let named = info.players.iter().filter(|player| !player.name.is_empty());
    named.map(|player| xxh3_64(player.name.as_bytes()))
}

impl<'a> Stream<'a> {
    pub fn new(dataset: &'a Dataset, recipe: &'a Recipe) -> Result<Self> {
        let (settings, sighted) = (&recipe.data, recipe.model.sight.is_some());
        ensure!(
            dataset.len() > 0,
            "the data has no training games; prepare it with a smaller --validation"
        );
        let mut stream =
            Self { dataset, settings, sighted, capped: HashMap::new(), tier_a_share: 0.5 };
        if let Some(cap) = settings.games_per_player {
            let mut counts = HashMap::<u64, u32>::new();
            for index in 0..dataset.len() {
                player_keys(&dataset.summary(index)?.info)
                    .for_each(|key| *counts.entry(key).or_default() += 1);
            }
            let over = counts.into_iter().filter(|&(_, count)| count > cap);
            stream.capped =
                over.map(|(key, count)| (key, f64::from(cap) / f64::from(count))).collect();
        }
        // One game of each tier is added, so that the mixture rules out neither.
        let mut tiers = [1.0, 1.0];
        for index in (0..dataset.len()).step_by(1 + (dataset.len() / 1_000_000) as usize) {
            let summary = dataset.summary(index)?;
            if let Some(tier) = dataset.tiers.of(&summary.info) {
                tiers[tier as usize] += stream.chance(&summary, 1.0);
            }
        }
        stream.tier_a_share = (tiers[Tier::A as usize] / (tiers[0] + tiers[1])) as f32;
        Ok(stream)
    }

    /// The chance that a game is used when its turn comes.
    fn chance(&self, summary: &Summary, progress: f64) -> f64 {
        let info = &summary.info;
        let tier = self.dataset.tiers.of(info);
        let in_tiers = tier.is_some() && summary.plies <= REFERENCE_MAX_PLIES;
        if (summary.has_setup && !self.sighted) || (self.settings.keep == Keep::Tiers && !in_tiers)
        {
            return 0.0;
        }
        let [first, last] = self.settings.early_games;
        let era = if info.date.is_early() { first + (last - first) * progress } else { 1.0 };
        let strength = self.settings.tier_games[tier.map_or(2, |tier| tier as usize)];
        era * strength
            * player_keys(info).filter_map(|key| self.capped.get(&key)).fold(1.0, |a, &b| b.min(a))
    }

    /// The games of one step. `position` counts the draws made, used or not.
    pub fn draw_step(&self, position: &mut u64, progress: f64) -> Result<Vec<Draw>> {
        let (games, seed) = (self.dataset.len(), self.settings.seed);
        let (mut draws, mut plies, mut last_used) = (vec![], 0, *position);
        while plies < self.settings.plies_per_step {
            let epoch_key = xxh3_64_with_seed(&(*position / games).to_le_bytes(), seed);
            let index = permute(*position % games, games, epoch_key);
            let mut random = crate::random::stream(seed, *position);
            *position += 1;
            let summary = self.dataset.summary(index)?;
            if random.random::<f64>() < self.chance(&summary, progress) {
                plies += summary.plies;
                last_used = *position;
                draws.push(Draw { plies: summary.plies, index, random });
            } else if *position - last_used > 2 * games + 1_000_000 {
                bail!("the config's [data] settings leave no game of this data to train on");
            }
        }
        Ok(draws)
    }

    pub fn examples(&self, draw: &Draw) -> Result<Vec<Example>> {
        let record = self.dataset.record(draw.index)?;
        let known = Condition::of_game(&record.game.info, &self.dataset.tiers);
        let mut random = draw.random.clone();
        let told = match random.random::<f64>() - self.settings.unconditioned {
            ..0.0 => Condition::default(),
            roll if roll < self.settings.tier_only => Condition::of_tier(known.tier),
            _ => known,
        };
        // The era is never dropped, so that a model told nothing plays as people do today.
        let whole = example(record, Condition { early: known.early, ..told });
        let is_cut = random.random::<f64>() < self.settings.without_history;
        Ok(if is_cut { pieces(&whole, &mut random) } else { vec![whole] })
    }
}

pub fn example(Record { game, scored }: Record, condition: Condition) -> Example {
    let GameInfo { result, termination, .. } = game.info;
    // A loss on time says little about the position.
    let outcome =
        result.filter(|_| !matches!(termination, Termination::Time | Termination::Abandoned));
    Example { line: Line::new(game.start(), &game.moves), condition, scored, result, outcome }
}

/// The same plies as short sequences that each start from a bare position.
fn pieces(whole: &Example, random: &mut impl Rng) -> Vec<Example> {
    let (moves, mut pieces, mut start) = (whole.line.moves(), vec![], 0);
    while start < moves.len() {
        let length = if random.random_bool(0.7) { 1 } else { random.random_range(2..6) };
        let end = moves.len().min(start + length);
        pieces.push(Example {
            line: Line::new(whole.line.position_at(start).clone(), &moves[start..end]),
            scored: whole.scored[start..end].to_vec(),
            result: whole.result.filter(|_| end == moves.len()),
            ..*whole
        });
        start = end;
    }
    pieces
}
