//! Games one at a time.

use super::pgn::all_tags;
use super::{Batches, Games, Reason, Tally, Written};
use crate::base::{Error, ErrorKind, Monitor, OrKind};
use crate::chess::Game;

/// Every game with its text, the skipped ones too, until the first error.
pub struct WrittenGames {
    batches: Batches,
    waiting: std::vec::IntoIter<Written>,
    has_failed: bool,
}

impl WrittenGames {
    pub fn new(games: &Games, monitor: &Monitor) -> Self {
        let batches = Batches::new(games, monitor, Default::default(), true);
        Self { batches, waiting: Default::default(), has_failed: false }
    }

    /// Up to `most`, and none only at the end.
    pub fn next(&mut self, most: usize) -> Result<Vec<Written>, Error> {
        while self.waiting.len() == 0 && !self.has_failed {
            let batch = self.batches.next_written().inspect_err(|_| self.has_failed = true);
            let Some(batch) = batch.or_kind(ErrorKind::InvalidData)? else { break };
            self.waiting = batch.into_iter();
        }
        Ok(self.waiting.by_ref().take(most).collect())
    }

    pub fn tally(&self) -> &Tally {
        &self.batches.at.tally
    }

    /// So far, with those that are still waiting.
    pub fn kept(&self) -> u64 {
        self.batches.at.kept - self.tally().skipped.get(&Reason::OtherPart).unwrap_or(&0)
    }
}

/// The iterator of [`Games::iter`].
pub struct GameIter {
    pub(super) written: WrittenGames,
}

impl GameIter {
    /// What has been read and skipped. It runs ahead of the iterator, and is whole at its end.
    pub fn tally(&self) -> &Tally {
        self.written.tally()
    }
}

impl Iterator for GameIter {
    type Item = Result<Game, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            match self.written.next(1).map(|mut one| one.pop()).transpose()? {
                Ok(Written { game: None, .. }) => {}
                Ok(Written { text, game: Some(game), .. }) => {
                    return Some(Ok(Game::of(game, all_tags(&text))));
                }
                Err(error) => return Some(Err(error)),
            }
        }
    }
}
