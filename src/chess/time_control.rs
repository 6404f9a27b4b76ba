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

/// Lichess's classes of time control, by [`TimeControl::seconds`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[derive(strum::Display, strum::VariantArray, strum::EnumMessage)]
#[serde(rename_all(deserialize = "lowercase"))]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Speed {
    /// Under 3 minutes.
    Bullet,
    /// Under 8 minutes.
    Blitz,
    /// Under 25 minutes.
    Rapid,
    /// Under 6 hours.
    Classical,
    /// Longer, or without a clock.
    Daily,
}

impl TimeControl {
    pub(crate) const RAPID: Self = Self { base: 600.0, increment: 0.0 };

    /// For a player who has gone berserk on Lichess.
    pub(crate) fn halved(self) -> Self {
        Self { base: self.base / 2.0, increment: 0.0 }
    }

    /// The time that a player has for a game of 40 moves.
    pub fn seconds(self) -> f32 {
        self.base + 40.0 * self.increment
    }

    /// Its class.
    pub fn speed(self) -> Speed {
        match self.seconds() {
            ..180.0 => Speed::Bullet,
            ..480.0 => Speed::Blitz,
            ..1500.0 => Speed::Rapid,
            ..21_600.0 => Speed::Classical,
            _ => Speed::Daily,
        }
    }
}

impl FromStr for TimeControl {
    type Err = Error;

    /// Of several periods (`40/7200:3600`), the first stands for the game.
    fn from_str(text: &str) -> Result<Self, Error> {
        if text.trim() == "-" {
            return Ok(Self { base: f32::INFINITY, increment: 0.0 });
        }
        let refusal = || {
            ErrorKind::InvalidInput.because(format_args!(
                "{text:?} is not a time control; write seconds, as in 600 or 180+2"
            ))
        };
        // As in `3 days per move` and `1 in 3 days`.
        if let Some((before, _)) = text.to_lowercase().split_once("day") {
            let days =
                before.trim_end().rsplit([' ', '/']).next().and_then(|it| it.parse::<u8>().ok());
            return Ok(Self {
                base: 86_400.0 * f32::from(days.ok_or_else(refusal)?),
                increment: 0.0,
            });
        }
        let digits = |it: char| it.is_ascii_digit();
        let (period, after) = text.split_once(':').unwrap_or((text, ""));
        let hours = period.trim().rsplit('/').next().unwrap_or_default();
        let rest = after.trim_start_matches(digits);
        // A clock's face and not two periods. `5:00` may be minutes or hours.
        if (1..=2).contains(&hours.len())
            && hours.chars().all(digits)
            && after.len() - rest.len() == 2
        {
            let (seconds, rest) =
                rest.strip_prefix(':').and_then(|it| it.split_at_checked(2)).ok_or_else(refusal)?;
            let parts = [hours, &after[..2], seconds].into_iter();
            let base = parts
                .map(|part| part.parse::<u32>().ok())
                .try_fold(0, |sum, part| Some(60 * sum + part?));
            let rest = rest.split([',', ':']).next().unwrap_or_default();
            return format!("{}{rest}", base.ok_or_else(refusal)?).parse().map_err(|_| refusal());
        }

        let clock = period.rsplit('/').next().unwrap_or(period).trim_start_matches('*');
        // A delay gives as much time as an increment, to a player who uses it.
        let (base, increment) = clock.split_once(['+', 'd', 'D']).unwrap_or((clock, "0"));
        let seconds = |part: &str| {
            let part = part
                .trim()
                .trim_end_matches([';', ','])
                .trim_start_matches('d')
                .trim_end_matches('d');
            let units =
                [("min", 60.0), ("m", 60.0), ("'", 60.0), ("sec", 1.0), ("s", 1.0), ("\"", 1.0)];
            let in_unit = |(name, size)| Some((part.strip_suffix(name)?, size));
            let (number, unit) = units.into_iter().find_map(in_unit).unwrap_or((part, 1.0));
            let number = number.trim().parse::<f32>().ok().map(|number| number * unit);
            number.filter(|value| (0.0..1e9).contains(value)).ok_or_else(refusal)
        };
        // The US federation's "game in 60" is in minutes.
        let unit = if period.trim_start().starts_with(['G', 'g']) && !base.contains('m') {
            60.0
        } else {
            1.0
        };
        Ok(Self { base: unit * seconds(base)?, increment: seconds(increment)? })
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
        for delayed in
            ["3600d5", "40/3600d5:1800d5", "3600+5d", "G/60;d5", "G/60 d5", "60min+5s", "1:00:00+5"]
        {
            assert_eq!(seconds(delayed), Some(3800.0), "{delayed}");
        }
        for daily in ["1/259200", "3 days per move", "1 in 3 days", "3 Days/move"] {
            assert_eq!(seconds(daily), Some(259_200.0), "{daily}");
        }
        assert_eq!(seconds("*180"), Some(180.0));
        assert_eq!(seconds("-"), Some(f32::INFINITY));
        for unknown in ["?", "", "blitz", "-5", "NaN", "inf", "5:00", "1:30+30", "40/2:00,20/1:00"]
        {
            assert_eq!(seconds(unknown), None, "{unknown}");
        }
    }
}
