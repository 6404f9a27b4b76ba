//! The clocks of the game in hand. A GUI gives only the present ones, and never the time control.

use shakmaty::Position;

use crate::chess::{Line, TimeControl};
use crate::search::Clock;

/// For a game that is joined late: people use up their time in about so many moves.
const MOVES_IN_THE_TIME: f32 = 60.0;
const LEAST_LEFT: f32 = 0.25;

#[derive(Default)]
pub struct Clocks {
    /// As it was at the last move, with its base time.
    seen: Option<(Line, f32)>,
}

impl Clocks {
    /// The line with all the clocks that have been seen along it, and the time control that they
    /// suggest.
    pub fn follow(&mut self, line: &Line, clock: Option<Clock>) -> (Line, Option<TimeControl>) {
        let (mut timed, now) = (line.clone(), line.moves().len());
        let Some(clock) = clock else { return (timed, None) };
        let (own, other) = (clock.remaining.as_secs_f32(), line.clock(now + 1));
        timed.set_clocks([Some(own), other]);
        let increment = clock.increment.as_secs_f32();
        // Moves may have been taken back, and after pondering the last may be another.
        let goes_on = |(seen, base): &(Line, f32)| {
            let shared = seen.moves().len().saturating_sub(1).min(now);
            now >= 2
                && own <= 1.5 * base + increment * now as f32
                && seen.position_at(0) == line.position_at(0)
                && line.moves()[..shared] == seen.moves()[..shared]
        };
        let base = match self.seen.take().filter(goes_on) {
            Some((seen, base)) => {
                timed.fill_clocks_from(&seen);
                base
            }
            None => {
                let moves = (line.position().fullmoves().get() - 1) as f32;
                let left = (1.0 - moves / MOVES_IN_THE_TIME).max(LEAST_LEFT);
                let first = line.clock(0).filter(|_| now > 0);
                first.unwrap_or((own.max(other.unwrap_or(0.0)) / left).round())
            }
        };
        self.seen = Some((timed.clone(), base));
        (timed, Some(TimeControl { base, increment }))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::testing::line_of;

    #[test]
    fn a_game_keeps_its_clocks_and_its_base_time_until_another_begins() {
        let mut clocks = Clocks::default();
        let mut follow = |moves, [own, other]: [u64; 2]| {
            let (mut line, [remaining, increment, overhead]) =
                (line_of(moves), [own, 2, 0].map(Duration::from_secs));
            line.set_clocks([None, Some(other as f32)]);
            let (line, time) = clocks
                .follow(&line, Some(Clock { remaining, increment, moves_to_go: None, overhead }));
            let seen = (0..line.moves().len() + 2).map(|ply| line.clock(ply).unwrap_or(0.0) as u32);
            (seen.collect::<Vec<_>>(), time.unwrap().to_string())
        };
        assert_eq!(follow("", [180, 180]), (vec![180, 180], "180+2".into()));
        assert_eq!(follow("e4 e5", [170, 160]), (vec![180, 180, 170, 160], "180+2".into()));
        assert_eq!(follow("e4 c5", [170, 150]), (vec![180, 180, 170, 150], "180+2".into()));
        follow("e4 c5 Nf3 d6", [100, 100]);
        assert_eq!(follow("e4 c5", [90, 80]), (vec![180, 180, 90, 80], "180+2".into()));
        assert_eq!(follow("e4 c5", [590, 590]), (vec![0, 0, 590, 590], "600+2".into()));
        assert_eq!(follow("d4", [50, 60]), (vec![0, 50, 60], "60+2".into()));
    }
}
