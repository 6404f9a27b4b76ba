//! Playing from a book, and checking its moves with a short search.

use rand::Rng;
use rand::seq::IndexedRandom;
use shakmaty::Move;

use crate::chess::ply_number;
use crate::search::book::{Book, Offer};
use crate::search::{Request, ShortSearch};

const VERIFYING_NODES: u64 = 25_000;
/// Centipawns by which a book move may fall short of the best other move.
const BONUS: i32 = 50;
const MOST_TRIES: usize = 3;

impl Book {
    /// The moves that are not forbidden, and the book's offers among them.
    pub(crate) fn consult(&self, request: &Request) -> (Vec<Move>, Vec<Offer>) {
        let (line, position) = (request.line, request.line.position());
        let mut allowed = request.moves();
        if ply_number(position) >= self.plies {
            return (allowed, vec![]);
        }
        let mut offers = self.offers(position, self.verifies);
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
        (allowed, offers)
    }

    /// One of the offers, by the policy, unless a search refuses those that are drawn.
    pub(super) fn pick(
        &self,
        offers: &[Offer],
        search: &mut ShortSearch,
        random: &mut impl Rng,
    ) -> Option<Move> {
        let mut offers = offers.to_vec();
        for _ in 0..MOST_TRIES {
            let chances: Vec<_> = self.policy.chances(&offers).into_iter().enumerate().collect();
            let &(index, _) = chances.choose_weighted(random, |&(_, chance)| chance).ok()?;
            let offer = offers.remove(index);
            let mut others = search.request.moves();
            others.retain(|&played| played != offer.played);
            if !self.verifies || offer.is_ordered() || others.is_empty() {
                return Some(offer.played);
            }
            let rival = search.best_of(&others, VERIFYING_NODES).score;
            if search.best_of(&[offer.played], VERIFYING_NODES).score.0 + BONUS >= rival.0 {
                return Some(offer.played);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::chess::notation::uci;
    use crate::play::tests::Seated;
    use crate::search::StopRules;
    use crate::testing::{book_of, line_of};

    const BOOK: &str =
        "1.e4 e5 2.Nf3 Nc6 3.Bb5 a6 4.Ba4 *\n1.e4 e6 2.d4 d5 3.Nc3 *\n1.d4 Nf6 2.c4 e6 3.Nc3 *";

    /// What is offered, what is played, and whether that is from the book.
    fn outcome(moves: &str, verifies: bool) -> (String, String, bool) {
        let line = line_of(moves);
        let mut book = book_of(BOOK, None);
        book.verifies = verifies;
        let offers = book.offers(line.position(), verifies);
        assert!(offers.iter().all(|offer| offer.is_transposition == verifies));
        let mut player = Seated::new();
        player.chooser.book = Some(book);
        player.chooser.set_seed(Some(1));
        let choice = player
            .choose(&Request::new(&line, StopRules { depth: Some(12), ..StopRules::default() }));
        let offered = offers.iter().map(|offer| uci(offer.played)).collect();
        (offered, uci(choice.result.variations[0].moves[0]), choice.is_from_book)
    }

    #[test]
    fn a_transposition_is_played_only_if_a_search_agrees() {
        for (moves, offered, played) in [
            ("e4 e5 Nf3 a6 Bb5", "b8c6", "a6b5"),
            ("d4 d5 e4", "e7e6", "e7e6"),
            ("d4 e6 c4", "g8f6", "g8f6"),
        ] {
            assert_eq!(outcome(moves, true), (offered.into(), played.into(), offered == played));
            let (offered, _, is_from_book) = outcome(moves, false);
            assert!(offered.is_empty() && !is_from_book);
        }
    }

    #[test]
    fn a_blunder_is_refused_even_when_the_book_has_the_right_move_too() {
        let line = line_of("e4 e5 Nf3 a6 Bb5");
        let games =
            "1. e4 e5 2. Nf3 a6 3. Bb5 Nc6 *\n".repeat(99) + "1. e4 e5 2. Nf3 a6 3. Bb5 axb5 *";
        let mut book = book_of(&games, None);
        book.verifies = true;
        let mut player = Seated::new();
        player.chooser.book = Some(book);
        let choice = player.choose(&Request::new(&line, StopRules::default()));
        assert_eq!(uci(choice.result.variations[0].moves[0]), "a6b5");
    }

    #[test]
    fn the_book_is_found_again_after_leaving_it() {
        assert_eq!(outcome("c4 e6 d4 Nf6", false), ("b1c3".into(), "b1c3".into(), true));
    }
}
