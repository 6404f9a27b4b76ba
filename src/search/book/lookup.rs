//! Looking moves up in an opening book.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use super::{BookCounts, BookFile, Offer, Overlay, Policy};
use crate::base::{Error, ErrorKind, OrKind};
use crate::chess::{Game, Move};

/// One of a book's moves in a position. Results are the mover's, and all zero in a Polyglot book.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BookMove {
    /// As in `g1f3`.
    pub uci: String,
    /// As in `Nf3`.
    pub san: String,
    /// With those that have no result.
    pub games: u32,
    /// Games won.
    pub wins: u32,
    /// Games drawn.
    pub draws: u32,
    /// Games lost.
    pub losses: u32,
    /// The games, or Polyglot's weight.
    pub weight: u32,
    /// From 0 to 1. `None` without results.
    pub score: Option<f64>,
    /// Of being played, under the policy and the overlay.
    pub chance: f64,
    /// No game played it here, but it leads to a position that the book knows.
    pub transposition: bool,
}

/// An opening book, and how to play from it. Clones share its file.
///
/// ```
/// let moves = plywood::Book::built_in()?.moves(&plywood::Game::from_moves("e4")?);
/// assert_eq!(moves[0].san, "c5");
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone)]
pub struct Book {
    pub(super) file: Arc<BookFile>,
    pub(super) overlay: Arc<Overlay>,
    /// `None` for the built-in book, which a player suits to its rating. A user's own is obeyed.
    pub(crate) path: Option<PathBuf>,
    pub(crate) policy: Policy,
    pub(crate) plies: usize,
    pub(crate) verifies: bool,
}

impl Book {
    /// For how many plies of a game a player uses a book, unless it is [told](Self::set_depth).
    pub const DEPTH: u32 = 255;

    pub(super) fn of(file: BookFile, overlay: Overlay) -> Self {
        let (file, overlay, plies) = (file.into(), overlay.into(), Self::DEPTH as usize);
        Self { file, overlay, path: None, policy: Policy::default(), plies, verifies: false }
    }

    /// Of strong players' games. A player at a rating follows it only as far as such a person would.
    pub fn built_in() -> Result<Self, Error> {
        Ok(Self::of(BookFile::open(None).or_kind(ErrorKind::InvalidData)?, Overlay::default()))
    }

    /// In plywood's format or Polyglot's. A player obeys it at any rating.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut book = Self::built_in()?;
        book.set_file(Some(path.as_ref())).map(|()| book)
    }

    /// Another file, or the built-in one, with the same settings. After an error, nothing has changed.
    pub fn set_file(&mut self, path: Option<&Path>) -> Result<(), Error> {
        self.file = BookFile::open(path).or_kind(ErrorKind::InvalidData)?.into();
        self.path = path.map(Into::into);
        Ok(())
    }

    /// A PGN file whose marked moves overrule the book, or none.
    pub fn set_overlay(&mut self, path: Option<&Path>) -> Result<(), Error> {
        let overlay = path.map(Overlay::open).transpose().or_kind(ErrorKind::InvalidData)?;
        self.overlay = overlay.unwrap_or_default().into();
        Ok(())
    }

    /// [`Policy::Frequency`] by default.
    pub fn set_policy(&mut self, policy: Policy) {
        self.policy = policy;
    }

    /// A player uses the book for this many plies of a game.
    pub fn set_depth(&mut self, plies: usize) {
        self.plies = plies;
    }

    /// Out of the book, offer the moves that lead back in. Since one may hang a piece, a player then
    /// checks each book move with a short search.
    pub fn set_transpositions(&mut self, offers: bool) {
        self.verifies = offers;
    }

    /// In the game's present position, heaviest first.
    pub fn moves(&self, game: &Game) -> Vec<BookMove> {
        let position = game.line.position();
        let offers = self.offers(position, self.verifies);
        let row = |(offer, chance): (&Offer, f64)| {
            let Move { uci, san } = Move::new(position, offer.played);
            let BookCounts { games, wins, draws, losses } = offer.counts;
            let (weight, score, transposition) =
                (offer.weight, offer.counts.score(), offer.is_transposition);
            BookMove { uci, san, games, wins, draws, losses, weight, score, chance, transposition }
        };
        offers.iter().zip(self.policy.chances(&offers)).map(row).collect()
    }
}
