//! Changing format. Each format hashes what the other does not, so only what can be reached from
//! the start position can be carried over.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use serde::Serialize;
use shakmaty::{Chess, Position};

use super::entry::{BookCounts, Entry, KnownMove};
use super::{Book, BookFile, key, polyglot};
use crate::base::{Error, ErrorKind, OrKind, files};
use crate::base::{Mark, claim_output};
use crate::chess::after;

/// Positions probed at a time, on all cores.
const BATCH: usize = 4096;

/// Polyglot has no links, and its books often hold an answer without the move that it answers.
fn with_links(book: &BookFile, position: &Chess) -> Vec<KnownMove> {
    let mut moves = book.probe(position);
    if matches!(book, BookFile::Polyglot(_)) {
        for played in position.legal_moves() {
            let is_new = moves.iter().all(|known| known.played != played);
            if is_new && !book.probe(&after(position, played)).is_empty() {
                moves.push(KnownMove {
                    played,
                    counts: BookCounts::default(),
                    weight: 0,
                    is_link: true,
                    entry: None,
                });
            }
        }
    }
    moves
}

/// Shows `visit` each position that has moves, once. Returns how many entries were not reached.
fn walk(book: &BookFile, mut visit: impl FnMut(&Chess, &[KnownMove])) -> usize {
    let (mut waiting, mut seen) = (vec![Chess::default()], HashSet::new());
    let mut is_reached = vec![false; book.entries()];
    while !waiting.is_empty() {
        let mut batch = waiting.split_off(waiting.len().saturating_sub(BATCH));
        batch.retain(|position| seen.insert(polyglot::hash(position)));
        let probes: Vec<_> = batch.par_iter().map(|position| with_links(book, position)).collect();
        for (position, moves) in batch.iter().zip(probes).filter(|(_, moves)| !moves.is_empty()) {
            visit(position, &moves);
            for known in moves {
                known.entry.into_iter().for_each(|entry| is_reached[entry] = true);
                waiting.push(after(position, known.played));
            }
        }
    }
    is_reached.into_iter().filter(|is_reached| !is_reached).count()
}

/// What [`Book::export`] has written.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ExportedBook {
    /// Those with a move.
    pub positions: usize,
    /// Their moves.
    pub entries: usize,
    /// Moves that are left out, since no line from the start position leads to them.
    pub unreachable: usize,
}

impl Book {
    /// Writes its file in Polyglot's format. The overlay plays no part.
    pub fn export(&self, out: impl AsRef<Path>, overwrite: bool) -> Result<ExportedBook, Error> {
        let out = out.as_ref();
        let claim = claim_output((out, Mark::NONE), &self.path, overwrite);
        claim.and_then(|_claim| export(&self.file, out)).or_kind(ErrorKind::Other)
    }
}

fn export(book: &BookFile, path: &Path) -> Result<ExportedBook> {
    let (mut records, mut positions) = (vec![], 0);
    let unreachable = walk(book, |position, moves| {
        let own = || moves.iter().filter(|known| !known.is_link);
        let Some(heaviest) = own().map(|known| known.weight).max() else { return };
        let scale = (f64::from(u16::MAX) / f64::from(heaviest)).min(1.0);
        let hash = polyglot::hash(position);
        positions += 1;
        records.extend(own().map(|known| {
            // A weight of zero would mean never to play it.
            let weight = (f64::from(known.weight) * scale).round() as u16;
            polyglot::record(hash, known.played, weight.max((known.weight > 0).into()))
        }));
    });
    ensure!(positions > 0, "no move of the book can be reached from the start position");
    records.par_sort_unstable_by_key(|record| {
        let (hash, code, weight) = polyglot::fields(record);
        (hash, !weight, code)
    });
    files::write_atomically(path, records.as_flattened())?;
    Ok(ExportedBook { positions, entries: records.len(), unreachable })
}

/// Sorted, with weights as games of unknown result; and how many entries were not reached.
pub fn import(book: &BookFile) -> (Vec<Entry>, usize) {
    let mut entries = vec![];
    let unreachable = walk(book, |position, moves| {
        let own = key::hash(position);
        entries.extend(moves.iter().map(|known| Entry {
            key: key::key(own, key::child_hash(position, own, known.played)),
            counts: BookCounts { games: known.weight.max(1), ..BookCounts::default() },
            is_link: known.weight == 0,
        }));
    });
    entries.par_sort_unstable_by_key(|entry| entry.key);
    (entries, unreachable)
}
