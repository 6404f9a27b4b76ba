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

impl Clocks {
    /// Takes in a comment that follows this many moves.
    pub fn note(&mut self, comment: &[u8], plies: usize) {
        let command = comment.split(|&byte| byte == b'[').find_map(|it| it.strip_prefix(b"%clk"));
        let Some(command) = command.filter(|_| plies > 0) else { return };
        let time = command.split(|&byte| byte == b']').next().unwrap_or(command);
        let is_short =
            time.iter().filter(|&&byte| byte == b':').count() == 1 && !time.contains(&b'.');
        match std::str::from_utf8(time).ok().and_then(values::seconds) {
            Some(seconds) => {
                self.readings.resize(plies - 1, None);
                self.readings.push(Some(Reading { seconds, is_short }));
            }
            None => self.has_junk = true,
        }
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
