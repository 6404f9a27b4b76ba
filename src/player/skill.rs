//! Which endings a player knows how to play. People learn them one by one, and differ at one rating.

use rand::Rng;
use shakmaty::{Bitboard, Chess, Position};

use crate::base::random::stream;

/// The odds of knowing something grow e times with this many points.
const SPREAD: f64 = 150.0;

/// A rating, as it holds for the endings of one game.
#[derive(Clone, Copy, Debug)]
pub struct Skill(pub(super) f64);

impl Skill {
    pub fn drawn(rating: u16, game_seed: u64) -> Self {
        let share: f64 = stream(game_seed, 0).random();
        Self(f64::from(rating) + SPREAD * libm::log(share / (1.0 - share)))
    }

    /// Whether the mover can mate with what they have. Half of the players of these ratings can.
    pub fn finishes(self, position: &Chess) -> bool {
        let own = position.board().material_side(position.turn());
        let bishops = position.board().bishops() & position.us();
        let colours = [Bitboard::LIGHT_SQUARES, Bitboard::DARK_SQUARES];
        let rating = if own.queen > 0 {
            600.0
        } else if own.rook + own.pawn > 0 {
            750.0
        } else if colours.iter().all(|&squares| bishops.intersects(squares)) {
            1650.0
        } else {
            2150.0
        };
        self.0 >= rating
    }

    /// Whether the ending is simple enough to be worked out, or known from a book.
    pub fn calculates(self, position: &Chess) -> bool {
        let board = position.board();
        let (men, pawns) = (board.occupied().count() as f64 - 2.0, board.pawns().count() as f64);
        let has_lone_king = position.us().count() == 1 || position.them().count() == 1;
        if pawns == 0.0 && has_lone_king {
            return false;
        }
        self.0 >= if men == pawns { 1400.0 + 50.0 * men } else { 800.0 + 250.0 * men.max(3.0) }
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
    }
}
