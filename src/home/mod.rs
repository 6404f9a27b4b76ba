//! All that a player keeps: games, people, reviews, cards to practise, studies and preparations.

mod cards;
mod collection;
mod database;
mod fetched;
mod import;
mod migration;
mod people;
mod played;
mod practice;
mod preparations;
mod queue;
mod records;
mod reviews;
mod studies;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

pub use self::cards::Verdict;
pub use self::collection::{Among, CollectedGame, Found, Overview};
use self::database::Database;
pub use self::import::Whose;
pub use self::people::Person;
pub use self::played::{Action, Played};
pub use self::preparations::{Preparation, PreparationRow};
pub use self::queue::{Queue, Wish};
pub use self::records::{Listed, new_id};
pub use self::reviews::{DrillState, ReviewRow, StoredReview};
pub use self::studies::Study;
use crate::base::files;
use crate::predict::Model;

type Clock = Box<dyn Fn() -> SystemTime + Send + Sync>;

/// A folder with a database in it. Several processes may have it open.
pub struct Home {
    pub model: Model,
    folder: PathBuf,
    database: Database,
    clock: Clock,
    fitted: people::Loaded,
    players: played::Players,
}

impl Home {
    pub fn open(folder: &Path, model: Model) -> Result<Self> {
        let mut builder = fs::DirBuilder::new();
        // One's games are nobody else's to read.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        let lock = builder.recursive(true).create(folder).and_then(|()| files::open_lock(folder));
        let _lock = (lock.and_then(|file| file.lock().map(|()| file)))
            .with_context(|| format!("{}: cannot write", folder.display()))?;
        let database = Database::open(folder.join("home.sqlite"))?;
        migration::take_in(folder, &database)?;
        let (clock, (fitted, players)) = (Box::new(SystemTime::now), Default::default());
        Ok(Self { model, folder: folder.into(), database, clock, fitted, players })
    }

    /// Seconds since 1970.
    fn now(&self) -> u64 {
        (self.clock)().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs()
    }
}
