//! Labelled games on disk, in numbered shards, so that memory does not grow with their number.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::labels::LabelledGame;
use crate::base::files;

const MAGIC: &[u8; 8] = b"PLYWSELF";
const FORMAT_VERSION: u32 = 1;
const EXTENSION: &str = "games";

pub struct Store {
    folder: PathBuf,
    _lock: files::Lock,
}

impl Store {
    pub fn open(folder: &Path) -> Result<Self> {
        Ok(Self { _lock: files::lock(folder)?, folder: folder.into() })
    }

    /// The numbers of the shards, in order.
    pub fn numbers(&self) -> Result<Vec<u32>> {
        let entries = fs::read_dir(&self.folder)
            .with_context(|| format!("{}: cannot read", self.folder.display()))?;
        let number = |path: PathBuf| {
            path.file_stem()?.to_str()?.parse().ok().filter(|&number| self.path(number) == path)
        };
        let mut numbers: Vec<_> =
            entries.flatten().filter_map(|entry| number(entry.path())).collect();
        numbers.sort_unstable();
        Ok(numbers)
    }

    pub fn paths(&self) -> Result<Vec<PathBuf>> {
        Ok(self.numbers()?.into_iter().map(|number| self.path(number)).collect())
    }

    fn path(&self, number: u32) -> PathBuf {
        self.folder.join(format!("{number:06}.{EXTENSION}"))
    }

    pub fn write(&self, number: u32, games: &[LabelledGame]) -> Result<()> {
        files::write_atomically(&self.path(number), &encoded(games)?)
    }
}

pub fn read(path: &Path) -> Result<Vec<LabelledGame>> {
    decoded(&files::read_small(path)?)
        .with_context(|| format!("{}: not a shard of self-play", path.display()))
}

/// The magic, the version, the games in the postcard format, and a checksum of all that.
fn encoded(games: &[LabelledGame]) -> Result<Vec<u8>> {
    let mut bytes = postcard::to_extend(&(MAGIC, FORMAT_VERSION, games), vec![])?;
    bytes.extend(xxhash_rust::xxh3::xxh3_64(&bytes).to_le_bytes());
    Ok(bytes)
}

fn decoded(bytes: &[u8]) -> Result<Vec<LabelledGame>> {
    let (checked, checksum) = bytes.split_last_chunk().context("it is cut short")?;
    let (version, games) =
        postcard::take_from_bytes(checked.strip_prefix(MAGIC).context("it begins wrongly")?)?;
    files::check_version(version, FORMAT_VERSION)?;
    ensure!(
        xxhash_rust::xxh3::xxh3_64(checked).to_le_bytes() == *checksum,
        "it is damaged or cut short"
    );
    Ok(postcard::from_bytes(games)?)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::chess::GameResult;

    proptest! {
        #![proptest_config(crate::testing::seeded(100))]

        #[test]
        fn a_shard_is_read_whole_or_refused(seed: u64, plies in 0..100usize, at: prop::sample::Index, flip in 1..=255u8) {
            let games = [None, Some(GameResult::Draw)].map(|result| LabelledGame::random(seed, plies, result));
            let mut bytes = encoded(&games).unwrap();
            prop_assert_eq!(decoded(&bytes).unwrap(), games);
            let at = at.index(bytes.len());
            prop_assert!(decoded(&bytes[..at]).is_err());
            bytes[at] ^= flip;
            prop_assert!(decoded(&bytes).is_err());
        }
    }
}
