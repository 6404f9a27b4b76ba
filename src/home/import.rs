//! Bringing games into the collection, each once.

use anyhow::{Result, ensure};
use itertools::Itertools;
use rayon::prelude::*;
use rusqlite::{Connection, params};
use shakmaty::Color;
use xxhash_rust::xxh3::xxh3_64;

use super::Home;
use super::collection::ME;
use super::fetched::Fetched;
use crate::base::{Monitor, Progress};
use crate::chess::{Date, GameRecord, Line, Side, folded};
use crate::data::pgn::{all_tags, date_text, terminated};
use crate::data::{Games, Source, Written, WrittenGames};

/// For each transaction, so that a game in progress waits for no long one.
const GAMES_AT_ONCE: usize = 1000;

/// Which side of a file's games is the user's.
pub enum Whose {
    Account(String),
    /// For games without names.
    Side(Side),
}

/// A game's row, from one player's side.
pub struct Entry {
    pub identity: i64,
    /// The id of its record, if it was played here.
    pub played: Option<String>,
    /// Those that were on the board when the two sat down.
    pub given_plies: usize,
    pub game: GameRecord,
    pub side: Color,
    pub opening: Option<String>,
    pub pgn: String,
}

impl Entry {
    pub fn new(game: &GameRecord, text: &str, side: Color) -> Self {
        // Without a time of day, only these tell two short games of one day apart.
        let is_occasion = |it: &(String, String)| {
            game.info.start_time == 0
                && ["Event", "Round"].contains(&&*it.0)
                && !["?", "-", ""].contains(&&*it.1)
        };
        let occasion =
            all_tags(text).into_iter().filter(is_occasion).sorted().map(|it| it.1).join("\n");
        let opening = Line::of_game(game).opening_names().last().flatten();
        Self {
            identity: xxh3_64(format!("{:016x}{occasion}", game.fingerprint()).as_bytes()) as i64,
            played: None,
            given_plies: 0,
            game: game.clone(),
            side,
            opening: opening.map(|it| format!("{} {}", it.eco, it.name)),
            pgn: terminated(text.trim_start()),
        }
    }

    /// Says whether it is new among this person's.
    pub fn add(&self, db: &Connection, person: &str) -> Result<bool> {
        let Self { identity, played, given_plies, game, side, opening, pgn } = self;
        let (info, Date { year, month, day }) = (&game.info, game.info.date);
        let (own, other, date) =
            (&info.players[*side], &info.players[!*side], date_text(info.date));
        let days = (i64::from(year) * 100 + i64::from(month)) * 100 + i64::from(day);
        let words = [&other.name, opening.as_deref().unwrap_or_default(), &date].join(" ");
        let mut insert = db.prepare_cached(
            "INSERT INTO games (person, identity, played, account, color, rating, opponent, opponent_rating,
                result, speed, time_control, opening, date, moment, plies, given_plies, is_whole, words)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
        )?;
        let is_new = 1
            == insert.execute(params![
                person,
                identity,
                played,
                own.name,
                Side::of(*side).to_string(),
                own.rating,
                other.name,
                other.rating,
                info.result.map(|it| ["won", "drawn", "lost"][it.index_for(*side)]),
                info.time_control.map(|it| it.speed().to_string()),
                info.time_control.map(|it| it.to_string()),
                opening,
                date,
                days * 100_000 + i64::from(info.start_time),
                game.moves.len(),
                given_plies,
                *given_plies == 0 && game.setup.is_none(),
                folded(&words),
            ])?;
        if is_new {
            db.prepare_cached("INSERT INTO pgns VALUES (last_insert_rowid(), ?)")?
                .execute([pgn])?;
        }
        Ok(is_new)
    }
}

/// Hands on the rows of the games' player or side, some at a time.
pub fn read_entries(
    games: &Games,
    monitor: &Monitor,
    mut take: impl FnMut(Vec<Entry>) -> Result<()>,
) -> Result<WrittenGames> {
    let mut written = WrittenGames::new(&games.by_side(), monitor);
    let entry = |Written { text, game, .. }: &Written| {
        let game = game.as_ref()?;
        Some(Entry::new(game, text, games.filter.side(&game.info)?))
    };
    loop {
        let batch = written.next(GAMES_AT_ONCE)?;
        if batch.is_empty() {
            return Ok(written);
        }
        monitor.check()?;
        take(batch.par_iter().filter_map(entry).collect())?;
    }
}

impl Home {
    /// The games of the user's other accounts come too. What it has added stays if it is cut short. It
    /// gives the number of new games, which the monitor also hears.
    pub fn import(&self, games: &Games, whose: Whose, monitor: &Monitor) -> Result<u64> {
        let games = match whose {
            Whose::Side(side) => games.clone().color(side),
            Whose::Account(name) => {
                let known = self.database.read(super::collection::imported_accounts)?;
                known.iter().fold(games.clone().player(&*name), |games, it| games.player(&**it))
            }
        };
        let account = match &games.sources[..] {
            [Source::Remote(remote)] => remote.account.as_deref(),
            _ => None,
        };
        let mut added = 0;
        let written = read_entries(&games, monitor, |entries| {
            added += self.database.write(|db| {
                let days = entries.iter().filter_map(|it| it.game.info.date.day());
                account.map_or(Ok(()), |it| Fetched::reach(db, it, days))?;
                entries.iter().map(|it| it.add(db, ME).map(u64::from)).sum::<Result<u64>>()
            })?;
            monitor.report(Progress::Done(added));
            Ok(())
        })?;
        ensure!(written.kept() > 0, written.tally().nothing_left(""));
        account.map_or(Ok(()), |it| self.database.write(|db| Fetched::finish(db, it)))?;
        Ok(added)
    }
}
