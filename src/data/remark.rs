//! What is said of a game that is used, though it was not quite right.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    BrokenTag,
    StrayBracket,
    GluedResult,
    GluedGlyphs,
    NeedlessCapture,
    MistypedNumber,
    TimeInMinutes,
    PieceLetters,
    LastNullMove,
    StaleFen,
    // The rest are doubts, where nothing was repaired.
    MissingResult,
    UnreadResult,
    UnreadRating,
    UnreadTimeControl,
    UnreadDate,
    UnreadClocks,
    NoMoveNumber,
    OtherScale,
    NotUtf8,
    LongName,
    Duplicate,
}

impl Kind {
    pub fn is_repair(self) -> bool {
        self <= Self::StaleFen
    }

    /// What follows "games with".
    pub fn describe(self) -> &'static str {
        match self {
            Self::BrokenTag => "a broken tag, repaired",
            Self::StrayBracket => "a stray bracket, repaired",
            Self::GluedResult => "a result glued to other text, repaired",
            Self::GluedGlyphs => "signs glued to a move, repaired",
            Self::NeedlessCapture => "an x on a move that takes nothing, repaired",
            Self::MistypedNumber => "a mistyped move number, repaired",
            Self::TimeInMinutes => "a time control in minutes, as its clocks show, repaired",
            Self::PieceLetters => "piece letters of another language, translated",
            Self::LastNullMove => "a null move at the end, left out",
            Self::LongName => "a name of over 255 bytes, which is cut there",
            Self::Duplicate => "the players, date and moves of an earlier one, counted again",
            Self::StaleFen => "a FEN that the board contradicts, repaired",
            Self::MissingResult => "no result after the moves, which may be cut short",
            Self::UnreadResult => {
                "a result that cannot be read or is contradicted, taken for unknown"
            }
            Self::UnreadRating => "a rating that cannot be read, taken for unknown",
            Self::UnreadTimeControl => "a time control that cannot be read, taken for unknown",
            Self::UnreadDate => "a date that cannot be read in full",
            Self::UnreadClocks => "clocks that cannot be read, left out",
            Self::NoMoveNumber => "a FEN without a move number, which is estimated",
            Self::NotUtf8 => {
                "text that is not UTF-8, whose names are taken for unknown; name its encoding, as in --encoding windows-1252"
            }
            Self::OtherScale => {
                "ratings from another site, taken for Lichess's; --rating-offset N adds N to them"
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    pub kind: Kind,
    /// The text that it is about.
    pub example: String,
}

impl Kind {
    pub fn of(self, text: &str) -> Remark {
        Remark { kind: self, example: text[..text.floor_char_boundary(100)].into() }
    }
}
