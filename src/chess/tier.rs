//! Tiers: how strong and how slow a game is.

use serde::{Deserialize, Serialize};
use shakmaty::ByColor;

use super::{GameInfo, TimeControl};

/// How strong and how slow a game is, by the thresholds of [`Tiers`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, strum::VariantArray, strum::EnumString, Deserialize)]
#[strum(ascii_case_insensitive)]
#[non_exhaustive]
pub enum Tier {
    /// Both players are strong, and the game is slow.
    A,
    /// Both are fair and it is slow, or both are strong and it is fast.
    B,
}

/// The thresholds of the tiers. A game's length plays no part, since that would tell the future.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tiers {
    /// Both players need it for a slow game to be tier B. 1510 by default.
    pub min_rating: u16,
    /// With both at it, a slow game is tier A and a fast one tier B. 2000 by default.
    pub strong_rating: u16,
    /// A game is slow from this base time plus 40 increments. 300 by default.
    pub min_seconds: u32,
}

impl Default for Tiers {
    fn default() -> Self {
        Self::REFERENCE
    }
}

impl Tiers {
    pub(crate) const REFERENCE: Self =
        Self { min_rating: 1510, strong_rating: 2000, min_seconds: 300 };

    /// Stored archives depend on this rule.
    pub(crate) fn classify(
        &self,
        ratings: ByColor<Option<u16>>,
        time: Option<TimeControl>,
    ) -> Option<Tier> {
        let weaker = ratings.white?.min(ratings.black?);
        let slow = time.map_or(0.0, TimeControl::seconds) >= self.min_seconds as f32;
        match (weaker >= self.strong_rating, slow) {
            (true, true) => Some(Tier::A),
            (true, false) => Some(Tier::B),
            (false, true) => (weaker >= self.min_rating).then_some(Tier::B),
            (false, false) => None,
        }
    }

    pub(crate) fn of(&self, info: &GameInfo) -> Option<Tier> {
        self.classify(info.ratings(), info.time_control)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thresholds_are_inclusive_and_apply_to_the_weaker_player() {
        let tier = |white, black, time: &str| {
            Tiers::REFERENCE.classify(ByColor { white, black: Some(black) }, time.parse().ok())
        };
        assert_eq!(tier(Some(2000), 2000, "180+3"), Some(Tier::A));
        assert_eq!(tier(Some(2000), 2000, "299"), Some(Tier::B));
        assert_eq!(tier(Some(2000), 2000, "?"), Some(Tier::B));
        assert_eq!(tier(Some(1999), 2500, "300"), Some(Tier::B));
        assert_eq!(tier(Some(1510), 1510, "-"), Some(Tier::B));
        assert_eq!(tier(Some(1509), 2500, "600"), None);
        assert_eq!(tier(Some(1999), 2500, "60"), None);
        assert_eq!(tier(None, 2500, "600"), None);
    }
}
