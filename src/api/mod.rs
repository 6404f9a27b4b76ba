//! The library as other programs see it. No type of a dependency shows here, so that it can stay as it is.

mod game;
mod model;
mod player;

use std::fmt;

pub use game::Game;
pub use model::{Candidate, Entropy, Model};
pub use player::Player;

/// What went wrong, as a message for people.
pub struct Error(anyhow::Error);

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:#}", self.0)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Error {}

fn check_rating(rating: u16, allowed: std::ops::RangeInclusive<u16>) -> Result<u16, Error> {
    let (low, high) = (allowed.start(), allowed.end());
    let refusal = || Error(anyhow::anyhow!("the rating {rating} is not from {low} to {high}"));
    allowed.contains(&rating).then_some(rating).ok_or_else(refusal)
}
