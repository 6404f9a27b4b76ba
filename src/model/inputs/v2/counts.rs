//! How often each move was played in each opening position, by era and rating.

use std::ops::Range;
use std::sync::OnceLock;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use shakmaty::{Chess, EnPassantMode, Move, Position, Role};

use crate::chess::vocab::{self, Token};

pub const COUNTED_PLIES: usize = 36;
/// The mover's lowest rating in each band but the first: of recent games, then of early ones.
const RECENT_FLOORS: [u16; 4] = [1400, 1700, 1900, 2100];
const EARLY_FLOOR: u16 = 1700;
pub(super) const RECENT_BANDS: usize = RECENT_FLOORS.len() + 1;
const BANDS: usize = RECENT_BANDS + 2;
const UNRATED: u16 = 1700;

pub(super) type ByBand = [u32; BANDS];

/// The same for the same pieces, rights and side to move.
pub fn position_key(position: &Chess) -> u64 {
    let board = position.board();
    let mut words = [0; 9];
    for (word, role) in words.iter_mut().zip(Role::ALL) {
        *word = board.by_role(role).0;
    }
    let passant = position.ep_square(EnPassantMode::Legal).map_or(64, u64::from);
    let rest = 2 * passant + u64::from(position.turn().is_white());
    words[6..].copy_from_slice(&[board.white().0, position.castles().castling_rights().0, rest]);
    xxhash_rust::xxh3::xxh3_64(words.map(u64::to_le_bytes).as_flattened())
}

/// One move of one game.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sighting {
    key: u32,
    token: Token,
    band: u8,
}

impl Sighting {
    pub fn new(position: &Chess, played: Move, rating: Option<u16>, is_early: bool) -> Self {
        let rating = rating.unwrap_or(UNRATED);
        let band = match is_early {
            true => RECENT_BANDS + usize::from(rating >= EARLY_FLOOR),
            false => RECENT_FLOORS.partition_point(|&floor| floor <= rating),
        };
        let (key, token) = (position_key(position) as u32, vocab::move_token(played));
        Self { key, token, band: band as u8 }
    }

    pub fn to_bytes(self) -> [u8; 8] {
        (u64::from(self.key) << 32 | u64::from(self.token) << 8 | u64::from(self.band))
            .to_le_bytes()
    }
}

/// Rarer moves are most of all moves, and say little.
fn is_common(counts: &ByBand) -> bool {
    let sum = |bands: &[u32]| bands.iter().copied().map(u64::from).sum::<u64>();
    2 * sum(&counts[..RECENT_BANDS]) + sum(&counts[RECENT_BANDS..]) >= 4
}

/// One entry for each move, sorted by position.
#[derive(Default, Serialize, Deserialize)]
pub struct MoveCounts {
    /// The fingerprint of the games that were counted.
    pub source: u64,
    #[serde(with = "steps")]
    keys: Vec<u32>,
    tokens: Vec<Token>,
    bands: [Vec<u32>; BANDS],
    /// Where each of some equal ranges of keys starts, and where the last ends.
    #[serde(skip)]
    starts: OnceLock<Vec<u32>>,
}

/// Rising numbers as the steps between them, which are short.
mod steps {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(keys: &[u32], out: S) -> Result<S::Ok, S::Error> {
        let before = std::iter::once(&0).chain(keys);
        keys.iter().zip(before).map(|(key, before)| key - before).collect::<Vec<_>>().serialize(out)
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(input: D) -> Result<Vec<u32>, D::Error> {
        let (mut keys, mut sum) = (Vec::<u32>::deserialize(input)?, 0u32);
        for key in &mut keys {
            sum = sum.saturating_add(*key);
            *key = sum;
        }
        Ok(keys)
    }
}

impl MoveCounts {
    pub fn new(mut sightings: Vec<Sighting>, source: u64) -> Self {
        sightings.par_sort_unstable();
        let mut table = Self { source, ..Self::default() };
        for same in sightings.chunk_by(|a, b| (a.key, a.token) == (b.key, b.token)) {
            let mut counts = ByBand::default();
            same.iter().for_each(|it| counts[usize::from(it.band)] += 1);
            if is_common(&counts) {
                table.keys.push(same[0].key);
                table.tokens.push(same[0].token);
                table.bands.iter_mut().zip(counts).for_each(|(band, count)| band.push(count));
            }
        }
        table
    }

    /// Keys are hashes, so their range leads to them in one step. Each legal move asks once.
    fn places(&self, key: u32) -> Range<usize> {
        let ranges = self.keys.len() / 2 + 1;
        let range_of = |key: u32| ((u64::from(key) * ranges as u64) >> 32) as usize;
        let starts = self.starts.get_or_init(|| {
            let mut starts = vec![0; ranges + 1];
            self.keys.iter().for_each(|&key| starts[range_of(key) + 1] += 1);
            (0..ranges).for_each(|range| starts[range + 1] += starts[range]);
            starts
        });
        starts[range_of(key)] as usize..starts[range_of(key) + 1] as usize
    }

    /// False only for a move that was surely not counted.
    pub fn may_hold(&self, seen: Sighting) -> bool {
        let mut same = self
            .places(seen.key)
            .filter(|&at| (self.keys[at], self.tokens[at]) == (seen.key, seen.token));
        same.all(|at| self.bands[usize::from(seen.band)][at] > 0)
    }

    pub fn check(&self) -> Result<()> {
        let mut lengths = self.bands.iter().map(Vec::len).chain([self.tokens.len()]);
        ensure!(lengths.all(|length| length == self.keys.len()), "its columns differ in length");
        Ok(())
    }
}

/// The counts as one game sees them. The default knows no move.
#[derive(Clone, Copy, Default)]
pub struct Counts<'a> {
    pub table: Option<&'a MoveCounts>,
    /// The game's own moves, if they were counted: they would give the answer away.
    pub left_out: &'a [Sighting],
}

impl<'a> Counts<'a> {
    /// Just what the table would hold if the game had never been counted.
    pub(super) fn moves_at(self, position: &Chess) -> impl Iterator<Item = (Token, ByBand)> + 'a {
        let key = position_key(position) as u32;
        let entries = self.table.into_iter().flat_map(move |table| {
            let places = table.places(key).filter(move |&at| table.keys[at] == key);
            places.map(|at| (table.tokens[at], table.bands.each_ref().map(|band| band[at])))
        });
        entries.filter_map(move |(token, mut counts)| {
            for own in self.left_out.iter().filter(|it| (it.key, it.token) == (key, token)) {
                let count = &mut counts[usize::from(own.band)];
                *count = count.saturating_sub(1);
            }
            is_common(&counts).then_some((token, counts))
        })
    }
}
