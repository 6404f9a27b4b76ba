//! From PGN to a folder of shards.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use derive_setters::Setters;
use rayon::prelude::*;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::manifest::{FORMAT_VERSION, MANIFEST, Manifest, UNFINISHED};
use super::reader::{Batches, InputChanged};
use super::shard::{ShardRecord, ShardWriter};
use super::unfinished::{self, ShardCounts, Unfinished};
use super::{Games, Keep, Source, Tally};
use crate::base::{Error, ErrorKind, Mark, Monitor, OrKind, Progress, files, require, require_own};
use crate::chess::{GameRecord, Tier, vocab};

const LABELS: [&str; 2] = ["train", "validation"];

/// Turns games into a data folder for [`Training`](crate::Training), on all cores and in flat memory.
///
/// After an interrupted run, the same job keeps the finished shards and goes on.
///
/// ```
/// use plywood::{Games, Monitor, Preparing};
///
/// # let scratch = tempfile::tempdir().unwrap();
/// # let folder = scratch.path();
/// let prepared = Preparing::new(folder).run(&Games::example(), &Monitor::new())?;
/// assert_eq!(prepared.kept, 300);
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug, Setters)]
pub struct Preparing {
    #[setters(skip)]
    out: PathBuf,
    /// The share of games held out, from 0 to 1. 0.01 by default.
    validation: f64,
    /// Leave moves made with fewer seconds on the clock out of the loss.
    min_clock: u32,
    /// The most that an interrupted run loses, from 1 to 2048. 256 by default.
    shard_megabytes: u16,
    /// Replace a finished data folder, once the new shards are complete.
    overwrite: bool,
}

impl Preparing {
    /// Into this folder. It keeps every game but bots' and cheats', unless [`Games`] says otherwise.
    pub fn new(out: impl Into<PathBuf>) -> Self {
        Self {
            out: out.into(),
            validation: 0.01,
            min_clock: 0,
            shard_megabytes: 256,
            overwrite: false,
        }
    }

    /// The monitor hears how many games are kept.
    pub fn run(&self, games: &Games, monitor: &Monitor) -> Result<Prepared, Error> {
        let Self { out, validation, shard_megabytes, .. } = self;
        let is_input = files::expand(&games.paths).iter().any(|path| files::is_same(path, out));
        require!(!is_input, InvalidInput, "{}: --out must not be one of the inputs", out.display());
        let is_share = (0.0..=1.0).contains(validation);
        require!(is_share, InvalidInput, "the share {validation} is not from 0 to 1");
        require!(
            (1..=2048).contains(shard_megabytes),
            InvalidInput,
            "a shard has from 1 to 2048 MB"
        );
        prepare(&games.of_people(), self, monitor).or_kind(ErrorKind::InvalidInput)
    }
}

/// What [`Preparing`] has stored.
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
    games: &'a Games,
    options: &'a Preparing,
    monitor: &'a Monitor,
    folder: &'a Path,
    open: [Option<ShardWriter>; 2],
    done: Unfinished,
}

impl Preparation<'_> {
    fn store(&mut self, batch: Vec<GameRecord>) -> Result<()> {
        let (options, counts) = (self.options, &mut self.done.counts);
        let encode = |game: GameRecord| {
            let unhurried =
                |ply| game.clock_before(ply).is_none_or(|left| left >= options.min_clock as f32);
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
            let tier = self.games.filter.tiers.unwrap_or_default().of(&record.game.info);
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
                // The latest games are known only at the input's end, so there is no place to go on from.
                if self.games.filter.last.is_none() {
                    self.done.save(self.folder)?;
                }
            }
            self.monitor.report(Progress::Done(batches.at.kept));
        }
        Ok(())
    }

    fn is_full(&self) -> bool {
        let most = usize::from(self.options.shard_megabytes) << 20;
        self.open.iter().flatten().any(|writer| writer.bytes() >= most)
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

fn prepare(games: &Games, options: &Preparing, monitor: &Monitor) -> Result<Prepared> {
    let Preparing { out: folder, validation, min_clock, .. } = options;
    if let Some(shards) = games.sources.iter().find(|source| matches!(source, Source::Shards(_))) {
        bail!("{}: this folder holds prepared shards; name the PGN files", shards.name());
    }
    require_own(
        [(MANIFEST, "\"strong_rating\""), (UNFINISHED, "\"bookmark\"")]
            .map(|it| (folder.join(it.0), Mark::Holds(it.1))),
    )?;
    let _lock = files::lock(folder)?;
    require!(
        options.overwrite || !folder.join(MANIFEST).exists(),
        AlreadyExists,
        "{} holds prepared games; --overwrite replaces them",
        folder.display()
    );
    let cannot_write = || format!("{}: cannot write", folder.display());
    let settings =
        xxh3_64(&[games.fingerprint()?, serde_json::to_vec(&(validation, min_clock))?].concat());
    let format_version = unfinished::FORMAT_VERSION;
    let done = Unfinished::find(folder, settings)
        .filter(|found| games.filter.games.is_none_or(|limit| found.bookmark.kept < limit))
        .unwrap_or(Unfinished { format_version, settings, ..Unfinished::default() });
    let start = done.bookmark.clone();
    let resumed_games = start.kept;
    if resumed_games > 0 {
        monitor.note(format_args!("keeping the {resumed_games} games of an interrupted run, and reading on to where it stopped"));
    } else if folder.join(UNFINISHED).exists() {
        monitor.note("starting over: the interrupted run in this folder had other inputs or flags, or its shards are damaged");
    }
    let mut work = Preparation { games, options, monitor, folder, open: [None, None], done };
    let mut batches = Batches::new(games, monitor, start, false);
    let outcome = work.store_all(&mut batches);
    if outcome.as_ref().is_err_and(|error| error.is::<InputChanged>()) {
        Unfinished::forget(folder)?;
        bail!("{}: {InputChanged}; run the command again, and it starts over", folder.display());
    }
    outcome?;
    let end = batches.at;
    if end.kept == 0 {
        let advice = "; --keep all keeps games of any rating, speed and length";
        let advice = if games.filter.keep == Some(Keep::Tiers) { advice } else { "" };
        return Err(end.tally.nothing_left(advice).into());
    }
    work.close_shards().with_context(cannot_write)?;
    let ([train, validation], tiers) = (work.done.shards, games.filter.tiers.unwrap_or_default());
    let manifest = Manifest { format_version: FORMAT_VERSION, tiers, train, validation };
    files::write_json(&folder.join(MANIFEST), &manifest)?;
    Unfinished::forget(folder)?;
    if remove_replaced_shards(folder, &manifest).with_context(cannot_write)? {
        monitor.note(format_args!("{}: its earlier shards are replaced", folder.display()));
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
            && name.split_once('-').is_some_and(|(label, _)| LABELS.contains(&label))
            && shard.rsplit(['-', '.']).nth(1).is_some_and(|checksum| checksum.len() == 16);
        if is_ours && !manifest.train.contains(&shard) && !manifest.validation.contains(&shard) {
            std::fs::remove_file(folder.join(name))?;
            removed = true;
        }
    }
    Ok(removed)
}
