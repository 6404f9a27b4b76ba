//! Polyglot books: records of a position's hash, a move, a weight and four unused bytes, big-endian
//! and sorted by the hash.

use anyhow::{Result, ensure};
use shakmaty::zobrist::Zobrist64;
use shakmaty::{CastlingSide, Chess, EnPassantMode, Move, Position};

use super::entry::{BookCounts, Bytes, KnownMove};

pub type Record = [u8; 16];

pub struct Polyglot(Bytes);

/// Here an en passant square counts whenever a pawn stands ready, pinned or not.
pub fn hash(position: &Chess) -> u64 {
    position.zobrist_hash::<Zobrist64>(EnPassantMode::PseudoLegal).0
}

/// Castling is the king taking its own rook, as in shakmaty.
fn code(played: Move) -> u16 {
    let promotion = played.promotion().map_or(0, |role| role as u16 - 1);
    played.to() as u16 | played.from().map_or(0, |from| from as u16) << 6 | promotion << 12
}

/// Some programs write castling as the king's own move, `e1g1`.
fn is_written_as(played: Move, stored: u16) -> bool {
    let by_king = |side: CastlingSide| code(played) & !7 | side.king_to_file() as u16;
    code(played) == stored || played.castling_side().map(by_king) == Some(stored)
}

pub fn record(hash: u64, played: Move, weight: u16) -> Record {
    (u128::from(hash) << 64 | u128::from(code(played)) << 48 | u128::from(weight) << 32)
        .to_be_bytes()
}

/// The hash, the move's code and the weight.
#[inline]
pub fn fields(record: &Record) -> (u64, u16, u16) {
    let bits = u128::from_be_bytes(*record);
    ((bits >> 64) as u64, (bits >> 48) as u16, (bits >> 32) as u16)
}

impl Polyglot {
    /// The format has no mark of its own, so this checks all that can be checked.
    pub fn parse(bytes: Bytes) -> Result<Self> {
        ensure!(!bytes.is_empty(), "it is empty");
        ensure!(bytes.len().is_multiple_of(size_of::<Record>()), "its size is no multiple of 16");
        let (book, mut last) = (Self(bytes), 0);
        for (index, (hash, code, _)) in book.records().iter().map(fields).enumerate() {
            let offset = index * size_of::<Record>();
            ensure!(hash >= last, "the record at byte {offset} is out of order");
            // Some books keep text under the hash zero.
            ensure!(hash == 0 || code >> 12 <= 4, "the record at byte {offset} holds no move");
            last = hash;
        }
        ensure!(last > 0, "it holds no position");
        Ok(book)
    }

    pub fn records(&self) -> &[Record] {
        self.0.as_chunks().0
    }

    pub fn probe(&self, position: &Chess) -> Vec<KnownMove> {
        let (wanted, records) = (hash(position), self.records());
        let first = records.partition_point(|record| fields(record).0 < wanted);
        let own = records[first..].iter().map(fields).take_while(|fields| fields.0 == wanted);
        let (legal, mut moves) = (position.legal_moves(), Vec::<KnownMove>::new());
        for (entry, (_, stored, weight)) in (first..).zip(own) {
            let Some(&played) = legal.iter().find(|&&played| is_written_as(played, stored)) else {
                continue;
            };
            match moves.iter_mut().find(|known| known.played == played) {
                Some(known) => known.weight = known.weight.saturating_add(weight.into()),
                None => {
                    let (counts, weight) = (BookCounts::default(), weight.into());
                    moves.push(KnownMove {
                        played,
                        counts,
                        weight,
                        is_link: false,
                        entry: Some(entry),
                    });
                }
            }
        }
        moves
    }
}
