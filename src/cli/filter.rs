//! The flags that choose games.

use super::options::one_of;
use crate::{Games, Keep, Tiers};

pub const KEEPS: &[(&str, Keep, &str)] = &[
    ("tiers", Keep::Tiers, "Games of tier A or B, from the standard start, within the ply limit"),
    ("all", Keep::All, "Games of any rating, speed and length"),
];

#[derive(clap::Args)]
pub struct FilterFlags {
    /// Which games to keep [default: tiers for `prepare` without --player, or else all]
    #[arg(long, value_parser = one_of(KEEPS))]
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
    /// Keep games in which both players have this rating; tier B then starts there [default for tier B: 1510]
    #[arg(long, value_name = "N")]
    min_rating: Option<u16>,
    /// With both players at this rating, a slow game is tier A and a fast one tier B
    #[arg(long, value_name = "N", default_value_t = Tiers::default().strong_rating)]
    strong_rating: u16,
    /// A game is slow from this base time plus 40 increments; with --keep all, faster ones are dropped [default for the tiers: 300]
    #[arg(long, value_name = "SECONDS")]
    min_time: Option<u32>,
    /// Keep games of at most this length [default: 200 with --keep tiers, or else any]
    #[arg(long, value_name = "N")]
    max_plies: Option<usize>,
}

impl FilterFlags {
    /// `usual` is what the command keeps without --keep and --player.
    pub fn apply(&self, games: Games, usual: Keep) -> Games {
        let keep = self.keep.unwrap_or(if self.player.is_some() { Keep::All } else { usual });
        let mut tiers = Tiers::default();
        tiers.min_rating = self.min_rating.unwrap_or(tiers.min_rating);
        tiers.min_seconds = self.min_time.unwrap_or(tiers.min_seconds);
        tiers.strong_rating = self.strong_rating;
        // The tiers drop weaker games by themselves, and count them under a reason of their own.
        let floor =
            self.min_rating.filter(|&least| keep == Keep::All || least > self.strong_rating);
        games
            .keep(keep)
            .tiers(tiers)
            .player(self.player.as_deref())
            .humans_only((self.keep.is_some() && self.player.is_none()).then_some(true))
            .min_rating(self.rated_from.max(floor.filter(|&least| least > 0)))
            .min_seconds(
                self.time_from.max(self.min_time.filter(|&least| keep == Keep::All && least > 0)),
            )
            .max_plies(self.max_plies)
    }
}
