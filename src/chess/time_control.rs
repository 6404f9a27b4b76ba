//! The PGN `TimeControl` tag.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::base::{Error, ErrorKind};

/// A time control, parsed from PGN's text: `"180+2".parse()`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[non_exhaustive]
pub struct TimeControl {
    /// Seconds for the game. Infinite without a clock.
    pub base: f32,
    /// Seconds for each move.
    pub increment: f32,
}

impl TimeControl {
    pub(crate) const RAPID: Self = Self { base: 600.0, increment: 0.0 };

    /// The time that a player has for a game of 40 moves.
    pub fn seconds(self) -> f32 {
        self.base + 40.0 * self.increment
    }
}

impl FromStr for TimeControl {
    type Err = Error;

    /// Of several periods (`40/7200:3600`), the first stands for the game.
    fn from_str(text: &str) -> Result<Self, Error> {
        if text.trim() == "-" {
            return Ok(Self { base: f32::INFINITY, increment: 0.0 });
        }
        let period = text.split(':').next().unwrap_or(text);
        let clock = period.rsplit('/').next().unwrap_or(period).trim_start_matches('*');
        let (base, increment) = clock.split_once('+').unwrap_or((clock, "0"));
        let seconds = |part: &str| {
            let number = part.trim().parse::<f32>().ok();
            number.filter(|value| (0.0..1e9).contains(value)).ok_or_else(|| {
                ErrorKind::InvalidInput.because(format_args!(
                    "{text:?} is not a time control; write seconds, as in 600 or 180+2"
                ))
            })
        };
        Ok(Self { base: seconds(base)?, increment: seconds(increment)? })
    }
}

impl fmt::Display for TimeControl {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.base.is_finite() {
            true => write!(out, "{}+{}", self.base, self.increment),
            false => write!(out, "-"),
        }
    }
}

impl TryFrom<String> for TimeControl {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<TimeControl> for String {
    fn from(time: TimeControl) -> Self {
        time.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_the_tag_gives_its_time() {
        let seconds = |text: &str| text.parse().ok().map(TimeControl::seconds);
        assert_eq!(seconds("180+2"), Some(260.0));
        assert_eq!(seconds("600"), Some(600.0));
        assert_eq!(seconds("40/7200:3600"), Some(7200.0));
        assert_eq!(seconds("40/5400+30:1800+30"), Some(6600.0));
        assert_eq!(seconds("10.5+0.25"), Some(20.5));
        assert_eq!(seconds("*180"), Some(180.0));
        assert_eq!(seconds("-"), Some(f32::INFINITY));
        for unknown in ["?", "", "blitz", "-5", "NaN", "inf"] {
            assert_eq!(seconds(unknown), None, "{unknown}");
        }
    }
}
