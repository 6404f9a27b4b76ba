//! What a model is told about the players.

use std::ops::RangeInclusive;

use shakmaty::{ByColor, Color};

use super::ModelConfig;
use crate::base::{Error, require};
use crate::chess::{Game, GameRecord, Line, RATINGS, Tier, Tiers, TimeControl};

/// A model tells no rating beyond these from the nearer one.
const KNOWN_RATINGS: RangeInclusive<u16> = 600..=2900;
const NEITHER: ByColor<bool> = ByColor { white: false, black: false };

/// What a model is told: each side's rating, the time control and the tier.
///
/// What is left out is a fitted model's own. Failing that, a game with a rating is taken for 600+0,
/// and the rest is unknown. The tier follows from the ratings and the time.
///
/// ```
/// use plywood::{Condition, Game, Model};
///
/// let condition = Condition::new().white_rating(1500).black_rating(1700).time_control("180+2".parse::<plywood::TimeControl>()?);
/// let prediction = Model::built_in()?.predict_with(&Game::default(), condition)?;
/// assert_eq!(prediction.moves[0].san, "e4");
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Condition {
    pub(crate) tier: Option<Tier>,
    pub(crate) ratings: ByColor<Option<u16>>,
    pub(crate) time_control: Option<TimeControl>,
    /// See `Date::is_early`.
    pub(crate) early: bool,
    /// Who has only half the base time, and no increment.
    berserk: ByColor<bool>,
    /// What is left out is unknown, and no default stands in for it.
    is_literal: bool,
}

pub fn known_rating(rating: u16) -> u16 {
    rating.clamp(*KNOWN_RATINGS.start(), *KNOWN_RATINGS.end())
}

impl Condition {
    /// Nothing is said, so every default holds.
    pub fn new() -> Self {
        Self::default()
    }

    /// Nothing is known, and no default stands in, not even for a fitted model.
    pub const fn unknown() -> Self {
        Self::literal(ByColor { white: None, black: None }, None, false)
    }

    /// Both players' rating, on Lichess's scale, from 1 to 4000. One below 600 or above 2900 counts as
    /// that, and results say so.
    #[must_use]
    pub fn rating(self, rating: impl Into<Option<u16>>) -> Self {
        let rating = rating.into();
        self.white_rating(rating).black_rating(rating)
    }

    /// White's rating. `None` leaves it as it is.
    #[must_use]
    pub fn white_rating(mut self, rating: impl Into<Option<u16>>) -> Self {
        self.ratings.white = rating.into().or(self.ratings.white);
        self
    }

    /// Black's rating. `None` leaves it as it is.
    #[must_use]
    pub fn black_rating(mut self, rating: impl Into<Option<u16>>) -> Self {
        self.ratings.black = rating.into().or(self.ratings.black);
        self
    }

    /// `None` leaves it as it is.
    #[must_use]
    pub fn time_control(self, time_control: impl Into<Option<TimeControl>>) -> Self {
        let given = |time| Self { time_control: Some(time), berserk: NEITHER, ..self };
        time_control.into().map_or(self, given)
    }

    /// The tier itself. No default then stands in for the ratings or the time.
    #[must_use]
    pub const fn tier(self, tier: Tier) -> Self {
        Self { tier: Some(tier), is_literal: true, ..self }
    }

    pub(crate) const fn literal(
        ratings: ByColor<Option<u16>>,
        time_control: Option<TimeControl>,
        early: bool,
    ) -> Self {
        Self { tier: None, ratings, time_control, early, berserk: NEITHER, is_literal: true }
    }

    pub(crate) fn of_game(game: &GameRecord) -> Self {
        let info = &game.info;
        Self {
            berserk: game.berserk(),
            ..Self::literal(info.ratings(), info.time_control, info.date.is_early())
        }
    }

    /// With the time control that this side really had.
    pub(crate) fn for_mover(self, side: Color) -> Self {
        let own = |time: TimeControl| if self.berserk[side] { time.halved() } else { time };
        Self { time_control: self.time_control.map(own), berserk: NEITHER, ..self }
    }

    /// The nearest that a model knows.
    pub(crate) fn ratings_used(&self) -> ByColor<Option<u16>> {
        self.ratings.map(|rating| rating.map(known_rating))
    }

    /// With what it leaves out taken from `other`.
    pub(crate) fn or(self, other: Self) -> Self {
        let known = Self {
            tier: self.tier.or(other.tier),
            early: self.early || other.early,
            is_literal: self.is_literal || other.is_literal,
            ..other
        };
        let timed = if self.time_control.is_some() { self } else { other };
        let rated = known.white_rating(self.ratings.white).black_rating(self.ratings.black);
        Self { time_control: timed.time_control, berserk: timed.berserk, ..rated }
    }

    pub(crate) fn checked(self) -> Result<Self, Error> {
        for rating in self.ratings.into_iter().flatten() {
            let (low, high) = (RATINGS.start(), RATINGS.end());
            require!(
                RATINGS.contains(&rating),
                InvalidInput,
                "the rating {rating} is not from {low} to {high}"
            );
        }
        Ok(self)
    }

    pub(crate) fn classified(self, tiers: &Tiers) -> Self {
        let faster = self.for_mover(Color::from_white(self.berserk.white)).time_control;
        Self { tier: self.tier.or_else(|| tiers.classify(self.ratings, faster)), ..self }
    }

    /// With the defaults and the tier filled in, as the network reads it.
    pub(crate) fn completed(mut self, config: &ModelConfig) -> Self {
        if !std::mem::replace(&mut self.is_literal, true) {
            let fitted = config.player.as_ref();
            self.ratings = self.ratings.map(|rating| rating.or(fitted.and_then(|it| it.rating)));
            let is_rated = self.ratings.iter().any(Option::is_some);
            self.time_control = (self.time_control.or(fitted.and_then(|it| it.time_control)))
                .or(is_rated.then_some(TimeControl::RAPID));
        }
        self.classified(&config.tiers)
    }

    /// Keeps the era, which says how to read a game and not who played it.
    pub(crate) fn reduced_to(self, tier: Option<Tier>) -> Self {
        Self { tier, early: self.early, ..Self::unknown() }
    }
}

/// How much of what a game's tags say is passed on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[derive(strum::Display, strum::VariantArray, strum::EnumMessage)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Conditioning {
    /// All that is known: ratings, time control, clocks and tier.
    #[default]
    Ratings,
    /// Only the tier.
    Tier,
    /// Nothing.
    None,
    /// Nothing; tiers A and B are mixed, by how well each explains the game so far.
    Mixture,
}

impl Game {
    /// What the game's tags tell a model. What they leave out is unknown.
    pub fn condition(&self) -> Condition {
        Condition::of_game(&self.record())
    }

    /// What is given, and for the rest what the game's tags say, its era among them. What both leave
    /// out has the [`Condition`]'s defaults. A tier stands in place of the tags.
    pub fn condition_given(&self, given: Condition) -> Condition {
        if given.is_literal {
            given
        } else {
            given.or(Condition { is_literal: false, ..self.condition() })
        }
    }
}

impl Conditioning {
    pub(crate) fn line(self, game: &GameRecord) -> Line {
        match self {
            Self::Ratings => Line::of_game(game),
            _ => Line::new(game.start(), &game.moves),
        }
    }

    /// `None` for the mixture, which is not one condition.
    pub(crate) fn condition(self, game: &GameRecord, tiers: &Tiers) -> Option<Condition> {
        match self {
            Self::Ratings => Some(Condition::of_game(game)),
            Self::Tier => Some(
                Condition::unknown().reduced_to(Condition::of_game(game).classified(tiers).tier),
            ),
            Self::None => Some(Condition::unknown()),
            Self::Mixture => None,
        }
    }
}
