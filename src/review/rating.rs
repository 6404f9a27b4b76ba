//! Estimating ratings from moves.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use derive_setters::Setters;
use rayon::prelude::*;
use shakmaty::Color;

use super::roster::Roster;
use super::{Accuracy, Likelihoods, RatedPlayer};
use crate::base::{Error, ErrorKind, Monitor, OrKind, Progress};
use crate::data::{Filter, Games, Repeats, Tally};
use crate::predict::Model;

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
/// let ratings = Rating::new(&Model::built_in()?).every(1).run(&Games::example().games(2), &Monitor::new())?;
/// let estimate = ratings.players[0].estimate;
/// assert!(estimate.interval[0] < estimate.rating && ratings.players.len() == 4);
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug, Setters)]
pub struct Rating {
    #[setters(skip)]
    model: Model,
    /// An estimate for every so many games of a player.
    #[setters(into)]
    every: Option<u32>,
}

impl Rating {
    /// One estimate for each player, from all their games.
    pub fn new(model: &Model) -> Self {
        Self { model: model.clone(), every: None }
    }

    /// Of every player in the games, or only of their [`player`](Games::player).
    pub fn run(&self, games: &Games, monitor: &Monitor) -> Result<Ratings, Error> {
        let (Filter { players, .. }, done) = (&games.filter, AtomicU64::new(0));
        let mut roster = Roster::new(self.every.filter(|&games| games > 0));
        let weigh = |game: &_| {
            monitor.check()?;
            let likelihoods = Likelihoods::of_game(&self.model.transformer, game)?;
            monitor.report(Progress::Done(done.fetch_add(1, Relaxed) + 1));
            Ok(likelihoods)
        };
        let tally = games.by_side().with_repeats(Repeats::Skipped).read(monitor, |batch| {
            let likelihoods: Vec<_> = batch.par_iter().map(weigh).collect::<Result<_>>()?;
            for (sides, game) in likelihoods.iter().zip(&batch) {
                let wanted = games.filter.side(&game.info);
                for side in Color::ALL {
                    if sides[side].games > 0 && wanted.is_none_or(|wanted| wanted == side) {
                        roster.add(&game.info.players[side], players.first(), &sides[side]);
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
