//! Playing from a book, and checking its moves with a short search.

use rand::Rng;
use rand::seq::IndexedRandom;
use shakmaty::{Move, Position};

use crate::book::{Offer, Policy, Repertoire};
use crate::chess::ply_number;
use crate::search::{Findings, Limits, Request, Searcher};

const VERIFYING_NODES: u64 = 40_000;
/// Only so that a book move has a real score to report.
const SCORING_NODES: u64 = 2000;
/// The short searches each take at most this part of the move's time.
const PARTS: u32 = 8;
const MOST_TRIES: usize = 3;

pub struct Opening {
    pub repertoire: Repertoire,
    pub policy: Policy,
    /// The book is used for this many plies of a game.
    pub plies: usize,
    pub verifies: bool,
    /// Centipawns by which a book move may fall short of the best other move.
    pub bonus: i32,
}

pub enum Advice {
    Play(Findings),
    /// Among these moves, or among all if there are none.
    Search(Vec<Move>),
}

impl Opening {
    pub const PLIES: u32 = 255;

    pub fn new(repertoire: Repertoire) -> Self {
        Self {
            repertoire,
            policy: Policy::default(),
            plies: Self::PLIES as usize,
            verifies: false,
            bonus: 50,
        }
    }

    pub fn advise(
        &self,
        request: &Request,
        searcher: &mut Searcher,
        random: &mut impl Rng,
    ) -> Advice {
        let (line, position) = (request.line, request.line.position());
        let mut allowed = match request.among {
            [] => position.legal_moves().to_vec(),
            among => among.to_vec(),
        };
        if ply_number(position) >= self.plies {
            return Advice::Search(allowed);
        }
        let mut offers = self.repertoire.offers(position, self.verifies);
        let is_forbidden =
            |played: &Move| offers.iter().any(|it| it.played == *played && it.is_forbidden());
        if !allowed.iter().all(is_forbidden) {
            allowed.retain(|played| !is_forbidden(played));
        }
        // A book knows positions and not games, so it would go round in circles.
        let is_new = |offer: &Offer| line.occurrences_after(line.moves().len(), offer.played) == 0;
        offers.retain(|offer| {
            allowed.contains(&offer.played) && (is_new(offer) || offer.is_ordered())
        });

        let mut search = |among: &[Move], nodes: u64| {
            let limits = Limits {
                nodes: Some(nodes),
                move_time: request.limits.deadline().map(|time| time / PARTS),
                ..Limits::default()
            };
            searcher.search(&Request { among, limits, report: None, ..*request })
        };
        for _ in 0..MOST_TRIES {
            let chances: Vec<_> = self.policy.chances(&offers).into_iter().enumerate().collect();
            let Ok(&(index, _)) = chances.choose_weighted(random, |&(_, chance)| chance) else {
                break;
            };
            let offer = offers.remove(index);
            let mut others = allowed.clone();
            others.retain(|&played| played != offer.played);
            if !self.verifies || offer.is_ordered() || others.is_empty() {
                return Advice::Play(search(&[offer.played], SCORING_NODES));
            }
            let rival = search(&others, VERIFYING_NODES).variations[0].score;
            let findings = search(&[offer.played], VERIFYING_NODES);
            if findings.variations[0].score.0 + self.bonus >= rival.0 {
                return Advice::Play(findings);
            }
        }
        Advice::Search(allowed)
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_chacha::ChaCha8Rng;

    use super::*;
    use crate::book::Overlay;
    use crate::chess::notation::uci;
    use crate::player::Player;
    use crate::testing::{book_of, line_of};

    const BOOK: &str =
        "1.e4 e5 2.Nf3 Nc6 3.Bb5 a6 4.Ba4 *\n1.e4 e6 2.d4 d5 3.Nc3 *\n1.d4 Nf6 2.c4 e6 3.Nc3 *";

    /// What is offered, what is played, and whether that is from the book.
    fn outcome(moves: &str, verifies: bool, bonus: i32) -> (String, String, bool) {
        let line = line_of(moves);
        let repertoire = Repertoire { book: book_of(BOOK, None), overlay: Overlay::default() };
        let offers = repertoire.offers(line.position(), verifies);
        assert!(offers.iter().all(|offer| offer.is_transposition == verifies));
        let mut player = Player::new().unwrap();
        player.opening = Opening { verifies, bonus, ..Opening::new(repertoire) };
        player.random = ChaCha8Rng::seed_from_u64(0);
        let choice = player
            .choose(&Request::new(&line, Limits { depth: Some(12), ..Limits::default() }), true);
        let offered = offers.iter().map(|offer| uci(offer.played)).collect();
        (offered, uci(choice.findings.variations[0].moves[0]), choice.is_from_book)
    }

    #[test]
    fn a_transposition_is_played_only_if_a_search_agrees() {
        for (moves, bonus, offered, played) in [
            ("e4 e5 Nf3 a6 Bb5", 50, "b8c6", "a6b5"),
            ("d4 d5 e4", 0, "e7e6", "d5e4"),
            ("d4 e6 c4", 50, "g8f6", "g8f6"),
        ] {
            assert_eq!(
                outcome(moves, true, bonus),
                (offered.into(), played.into(), offered == played)
            );
            let (offered, _, is_from_book) = outcome(moves, false, bonus);
            assert!(offered.is_empty() && !is_from_book);
        }
    }

    #[test]
    fn a_blunder_is_refused_even_when_the_book_has_the_right_move_too() {
        let line = line_of("e4 e5 Nf3 a6 Bb5");
        let games =
            "1. e4 e5 2. Nf3 a6 3. Bb5 Nc6 *\n".repeat(99) + "1. e4 e5 2. Nf3 a6 3. Bb5 axb5 *";
        let repertoire = Repertoire { book: book_of(&games, None), overlay: Overlay::default() };
        let mut player = Player::new().unwrap();
        player.opening = Opening { verifies: true, ..Opening::new(repertoire) };
        let choice = player.choose(&Request::new(&line, Limits::default()), true);
        assert_eq!(uci(choice.findings.variations[0].moves[0]), "a6b5");
    }

    #[test]
    fn the_book_is_found_again_after_leaving_it() {
        assert_eq!(outcome("c4 e6 d4 Nf6", false, 50), ("b1c3".into(), "b1c3".into(), true));
    }
}
