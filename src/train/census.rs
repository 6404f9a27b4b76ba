//! Which moves of the training games go into a model's counts.

use std::collections::HashMap;

use anyhow::Result;
use rayon::prelude::*;
use shakmaty::{ByColor, Position};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::base::Monitor;
use crate::chess::GameRecord;
use crate::data::Dataset;
use crate::model::counted::{CountedGames, hash_of};
use crate::model::inputs::{COUNTED_PLIES, MoveCounts, Sighting};
use crate::model::{Tables, unpacked};
use crate::predict::Model;

/// Of more games, an even sample is counted. It bounds the time, the memory and the model's size.
const MOST_GAMES: u64 = 1_000_000;
/// Or one person's repertoire would pass for the fashion.
const GAMES_PER_PLAYER: u32 = 300;

/// Says the same of a game every time, so that its moves can be taken out of the counts again.
pub struct Census<'a> {
    dataset: &'a Dataset,
    stride: u64,
    /// By the hash of their name.
    games_of: HashMap<u64, u32>,
}

impl<'a> Census<'a> {
    pub fn new(dataset: &'a Dataset) -> Result<Self> {
        let stride = dataset.len().div_ceil(MOST_GAMES).max(1);
        let mut games_of = HashMap::new();
        for index in (0..dataset.len()).step_by(stride as usize) {
            for player in dataset.summary(index)?.info.players {
                if !player.name.is_empty() {
                    *games_of.entry(xxh3_64(player.name.as_bytes())).or_default() += 1;
                }
            }
        }
        games_of.retain(|_, games| *games > GAMES_PER_PLAYER);
        Ok(Self { dataset, stride, games_of })
    }

    pub fn sightings(&self, index: u64, game: &GameRecord) -> Vec<Sighting> {
        if !index.is_multiple_of(self.stride) {
            return vec![];
        }
        let is_counted: ByColor<bool> = game.info.players.as_ref().map(|player| {
            let name = player.name.as_bytes();
            let turn = |&games: &u32| xxh3_64_with_seed(name, index) % u64::from(games);
            self.games_of.get(&xxh3_64(name)).map_or(0, turn) < GAMES_PER_PLAYER.into()
        });
        sightings_of(game, is_counted)
    }

    pub fn count(&self, monitor: &Monitor) -> Result<(MoveCounts, CountedGames)> {
        let games = self.dataset.len().div_ceil(self.stride) as usize;
        let (mut all, mut hashes) = (vec![], vec![]);
        for first in (0..games).step_by(1 << 14) {
            monitor.check()?;
            let of_game = |number: usize| {
                let index = number as u64 * self.stride;
                Ok(self.sightings(index, &self.dataset.record(index)?.game))
            };
            let some = (first..games.min(first + (1 << 14))).into_par_iter().map(of_game);
            for sightings in some.collect::<Result<Vec<_>>>()? {
                hashes.extend((!sightings.is_empty()).then(|| hash_of(&sightings)));
                all.extend(sightings);
            }
        }
        Ok((MoveCounts::new(all, self.dataset.fingerprint()), CountedGames::new(&hashes)))
    }
}

fn sightings_of(game: &GameRecord, is_counted: ByColor<bool>) -> Vec<Sighting> {
    let (mut position, mut sightings) = (game.start(), Vec::with_capacity(COUNTED_PLIES));
    for &played in game.moves.iter().take(COUNTED_PLIES).filter(|_| game.setup.is_none()) {
        if is_counted[position.turn()] {
            let rating = game.info.players[position.turn()].rating;
            sightings.push(Sighting::new(&position, played, rating, game.info.date.is_early()));
        }
        position.play_unchecked(played);
    }
    sightings
}

/// Finds a game's own moves among counts that were made from other data, which may have had it too.
pub struct Overlap {
    tables: Tables,
    counted: Option<CountedGames>,
}

impl Overlap {
    pub fn new(tables: &Tables) -> Result<Self> {
        let (mut counted, source) =
            (tables.counted()?, |it: &Tables| it.counts().map(|it| it.source));
        // The built-in model has its record apart, so that models made from it need not carry one.
        if counted.is_none() && source(tables) == source(&Model::built_in()?.transformer.tables) {
            counted = Some(unpacked(include_bytes!("../../models/default/counted.zst"))?);
        }
        Ok(Self { tables: tables.clone(), counted })
    }

    /// Without a record of the counted games, all that may be among them is taken out.
    pub fn sightings(&self, game: &GameRecord) -> Vec<Sighting> {
        let Some(table) = self.tables.counts() else { return vec![] };
        let was_counted = |moves: &Vec<Sighting>| {
            moves.iter().all(|&seen| table.may_hold(seen))
                && self.counted.as_ref().is_none_or(|it| it.holds(moves))
        };
        let sides = [(true, true), (true, false), (false, true)]
            .map(|(white, black)| ByColor { white, black });
        sides
            .into_iter()
            .map(|sides| sightings_of(game, sides))
            .find(was_counted)
            .unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::{Games, Preparing, Split};

    #[test]
    fn the_built_in_model_knows_its_games() {
        let overlap = Overlap::new(&Model::built_in().unwrap().transformer.tables).unwrap();
        let games = Games::example().collect(&Monitor::new()).unwrap().0;
        assert!(games.iter().filter(|game| !overlap.sightings(game).is_empty()).count() < 10);
        // Many of the counted games are this one.
        let pgn = "[Date \"2013\"][WhiteElo \"1400\"][BlackElo \"1400\"] 1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7#";
        assert_eq!(
            overlap.sightings(&crate::chess::Game::from_pgn(pgn).unwrap().record()).len(),
            7
        );
    }

    #[test]
    fn a_counted_game_is_found_in_any_other_data_and_a_new_one_is_not() {
        let (folder, monitor) = (tempfile::tempdir().unwrap(), Monitor::new());
        Preparing::new(folder.path())
            .validation(0.0)
            .run(&Games::example().games(150), &monitor)
            .unwrap();
        let dataset = Dataset::open(&[folder.path().into()], Split::Train).unwrap();
        let (census, mut tables) = (Census::new(&dataset).unwrap(), Tables::default());
        tables.set_counts(census.count(&monitor).unwrap()).unwrap();
        let games = Games::example().collect(&monitor).unwrap().0;
        let recorded = Overlap::new(&tables).unwrap();
        let unrecorded = Overlap { tables, counted: None };
        for (index, game) in (0..).zip(&games[..150]) {
            assert!(!census.sightings(index, game).is_empty());
            assert!(recorded.sightings(game) == census.sightings(index, game));
            assert!(unrecorded.sightings(game) == census.sightings(index, game));
        }
        assert!(games[150..].iter().all(|game| recorded.sightings(game).is_empty()));
    }
}
