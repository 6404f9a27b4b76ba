//! What a player has learned from its games against one opponent.

use serde::{Deserialize, Serialize};
use shakmaty::{Chess, Move};

use crate::chess::notation::{parse_uci, uci};
use crate::chess::{Line, Side};
use crate::predict::{ByRating, Likelihoods};

/// People change, so older games are forgotten.
const MOST_GAMES: usize = 30;
const MOST_LOST_LINES: usize = 6;
const OPENING_PLIES: usize = 16;
/// A level scores about two thirds against the one 200 below it.
const POINTS_PER_LOGIT: f64 = 280.0;

#[derive(Clone, Serialize, Deserialize)]
pub struct PastGame {
    pub level: u16,
    /// The player's, if it is known.
    pub score: Option<f64>,
    /// Of the opponent's moves.
    pub log_likelihoods: ByRating,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Rivalry {
    /// Oldest first, like the lines.
    games: Vec<PastGame>,
    /// The player's side, and the first moves in UCI.
    lost_lines: Vec<(Side, Vec<String>)>,
}

fn push_within<T>(list: &mut Vec<T>, item: T, most: usize) {
    list.push(item);
    list.drain(..list.len().saturating_sub(most));
}

impl Rivalry {
    pub fn add_game(&mut self, game: PastGame) {
        push_within(&mut self.games, game, MOST_GAMES);
    }

    pub fn add_loss(&mut self, side: Side, line: &Line) {
        if *line.position_at(0) == Chess::default() {
            let moves = line.moves().iter().take(OPENING_PLIES).map(|&played| uci(played));
            push_within(&mut self.lost_lines, (side, moves.collect()), MOST_LOST_LINES);
        }
    }

    /// The level that would score evenly. Moves say much from the first game on, but soon no more, so
    /// in the long run the results decide.
    pub fn even_level(&self, expected: u16) -> u16 {
        let mut moves = Likelihoods::default();
        self.games.iter().for_each(|game| moves.add(&Likelihoods::of_side(game.log_likelihoods)));
        let results = |rating: u16| {
            let of_game = |game: &PastGame| {
                let lead = (f64::from(game.level) - f64::from(rating)) / POINTS_PER_LOGIT;
                Some(game.score? * lead - libm::log1p(libm::exp(lead)))
            };
            self.games.iter().filter_map(of_game).sum()
        };
        if self.games.is_empty() {
            expected
        } else {
            moves.estimate_with(expected.into(), results).rating
        }
    }

    /// The mover's moves that would go on along a line that they have lost with.
    pub fn lost_moves(&self, line: &Line, side: Side) -> Vec<Move> {
        let so_far = || line.moves().iter().map(|&played| uci(played));
        let next = |(_, lost): &(Side, Vec<String>)| {
            let (before, rest) = lost.split_at_checked(line.moves().len())?;
            let is_on_it =
                *line.position_at(0) == Chess::default() && so_far().eq(before.iter().cloned());
            parse_uci(line.position(), rest.first().filter(|_| is_on_it)?)
        };
        self.lost_lines.iter().filter(|lost| lost.0 == side).filter_map(next).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_move_the_level_even_where_the_moves_say_otherwise() {
        let like_1500 = [-9.0, -4.0, -1.0, 0.0, -1.0, -4.0, -9.0, -16.0];
        let after = |games, score| {
            let mut rivalry = Rivalry::default();
            for _ in 0..games {
                let level = rivalry.even_level(1500);
                rivalry.add_game(PastGame { level, score, log_likelihoods: like_1500 });
            }
            rivalry.even_level(1500)
        };
        assert_eq!([after(0, None), after(5, None), after(5, Some(0.5))], [1500; 3]);
        assert!(after(20, Some(1.0)) < after(3, Some(1.0)) - 50 && after(3, Some(1.0)) < 1480);
        assert!(after(3, Some(0.0)) > 1520);
    }
}
