//! Folders of shards, opened as one numbered list of games.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;

use super::manifest::Manifest;
use super::shard::{Shard, ShardRecord, Summary};
use crate::base::files;
use crate::chess::Tiers;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Split {
    Train,
    Validation,
}

pub(super) struct Part {
    pub path: PathBuf,
    pub shard: Shard,
    first_game: u64,
    /// Which of the folders it is in.
    pub source: usize,
}

pub struct Dataset {
    pub tiers: Tiers,
    pub sources: usize,
    pub(super) parts: Vec<Part>,
    games: u64,
}

impl Dataset {
    pub fn open(folders: &[PathBuf], split: Split) -> Result<Self> {
        // Every shard stays open.
        files::allow_many_open();
        let mut dataset =
            Self { tiers: Tiers::REFERENCE, sources: folders.len(), parts: vec![], games: 0 };
        for (index, folder) in folders.iter().enumerate() {
            let manifest = Manifest::read(folder)?;
            ensure!(
                index == 0 || manifest.tiers == dataset.tiers,
                "{} was prepared with other tier thresholds than {}",
                folder.display(),
                folders[0].display()
            );
            dataset.tiers = manifest.tiers;
            let names = if split == Split::Train { manifest.train } else { manifest.validation };
            let open = |name: &String| {
                let path = folder.join(name);
                Ok((Shard::open(&path).with_context(|| path.display().to_string())?, path))
            };
            for (shard, path) in names.par_iter().map(open).collect::<Result<Vec<_>>>()? {
                let first_game = dataset.games;
                dataset.games += shard.games;
                dataset.parts.push(Part { path, shard, first_game, source: index });
            }
        }
        Ok(dataset)
    }

    pub fn len(&self) -> u64 {
        self.games
    }

    /// Equal for the same games in the same order, wherever the folders lie.
    pub fn fingerprint(&self) -> u64 {
        let checksums = self.parts.iter().flat_map(|part| part.shard.checksum.to_le_bytes());
        xxhash_rust::xxh3::xxh3_64(&checksums.collect::<Vec<u8>>())
    }

    pub fn record(&self, index: u64) -> Result<ShardRecord> {
        self.decode(index, ShardRecord::decode)
    }

    pub fn summary(&self, index: u64) -> Result<Summary> {
        self.decode(index, Summary::decode)
    }

    pub fn for_each_summary(&self, mut visit: impl FnMut(Summary)) -> Result<()> {
        self.parts.iter().try_for_each(|part| {
            let decode = |bytes: &[u8]| Summary::decode(bytes).context("a game is damaged");
            let visited = part.shard.for_each_record(|bytes| decode(bytes).map(&mut visit));
            visited.with_context(|| part.path.display().to_string())
        })
    }

    /// Which of the folders a game is in.
    pub fn source(&self, index: u64) -> usize {
        self.parts[self.locate(index).0].source
    }

    /// A game's part, and its index there.
    pub(super) fn locate(&self, index: u64) -> (usize, u64) {
        let part = self.parts.partition_point(|part| part.first_game <= index) - 1;
        (part, index - self.parts[part].first_game)
    }

    fn decode<T>(&self, index: u64, decode: fn(&[u8]) -> Option<T>) -> Result<T> {
        let (part, index) = self.locate(index);
        let part = &self.parts[part];
        let decoded = part.shard.record(index).and_then(|it| decode(&it).context("it is damaged"));
        decoded.with_context(|| format!("{}: game {}", part.path.display(), index + 1))
    }
}
