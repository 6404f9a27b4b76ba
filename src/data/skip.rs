//! Why games are left out.

use serde::{Deserialize, Serialize, Serializer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    IllegalMove,
    AmbiguousMove,
    NullMove,
    MissingMoves,
    UnknownToken,
    Unbalanced,
    Variant,
    BadFen,
    BadRow,
    Truncated,
    NoMoves,
    Bot,
    Cheating,
    OtherPlayer,
    SetUpPosition,
    NoRating,
    BelowTiers,
    TooLong,
    OtherColour,
    GamesPerPlayer,
    LowRating,
    TooFast,
    HighRating,
    NoDate,
    TooEarly,
    TooLate,
}

impl Reason {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::IllegalMove => "illegal_move",
            Self::AmbiguousMove => "ambiguous_move",
            Self::NullMove => "null_move",
            Self::MissingMoves => "missing_moves",
            Self::UnknownToken => "unknown_token",
            Self::Unbalanced => "unbalanced",
            Self::Variant => "variant",
            Self::BadFen => "bad_fen",
            Self::Truncated => "truncated",
            Self::NoMoves => "no_moves",
            Self::Bot => "bot",
            Self::Cheating => "cheating",
            Self::OtherPlayer => "other_player",
            Self::SetUpPosition => "set_up_position",
            Self::NoRating => "no_rating",
            Self::BelowTiers => "below_tiers",
            Self::TooLong => "too_long",
            Self::OtherColour => "other_colour",
            Self::GamesPerPlayer => "games_per_player",
            Self::LowRating => "low_rating",
            Self::TooFast => "too_fast",
            Self::BadRow => "bad_row",
            Self::HighRating => "high_rating",
            Self::NoDate => "no_date",
            Self::TooEarly => "too_early",
            Self::TooLate => "too_late",
        }
    }

    /// A fault of the file, as against a choice of the filter.
    pub fn is_fault(self) -> bool {
        self <= Self::Truncated
    }
}

impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skip {
    pub reason: Reason,
    pub line: u64,
    pub detail: String,
}
