//! One game of a match: clocks, the rules of chess, and adjudication.

use std::time::Duration;

use shakmaty::{ByColor, Color, Position};

use super::Match;
use super::engine::{Answer, Forfeit, UciEngine};
use crate::chess::{Ending, GameResult, Line, TimeControl, ply_number};
use crate::play::uci::Go;
use crate::search::Score;

/// Both engines must agree for this many plies.
const RESIGN_PLIES: usize = 6;
const DRAW_PLIES: usize = 16;
const EARLIEST_DRAW_PLY: usize = 80;

/// What an engine gets for each move of a [`Match`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Pace {
    /// A share of its own choice.
    Clock(TimeControl),
    /// So many milliseconds.
    MoveTime(u64),
    /// So many nodes.
    Nodes(u64),
    /// This depth.
    Depth(u64),
}

pub enum End {
    ByRule(Ending),
    Adjudicated(GameResult, &'static str),
    Forfeit(Color, Forfeit),
}

pub struct Played {
    pub line: Line,
    /// For the plies after the opening.
    pub(super) answers: Vec<Answer>,
    pub(super) end: End,
}

impl Answer {
    fn comment(&self) -> String {
        let score = match self.score {
            Some(Score::Centipawns(score)) => format!("{:+.2}", f64::from(score) / 100.0),
            Some(Score::Mate(moves)) => {
                format!("{}M{}", if moves > 0 { '+' } else { '-' }, moves.unsigned_abs())
            }
            None => String::new(),
        };
        let depth = self.depth.map_or(String::new(), |depth| format!("/{depth}"));
        format!("{score}{depth} {:.3}s", self.elapsed.as_secs_f64()).trim().to_owned()
    }
}

impl Played {
    pub fn result(&self) -> GameResult {
        match self.end {
            End::ByRule(rule) => rule.result(),
            End::Adjudicated(result, _) => result,
            End::Forfeit(loser, Forfeit::Time)
                if self.line.position().has_insufficient_material(!loser) =>
            {
                GameResult::Draw
            }
            End::Forfeit(loser, _) => GameResult::won_by(!loser),
        }
    }

    pub fn reason(&self) -> String {
        match &self.end {
            End::ByRule(rule) => rule.to_string(),
            End::Adjudicated(_, reason) => (*reason).into(),
            End::Forfeit(side, forfeit) => {
                format!("{} {}", side.fold_wb("White", "Black"), forfeit.describe())
            }
        }
    }

    /// As the PGN standard words it.
    pub(super) fn termination(&self) -> &'static str {
        match self.end {
            End::ByRule(..) => "normal",
            End::Adjudicated(..) => "adjudication",
            End::Forfeit(_, Forfeit::Time) => "time forfeit",
            End::Forfeit(_, Forfeit::IllegalMove(_)) => "rules infraction",
            End::Forfeit(_, Forfeit::Hang | Forfeit::Crash) => "abandoned",
        }
    }

    /// One for each ply, then why the game ended.
    pub(super) fn comments(&self) -> Vec<String> {
        let mut comments = vec![String::new(); self.line.moves().len() - self.answers.len()];
        comments.extend(self.answers.iter().map(Answer::comment));
        comments.push(self.reason());
        comments
    }
}

impl Match {
    fn judge(&self, line: &Line, answers: &[Answer]) -> Option<End> {
        // Latest first, and for the side that has just moved.
        let leads =
            answers.iter().rev().zip([1, -1].into_iter().cycle()).map_while(|(answer, sign)| {
                Some(
                    sign * match answer.score? {
                        Score::Centipawns(score) => i64::from(score),
                        Score::Mate(moves) => {
                            if moves > 0 {
                                1 << 20
                            } else {
                                -1 << 20
                            }
                        }
                    },
                )
            });
        let run =
            |holds: &dyn Fn(i64) -> bool| leads.clone().take_while(|&lead| holds(lead)).count();
        let moved = !line.position().turn();
        if let Some(bar) = self.resign.map(i64::from) {
            for (sign, winner) in [(1, moved), (-1, !moved)] {
                if run(&|lead| sign * lead >= bar.max(1)) >= RESIGN_PLIES {
                    return Some(End::Adjudicated(GameResult::won_by(winner), "a decisive lead"));
                }
            }
        }
        let is_level = |bar: u16| run(&|lead| lead.abs() <= bar.into()) >= DRAW_PLIES;
        if ply_number(line.position()) >= EARLIEST_DRAW_PLY && self.draw.is_some_and(is_level) {
            return Some(End::Adjudicated(GameResult::Draw, "level scores"));
        }
        let is_too_long = self.max_plies.is_some_and(|most| answers.len() >= most.into());
        is_too_long.then_some(End::Adjudicated(GameResult::Draw, "the limit on plies"))
    }
}

/// `None` once `is_called_off`.
pub fn play(
    engines: ByColor<&UciEngine>,
    mut line: Line,
    rules: &Match,
    is_called_off: impl Fn() -> bool,
) -> Option<Played> {
    let seconds = |seconds: f32| Duration::from_millis((1000.0 * seconds).round() as u64);
    let (base, increment) = match rules.pace {
        Pace::Clock(control) => (seconds(control.base), seconds(control.increment)),
        _ => Default::default(),
    };
    let mut clocks = ByColor::new_with(|_| if base.is_zero() { increment } else { base });
    let mut answers = vec![];
    let end = loop {
        if is_called_off() {
            return None;
        }
        if let Some(end) =
            line.claimed_ending().map(End::ByRule).or_else(|| rules.judge(&line, &answers))
        {
            break end;
        }
        let mover = line.position().turn();
        let (mut go, mut allowed) = (Go::default(), rules.timeout);
        match rules.pace {
            Pace::Clock(_) => {
                let milliseconds = |time: Duration| Some(time.as_millis().max(1) as u64);
                go.times = [clocks.white, clocks.black].map(milliseconds);
                go.increments = [milliseconds(increment).filter(|_| !increment.is_zero()); 2];
                allowed = clocks[mover] + rules.margin;
            }
            Pace::MoveTime(time) => {
                go.move_time = Some(time);
                allowed += Duration::from_millis(time);
            }
            Pace::Nodes(nodes) => go.nodes = Some(nodes),
            Pace::Depth(depth) => go.depth = Some(depth),
        }
        match engines[mover].ask(&line, go, allowed, &is_called_off) {
            Ok(answer) => {
                clocks[mover] = clocks[mover].saturating_sub(answer.elapsed) + increment;
                line.play(answer.played);
                answers.push(answer);
            }
            Err(Forfeit::Hang) if matches!(rules.pace, Pace::Clock(_)) => {
                break End::Forfeit(mover, Forfeit::Time);
            }
            Err(forfeit) => break End::Forfeit(mover, forfeit),
        }
    };
    // An engine that we stopped waiting for has not forfeited.
    (!is_called_off()).then_some(Played { line, answers, end })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::play::arena::EngineCommand;
    use crate::testing::random_line;

    /// White's scores, ending with the last ply's.
    fn verdict(plies: usize, scores: &[i32]) -> Option<GameResult> {
        let line = random_line(1, plies);
        let answers = scores.iter().zip(plies - scores.len()..).map(|(&score, ply)| Answer {
            played: line.moves()[ply],
            score: Some(Score::Centipawns(if ply % 2 == 0 { score } else { -score })),
            depth: None,
            elapsed: Duration::ZERO,
        });
        let adjudication =
            Match::new(EngineCommand::new(""), EngineCommand::new("")).resign(500).draw(10);
        let end = adjudication.judge(&line, &answers.collect::<Vec<_>>())?;
        Some(Played { line, answers: vec![], end }.result())
    }

    #[test]
    fn adjudication_needs_both_engines_to_agree() {
        for plies in [20, 21] {
            assert_eq!(verdict(plies, &[500; 6]), Some(GameResult::WhiteWins));
            assert_eq!(verdict(plies, &[-600; 6]), Some(GameResult::BlackWins));
            assert_eq!(verdict(plies, &[500; 5]), None);
            assert_eq!(verdict(plies, &[600, -600, 600, -600, 600, -600]), None);
            assert_eq!(verdict(plies, &[0; 16]), None);
        }
        assert_eq!(verdict(80, &[-10; 16]), Some(GameResult::Draw));
    }
}
