//! From games to shards for training.

use std::path::PathBuf;

use super::{Error, ErrorKind, Games, Monitor, Prepared};
use crate::base::{OrKind, files, require};
use crate::data::{PrepareOptions, prepare};

/// Turns games into a data folder for [`Training`](crate::Training), on all cores and in flat memory.
///
/// After an interrupted run, the same job keeps the finished shards and goes on.
///
/// ```
/// use plywood::{Games, Keep, Monitor, Preparing};
///
/// # let scratch = tempfile::tempdir().unwrap();
/// # let folder = scratch.path();
/// let prepared = Preparing::new(folder).run(&Games::example().keep(Keep::All), &Monitor::new())?;
/// assert_eq!(prepared.kept, 300);
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Preparing {
    out: PathBuf,
    validation: f64,
    min_clock: u32,
    shard_megabytes: u16,
}

impl Preparing {
    /// Shards in that folder are replaced, once the new ones are complete.
    pub fn new(out: impl Into<PathBuf>) -> Self {
        Self { out: out.into(), validation: 0.01, min_clock: 0, shard_megabytes: 256 }
    }

    /// The share of games held out, from 0 to 1. 0.01 by default.
    #[must_use]
    pub fn validation(self, share: f64) -> Self {
        Self { validation: share, ..self }
    }

    /// Leave moves made with less time on the clock out of the loss.
    #[must_use]
    pub fn min_clock(self, seconds: u32) -> Self {
        Self { min_clock: seconds, ..self }
    }

    /// The most that an interrupted run loses, from 1 to 2048. 256 by default.
    #[must_use]
    pub fn shard_megabytes(self, size: u16) -> Self {
        Self { shard_megabytes: size, ..self }
    }

    /// The monitor hears how many games are kept.
    pub fn run(&self, games: &Games, monitor: &Monitor) -> Result<Prepared, Error> {
        let Self { ref out, validation, min_clock, shard_megabytes } = *self;
        let is_input = files::expand(&games.paths).iter().any(|path| files::is_same(path, out));
        require!(!is_input, InvalidInput, "{}: --out must not be one of the inputs", out.display());
        require!(
            (0.0..=1.0).contains(&validation),
            InvalidInput,
            "the share {validation} is not from 0 to 1"
        );
        require!(
            (1..=2048).contains(&shard_megabytes),
            InvalidInput,
            "a shard has from 1 to 2048 MB"
        );
        let shard_bytes = usize::from(shard_megabytes) << 20;
        let options = PrepareOptions { validation, min_clock: min_clock as f32, shard_bytes };
        prepare(&games.for_training().reader(monitor), &options, out)
            .or_kind(ErrorKind::InvalidInput)
    }
}
