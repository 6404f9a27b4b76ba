//! What a user asks of the player.

use super::Methods;
use super::rivalry::Rivalry;
use crate::model::FittedPlayer;
use crate::predict::LEVELS;
use crate::predict::sample::Temperatures;

/// How a [`Player`](crate::Player) finds its moves.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[derive(strum::Display, strum::VariantArray, strum::VariantNames)]
#[non_exhaustive]
pub enum Style {
    /// The model and the search together.
    #[default]
    Human,
    /// The model alone.
    Model,
    /// The search alone.
    Classic,
}

#[derive(Default)]
pub struct Preferences {
    pub style: Style,
    pub limits_strength: bool,
    pub elo: Option<u16>,
    pub opponent: Option<u16>,
    /// Folded. Empty if it is not known.
    pub opponent_name: String,
    pub matches_opponent: bool,
    pub adapts: bool,
    /// Above the opponent.
    pub rating_offset: i16,
    pub keeps_pace: bool,
    pub may_flag: bool,
    /// For [`Style::Model`].
    pub temperatures: Option<Temperatures>,
    /// For [`Style::Classic`].
    pub methods: Methods,
}

impl Preferences {
    pub const ELO: u16 = 1500;

    /// `None` for full strength. A fitted model has its player's rating until it is given another.
    pub fn rating(&self, fitted: Option<&FittedPlayer>, past: &Rivalry) -> Option<u16> {
        let imitates = matches!(self.style, Style::Human | Style::Model);
        let own = fitted.and_then(|player| player.rating).filter(|_| imitates);
        if !(self.limits_strength || self.matches_opponent || self.adapts) {
            return own;
        }
        let set = self.elo.or(own).unwrap_or(Self::ELO);
        let matched = self.opponent.filter(|_| self.matches_opponent);
        let opponent =
            if self.adapts { Some(past.even_level(matched.unwrap_or(set))) } else { matched };
        let level = |rating: u16| {
            rating.saturating_add_signed(self.rating_offset).clamp(*LEVELS.start(), *LEVELS.end())
        };
        Some(opponent.map_or(set, level))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_opponent_outranks_the_option_and_the_option_a_fitted_rating() {
        let fitted = FittedPlayer { name: "me".into(), rating: Some(1234), time_control: None };
        let mut preferences = Preferences { opponent: Some(3500), ..Preferences::default() };
        let ratings = |it: &Preferences| -> (_, _) {
            [None, Some(&fitted)].map(|fitted| it.rating(fitted, &Rivalry::default())).into()
        };
        assert_eq!(ratings(&preferences), (None, Some(1234)));
        preferences.limits_strength = true;
        assert_eq!(ratings(&preferences), (Some(1500), Some(1234)));
        preferences.elo = Some(900);
        assert_eq!(ratings(&preferences), (Some(900), Some(900)));
        (preferences.limits_strength, preferences.matches_opponent) = (false, true);
        assert_eq!(ratings(&preferences), (Some(2600), Some(2600)));
        (preferences.opponent, preferences.rating_offset) = (Some(1300), -200);
        assert_eq!(ratings(&preferences), (Some(1100), Some(1100)));
        preferences.opponent = None;
        assert_eq!(ratings(&preferences), (Some(900), Some(900)));
    }
}
