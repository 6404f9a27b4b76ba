//! Folders of shards, opened as one numbered list of games.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::shard::{Record, Shard, Summary};
use crate::chess::Tiers;
use crate::files;

pub const MANIFEST: &str = "shards.json";
pub const FORMAT_VERSION: u32 = 1;

/// Written last, so a folder with a manifest is complete.
#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub format_version: u32,
    pub tiers: Tiers,
    pub train: Vec<String>,
    pub validation: Vec<String>,
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(MANIFEST);
        ensure!(
            path.exists(),
            "{}: no {MANIFEST} there; `plywood prepare GAMES --out DIR` makes a data folder",
            folder.display()
        );
        files::parse_versioned(&files::read(&path)?, FORMAT_VERSION)
            .with_context(|| path.display().to_string())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Split {
    Train,
    Validation,
}

struct Part {
    path: PathBuf,
    shard: Shard,
    first_game: u64,
}

pub struct Dataset {
    pub tiers: Tiers,
    parts: Vec<Part>,
    games: u64,
}

impl Dataset {
    pub fn open(folders: &[PathBuf], split: Split) -> Result<Self> {
        let mut dataset = Self { tiers: Tiers::REFERENCE, parts: vec![], games: 0 };
        for (index, folder) in folders.iter().enumerate() {
            let manifest = Manifest::read(folder)?;
            ensure!(
                index == 0 || manifest.tiers == dataset.tiers,
                "{} was prepared with other tier thresholds than {}",
                folder.display(),
                folders[0].display()
            );
            dataset.tiers = manifest.tiers;
            for name in if split == Split::Train { manifest.train } else { manifest.validation } {
                let path = folder.join(name);
                let shard = Shard::open(&path).with_context(|| path.display().to_string())?;
                let first_game = dataset.games;
                dataset.games += shard.games as u64;
                dataset.parts.push(Part { path, shard, first_game });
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

    pub fn record(&self, index: u64) -> Result<Record> {
        self.decode(index, Record::decode)
    }

    pub fn summary(&self, index: u64) -> Result<Summary> {
        self.decode(index, Summary::decode)
    }

    fn decode<T>(&self, index: u64, decode: fn(&[u8]) -> Option<T>) -> Result<T> {
        let part = &self.parts[self.parts.partition_point(|part| part.first_game <= index) - 1];
        let index = (index - part.first_game) as usize;
        let decoded = part.shard.record(index).and_then(decode);
        decoded.with_context(|| format!("{}: game {} is damaged", part.path.display(), index + 1))
    }
}
