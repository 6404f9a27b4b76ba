//! The record from which an interrupted `prepare` goes on.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::manifest::UNFINISHED;
use super::reader::Bookmark;
use super::shard::Shard;
use crate::base::files;

pub const FORMAT_VERSION: u32 = 1;

/// What a data folder holds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ShardCounts {
    /// Of all the games.
    pub plies: u64,
    /// Those that stay out of the loss, since they were hurried.
    pub unscored_plies: u64,
    /// Games of tier A.
    pub tier_a: u64,
    /// Games of tier B.
    pub tier_b: u64,
    /// Games that are held out.
    pub validation_games: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Unfinished {
    pub format_version: u32,
    /// A hash of the inputs' names and of the flags that shape the shards.
    pub settings: u64,
    /// The shards hold the games before it.
    pub bookmark: Bookmark,
    pub counts: ShardCounts,
    /// For training, and for validation.
    pub shards: [Vec<String>; 2],
}

impl Unfinished {
    /// `None` unless it has these settings and its shards are whole. Starting over is always right.
    pub fn find(folder: &Path, settings: u64) -> Option<Self> {
        let json = files::read_small(&folder.join(UNFINISHED)).ok()?;
        let found: Self = files::parse_versioned(&json, FORMAT_VERSION).ok()?;
        let is_whole = |name: &String| Shard::open(&folder.join(name)).is_ok();
        (found.settings == settings && found.shards.iter().flatten().all(is_whole)).then_some(found)
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        files::write_json(&folder.join(UNFINISHED), self)
    }

    pub fn forget(folder: &Path) -> Result<()> {
        let path = folder.join(UNFINISHED);
        if path.exists() {
            fs::remove_file(&path).with_context(|| path.display().to_string())?;
        }
        Ok(())
    }
}
