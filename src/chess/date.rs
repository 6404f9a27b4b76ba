//! The day of a game.

use std::str::FromStr;

use chrono::NaiveDate;
use serde::Serialize;

use crate::base::{Error, ErrorKind};

/// A year, a month or a day, parsed from `2020`, `2020-06` or `2020-06-15`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Date {
    // Parts that are not known are zero.
    pub(crate) year: u16,
    pub(crate) month: u8,
    pub(crate) day: u8,
}

impl Date {
    /// From Lichess's first years, whose ratings and openings are not today's.
    pub(crate) fn is_early(self) -> bool {
        (1..2016).contains(&self.year)
    }

    /// `None` unless it is one day of the calendar.
    pub(crate) fn day(self) -> Option<NaiveDate> {
        NaiveDate::from_ymd_opt(self.year.into(), self.month.into(), self.day.into())
            .filter(|_| self.year > 0)
    }

    /// The first and the last day that it may stand for.
    pub(crate) fn span(self) -> [Self; 2] {
        let day = if self.month == 0 { 0 } else { self.day };
        let or = |part, end| if part == 0 { end } else { part };
        [(1, 1), (12, 31)].map(|ends| Self {
            month: or(self.month, ends.0),
            day: or(day, ends.1),
            ..self
        })
    }
}

impl FromStr for Date {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parts: Option<Vec<u16>> =
            text.trim().split(['-', '.', '/']).map(|part| part.parse::<u16>().ok()).collect();
        let (year, month, day) = match parts.as_deref() {
            Some(&[year @ 1000..=9999]) => (year, 0, 0),
            Some(&[year @ 1000..=9999, month @ 1..=12]) => (year, month, 0),
            Some(&[year @ 1000..=9999, month @ 1..=12, day @ 1..=31]) => (year, month, day),
            _ => {
                let advice = "write 2020, 2020-06 or 2020-06-15";
                return Err(ErrorKind::InvalidInput
                    .because(format_args!("{text:?} is not a date; {advice}")));
            }
        };
        Ok(Self { year, month: month as u8, day: day as u8 })
    }
}
