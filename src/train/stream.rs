//! The endless stream of training games. Its whole state is the number of draws made.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use rand::Rng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::ProcessGroup;
use super::census::{Census, Overlap};
use super::collator::deal;
use super::config::{DataSettings, TrainingConfig};
use super::shuffle::permute;
use crate::chess::{GameInfo, Line, Participant, Termination, Tier};
use crate::data::{Dataset, FactStore, Keep, REFERENCE_MAX_PLIES, ShardRecord, Summary};
use crate::model::inputs::{Memo, Sighting};
use crate::model::{Batch, Condition, Example, Tables};

/// The games looked at for the share of tier A.
const SAMPLED_GAMES: u64 = 100_000;
/// More than most games have, so that few games are looked at in vain.
const LONG_GAME_PLIES: usize = 90;

/// A game that has been chosen, but not yet replayed.
#[derive(Clone, Copy)]
pub struct Draw {
    pub plies: usize,
    position: u64,
}

/// The games of one step.
pub struct Drawn {
    /// This member's share.
    pub own: Vec<Draw>,
    /// Of all the shares.
    pub plies: usize,
    /// The draws made so far, used or not.
    pub position: u64,
}

pub struct GameStream<'a> {
    dataset: &'a Dataset,
    pub facts: FactStore<'a>,
    settings: &'a DataSettings,
    /// A model that cannot see the board can learn nothing from a set-up position.
    sighted: bool,
    /// Of the players over a cap, by the hash of their name.
    games_of: HashMap<u64, u32>,
    /// For each data folder.
    source_chances: Vec<f64>,
    pub tier_a_share: f32,
    /// An estimate, for the middle of the run.
    pub plies_per_pass: f64,
    tables: Tables,
    /// If the counts among those are of these very games.
    census: Option<Census<'a>>,
    /// If they are not.
    overlap: Option<Overlap>,
}

fn player_keys(info: &GameInfo) -> impl Iterator<Item = u64> {
    let named = info.players.iter().filter(|player| !player.name.is_empty());
    named.map(|player| xxh3_64(player.name.as_bytes()))
}

impl<'a> GameStream<'a> {
    /// `facts` is the budget of the [`FactStore`], and its folder.
    pub fn new(
        dataset: &'a Dataset,
        config: &'a TrainingConfig,
        facts: (u64, Option<&Path>),
    ) -> Result<Self> {
        let (settings, sighted) = (&config.data, config.model.sight.is_some());
        ensure!(
            dataset.len() > 0,
            "the data has no training games; prepare it with a smaller --validation"
        );
        let (weights, sources) = (&settings.weights, dataset.sources);
        ensure!(
            weights.is_empty() || weights.len() == sources,
            "give one weight for each data folder: {sources}, and not {}",
            weights.len()
        );
        ensure!(weights.is_empty() || weights.iter().any(|&it| it > 0.0), "every weight is 0");
        let heaviest = weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let source_chances = (0..sources)
            .map(|source| weights.get(source).map_or(1.0, |it| it / heaviest))
            .collect();
        let mut stream = Self {
            dataset,
            facts: FactStore::new(
                dataset,
                config.model.inputs_version.into(),
                if sighted { facts.0 } else { 0 },
                facts.1,
            ),
            settings,
            sighted,
            source_chances,
            games_of: HashMap::new(),
            tier_a_share: 0.5,
            plies_per_pass: 0.0,
            tables: Tables::default(),
            census: None,
            overlap: None,
        };
        if let Some(cap) =
            settings.games_per_player.into_iter().chain(settings.scored_games_per_player).min()
        {
            let mut counts = HashMap::<u64, u32>::new();
            dataset.for_each_summary(|summary| {
                player_keys(&summary.info).for_each(|key| *counts.entry(key).or_default() += 1);
            })?;
            counts.retain(|_, count| *count > cap);
            stream.games_of = counts;
        }
        // One game of each tier is added, so that the mixture rules out neither.
        let mut tiers = [1.0, 1.0];
        let stride = 1 + (dataset.len() / SAMPLED_GAMES) as usize;
        for index in (0..dataset.len()).step_by(stride) {
            let summary = dataset.summary(index)?;
            let chance = stream.source_chance(index) * stream.chance(&summary, 0.5);
            stream.plies_per_pass += chance * (stride * summary.plies) as f64;
            if let Some(tier) = dataset.tiers.of(&summary.info) {
                tiers[tier as usize] += stream.source_chance(index) * stream.chance(&summary, 1.0);
            }
        }
        stream.tier_a_share = (tiers[Tier::A as usize] / (tiers[0] + tiers[1])) as f32;
        Ok(stream)
    }

    /// Those of the model that learns.
    pub fn set_tables(&mut self, tables: &Tables) -> Result<()> {
        let is_own = tables.counts().is_some_and(|it| it.source == self.dataset.fingerprint());
        self.overlap = (!is_own).then(|| Overlap::new(tables)).transpose()?;
        self.census = is_own.then(|| Census::new(self.dataset)).transpose()?;
        self.facts.salt = tables.nnue_fingerprint()?;
        self.tables = tables.clone();
        Ok(())
    }

    fn source_chance(&self, index: u64) -> f64 {
        self.source_chances[self.dataset.source(index)]
    }

    /// The share of a player's games that a cap lets through.
    fn share_within(&self, cap: Option<u32>, player: &Participant) -> f64 {
        let games = self.games_of.get(&xxh3_64(player.name.as_bytes()));
        cap.zip(games).map_or(1.0, |(cap, &games)| (f64::from(cap) / f64::from(games)).min(1.0))
    }

    /// Or a model would know a prolific player by their rating and their clock, and play like them.
    fn unscore_the_prolific(&self, record: &mut ShardRecord, random: &mut impl Rng) {
        let DataSettings { games_per_player, scored_games_per_player, .. } = *self.settings;
        for (side, player) in record.game.info.players.as_ref().zip_color() {
            let share = self.share_within(scored_games_per_player, player)
                / self.share_within(games_per_player, player);
            if share < 1.0 && !random.random_bool(share) {
                let first = usize::from(record.game.mover(0) != side);
                record.scored.iter_mut().skip(first).step_by(2).for_each(|it| *it = false);
            }
        }
    }

    /// The chance that a game of the heaviest source is used when its turn comes.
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
        let ratings: Vec<u32> = info.ratings().into_iter().flatten().map(u32::from).collect();
        let rating = ratings.iter().sum::<u32>() / ratings.len().max(1) as u32;
        let band = self.settings.rating_bands.iter().rfind(|band| u32::from(band.0) <= rating);
        era * strength
            * band.map_or(1.0, |band| band.1)
            * info
                .players
                .iter()
                .map(|it| self.share_within(self.settings.games_per_player, it))
                .fold(1.0, f64::min)
    }

    /// The game whose turn it is, the roll that decides whether it is used, and the rolls after it.
    fn turn(&self, position: u64) -> (u64, f64, ChaCha8Rng) {
        let (games, seed) = (self.dataset.len(), self.settings.seed);
        let epoch_key = xxh3_64_with_seed(&(position / games).to_le_bytes(), seed);
        let mut random = crate::base::random::stream(seed, position);
        (permute(position % games, games, epoch_key), random.random(), random)
    }

    /// Zero for a game that is passed over.
    fn plies_used(&self, position: u64, progress: f64) -> Result<usize> {
        let (index, roll, _) = self.turn(position);
        let source_chance = self.source_chance(index);
        if roll >= source_chance {
            return Ok(0);
        }
        let summary = self.dataset.summary(index)?;
        Ok(if roll < source_chance * self.chance(&summary, progress) { summary.plies } else { 0 })
    }

    /// The step's games are the same for a group of any size, but each member reads only a share.
    pub fn draw_step(
        &self,
        group: &ProcessGroup,
        mut position: u64,
        progress: f64,
    ) -> Result<Drawn> {
        let wanted = self.settings.plies_per_step;
        let (mut draws, mut plies, mut last_used) = (vec![], 0, position);
        while plies < wanted {
            let in_vain = position - last_used;
            if in_vain > 2 * self.dataset.len() + 1_000_000 {
                bail!("the config's [data] settings leave no game of this data to train on");
            }
            let count = (wanted - plies) / LONG_GAME_PLIES + 8 + in_vain.min(1 << 16) as usize;
            // On all cores, so that a disk has many requests at once.
            let (first, rank, size) = (position, group.rank, group.size);
            let look = |offset: usize| match offset % size == rank {
                true => Ok(self.plies_used(first + offset as u64, progress)? as f32),
                false => Ok(0.0),
            };
            let own =
                (0..count).into_par_iter().with_min_len(16).map(look).collect::<Result<_>>()?;
            for used in group.sum(own).into_iter().map(|used| used as usize) {
                if plies >= wanted {
                    break;
                }
                if used > 0 {
                    draws.push(Draw { plies: used, position });
                    (plies, last_used) = (plies + used, position);
                }
                position += 1;
            }
        }
        let shares = deal(&draws, |draw| draw.plies, group.size);
        let own = shares.get(group.rank).into_iter().flatten().map(|&&draw| draw).collect();
        Ok(Drawn { own, plies, position })
    }

    /// With the game's own moves among the model's counts.
    pub fn examples(&self, draw: &Draw) -> Result<(Vec<Example>, Vec<Sighting>)> {
        let (index, _, mut random) = self.turn(draw.position);
        let mut record = self.dataset.record(index)?;
        self.unscore_the_prolific(&mut record, &mut random);
        let known = Condition::of_game(&record.game).classified(&self.dataset.tiers);
        // The era is never dropped, so that a model told nothing plays as people do today.
        let told = match random.random::<f64>() - self.settings.unconditioned {
            ..0.0 => known.reduced_to(None),
            roll if roll < self.settings.tier_only => known.reduced_to(known.tier),
            _ => known,
        };
        let own = self.census.as_ref().map(|census| census.sightings(index, &record.game));
        let own = own.or_else(|| Some(self.overlap.as_ref()?.sightings(&record.game)));
        let whole = example(record, told);
        let is_cut = random.random::<f64>() < self.settings.without_history;
        let mut examples = if is_cut { pieces(&whole, &mut random) } else { vec![whole] };
        for Example { line, .. } in &mut examples {
            line.set_number_unknown(is_cut && random.random());
            if told != known {
                line.keep_clocks(0..0);
            } else if random.random_bool(self.settings.without_clocks) {
                // An engine that joins a game, or a game that is played on, has only some.
                let ply = random.random_range(0..=line.moves().len());
                line.keep_clocks(
                    [0..0, 0..0, 0..ply, ply..usize::MAX][random.random_range(0..4)].clone(),
                );
            }
        }
        Ok((examples, own.unwrap_or_default()))
    }

    pub fn add(&self, draw: &Draw, batch: &mut Batch) -> Result<()> {
        let (examples, own) = self.examples(draw)?;
        let lookups = self.tables.lookups(&own);
        let slot = self.facts.slot(self.turn(draw.position).0);
        let mut memo = slot.as_ref().map(|slot| Memo::new(slot.read().unwrap_or_default()));
        let is_new = memo.as_ref().is_some_and(|memo| memo.bytes().is_empty());
        examples.iter().for_each(|example| batch.push(example, lookups, memo.as_mut()));
        if let Some((slot, memo)) = slot.zip(memo).filter(|_| is_new) {
            slot.write(memo.bytes());
        }
        Ok(())
    }
}

pub fn example(ShardRecord { game, scored }: ShardRecord, condition: Condition) -> Example {
    let GameInfo { result, termination, .. } = game.info;
    // A loss on time says little about the position.
    let outcome =
        result.filter(|_| !matches!(termination, Termination::Time | Termination::Abandoned));
    let seconds =
        (0..game.clocks.len()).map(|ply| game.thinking_time(ply).filter(|_| scored[ply])).collect();
    Example { line: Line::of_game(&game), condition, scored, seconds, result, outcome }
}

/// The same plies as short sequences that each start from a bare position.
fn pieces(whole: &Example, random: &mut impl Rng) -> Vec<Example> {
    let (moves, mut pieces, mut start) = (whole.line.moves(), vec![], 0);
    while start < moves.len() {
        let length = if random.random_bool(0.7) { 1 } else { random.random_range(2..6) };
        let end = moves.len().min(start + length);
        pieces.push(Example {
            line: whole.line.part(start..end),
            seconds: whole.seconds.get(start..end).unwrap_or_default().into(),
            scored: whole.scored[start..end].to_vec(),
            result: whole.result.filter(|_| end == moves.len()),
            ..*whole
        });
        start = end;
    }
    pieces
}
