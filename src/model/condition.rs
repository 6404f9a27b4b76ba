//! What a model is told about the players.

use shakmaty::ByColor;

use crate::chess::{GameInfo, Tier, Tiers, TimeControl};

/// The default is to know nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Condition {
    pub tier: Option<Tier>,
    pub ratings: ByColor<Option<u16>>,
    pub time_control: Option<TimeControl>,
    /// See `Date::is_early`.
    pub early: bool,
}

impl Condition {
    pub fn of_tier(tier: Option<Tier>) -> Self {
        Self { tier, ..Self::default() }
    }

    pub fn of_game(info: &GameInfo, tiers: &Tiers) -> Self {
        Self {
            tier: tiers.of(info),
            ratings: info.ratings(),
            time_control: info.time_control,
            early: info.date.is_early(),
        }
    }
}

/// How much of what a game's tags say is passed on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Conditioning {
    /// All that is known: ratings, time control and tier
    Ratings,
    /// Only the tier
    Tier,
    /// Nothing
    None,
    /// Nothing; tiers A and B are mixed, by how well each explains the game so far
    Mixture,
}

impl Conditioning {
    /// `None` for the mixture, which is not one condition.
    pub fn condition(self, info: &GameInfo, tiers: &Tiers) -> Option<Condition> {
        match self {
            Self::Ratings => Some(Condition::of_game(info, tiers)),
            Self::Tier => Some(Condition::of_tier(tiers.of(info))),
            Self::None => Some(Condition::default()),
            Self::Mixture => None,
        }
    }
}
