//! A game between two searchers in this process, on clocks that run by nodes.

use std::time::Duration;

use shakmaty::{Color, Position};

use crate::chess::{GameResult, Line};
use crate::search::{Clock, Request, Searcher, StopRules};

const NODE_TIME: Duration = Duration::from_micros(1);
/// The game is over once both sides have agreed on one of these for some plies.
const DECISIVE: i32 = 500;
const DECISIVE_PLIES: usize = 4;
const LEVEL: i32 = 12;
const LEVEL_PLIES: usize = 16;
const MOST_PLIES: usize = 240;

/// By White's scores so far.
fn adjudicated(scores: &[i32]) -> Option<GameResult> {
    let lasts = |plies, holds: fn(i32) -> bool| {
        scores.iter().rev().take_while(|&&score| holds(score)).count() >= plies
    };
    if lasts(DECISIVE_PLIES, |score| score >= DECISIVE) {
        Some(GameResult::WhiteWins)
    } else if lasts(DECISIVE_PLIES, |score| score <= -DECISIVE) {
        Some(GameResult::BlackWins)
    } else {
        (lasts(LEVEL_PLIES, |score| score.abs() <= LEVEL) || scores.len() >= MOST_PLIES)
            .then_some(GameResult::Draw)
    }
}

/// `searchers` are by `Color as usize`. The clocks allow about `nodes` for a move, with an increment
/// of a hundredth of the start.
pub fn play(searchers: [&mut Searcher; 2], mut line: Line, nodes: u32) -> GameResult {
    let increment = NODE_TIME * nodes / 3;
    let (mut clocks, mut scores) = ([increment * 100; 2], vec![]);
    Color::ALL.into_iter().for_each(|side| searchers[side as usize].forget());
    loop {
        if let Some(result) = line.claimed_ending().map(|it| it.result()).or(adjudicated(&scores)) {
            return result;
        }
        let mover = line.position().turn();
        let remaining = &mut clocks[mover as usize];
        let clock =
            Clock { remaining: *remaining, increment, moves_to_go: None, overhead: Duration::ZERO };
        let limits =
            StopRules { clock: Some(clock), node_time: Some(NODE_TIME), ..StopRules::default() };
        let found = searchers[mover as usize].search(&Request::new(&line, limits));
        *remaining = remaining.saturating_sub(NODE_TIME.mul_f64(found.nodes as f64)) + increment;
        let best = &found.variations[0];
        scores.push(mover.fold_wb(best.score.0, -best.score.0));
        line.play(best.moves[0]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::line_of;

    #[test]
    fn the_side_that_is_a_queen_ahead_wins() {
        for (moves, result) in [
            ("e4 e5 Qh5 Nf6 Qxh7 Rxh7", GameResult::BlackWins),
            ("e4 e5 Nf3 Qh4 Nxh4", GameResult::WhiteWins),
        ] {
            let [mut black, mut white] = [(); 2].map(|()| Searcher::built_in(1).unwrap());
            assert_eq!(play([&mut black, &mut white], line_of(moves), 300), result);
        }
    }
}
