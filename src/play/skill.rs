//! Which endings a player knows how to play. People learn them one by one, and differ at one rating.

use rand::Rng;
use shakmaty::{Bitboard, Chess, Position};

use crate::base::random::stream;

/// The odds of knowing something grow e times with this many points.
const SPREAD: f64 = 150.0;
/// Knowledge as rare as this is left out of a mixture, since it takes a long search.
const RARE: f64 = 0.05;

/// A rating, as it holds for the endings of one game.
#[derive(Clone, Copy, Debug)]
pub struct Skill(pub(super) f64);

/// The skill that it takes to mate with what the mover has.
fn to_finish(position: &Chess) -> f64 {
    let own = position.board().material_side(position.turn());
    let bishops = position.board().bishops() & position.us();
    let colours = [Bitboard::LIGHT_SQUARES, Bitboard::DARK_SQUARES];
    if own.queen > 0 {
        600.0
    } else if own.rook + own.pawn > 0 {
        750.0
    } else if colours.iter().all(|&squares| bishops.intersects(squares)) {
        1650.0
    } else {
        2150.0
    }
}

/// The skill that it takes to work the ending out, or to know it from a book.
fn to_calculate(position: &Chess) -> f64 {
    let board = position.board();
    let (men, pawns) = (board.occupied().count() as f64 - 2.0, board.pawns().count() as f64);
    let has_lone_king = position.us().count() == 1 || position.them().count() == 1;
    if pawns == 0.0 && has_lone_king {
        f64::INFINITY
    } else if men == pawns {
        1400.0 + 50.0 * men
    } else {
        800.0 + 250.0 * men.max(3.0)
    }
}

impl Skill {
    pub fn drawn(rating: u16, game_seed: u64) -> Self {
        let share: f64 = stream(game_seed, 0).random();
        Self(f64::from(rating) + SPREAD * libm::log(share / (1.0 - share)))
    }

    /// The skills that may play this position differently, lowest first, each with its share of games.
    pub fn mixture(rating: u16, position: &Chess) -> Vec<(Self, f64)> {
        let reaching = |skill: f64| 1.0 / (1.0 + libm::exp((skill - f64::from(rating)) / SPREAD));
        let mut bars = vec![f64::NEG_INFINITY, to_finish(position), to_calculate(position)];
        bars.retain(|&bar| reaching(bar) >= RARE);
        bars.sort_by(f64::total_cmp);
        let next = bars.iter().copied().skip(1).chain([f64::INFINITY]);
        bars.iter()
            .zip(next)
            .map(|(&bar, next)| (Self(bar), reaching(bar) - reaching(next)))
            .collect()
    }

    pub fn finishes(self, position: &Chess) -> bool {
        self.0 >= to_finish(position)
    }

    pub fn calculates(self, position: &Chess) -> bool {
        self.0 >= to_calculate(position)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chess::notation::parse_fen;

    #[test]
    fn knowledge_of_an_ending_rises_without_a_step() {
        let position = parse_fen("8/8/8/4k3/8/8/8/K1BB4 w - - 0 1").unwrap();
        let knowing = |rating| {
            (0..1000).filter(|&seed| Skill::drawn(rating, seed).finishes(&position)).count()
        };
        let counts: Vec<_> = (600..=2600).step_by(25).map(knowing).collect();
        assert!(counts.windows(2).all(|pair| (pair[0]..pair[0] + 70).contains(&pair[1])));
        assert!(knowing(1200) < 100 && knowing(2200) > 950);
        assert!(!Skill(2600.0).calculates(&Chess::default()));
        let [(_, ignorant), (able, share)] = Skill::mixture(1800, &position)[..] else { panic!() };
        assert!(able.finishes(&position) && (ignorant + share - 1.0).abs() < 1e-9);
        assert!((1000.0 * share - knowing(1800) as f64).abs() < 45.0);
    }
}
