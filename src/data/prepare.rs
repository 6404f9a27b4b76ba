//! From PGN to a folder of shards.

use std::path::Path;

use anyhow::{Context, Result, bail};
use rayon::prelude::*;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::manifest::{FORMAT_VERSION, MANIFEST, Manifest, UNFINISHED};
use super::reader::{Batches, InputChanged};
use super::shard::{ShardRecord, ShardWriter};
use super::unfinished::{self, ShardCounts, Unfinished};
use super::{GameReader, Keep, Source, Tally};
use crate::base::{Progress, files};
use crate::chess::{GameRecord, Tier};
use crate::vocab;

const LABELS: [&str; 2] = ["train", "validation"];

pub struct PrepareOptions {
    /// The share of games held out.
    pub validation: f64,
    /// Moves made with fewer seconds left stay out of the loss.
    pub min_clock: f32,
    pub shard_bytes: usize,
}

/// What [`Preparing`](crate::Preparing) has stored.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Prepared {
    /// What became of the games that were read.
    #[serde(flatten)]
    pub tally: Tally,
    /// Games in the shards.
    pub kept: u64,
    /// What they hold.
    #[serde(flatten)]
    pub counts: ShardCounts,
    /// Those of `kept` that an interrupted run had stored.
    pub resumed_games: u64,
}

/// By the moves alone, so that copies of a game fall on the same side whatever their tags.
fn is_held_out(game: &GameRecord, share: f64) -> bool {
    let tokens = game.moves.iter().flat_map(|&played| vocab::move_token(played).to_le_bytes());
    ((xxh3_64(&tokens.collect::<Vec<u8>>()) >> 11) as f64) < share * (1u64 << 53) as f64
}

struct Preparation<'a> {
    games: &'a GameReader,
    options: &'a PrepareOptions,
    folder: &'a Path,
    open: [Option<ShardWriter>; 2],
    done: Unfinished,
}

impl Preparation<'_> {
    fn store(&mut self, batch: Vec<GameRecord>) -> Result<()> {
        let (options, counts) = (self.options, &mut self.done.counts);
        let encode = |game: GameRecord| {
            let unhurried =
                |ply| game.clock_before(ply).is_none_or(|left| left >= options.min_clock);
            let record =
                ShardRecord { scored: (0..game.moves.len()).map(unhurried).collect(), game };
            (record.encode(), is_held_out(&record.game, options.validation), record)
        };
        for (bytes, held_out, record) in batch.into_par_iter().map(encode).collect::<Vec<_>>() {
            let writer = match &mut self.open[usize::from(held_out)] {
                Some(writer) => writer,
                none => none.insert(ShardWriter::create(self.folder)?),
            };
            writer.push(&bytes)?;
            let tier = self.games.filter.tiers.of(&record.game.info);
            counts.plies += record.scored.len() as u64;
            counts.unscored_plies += record.scored.iter().filter(|&&scored| !scored).count() as u64;
            counts.tier_a += u64::from(tier == Some(Tier::A));
            counts.tier_b += u64::from(tier == Some(Tier::B));
            counts.validation_games += u64::from(held_out);
        }
        Ok(())
    }

    fn store_all(&mut self, batches: &mut Batches) -> Result<()> {
        let cannot_write = || format!("{}: cannot write", self.folder.display());
        while let Some(batch) = batches.next_games()? {
            self.store(batch).with_context(cannot_write)?;
            if self.is_full() {
                self.close_shards().with_context(cannot_write)?;
                self.done.bookmark = batches.at.clone();
                self.done.save(self.folder)?;
            }
            self.games.monitor.report(Progress::Done(batches.at.kept));
        }
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.open.iter().flatten().any(|writer| writer.bytes() >= self.options.shard_bytes)
    }

    /// Both at once, so that they end at the same game. The checksum in a name keeps an earlier
    /// run's shards whole until the manifest is replaced.
    fn close_shards(&mut self) -> Result<()> {
        for ((open, names), label) in self.open.iter_mut().zip(&mut self.done.shards).zip(LABELS) {
            if let Some(writer) = open.take() {
                let (file, checksum) = writer.finish()?;
                let name = format!("{label}-{:05}-{checksum:016x}.shard", names.len());
                files::publish(file, &self.folder.join(&name))?;
                names.push(name);
            }
        }
        Ok(())
    }
}

pub fn prepare(games: &GameReader, options: &PrepareOptions, folder: &Path) -> Result<Prepared> {
    if let Some(shards) = games.sources.iter().find(|source| matches!(source, Source::Shards(_))) {
        bail!("{}: this folder holds prepared shards; name the PGN files", shards.name());
    }
    let _lock = files::lock(folder)?;
    let cannot_write = || format!("{}: cannot write", folder.display());
    let PrepareOptions { validation, min_clock, shard_bytes: _ } = options;
    let settings = xxh3_64(format!("{} {validation} {min_clock}", games.fingerprint()).as_bytes());
    let format_version = unfinished::FORMAT_VERSION;
    let done = Unfinished::find(folder, settings)
        .filter(|found| games.limit.is_none_or(|limit| found.bookmark.kept < limit))
        .unwrap_or(Unfinished { format_version, settings, ..Unfinished::default() });
    let start = done.bookmark.clone();
    let resumed_games = start.kept;
    if resumed_games > 0 {
        games.monitor.note(format_args!("keeping the {resumed_games} games of an interrupted run, and reading on to where it stopped"));
    } else if folder.join(UNFINISHED).exists() {
        games.monitor.note("starting over: the interrupted run in this folder had other inputs or flags, or its shards are damaged");
    }
    let mut work = Preparation { games, options, folder, open: [None, None], done };
    let mut batches = games.batches(start, false);
    let outcome = work.store_all(&mut batches);
    if outcome.as_ref().is_err_and(|error| error.is::<InputChanged>()) {
        Unfinished::forget(folder)?;
        bail!("{}: {InputChanged}; run the command again, and it starts over", folder.display());
    }
    outcome?;
    let end = batches.at;
    if end.kept == 0 {
        let advice = "; --keep all keeps games of any rating, speed and length";
        let advice = if games.filter.keep == Keep::Tiers { advice } else { "" };
        return Err(end.tally.nothing_left(advice).into());
    }
    work.close_shards().with_context(cannot_write)?;
    let ([train, validation], tiers) = (work.done.shards, games.filter.tiers);
    let manifest = Manifest { format_version: FORMAT_VERSION, tiers, train, validation };
    files::write_json(&folder.join(MANIFEST), &manifest)?;
    Unfinished::forget(folder)?;
    if remove_replaced_shards(folder, &manifest).with_context(cannot_write)? {
        games.monitor.note(format_args!("{}: its earlier shards are replaced", folder.display()));
    }
    Ok(Prepared { tally: end.tally, kept: end.kept, counts: work.done.counts, resumed_games })
}

/// With their stored facts. Returns whether there were any.
fn remove_replaced_shards(folder: &Path, manifest: &Manifest) -> Result<bool> {
    let mut removed = false;
    for entry in std::fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        let shard = super::fact_store::shard_of(&name).unwrap_or_else(|| name.clone());
        let is_ours = shard.ends_with(".shard")
            && name.split_once('-').is_some_and(|(label, _)| LABELS.contains(&label));
        if is_ours && !manifest.train.contains(&shard) && !manifest.validation.contains(&shard) {
            std::fs::remove_file(folder.join(name))?;
            removed = true;
        }
    }
    Ok(removed)
}
