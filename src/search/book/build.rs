//! Making a book, from games or from other books.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use derive_setters::Setters;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use shakmaty::{Color, Position};

use super::entry::{Entry, squeezed};
use super::key::{child_hash, hash, key};
use super::sorter::{Sighting, Sorter};
use super::{BookFile, clustered, walk};
use crate::base::{Error, ErrorKind, Monitor, OrKind, Progress, claim_output, files};
use crate::chess::{GameRecord, folded};
use crate::data::{Games, Reason, Repeats, Tally};

/// Makes an opening book, on all cores. With a [`player`](Games::player) or a [`color`](Games::color), it
/// offers only their moves.
///
/// ```
/// use plywood::{Book, BookBuilding, Game, Games, Monitor};
///
/// # let scratch = tempfile::tempdir().unwrap();
/// # let path = scratch.path().join("my.book");
/// BookBuilding::new(&path).min_count(2).run(&Games::example(), &Monitor::new())?;
/// assert_eq!(Book::open(&path)?.moves(&Game::default())[0].san, "e4");
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug, Setters)]
pub struct BookBuilding {
    #[setters(skip)]
    out: PathBuf,
    /// How many of each game to take. 50 by default.
    plies: u16,
    /// Leave out moves of fewer games.
    min_count: u32,
    /// Leave out a game once either player is in this many.
    #[setters(into)]
    games_per_player: Option<u32>,
    /// Sort on disk beyond so many megabytes. 512 by default.
    memory: u32,
    /// Replace the file.
    overwrite: bool,
}

/// What [`BookBuilding`] has written.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct BuiltBook {
    /// What became of the games that were read.
    #[serde(flatten)]
    pub tally: Tally,
    /// Games in the book.
    pub kept: u64,
    /// Its moves.
    pub entries: u64,
}

impl BookBuilding {
    /// Into this file.
    pub fn new(out: impl Into<PathBuf>) -> Self {
        Self {
            out: out.into(),
            plies: 50,
            min_count: 1,
            games_per_player: None,
            memory: 512,
            overwrite: false,
        }
    }

    /// From games. The monitor hears how many are kept.
    pub fn run(&self, games: &Games, monitor: &Monitor) -> Result<BuiltBook, Error> {
        let claim = claim_output((&self.out, clustered::MARK), &games.files(), self.overwrite);
        claim
            .and_then(|_claim| {
                build(&games.by_side().of_people().with_repeats(Repeats::Skipped), self, monitor)
            })
            .or_kind(ErrorKind::Other)
    }

    /// From books in either format. Returns the number of moves, and the monitor hears of what is
    /// undercounted.
    pub fn merge(&self, books: &[PathBuf], monitor: &Monitor) -> Result<u64, Error> {
        let claim = claim_output((&self.out, clustered::MARK), books, self.overwrite);
        claim
            .and_then(|_claim| merge(&files::expand(books), self, monitor))
            .or_kind(ErrorKind::Other)
    }
}

/// With a `side`, the other side's moves are only links.
fn sightings(game: &GameRecord, side: Option<Color>, plies: usize) -> Vec<Sighting> {
    let mut position = game.start();
    let (mut own, mut sightings) = (hash(&position), Vec::<Sighting>::with_capacity(plies.min(64)));
    for &played in game.moves.iter().take(plies) {
        let (mover, child) = (position.turn(), child_hash(&position, own, played));
        let key = key(own, child);
        let outcome = match game.info.result {
            _ if side == Some(!mover) => Sighting::LINK,
            Some(result) => result.index_for(mover) as u8,
            None => Sighting::NO_RESULT,
        };
        // A game that repeats itself is still one game.
        let mut repeatable = sightings.iter().rev().take(position.halfmoves() as usize);
        if !repeatable.any(|earlier| earlier.key == key) {
            sightings.push(Sighting { key, outcome });
        }
        position.play_unchecked(played);
        own = child;
    }
    sightings
}

/// Counts the game against its players' shares, unless either has none left.
fn takes_share(game: &GameRecord, shares: &mut HashMap<String, u32>, most: u32) -> bool {
    let names = game.info.players.iter().map(|player| folded(&player.name));
    let names: Vec<_> = names.filter(|name| !name.is_empty()).dedup().collect();
    let has_room = names.iter().all(|name| shares.get(name).is_none_or(|&count| count < most));
    if has_room {
        names.into_iter().for_each(|name| *shares.entry(name).or_default() += 1);
    }
    has_room
}

fn build(games: &Games, job: &BookBuilding, monitor: &Monitor) -> Result<BuiltBook> {
    let mut sorter = Sorter::new(job.memory.max(1), &job.out)?;
    let (mut shares, mut kept, mut left_out) = (HashMap::new(), 0, 0);
    let mut tally = games.read(monitor, |mut batch| {
        let read = batch.len();
        batch.retain(|game| {
            job.games_per_player.is_none_or(|most| takes_share(game, &mut shares, most))
        });
        (kept, left_out) = (kept + batch.len() as u64, left_out + (read - batch.len()) as u64);
        monitor.report(Progress::Done(kept));
        let of_game =
            |game: GameRecord| sightings(&game, games.filter.side(&game.info), job.plies.into());
        let all: Vec<_> = batch.into_par_iter().map(of_game).collect();
        all.iter().try_for_each(|sightings| sorter.add(sightings))
    })?;
    tally.leave_out(Reason::GamesPerPlayer, left_out);
    ensure!(kept > 0, tally.nothing_left(""));
    Ok(BuiltBook { tally, kept, entries: sorter.write_book(job.min_count.max(1))? })
}

fn merge(paths: &[PathBuf], job: &BookBuilding, monitor: &Monitor) -> Result<u64> {
    let books = paths.iter().map(|path| BookFile::open(Some(path))).collect::<Result<Vec<_>>>()?;
    let mut pruned_at = job.min_count.max(1);
    let mut sources: Vec<Box<dyn Iterator<Item = Entry>>> = vec![];
    for (book, name) in books.iter().zip(paths.iter().map(|path| path.display())) {
        if let BookFile::Clustered(book) = book {
            let least = book.header.min_count();
            if least > 1 {
                monitor.note(format_args!(
                    "warning: {name} was pruned of moves with under {least} games, so rare moves are undercounted"
                ));
            }
            pruned_at = pruned_at.max(least);
            sources.push(Box::new(book.entries()));
        } else {
            let (entries, unreachable) = walk::import(book);
            monitor.note(format_args!(
                "warning: {name} is a Polyglot book: its weights count as games without a result, and \
                 {unreachable} entries cannot be reached from the start position"
            ));
            sources.push(Box::new(entries.into_iter()));
        }
    }
    let entries = squeezed(sources.into_iter().kmerge_by(|one, other| one.key < other.key));
    let common = entries.filter(|entry| entry.counts.games >= job.min_count);
    clustered::write(common.map(Ok), pruned_at, &job.out)
}
