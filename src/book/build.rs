//! Making a book, from games or from other books.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use shakmaty::{Color, Position};

use super::entry::{Entry, squeezed};
use super::key::{child_hash, hash, key};
use super::sorter::{Sighting, Sorter};
use super::{BookFile, clustered, walk};
use crate::base::Progress;
use crate::chess::{GameRecord, folded};
use crate::data::{GameReader, Reason, Tally};

#[derive(Clone, Copy, clap::Args)]
pub struct BuildOptions {
    /// Plies of each game to take
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = clap::value_parser!(u16).range(1..))]
    pub plies: u16,
    /// Leave out moves of fewer games
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    pub min_count: u32,
    /// Take this side's moves only; with --player, their games with this colour
    #[arg(long, alias = "color", value_name = "white|black")]
    pub colour: Option<Color>,
    /// Leave out a game once either player is in this many
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub games_per_player: Option<u32>,
    /// Sort on disk beyond this much memory
    #[arg(long, value_name = "MB", default_value_t = 512, value_parser = clap::value_parser!(u32).range(1..))]
    pub memory: u32,
}

#[derive(Serialize)]
pub struct Built {
    #[serde(flatten)]
    pub tally: Tally,
    pub kept: u64,
    pub entries: u64,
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

pub fn build(games: &GameReader, options: BuildOptions, out: &Path) -> Result<Built> {
    let player = games.filter.player.as_deref();
    let side_in = |game: &GameRecord| player.map_or(options.colour, |name| game.info.side_of(name));
    let mut sorter = Sorter::new(options.memory, out)?;
    let (mut shares, mut kept, mut left_out) = (HashMap::new(), 0, Tally::default());
    let mut tally = games.read(|mut batch| {
        batch.retain(|game| {
            let reason = if options.colour.is_some() && side_in(game) != options.colour {
                Reason::OtherColour
            } else if options
                .games_per_player
                .is_some_and(|most| !takes_share(game, &mut shares, most))
            {
                Reason::GamesPerPlayer
            } else {
                return true;
            };
            *left_out.skipped.entry(reason).or_default() += 1;
            false
        });
        kept += batch.len() as u64;
        games.monitor.report(Progress::Done(kept));
        let of_game = |game: GameRecord| sightings(&game, side_in(&game), options.plies.into());
        let all: Vec<_> = batch.into_par_iter().map(of_game).collect();
        all.iter().try_for_each(|sightings| sorter.add(sightings))
    })?;
    tally.skipped.append(&mut left_out.skipped);
    ensure!(kept > 0, tally.nothing_left(""));
    Ok(Built { tally, kept, entries: sorter.write_book(options.min_count)? })
}

/// Returns the number of entries, and warnings.
pub fn merge(paths: &[PathBuf], min_count: u32, out: &Path) -> Result<(u64, Vec<String>)> {
    let books = paths.iter().map(|path| BookFile::open(Some(path))).collect::<Result<Vec<_>>>()?;
    let (mut warnings, mut pruned_at) = (vec![], min_count);
    let mut sources: Vec<Box<dyn Iterator<Item = Entry>>> = vec![];
    for (book, name) in books.iter().zip(paths.iter().map(|path| path.display())) {
        if let BookFile::Clustered(book) = book {
            let least = book.header.min_count();
            if least > 1 {
                warnings.push(format!(
                    "{name} was pruned of moves with under {least} games, so rare moves are undercounted"
                ));
            }
            pruned_at = pruned_at.max(least);
            sources.push(Box::new(book.entries()));
        } else {
            let (entries, unreachable) = walk::import(book);
            warnings.push(format!(
                "{name} is a Polyglot book: its weights count as games without a result, and \
                 {unreachable} entries cannot be reached from the start position"
            ));
            sources.push(Box::new(entries.into_iter()));
        }
    }
    let entries = squeezed(sources.into_iter().kmerge_by(|one, other| one.key < other.key));
    let common = entries.filter(|entry| entry.counts.games >= min_count);
    Ok((clustered::write(common.map(Ok), pruned_at, out)?, warnings))
}
