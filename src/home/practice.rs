//! When a card is to be asked again, by the Free Spaced Repetition Scheduler.

use std::ops::Range;

use anyhow::Result;
use chrono::DateTime;
use rs_fsrs::{Card, FSRS, Parameters, Rating, State};
use rusqlite::{Connection, OptionalExtension, Row};

pub const DAY: u64 = 24 * 3600;
/// What is due in the evening may be done in the afternoon.
const SLACK: u64 = 6 * 3600;
/// After this, it is another day's round.
pub const ROUND: u64 = DAY - SLACK;
/// A missed card waits behind the others for so many seconds.
const RETRY: u64 = 60;

/// How someone has done on one card. Times are seconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Practice {
    pub tries: u32,
    /// Good answers in a row, of those that were due.
    pub streak: u32,
    pub due: u64,
    first: u64,
    /// Of the latest answer that told the scheduler something.
    last: u64,
    stability: f64,
    difficulty: f64,
}

impl Practice {
    /// For a card that another schedule has set this pause.
    pub fn resumed(tries: u32, streak: u32, pause: Range<u64>) -> Self {
        let parameters = Parameters::default();
        let days = (pause.end - pause.start) as f64 / DAY as f64;
        Self {
            tries,
            streak,
            due: pause.end,
            first: 0,
            last: pause.start,
            stability: days.max(parameters.init_stability(Rating::Again)),
            difficulty: parameters.init_difficulty(if streak < tries {
                Rating::Again
            } else {
                Rating::Good
            }),
        }
    }

    /// A new card is, and so is a missed one until it is solved.
    pub fn is_due(&self, now: u64) -> bool {
        self.streak == 0 || self.due <= now
    }

    /// A key to sort by: those that are due again, then the new ones, then the others by their time.
    pub fn turn(&self, now: u64) -> (u64, bool) {
        if self.tries == 0 { (now, true) } else { (self.due, false) }
    }

    /// With one more answer. A good one that is not due changes no date, and a miss always counts.
    #[must_use]
    pub fn after(self, is_good: bool, now: u64) -> Self {
        let mut next = Self { tries: self.tries.saturating_add(1), ..self };
        if is_good && !self.is_due(now) {
            return next;
        }
        let parameters = Parameters { enable_short_term: false, ..Parameters::default() };
        // Solving what has just been shown says nothing of memory.
        let is_retry = self.tries > 0 && self.streak == 0 && now < self.last + ROUND;
        if !is_retry {
            let time =
                |seconds: u64| DateTime::from_timestamp(seconds as i64, 0).unwrap_or_default();
            let card = Card {
                state: if self.tries == 0 { State::New } else { State::Review },
                // The scheduler counts whole days.
                last_review: time(self.last.min(now).saturating_sub(SLACK)),
                stability: self.stability,
                difficulty: self.difficulty,
                ..Card::default()
            };
            let rating = if is_good { Rating::Good } else { Rating::Again };
            let card = FSRS::new(parameters.clone()).next(card, time(now), rating).card;
            (next.last, next.stability, next.difficulty) = (now, card.stability, card.difficulty);
        }
        let days = if is_retry { 1 } else { parameters.next_interval(next.stability, 0) as u64 };
        next.first = if self.tries == 0 { now } else { self.first };
        (next.streak, next.due) = match is_good {
            true => (self.streak.saturating_add(1), now + days * DAY - SLACK),
            false => (0, now + RETRY),
        };
        next
    }

    pub fn is_new_this_round(&self, now: u64) -> bool {
        self.tries > 0 && now < self.first + ROUND
    }

    /// A row of a left join may have none.
    pub fn of(row: &Row) -> rusqlite::Result<Self> {
        let Some(tries) = row.get("tries")? else { return Ok(Self::default()) };
        Ok(Self {
            tries,
            streak: row.get("streak")?,
            due: row.get("due")?,
            first: row.get("first")?,
            last: row.get("last")?,
            stability: row.get("stability")?,
            difficulty: row.get("difficulty")?,
        })
    }

    pub fn read(db: &Connection, card: &str) -> Result<Self> {
        Ok(db
            .query_row("SELECT * FROM practice WHERE id = ?", [card], Self::of)
            .optional()?
            .unwrap_or_default())
    }

    pub fn write(self, db: &Connection, card: &str) -> Result<()> {
        let Self { tries, streak, due, first, last, stability, difficulty } = self;
        let values = (card, tries, streak, due, first, last, stability, difficulty);
        db.execute("REPLACE INTO practice VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)?;
        Ok(())
    }
}
