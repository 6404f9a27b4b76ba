//! How far a Lichess account's games have been fetched. They come with the latest first.

use anyhow::Result;
use chrono::{Days, NaiveDate};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::Home;
use super::database::{set, setting};
use crate::chess::{Date, folded};
use crate::data::Games;

const MOST_GAMES: u64 = 200_000;
/// Lichess lists a game by when it began, and one by correspondence may have been going on.
const OVERLAP: Days = Days::new(30);

#[derive(Default, Serialize, Deserialize)]
pub struct Fetched {
    /// All games before this day are here.
    since: Option<NaiveDate>,
    /// The earliest and the latest day of a fetch that has not ended.
    unfinished: Option<(NaiveDate, NaiveDate)>,
}

fn key(account: &str) -> String {
    format!("lichess:{}", folded(account))
}

impl Fetched {
    pub fn find(db: &Connection, account: &str) -> Result<Option<Self>> {
        Ok(setting::<String>(db, &key(account))?.map(|it| serde_json::from_str(&it)).transpose()?)
    }

    fn change(db: &Connection, account: &str, change: impl FnOnce(&mut Self)) -> Result<()> {
        let mut fetched = Self::find(db, account)?.unwrap_or_default();
        change(&mut fetched);
        set(db, &key(account), serde_json::to_string(&fetched)?)
    }

    pub fn reach(
        db: &Connection,
        account: &str,
        days: impl Iterator<Item = NaiveDate>,
    ) -> Result<()> {
        let widen = |span: Option<_>, day: NaiveDate| {
            Some(span.map_or((day, day), |(from, to)| (day.min(from), day.max(to))))
        };
        Self::change(db, account, |it| it.unfinished = days.fold(it.unfinished, widen))
    }

    pub fn finish(db: &Connection, account: &str) -> Result<()> {
        Self::change(db, account, |it| {
            it.since = it.unfinished.take().map(|it| it.1 - OVERLAP).or(it.since)
        })
    }

    pub fn forget(db: &Connection, account: &str) -> Result<()> {
        db.execute("DELETE FROM settings WHERE name = ?", [key(account)])?;
        Ok(())
    }
}

impl Home {
    /// The rest of a fetch that was cut short, or else the account's games since the last one.
    pub fn games_on_lichess(&self, account: &str) -> Result<Games> {
        let games = Games::open(format!("lichess:@{account}"))?.games(MOST_GAMES);
        let Fetched { since, unfinished } =
            self.database.read(|db| Fetched::find(db, account))?.unwrap_or_default();
        let date = |day: Option<NaiveDate>| day.and_then(|it| it.to_string().parse::<Date>().ok());
        Ok(games.since(date(since)).until(date(unfinished.map(|it| it.0))))
    }
}
