//! The list of a data folder's shards.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::base::files;
use crate::chess::Tiers;

/// Stands in for the manifest while `prepare` is at work.
pub const UNFINISHED: &str = "unfinished.json";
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

pub fn holds_shards(folder: &Path) -> bool {
    [MANIFEST, UNFINISHED].iter().any(|name| folder.join(name).exists())
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(MANIFEST);
        ensure!(
            path.exists() || !holds_shards(folder),
            "{}: `plywood prepare` did not finish there; the same command goes on with it",
            folder.display()
        );
        ensure!(
            path.exists(),
            "{}: no {MANIFEST} there; `plywood prepare GAMES --out DIR` makes a data folder",
            folder.display()
        );
        files::parse_versioned(&files::read(&path)?, FORMAT_VERSION)
            .with_context(|| path.display().to_string())
    }
}
