//! Which games to keep.

use serde::{Deserialize, Serialize};

use super::Reason;
use crate::chess::{GameRecord, Termination, Tiers};

pub const REFERENCE_MAX_PLIES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Keep {
    /// Games of tier A or B, from the standard start, within the ply limit
    Tiers,
    /// Games of any rating, speed and length
    All,
}

#[derive(Clone, Debug)]
pub struct Filter {
    pub keep: Keep,
    pub tiers: Tiers,
    pub max_plies: usize,
    pub player: Option<String>,
    /// Drop bots' games and games ended for cheating.
    pub humans_only: bool,
    /// Of both players, whatever `keep` is.
    pub min_rating: Option<u16>,
    pub min_seconds: Option<u32>,
}

impl Filter {
    /// Keeps all that have a move.
    pub const EVERY_GAME: Self = Self {
        keep: Keep::All,
        tiers: Tiers::REFERENCE,
        max_plies: REFERENCE_MAX_PLIES,
        player: None,
        humans_only: false,
        min_rating: None,
        min_seconds: None,
    };

    pub fn check(&self, game: &GameRecord) -> Result<(), Reason> {
        let info = &game.info;
        let require = |holds: bool, reason| if holds { Ok(()) } else { Err(reason) };
        if let Some(name) = &self.player {
            require(info.side_of(name).is_some(), Reason::OtherPlayer)?;
        }
        require(!game.moves.is_empty(), Reason::NoMoves)?;
        if self.humans_only {
            require(!info.players.iter().any(|player| player.is_bot), Reason::Bot)?;
            require(info.termination != Termination::Cheating, Reason::Cheating)?;
        }
        if self.min_rating.is_some() {
            require(info.ratings().iter().all(|&it| it >= self.min_rating), Reason::LowRating)?;
        }
        if let Some(least) = self.min_seconds {
            let is_slow = info.time_control.is_some_and(|time| time.seconds() >= least as f32);
            require(is_slow, Reason::TooFast)?;
        }
        if self.keep == Keep::Tiers {
            require(game.setup.is_none(), Reason::SetUpPosition)?;
            require(info.ratings().iter().all(Option::is_some), Reason::NoRating)?;
            require(self.tiers.of(info).is_some(), Reason::BelowTiers)?;
            require(game.moves.len() <= self.max_plies, Reason::TooLong)?;
        }
        Ok(())
    }
}
