//! White and Black, for programs that do not use shakmaty.

use std::ops::Not;

use serde::{Deserialize, Serialize};
use shakmaty::Color;

/// White or Black.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Side {
    /// Moves first in the usual start.
    White,
    /// Moves second.
    Black,
}

impl Side {
    pub(crate) fn of(color: Color) -> Self {
        color.fold_wb(Self::White, Self::Black)
    }

    pub(crate) fn color(self) -> Color {
        Color::from_white(self == Self::White)
    }
}

impl Not for Side {
    type Output = Self;

    fn not(self) -> Self {
        Self::of(!self.color())
    }
}
