//! What a book and its overlay offer in a position, and with what chances.

use shakmaty::{Chess, Move, Position};

use super::overlay::Mark;
use super::{Book, BookCounts};
use crate::chess::after;

/// A share is judged by the low end of its Wilson interval, this many deviations down, so that one
/// lucky game does not outrank a main line.
const CAUTION: f64 = 1.5;

/// How one of a book's moves is chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[derive(strum::Display, strum::VariantArray, strum::VariantNames, strum::EnumMessage)]
#[non_exhaustive]
pub enum Policy {
    /// In proportion to the games.
    #[default]
    Frequency,
    /// The move with the best score.
    Score,
    /// The move that wins most often.
    Win,
    /// The move that draws most often.
    Draw,
    /// Every move alike.
    Uniform,
}

#[derive(Clone, Copy, Debug)]
pub struct Offer {
    pub played: Move,
    pub counts: BookCounts,
    pub weight: u32,
    /// Not played here in any game, but it leads to a position that the book knows.
    pub is_transposition: bool,
    mark: Mark,
}

impl Offer {
    pub fn is_forbidden(&self) -> bool {
        self.mark == Mark::Never
    }

    /// The overlay asks for it.
    pub fn is_ordered(&self) -> bool {
        matches!(self.mark, Mark::Always | Mark::Share(_))
    }
}

fn cautious(successes: f64, trials: f64) -> f64 {
    let square = CAUTION * CAUTION;
    let spread = CAUTION * (successes * (trials - successes) / trials + square / 4.0).sqrt();
    ((successes + square / 2.0 - spread) / (trials + square)).max(0.0)
}

impl Policy {
    /// Without results, as in a Polyglot book, the best move is the heaviest.
    fn merit(self, offer: &Offer, has_results: bool) -> f64 {
        let (wins, draws) = (f64::from(offer.counts.wins), f64::from(offer.counts.draws));
        match (self, offer.counts.decided()) {
            (Self::Uniform, _) => 1.0,
            (Self::Frequency, _) => offer.weight.into(),
            _ if !has_results => offer.weight.into(),
            (_, 0.0) => 0.0,
            (Self::Score, games) => cautious(wins + draws / 2.0, games),
            (Self::Win, games) => cautious(wins, games),
            (Self::Draw, games) => cautious(draws, games),
        }
    }

    /// Of each offer being played. They sum to one, or are all zero.
    pub(crate) fn chances(self, offers: &[Offer]) -> Vec<f64> {
        let share = |offer: &Offer| if let Mark::Share(share) = offer.mark { share } else { 0.0 };
        // What the exact shares leave goes to the moves marked `!`, or else to the unmarked ones.
        let heir = if offers.iter().any(|it| it.mark == Mark::Always) {
            Mark::Always
        } else {
            Mark::Plain
        };
        let inherits = |offer: &Offer| offer.mark == heir && offer.weight > 0;
        let has_results =
            offers.iter().any(|offer| inherits(offer) && offer.counts.decided() > 0.0);
        let merit = |offer: &Offer| inherits(offer).then(|| self.merit(offer, has_results));
        let best = offers.iter().filter_map(merit).reduce(f64::max);
        let pull = |offer: &Offer| match self {
            Self::Frequency | Self::Uniform => merit(offer).unwrap_or(0.0),
            _ => f64::from(best.is_some() && merit(offer) == best),
        };
        let (shared, pulls): (f64, f64) =
            (offers.iter().map(share).sum(), offers.iter().map(pull).sum());
        let rest = if pulls > 0.0 && shared < 1.0 - 1e-9 { 1.0 - shared } else { 0.0 };
        let chance = |offer| share(offer) + rest * pull(offer) / pulls.max(f64::MIN_POSITIVE);
        offers.iter().map(|offer| chance(offer) / (shared + rest).max(f64::MIN_POSITIVE)).collect()
    }
}

impl Book {
    /// Heaviest first.
    pub(crate) fn offers(&self, position: &Chess, with_transpositions: bool) -> Vec<Offer> {
        let plain = |played, counts, weight| Offer {
            played,
            counts,
            weight,
            is_transposition: false,
            mark: Mark::Plain,
        };
        let known = self.file.probe(position);
        let own = known.iter().filter(|known| !known.is_link);
        let mut offers: Vec<_> = own.map(|it| plain(it.played, it.counts, it.weight)).collect();
        for &(played, mark) in self.overlay.marks(position) {
            match offers.iter_mut().find(|offer| offer.played == played) {
                Some(offer) => (offer.mark, offer.weight) = (mark, offer.weight.max(1)),
                None => offers.push(Offer { mark, ..plain(played, BookCounts::default(), 1) }),
            }
        }
        // Beside moves that were played here, a transposition would borrow another line's fame.
        let is_out_of_book = known.is_empty() && offers.iter().all(Offer::is_forbidden);
        if with_transpositions && is_out_of_book {
            for played in position.legal_moves() {
                let replies = self.file.probe(&after(position, played));
                if !replies.is_empty() && offers.iter().all(|offer| offer.played != played) {
                    let counts =
                        replies.iter().fold(BookCounts::default(), |sum, it| sum.plus(it.counts));
                    let weight = replies.iter().fold(0u32, |sum, it| sum.saturating_add(it.weight));
                    offers.push(Offer {
                        is_transposition: true,
                        ..plain(played, counts.for_opponent(), weight)
                    });
                }
            }
        }
        offers.sort_by_key(|offer| std::cmp::Reverse(offer.weight));
        offers
    }
}
