//! The `[%clk]` commands of a game.

use super::values;
use crate::chess::TimeControl;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Reading {
    seconds: f32,
    /// Written as `1:30`, which may be minutes and seconds, as `seconds` has it, or hours and minutes.
    is_short: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct Clocks {
    /// Up to the last move that has one.
    readings: Vec<Option<Reading>>,
    has_junk: bool,
}

/// ` 0:05:00]`, which nearly every move of a database has. The general way takes a tenth of `prepare`.
fn in_lichess_form(command: &[u8]) -> Option<f32> {
    let &[b' ', hours, b':', m10, m1, b':', s10, s1, b']', ..] = command else { return None };
    let digits = [(hours, 3600), (m10, 600), (m1, 60), (s10, 10), (s1, 1)];
    let parts =
        digits.into_iter().map(|(digit, unit)| Some(char::from(digit).to_digit(10)? * unit));
    parts.sum::<Option<u32>>().map(|seconds| seconds as f32)
}

impl Clocks {
    /// Takes in a comment that follows this many moves.
    pub fn note(&mut self, comment: &[u8], plies: usize) {
        let command = comment.split(|&byte| byte == b'[').find_map(|it| it.strip_prefix(b"%clk"));
        let Some(command) = command.filter(|_| plies > 0) else { return };
        if let Some(seconds) = in_lichess_form(command) {
            return self.set(plies, Reading { seconds, is_short: false });
        }
        let time = command.split(|&byte| byte == b']').next().unwrap_or(command);
        let is_short =
            time.iter().filter(|&&byte| byte == b':').count() == 1 && !time.contains(&b'.');
        match std::str::from_utf8(time).ok().and_then(values::seconds) {
            Some(seconds) => self.set(plies, Reading { seconds, is_short }),
            None => self.has_junk = true,
        }
    }

    fn set(&mut self, plies: usize, reading: Reading) {
        self.readings.resize(plies - 1, None);
        self.readings.push(Some(reading));
    }

    /// Whether the first clock shows that the base time is in minutes, as in FIDE's `90+30`.
    pub fn show_minutes(&self, time: TimeControl) -> bool {
        let first = self.readings.iter().take(2).flatten().find(|it| !it.is_short);
        first.is_some_and(|first| {
            first.seconds > 2.0 * (time.base + time.increment)
                && (45.0 * time.base..=60.0 * time.base + 2.0 * time.increment)
                    .contains(&first.seconds)
        })
    }

    /// Seconds after each move, or nothing; and whether some had to be left out.
    pub fn resolve(self, time: Option<TimeControl>, plies: usize) -> (Vec<Option<f32>>, bool) {
        let (time, all) =
            (time.filter(|time| time.base.is_finite()), || self.readings.iter().flatten());
        let mut clocks: Vec<_> = self.readings.iter().map(|it| it.map(|it| it.seconds)).collect();
        if all().any(|it| it.is_short) {
            let most = all().map(|it| it.seconds).fold(0.0, f32::max);
            if let Some(long) = all().find(|it| !it.is_short) {
                self.follow_long_ones(&mut clocks, long.seconds);
            } else if let Some(time) = time {
                // The two readings lie a factor of 60 apart, and 8 is halfway.
                let unit =
                    if 60.0 * most <= 8.0 * (time.base + time.increment) { 60.0 } else { 1.0 };
                clocks.iter_mut().flatten().for_each(|seconds| *seconds *= unit);
            } else if most < 600.0 {
                // Only ten hours or more are too many to be meant.
                return (vec![], true);
            }
        }
        if !clocks.is_empty() {
            clocks.resize(plies, None);
        }
        (clocks, self.has_junk)
    }

    /// Among full times, a short one is hours and minutes only if that is near its side's last.
    fn follow_long_ones(&self, clocks: &mut [Option<f32>], first_long: f32) {
        let mut last = [first_long; 2];
        for (ply, (clock, reading)) in clocks.iter_mut().zip(&self.readings).enumerate() {
            let Some(Reading { seconds, is_short }) = *reading else { continue };
            let is_hours = is_short && (60.0 * seconds / last[ply % 2] - 1.0).abs() < 0.2;
            last[ply % 2] = if is_hours { 60.0 * seconds } else { seconds };
            *clock = Some(last[ply % 2]);
        }
    }
}
