//! Static exchange evaluation (SEE): what a run of captures on one square wins. Pins are not seen.

use shakmaty::Role;

use super::board::{Board, Roles};
use super::squares::Square;
use crate::model::kernels::words::{Wide, Words};

pub struct Exchange<W> {
    pub square: Square<W>,
    /// The own piece that stands there.
    pub victim: Roles<W>,
    /// The square's, among `occupied`.
    pub attackers: Wide<W>,
    pub occupied: Wide<W>,
}

impl<W: Words> Exchange<W> {
    /// What the enemy wins by starting it, but no less than `least`, which is not negative, and no
    /// more than `most`.
    #[inline(always)]
    pub fn loss(mut self, board: Board<W>, mut least: Wide<W>, mut most: Wide<W>) -> Wide<W> {
        // Either side may stop, so the result lies between the best stops of each so far.
        let mut won = Wide::new(0);
        loop {
            let (taker, from) = board.cheapest(self.attackers & board.enemy);
            won = won + self.victim.value();
            most = from.any().pick(most.min(won.max(least)), least);
            // Even with the taker lost for nothing, the enemy has that much.
            least = least.max((won - taker.value()).min(most));
            least = self.victim.is(Role::King).pick(most, least);
            if least.below(most).lanes() == 0 {
                return least;
            }
            self.take(board, taker, from);

            let (taker, from) = board.cheapest(self.attackers & board.own);
            won = won - self.victim.value();
            least = from.any().pick(least, most);
            most = most.min((won + taker.value()).max(least));
            most = self.victim.is(Role::King).pick(least, most);
            if least.below(most).lanes() == 0 {
                return least;
            }
            self.take(board, taker, from);
        }
    }

    #[inline(always)]
    pub fn take(&mut self, board: Board<W>, taker: Roles<W>, from: Wide<W>) {
        (self.victim, self.occupied) = (taker, self.occupied ^ from);
        self.attackers =
            (self.attackers | board.sliders_to(self.square, self.occupied)) & self.occupied;
    }
}

#[cfg(test)]
mod tests {
    use shakmaty::Color;

    use super::*;

    #[test]
    fn exchanges_count_batteries_and_stop_when_losing() {
        let won = |fen: &str| {
            let board = Board::<u64>::of(&fen.parse().unwrap(), Color::Black);
            let (square, occupied) = (Square::at(shakmaty::Square::D5 as i32), board.occupied());
            let attackers = board.attackers(Color::Black, square, occupied);
            let exchange =
                Exchange { square, victim: board.cheapest(square.bit).0, attackers, occupied };
            exchange.loss(board, Wide::new(0), Wide::new(100)).lane(0)
        };
        assert_eq!(won("k7/8/8/3p4/8/8/8/K2R4"), 1);
        assert_eq!(won("k2r4/8/8/3p4/8/8/8/K2R4"), 0);
        assert_eq!(won("k2r4/8/8/3p4/8/8/3R4/K2R4"), 1);
        assert_eq!(won("k7/8/4p3/3r4/8/2N5/8/K7"), 2);
        assert_eq!(won("8/8/3k4/3p4/8/8/3R4/K2Q4"), 1);
    }
}
