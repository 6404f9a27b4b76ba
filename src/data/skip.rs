//! Why games are left out.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[derive(strum::Display, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Reason {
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
    OtherSpeed,
    NotLatest,
    Duplicate,
    OtherPart,
}

impl Reason {
    /// A fault of the file, as against a choice of the filter.
    pub fn is_fault(self) -> bool {
        self <= Self::Truncated
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skip {
    pub reason: Reason,
    pub line: u64,
    pub detail: String,
}
