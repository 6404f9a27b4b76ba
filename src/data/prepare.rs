//! From PGN to a folder of shards.

use std::path::Path;

use anyhow::{Context, Result, bail};
use rayon::prelude::*;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::dataset::{FORMAT_VERSION, MANIFEST, Manifest};
use super::shard::{Record, ShardWriter};
use super::{Games, Keep, Source, Tally};
use crate::chess::{Game, Tier};
use crate::{files, vocab};

const SHARD_BYTES: usize = 256 << 20;

pub struct PrepareOptions {
    /// The share of games held out.
    pub validation: f64,
    /// Moves made with fewer seconds left stay out of the loss.
    pub min_clock: f32,
}

#[derive(Default, Serialize)]
pub struct Prepared {
    #[serde(flatten)]
    pub tally: Tally,
    pub kept: u64,
    pub plies: u64,
    pub unscored_plies: u64,
    pub tier_a: u64,
    pub tier_b: u64,
    pub validation_games: u64,
}

/// By the moves alone, so that copies of a game fall on the same side whatever their tags.
fn is_held_out(game: &Game, share: f64) -> bool {
    let tokens = game.moves.iter().flat_map(|&played| vocab::move_token(played).to_le_bytes());
    ((xxh3_64(&tokens.collect::<Vec<u8>>()) >> 11) as f64) < share * (1u64 << 53) as f64
}

struct SplitWriter<'a> {
    folder: &'a Path,
    label: &'static str,
    open: Option<ShardWriter>,
    names: Vec<String>,
}

impl SplitWriter<'_> {
    fn push(&mut self, record: &[u8]) -> Result<()> {
        let writer = match &mut self.open {
            Some(writer) => writer,
            None => self.open.insert(ShardWriter::create(self.folder)?),
        };
        writer.push(record)?;
        if writer.bytes() >= SHARD_BYTES { self.close() } else { Ok(()) }
    }

    /// The checksum in the name keeps an earlier run's shards whole until the manifest is replaced.
    fn close(&mut self) -> Result<()> {
        if let Some(writer) = self.open.take() {
            let (file, checksum) = writer.finish()?;
            let name = format!("{}-{:05}-{checksum:016x}.shard", self.label, self.names.len());
            files::publish(file, &self.folder.join(&name))?;
            self.names.push(name);
        }
        Ok(())
    }
}

/// `progress` is told the number of games kept so far.
pub fn prepare(
    games: &Games,
    options: &PrepareOptions,
    folder: &Path,
    progress: impl Fn(u64),
) -> Result<Prepared> {
    if let Some(shards) = games.sources.iter().find(|source| matches!(source, Source::Shards(_))) {
        bail!("{}: this folder holds prepared shards; name the PGN files", shards.name());
    }
    let _lock = files::lock(folder)?;
    let cannot_write = || format!("{}: cannot write", folder.display());
    let mut splits = ["train", "validation"].map(|label| SplitWriter {
        folder,
        label,
        open: None,
        names: vec![],
    });
    let mut prepared = Prepared::default();
    prepared.tally = games.read(|batch| {
        let encode = |game: Game| {
            let unhurried =
                |ply| game.clock_before(ply).is_none_or(|left| left >= options.min_clock);
            let record = Record { scored: (0..game.moves.len()).map(unhurried).collect(), game };
            (record.encode(), is_held_out(&record.game, options.validation), record)
        };
        for (bytes, held_out, record) in batch.into_par_iter().map(encode).collect::<Vec<_>>() {
            splits[usize::from(held_out)].push(&bytes).with_context(cannot_write)?;
            let tier = games.filter.tiers.of(&record.game.info);
            prepared.kept += 1;
            prepared.plies += record.scored.len() as u64;
            prepared.unscored_plies +=
                record.scored.iter().filter(|&&scored| !scored).count() as u64;
            prepared.tier_a += u64::from(tier == Some(Tier::A));
            prepared.tier_b += u64::from(tier == Some(Tier::B));
            prepared.validation_games += u64::from(held_out);
        }
        progress(prepared.kept);
        Ok(())
    })?;
    if prepared.kept == 0 {
        let advice = "; --keep all keeps games of any rating, speed and length";
        return Err(prepared.tally.nothing_left(if games.filter.keep == Keep::Tiers {
            advice
        } else {
            ""
        }));
    }
    splits.iter_mut().try_for_each(SplitWriter::close).with_context(cannot_write)?;
    let [train, validation] = splits.map(|split| split.names);
    let tiers = games.filter.tiers;
    let manifest = Manifest { format_version: FORMAT_VERSION, tiers, train, validation };
    files::write_json(&folder.join(MANIFEST), &manifest)?;
    remove_replaced_shards(folder, &manifest).with_context(cannot_write)?;
    Ok(prepared)
}

fn remove_replaced_shards(folder: &Path, manifest: &Manifest) -> Result<()> {
    for entry in std::fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        let is_ours = name.ends_with(".shard")
            && (name.starts_with("train-") || name.starts_with("validation-"));
        if is_ours && !manifest.train.contains(&name) && !manifest.validation.contains(&name) {
            std::fs::remove_file(folder.join(name))?;
        }
    }
    Ok(())
}
