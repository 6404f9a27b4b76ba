//! One player's games, picked out of their export.

use anyhow::{Result, ensure};

use crate::base::Monitor;
use crate::chess::{GameRecord, folded};
use crate::data::{Filter, Games, Reason, Repeats, Tally};
use crate::model::FittedPlayer;

/// The games that give a player's present rating and pace.
const LATEST: usize = 21;

/// Oldest first, each once, and each with a move of theirs.
pub struct PlayerGames {
    /// It knows their side in each.
    pub(super) filter: Filter,
    pub(super) games: Vec<GameRecord>,
    pub(super) duplicates: usize,
    pub tally: Tally,
}

impl PlayerGames {
    pub fn read(source: &Games, monitor: &Monitor) -> Result<Self> {
        let ((games, tally), filter) =
            (source.with_repeats(Repeats::Skipped).collect(monitor)?, source.filter.clone());
        ensure!(!games.is_empty(), tally.nothing_left(""));
        Ok(Self::of(games, filter, tally))
    }

    /// The filter names them, and knows their side in each game.
    pub fn of(mut games: Vec<GameRecord>, filter: Filter, tally: Tally) -> Self {
        games.retain(|game| game.moves.len() > 1 || filter.side(&game.info) == Some(game.mover(0)));
        // Not every file has times of day, so an export that is newest first is turned round.
        let when = |game: &GameRecord| game.info.when();
        let steps = games.windows(2).map(|pair| when(&pair[1]).cmp(&when(&pair[0])) as i64);
        if steps.sum::<i64>() < 0 {
            games.reverse();
        }
        games.sort_by_key(when);
        let duplicates = tally.skipped.get(&Reason::Duplicate).map_or(0, |&it| it as usize);
        Self { filter, duplicates, games, tally }
    }

    /// With medians of the latest games, which one game in another pool does not move.
    pub(super) fn player(&self) -> FittedPlayer {
        let name = &self.filter.players[0];
        let infos = || self.games.iter().rev().map(|game| &game.info);
        let sides = || infos().filter_map(|info| Some(&info.players[self.filter.side(info)?]));
        let mut ratings: Vec<_> = sides().filter_map(|player| player.rating).take(LATEST).collect();
        ratings.sort_unstable();
        let mut times: Vec<_> = infos().filter_map(|info| info.time_control).take(LATEST).collect();
        times.sort_by(|a, b| a.seconds().total_cmp(&b.seconds()));
        FittedPlayer {
            name: sides()
                .map(|it| &it.name)
                .find(|it| folded(it) == folded(name))
                .unwrap_or(name)
                .clone(),
            rating: ratings.get(ratings.len() / 2).copied(),
            time_control: times.get(times.len() / 2).copied(),
        }
    }
}
