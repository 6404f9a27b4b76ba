//! One move of one position, and how its games ended.

use std::array::from_fn;
use std::ops::Deref;

use serde::Serialize;
use shakmaty::Move;

/// A book's file, mapped or built in.
pub type Bytes = Box<dyn Deref<Target = [u8]> + Send + Sync>;

/// A book's games with a move. Results are the mover's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct BookCounts {
    /// With those that have no result. In a Polyglot book, the move's weight.
    pub games: u32,
    /// Games won.
    pub wins: u32,
    /// Games drawn.
    pub draws: u32,
    /// Games lost.
    pub losses: u32,
}

impl BookCounts {
    pub(super) const BYTES: usize = 16;

    fn to_array(self) -> [u32; 4] {
        [self.games, self.wins, self.draws, self.losses]
    }

    pub(super) fn from_array([games, wins, draws, losses]: [u32; 4]) -> Self {
        Self { games, wins, draws, losses }
    }

    pub(super) fn to_bytes(self) -> [u8; Self::BYTES] {
        bytemuck::cast(self.to_array().map(u32::to_le))
    }

    pub(super) fn from_bytes(bytes: [u8; Self::BYTES]) -> Self {
        Self::from_array(bytemuck::cast::<_, [u32; 4]>(bytes).map(u32::from_le))
    }

    pub(super) fn plus(self, other: Self) -> Self {
        Self::from_array(from_fn(|index| {
            self.to_array()[index].saturating_add(other.to_array()[index])
        }))
    }

    pub(super) fn for_opponent(self) -> Self {
        Self { wins: self.losses, losses: self.wins, ..self }
    }

    pub(super) fn decided(self) -> f64 {
        f64::from(self.wins) + f64::from(self.draws) + f64::from(self.losses)
    }

    /// From 0 to 1.
    pub(super) fn score(self) -> Option<f64> {
        let points = f64::from(self.wins) + f64::from(self.draws) / 2.0;
        (self.decided() > 0.0).then(|| points / self.decided())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KnownMove {
    pub played: Move,
    /// All zero in a Polyglot book.
    pub counts: BookCounts,
    /// The games, or Polyglot's weight.
    pub weight: u32,
    /// Kept only to lead on to other moves, and never played.
    pub is_link: bool,
    /// Its place in the file.
    pub(super) entry: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    pub key: u64,
    pub counts: BookCounts,
    pub is_link: bool,
}

impl Entry {
    /// A link's games count only while the move is nothing but a link.
    fn plus(self, other: Self) -> Self {
        match (self.is_link, other.is_link) {
            (false, true) => self,
            (true, false) => other,
            _ => Self { counts: self.counts.plus(other.counts), ..self },
        }
    }
}

/// Adds up neighbours with the same key.
pub fn squeezed(entries: impl Iterator<Item = Entry>) -> impl Iterator<Item = Entry> {
    let mut entries = entries.peekable();
    std::iter::from_fn(move || {
        let mut sum = entries.next()?;
        while let Some(same) = entries.next_if(|next| next.key == sum.key) {
            sum = sum.plus(same);
        }
        Some(sum)
    })
}
