//! Playing from a book, and checking its moves with a short search.

use anyhow::Result;
use rand::Rng;
use rand::seq::IndexedRandom;
use shakmaty::Move;

use super::Analysis;
use crate::book::{BookFile, Offer, Overlay, Policy, Repertoire};
use crate::chess::ply_number;
use crate::search::Request;

const VERIFYING_NODES: u64 = 25_000;
const MOST_TRIES: usize = 3;

#[derive(Clone)]
pub struct Opening {
    pub repertoire: Repertoire,
    /// A user's book is obeyed at any rating; the built-in one is made to suit it.
    pub is_built_in: bool,
    pub policy: Policy,
    /// The book is used for this many plies of a game.
    pub plies: usize,
    pub verifies: bool,
    /// Centipawns by which a book move may fall short of the best other move.
    pub bonus: i32,
}

impl Opening {
    pub const PLIES: u32 = 255;

    pub fn new(repertoire: Repertoire) -> Self {
        Self {
            repertoire,
            is_built_in: true,
            policy: Policy::default(),
            plies: Self::PLIES as usize,
            verifies: false,
            bonus: 50,
        }
    }

    pub fn built_in() -> Result<Self> {
        Ok(Self::new(Repertoire::new(BookFile::open(None)?, Overlay::default())))
    }

    /// The moves that are not forbidden, and the book's offers among them.
    pub fn consult(&self, request: &Request) -> (Vec<Move>, Vec<Offer>) {
        let (line, position) = (request.line, request.line.position());
        let mut allowed = request.moves();
        if ply_number(position) >= self.plies {
            return (allowed, vec![]);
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
        (allowed, offers)
    }

    /// One of the offers, by the policy, unless a search refuses those that are drawn.
    pub fn pick(
        &self,
        mut offers: Vec<Offer>,
        analysis: &mut Analysis,
        random: &mut impl Rng,
    ) -> Option<Move> {
        for _ in 0..MOST_TRIES {
            let chances: Vec<_> = self.policy.chances(&offers).into_iter().enumerate().collect();
            let &(index, _) = chances.choose_weighted(random, |&(_, chance)| chance).ok()?;
            let offer = offers.remove(index);
            let mut others = analysis.request.moves();
            others.retain(|&played| played != offer.played);
            if !self.verifies || offer.is_ordered() || others.is_empty() {
                return Some(offer.played);
            }
            let rival = analysis.best_of(&others, VERIFYING_NODES).score;
            if analysis.best_of(&[offer.played], VERIFYING_NODES).score.0 + self.bonus >= rival.0 {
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
    use crate::player::tests::Seated;
    use crate::search::Limits;
    use crate::testing::{book_of, line_of};

    const BOOK: &str =
        "1.e4 e5 2.Nf3 Nc6 3.Bb5 a6 4.Ba4 *\n1.e4 e6 2.d4 d5 3.Nc3 *\n1.d4 Nf6 2.c4 e6 3.Nc3 *";

    /// What is offered, what is played, and whether that is from the book.
    fn outcome(moves: &str, verifies: bool, bonus: i32) -> (String, String, bool) {
        let line = line_of(moves);
        let repertoire = Repertoire::new(book_of(BOOK, None), Overlay::default());
        let offers = repertoire.offers(line.position(), verifies);
        assert!(offers.iter().all(|offer| offer.is_transposition == verifies));
        let mut player = Seated::new();
        player.chooser.opening = Opening { verifies, bonus, ..Opening::new(repertoire) };
        player.chooser.preferences.uses_book = true;
        player.chooser.set_seed(Some(1));
        let choice =
            player.choose(&Request::new(&line, Limits { depth: Some(12), ..Limits::default() }));
        let offered = offers.iter().map(|offer| uci(offer.played)).collect();
        (offered, uci(choice.result.variations[0].moves[0]), choice.is_from_book)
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
        let repertoire = Repertoire::new(book_of(&games, None), Overlay::default());
        let mut player = Seated::new();
        player.chooser.opening = Opening { verifies: true, ..Opening::new(repertoire) };
        player.chooser.preferences.uses_book = true;
        let choice = player.choose(&Request::new(&line, Limits::default()));
        assert_eq!(uci(choice.result.variations[0].moves[0]), "a6b5");
    }

    #[test]
    fn the_book_is_found_again_after_leaving_it() {
        assert_eq!(outcome("c4 e6 d4 Nf6", false, 50), ("b1c3".into(), "b1c3".into(), true));
    }
}
