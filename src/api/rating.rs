//! Estimating ratings from moves.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use rayon::prelude::*;
use shakmaty::Color;

use super::{Accuracy, Error, ErrorKind, Games, Model, Monitor, Progress, RatedPlayer, Tally};
use crate::base::OrKind;
use crate::review::{Evidence, Roster};

/// What [`Rating`] has estimated.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ratings {
    /// In the order of their first games.
    pub players: Vec<RatedPlayer>,
    /// `None` without rating tags.
    pub accuracy: Option<Accuracy>,
    /// What became of the games that were read.
    pub tally: Tally,
}

/// Estimates each player's rating from their moves alone, on all cores.
///
/// ```
/// use plywood::{Games, Model, Monitor, Rating};
///
/// let ratings = Rating::new(&Model::built_in()?).every(1).run(&Games::example().limit(2), &Monitor::new())?;
/// let estimate = ratings.players[0].estimate;
/// assert!(estimate.interval[0] < estimate.rating && ratings.players.len() == 4);
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Rating {
    model: Model,
    every: Option<u32>,
}

impl Rating {
    /// One estimate for each player, from all their games.
    pub fn new(model: &Model) -> Self {
        Self { model: model.clone(), every: None }
    }

    /// An estimate for every so many games of a player.
    #[must_use]
    pub fn every(self, games: impl Into<Option<u32>>) -> Self {
        Self { every: games.into().filter(|&games| games > 0), ..self }
    }

    /// Of every player in the games, or only of their [`player`](Games::player).
    pub fn run(&self, games: &Games, monitor: &Monitor) -> Result<Ratings, Error> {
        let (reader, done) = (games.reader(monitor), AtomicU64::new(0));
        let mut roster = Roster::new(self.every);
        let weigh = |game: &_| {
            monitor.check()?;
            let evidence = Evidence::of_game(&self.model.loaded, game)?;
            monitor.report(Progress::Done(done.fetch_add(1, Relaxed) + 1));
            Ok(evidence)
        };
        let tally = reader.read(|batch| {
            let evidence: Vec<_> = batch.par_iter().map(weigh).collect::<Result<_>>()?;
            for (sides, game) in evidence.iter().zip(&batch) {
                let wanted = reader.filter.player.as_ref().and_then(|name| game.info.side_of(name));
                for side in Color::ALL {
                    if sides[side].games > 0 && wanted.is_none_or(|wanted| wanted == side) {
                        roster.add(&game.info.players[side], &sides[side]);
                    }
                }
            }
            Ok(())
        });
        let (tally, (players, accuracy)) = (tally.or_kind(ErrorKind::Other)?, roster.finish());
        if players.is_empty() {
            return Err(tally.nothing_left(""));
        }
        Ok(Ratings { players, accuracy, tally })
    }
}
