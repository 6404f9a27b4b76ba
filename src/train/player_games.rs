//! One player's games, picked out of their export.

use std::collections::HashSet;

use anyhow::{Result, ensure};

use crate::chess::{GameRecord, folded};
use crate::data::{Filter, GameReader, Tally};
use crate::model::FittedPlayer;
use crate::vocab;

/// The games that give a player's present rating and pace.
const LATEST: usize = 21;

/// Oldest first, each once, and each with a move of theirs.
pub struct PlayerGames {
    pub(super) name: String,
    pub(super) games: Vec<GameRecord>,
    pub(super) duplicates: usize,
    pub tally: Tally,
}

impl PlayerGames {
    pub fn read(source: &GameReader, name: &str) -> Result<Self> {
        let filter = Filter { player: Some(name.into()), ..source.filter.clone() };
        let (mut games, tally) = GameReader { filter, ..source.clone() }.collect()?;
        ensure!(!games.is_empty(), tally.nothing_left(""));
        games.retain(|game| game.moves.len() > 1 || game.info.side_of(name) == Some(game.mover(0)));
        // Not every file has times of day, so an export that is newest first is turned round.
        let when = |game: &GameRecord| (game.info.date, game.info.start_time);
        let steps = games.windows(2).map(|pair| when(&pair[1]).cmp(&when(&pair[0])) as i64);
        if steps.sum::<i64>() < 0 {
            games.reverse();
        }
        games.sort_by_key(when);
        let (found, mut seen) = (games.len(), HashSet::new());
        games.retain(|game| {
            let tokens: Vec<_> =
                game.moves.iter().map(|&played| vocab::move_token(played)).collect();
            let names = game.info.players.as_ref().map(|player| folded(&player.name));
            seen.insert((when(game), names, game.setup.clone(), tokens))
        });
        Ok(Self { name: name.to_owned(), duplicates: found - games.len(), games, tally })
    }

    /// With medians of the latest games, which one game in another pool does not move.
    pub(super) fn player(&self) -> FittedPlayer {
        let infos = || self.games.iter().rev().map(|game| &game.info);
        let sides = || infos().filter_map(|info| Some(&info.players[info.side_of(&self.name)?]));
        let mut ratings: Vec<_> = sides().filter_map(|player| player.rating).take(LATEST).collect();
        ratings.sort_unstable();
        let mut times: Vec<_> = infos().filter_map(|info| info.time_control).take(LATEST).collect();
        times.sort_by(|a, b| a.seconds().total_cmp(&b.seconds()));
        FittedPlayer {
            name: sides().next().map_or(&self.name, |player| &player.name).clone(),
            rating: ratings.get(ratings.len() / 2).copied(),
            time_control: times.get(times.len() / 2).copied(),
        }
    }
}
