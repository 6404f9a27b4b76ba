//! Why games are left out, and the count of them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};

use crate::base::{Error, ErrorKind};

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
        }
    }

    /// A fault of the file, as against a choice of the filter.
    fn is_fault(self) -> bool {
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

/// What became of the games that were read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tally {
    /// Games that were found, whether or not they were used.
    pub read: u64,
    pub(crate) skipped: BTreeMap<Reason, u64>,
    /// The first few skipped games of each reason, and what else was passed over.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl Tally {
    pub(crate) fn skip(&mut self, file: &str, skip: &Skip) {
        let count = self.skipped.entry(skip.reason).or_default();
        *count += 1;
        if *count <= if skip.reason.is_fault() { 5 } else { 1 } {
            let Skip { reason, line, detail } = skip;
            let colon = if detail.is_empty() { "" } else { ": " };
            self.warnings
                .push(format!("{file}:{line}: skipped ({}){colon}{detail}", reason.as_str()));
        }
    }

    /// How many games were left out for each reason, such as `illegal_move` or `bot`.
    pub fn skipped(&self) -> BTreeMap<&'static str, u64> {
        self.skipped.iter().map(|(reason, &count)| (reason.as_str(), count)).collect()
    }

    /// The same for people, as in `3 bot, 1 variant`.
    pub fn reasons(&self) -> String {
        let counts = self.skipped.iter().map(|(reason, n)| format!("{n} {}", reason.as_str()));
        counts.collect::<Vec<_>>().join(", ")
    }

    /// The error for input of which nothing was left to work on.
    pub(crate) fn nothing_left(&self, advice: &str) -> Error {
        let reasons = if self.skipped.is_empty() { "none".into() } else { self.reasons() };
        let details: String = self.warnings.iter().map(|line| format!("\n  {line}")).collect();
        let read = self.read;
        ErrorKind::NoGames.because(format_args!(
            "no game to use: read {read}, skipped {reasons}{advice}{details}"
        ))
    }
}
