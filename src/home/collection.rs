//! The user's games in one list, and those that are kept of other people.

use anyhow::Result;
use itertools::Itertools;
use rusqlite::{Connection, OptionalExtension, Row, params_from_iter};
use serde::{Deserialize, Serialize};

use super::Home;
use super::fetched::Fetched;
use super::records::{Kind, missing};
use crate::base::require;
use crate::chess::{Game, Side, Speed, folded};
use crate::data::Games;

/// In place of a person's id.
pub const ME: &str = "";
const PAGE: u64 = 50;
const EXPORTED_AT_ONCE: u64 = 500;
const MOST_WORDS: usize = 20;
const MOST_OPPONENTS: u64 = 20;
const LATEST_FIRST: &str = "ORDER BY moment DESC, id DESC";

#[derive(Clone, Copy, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Outcome {
    Won,
    Drawn,
    Lost,
}

/// Some of the user's games. The default is all.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Among {
    /// Each word is somewhere in the opponent's name, the opening or the date.
    text: String,
    color: Option<Side>,
    result: Option<Outcome>,
    speed: Option<Speed>,
}

impl Among {
    /// As a condition, and the values for it.
    fn sql(&self) -> Result<(String, Vec<String>)> {
        let text = folded(&self.text);
        let words =
            text.split_whitespace().map(|it| ("instr(words, ?)", Some(it.into()))).collect_vec();
        require!(words.len() <= MOST_WORDS, InvalidInput, "search for at most {MOST_WORDS} words");
        let columns = [
            ("person = ?", Some(ME.into())),
            ("color = ?", self.color.map(|it| it.to_string())),
            ("result = ?", self.result.map(|it| it.to_string())),
            ("speed = ?", self.speed.map(|it| it.to_string())),
        ];
        let given =
            columns.into_iter().chain(words).filter_map(|(test, value)| Some((test, value?)));
        let (tests, values): (Vec<_>, _) = given.unzip();
        Ok((tests.join(" AND "), values))
    }
}

#[derive(Serialize)]
pub struct CollectedGame {
    pub id: i64,
    pub played: Option<String>,
    pub account: String,
    pub color: Side,
    pub rating: Option<u16>,
    pub opponent: String,
    pub opponent_rating: Option<u16>,
    pub result: Option<String>,
    pub speed: Option<String>,
    pub time_control: Option<String>,
    pub opening: Option<String>,
    pub date: String,
    pub plies: usize,
    pub given_plies: usize,
    /// Not in a list.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pgn: Option<String>,
}

impl CollectedGame {
    fn of(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get("id")?,
            played: row.get("played")?,
            account: row.get("account")?,
            color: if row.get::<_, String>("color")? == "white" {
                Side::White
            } else {
                Side::Black
            },
            rating: row.get("rating")?,
            opponent: row.get("opponent")?,
            opponent_rating: row.get("opponent_rating")?,
            result: row.get("result")?,
            speed: row.get("speed")?,
            time_control: row.get("time_control")?,
            opening: row.get("opening")?,
            date: row.get("date")?,
            plies: row.get("plies")?,
            given_plies: row.get("given_plies")?,
            pgn: row.get("pgn")?,
        })
    }

    /// The game without its comments and variations, which an import does not check.
    pub fn main_line(&self) -> Result<Game> {
        Ok(Game::from_pgn(self.pgn.as_deref().unwrap_or_default())?)
    }

    /// With this name on its own side alone, whichever account has played it.
    fn into_pgn_of(self, name: &str) -> Result<String> {
        let (pgn, is_own) = (self.pgn.unwrap_or_default(), |it: &str| folded(it) == folded(name));
        if is_own(&self.account) && !is_own(&self.opponent) {
            return Ok(pgn);
        }
        let (mut game, other) =
            (Game::from_pgn(&pgn)?, if is_own(&self.opponent) { "?" } else { &self.opponent });
        let [white, black] = self.color.color().fold_wb([name, other], [other, name]);
        game.set_tags(&[("White", white), ("Black", black)])?;
        Ok(game.to_pgn())
    }
}

#[derive(Serialize)]
pub struct Found {
    pub total: u64,
    pub games: Vec<CollectedGame>,
}

#[derive(Serialize)]
pub struct Name {
    pub name: String,
    pub games: u64,
    pub is_on_lichess: bool,
}

#[derive(Serialize)]
pub struct Overview {
    pub games: u64,
    pub rating: Option<u16>,
    /// Those that were imported, the commonest first like the opponents.
    pub accounts: Vec<Name>,
    pub opponents: Vec<Name>,
}

fn names(db: &Connection, column: &str, most: u64) -> Result<Vec<Name>> {
    let mut counts = db.prepare(&format!(
        "SELECT {column}, count(*) FROM games WHERE person = ? AND played IS NULL
        GROUP BY {column} COLLATE NOCASE ORDER BY 2 DESC, 1 LIMIT ?"
    ))?;
    let named = |row: &Row| {
        let name: String = row.get(0)?;
        let is_on_lichess = Fetched::find(db, &name)?.is_some();
        Ok(Name { name, games: row.get(1)?, is_on_lichess })
    };
    counts.query_and_then((ME, most), named)?.collect()
}

pub fn imported_accounts(db: &Connection) -> Result<Vec<String>> {
    Ok(names(db, "account", u32::MAX.into())?
        .into_iter()
        .map(|it| it.name)
        .filter(|it| !it.is_empty())
        .collect())
}

/// In the user's latest game that has one.
pub fn rating(db: &Connection) -> Result<Option<u16>> {
    let sql =
        format!("SELECT rating FROM games WHERE person = ? AND rating NOT NULL {LATEST_FIRST}");
    Ok(db.query_row(&sql, [ME], |row| row.get(0)).optional()?)
}

/// The latest games that meet a condition, with their text, the earliest first.
pub fn latest(
    db: &Connection,
    (condition, values): (&str, &[String]),
    most: u64,
) -> Result<Vec<CollectedGame>> {
    let sql = format!(
        "SELECT * FROM games JOIN pgns ON game = id WHERE {condition} {LATEST_FIRST} LIMIT {most}"
    );
    let mut games: Vec<_> =
        db.prepare(&sql)?.query_map(params_from_iter(values), CollectedGame::of)?.try_collect()?;
    games.reverse();
    Ok(games)
}

/// Games in which one player has one name.
pub struct Drawn {
    pub name: String,
    pub pgn: String,
}

impl Drawn {
    pub fn of(games: Vec<CollectedGame>, name: &str) -> Result<Self> {
        Ok(Self {
            name: name.into(),
            pgn: games.into_iter().map(|it| it.into_pgn_of(name)).try_collect()?,
        })
    }

    pub fn games(self) -> Games {
        Games::from_bytes("the collection", self.pgn).player(&*self.name)
    }
}

impl Home {
    pub fn overview(&self) -> Result<Overview> {
        // A game that was lost on time meanwhile joins the others.
        self.played_games()?;
        self.database.read(|db| {
            Ok(Overview {
                games: db.query_row(
                    "SELECT count(*) FROM games WHERE person = ?",
                    [ME],
                    |row| row.get(0),
                )?,
                rating: rating(db)?,
                accounts: names(db, "account", u32::MAX.into())?,
                opponents: names(db, "opponent", MOST_OPPONENTS)?,
            })
        })
    }

    /// One page of them, the latest first.
    pub fn search(&self, among: &Among, skip: u32) -> Result<Found> {
        let (condition, values) = among.sql()?;
        let count = format!("SELECT count(*) FROM games WHERE {condition}");
        let page = format!(
            "SELECT *, NULL AS pgn FROM games WHERE {condition} {LATEST_FIRST} LIMIT {PAGE} OFFSET {skip}"
        );
        self.database.read(|db| {
            Ok(Found {
                total: db.query_row(&count, params_from_iter(&values), |row| row.get(0))?,
                games: db
                    .prepare(&page)?
                    .query_map(params_from_iter(&values), CollectedGame::of)?
                    .try_collect()?,
            })
        })
    }

    pub fn collected_game(&self, id: i64) -> Result<CollectedGame> {
        let found = self.database.read(|db| latest(db, (&format!("id = {id}"), &[]), 1))?.pop();
        Ok(found.ok_or_else(|| missing("game"))?)
    }

    pub fn delete_collected_game(&self, id: i64) -> Result<()> {
        self.database.write(|db| {
            let gone =
                db.query_row("DELETE FROM games WHERE id = ? RETURNING played", [id], |row| {
                    row.get(0)
                });
            let played: Option<String> = gone.optional()?.ok_or_else(|| missing("game"))?;
            played.map_or(Ok(()), |it| Kind::Game.delete(db, &it))
        })
    }

    /// Deletes the games that were imported for an account.
    pub fn forget(&self, account: &str) -> Result<()> {
        self.database.write(|db| {
            let sql = "DELETE FROM games WHERE person = ? AND played IS NULL AND account = ? COLLATE NOCASE";
            anyhow::ensure!(db.execute(sql, [ME, account])? > 0, missing("account"));
            Fetched::forget(db, account)
        })
    }

    /// Some of the user's games that come after this id: their text, and the last one's id.
    pub fn export(&self, after: i64) -> Result<Option<(String, i64)>> {
        // The plus keeps SQLite from sorting all the games for each part.
        let sql = "SELECT pgn, id FROM games JOIN pgns ON game = id WHERE +person = ? AND id > ? ORDER BY id LIMIT ?";
        let part: Vec<(String, i64)> = self.database.read(|db| {
            let values = (ME, after, EXPORTED_AT_ONCE);
            Ok(db.prepare(sql)?.query_map(values, |row| row.try_into())?.try_collect()?)
        })?;
        Ok(part.last().map(|last| (part.iter().map(|it| &it.0).join(""), last.1)))
    }

    /// The user's latest, under one name, but for those that began with given moves or a set-up position.
    pub(super) fn own_games(&self, among: &Among, most: u64, name: Option<&str>) -> Result<Drawn> {
        let (condition, values) = among.sql()?;
        let games = self
            .database
            .read(|db| latest(db, (&format!("{condition} AND is_whole"), &values), most))?;
        require!(
            !games.is_empty(),
            NoGames,
            "none of your games is such; bring some in under Games"
        );
        let imported = games.iter().filter(|it| it.played.is_none() && !it.account.is_empty());
        let usual = imported.map(|it| it.account.clone()).next_back().unwrap_or("You".into());
        Drawn::of(games, name.unwrap_or(&usual))
    }
}
