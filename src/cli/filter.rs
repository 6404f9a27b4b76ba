//! The flags that choose games.

use crate::chess::Tiers;
use crate::data::{Filter, Keep, REFERENCE_MAX_PLIES};

#[derive(clap::Args)]
pub struct FilterFlags {
    /// Which games to keep [default: tiers for `prepare` without --player, or else all]
    #[arg(long)]
    keep: Option<Keep>,
    /// Keep this player's games only
    #[arg(long, value_name = "NAME")]
    player: Option<String>,
    /// Keep games in which both players have this rating
    #[arg(long, value_name = "N")]
    rated_from: Option<u16>,
    /// Keep games with this base time plus 40 increments
    #[arg(long, value_name = "SECONDS")]
    time_from: Option<u32>,
    /// Both players need this rating for a slow game to be tier B
    #[arg(long, value_name = "N", default_value_t = Tiers::REFERENCE.min_rating)]
    min_rating: u16,
    /// With both players at this rating, a slow game is tier A and a fast one tier B
    #[arg(long, value_name = "N", default_value_t = Tiers::REFERENCE.strong_rating)]
    strong_rating: u16,
    /// A game is slow from this base time plus 40 increments
    #[arg(long, value_name = "SECONDS", default_value_t = Tiers::REFERENCE.min_seconds)]
    min_time: u32,
    /// The longest game that --keep tiers keeps
    #[arg(long, value_name = "N", default_value_t = REFERENCE_MAX_PLIES)]
    max_plies: usize,
}

impl FilterFlags {
    pub fn for_training(&self) -> Filter {
        self.filter(self.keep.unwrap_or(if self.player.is_some() {
            Keep::All
        } else {
            Keep::Tiers
        }))
    }

    /// Without --keep, not even bots' games are dropped.
    pub fn on_request(&self) -> Filter {
        match self.keep {
            Some(keep) => self.filter(keep),
            None => Filter { humans_only: false, ..self.filter(Keep::All) },
        }
    }

    fn filter(&self, keep: Keep) -> Filter {
        Filter {
            keep,
            tiers: Tiers {
                min_rating: self.min_rating,
                strong_rating: self.strong_rating,
                min_seconds: self.min_time,
            },
            max_plies: self.max_plies,
            player: self.player.clone(),
            humans_only: self.player.is_none() || keep == Keep::Tiers,
            min_rating: self.rated_from,
            min_seconds: self.time_from,
        }
    }
}
