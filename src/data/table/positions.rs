//! What a row of a table says of one position.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde_json::Value;

use super::columns::{listed, plain};
use super::row::items;
use super::{Record, ndjson};
use crate::chess::TimeControl;
use crate::data::pgn::rating;

/// Each field with the names that it goes by, best first and as [`plain`] spells them.
const FIELDS: [(&str, &[&str]); 8] = [
    ("fen", &["fen", "epd", "board", "position"]),
    ("moves", &["moves", "movetext", "pgn", "an", "history"]),
    ("move", &["move", "played", "uci", "san", "bm"]),
    ("elo", &["elo", "rating", "activeelo", "eloself"]),
    ("opponent_elo", &["opponentelo", "opponentrating", "elooppo"]),
    ("white_elo", &["whiteelo", "whiterating"]),
    ("black_elo", &["blackelo", "blackrating"]),
    ("time_control", &["timecontrol"]),
];
/// What tables have for a number that is missing.
const MISSING: [&str; 7] = ["?", "-", "na", "n/a", "nan", "null", "none"];

/// For a field that is not to be read.
const NO_COLUMN: &str = "none";
/// Any of these tells a table of Lichess's puzzles.
const PUZZLE_COLUMNS: [&str; 3] = ["puzzleid", "nbplays", "themes"];

/// The columns that the user has named, by field.
#[derive(Clone, Debug, Default)]
pub struct PositionColumns(BTreeMap<usize, String>);

/// Which column holds each field.
pub struct Places {
    columns: [Option<usize>; FIELDS.len()],
    /// As Lichess publishes them: the FEN stands one move early, and the moves after it are the answer.
    is_puzzle: bool,
}

pub struct PositionRow {
    pub fen: Option<String>,
    pub moves: String,
    /// The moves whose probability is wanted.
    pub played: String,
    /// The mover's, then the opponent's.
    pub ratings: [Option<u16>; 2],
    /// White's, then Black's.
    pub side_ratings: [Option<u16>; 2],
    pub time_control: Option<TimeControl>,
}

impl PositionColumns {
    pub fn name(&mut self, field: &str, column: &str) -> Result<()> {
        let Some(index) = FIELDS.iter().position(|it| plain(it.0) == plain(field)) else {
            let fields = FIELDS.iter().map(|it| it.0).join(", ");
            bail!("{field:?} is no field of a position; the fields are {fields}");
        };
        self.0.insert(index, column.into());
        Ok(())
    }

    fn find(&self, field: usize, names: &[String]) -> Option<usize> {
        let at = |wanted: &str| names.iter().position(|name| plain(name) == wanted);
        let is_free =
            |&column: &usize| !self.0.values().any(|it| plain(it) == plain(&names[column]));
        match self.0.get(&field) {
            Some(named) if named == NO_COLUMN => None,
            Some(named) => names.iter().position(|it| it == named).or_else(|| at(&plain(named))),
            None => FIELDS[field].1.iter().filter_map(|name| at(name)).find(is_free),
        }
    }

    pub fn holds_positions(&self, column: &str) -> bool {
        (0..2).any(|field| self.find(field, &[column.into()]).is_some())
    }

    /// Refuses a table without positions, or without a column that the user has named.
    pub fn check(&self, names: &[String]) -> Result<()> {
        let all = || listed(names);
        for (&field, name) in &self.0 {
            let is_there = name == NO_COLUMN || self.find(field, names).is_some();
            ensure!(
                is_there,
                "no column {name:?} for {}; the columns are {}",
                FIELDS[field].0,
                all()
            );
        }
        ensure!(
            names.iter().any(|name| self.holds_positions(name)),
            "no column of positions; give the table a header, or name one with --column fen=NAME or moves=NAME. The columns are {}",
            all()
        );
        Ok(())
    }

    pub fn places(&self, names: &[String]) -> Places {
        let mut columns: [_; FIELDS.len()] = std::array::from_fn(|field| self.find(field, names));
        let is_puzzle = columns[..2].iter().all(Option::is_some)
            && names.iter().any(|name| PUZZLE_COLUMNS.contains(&&*plain(name)));
        // A puzzle's rating is no player's.
        if is_puzzle && !self.0.contains_key(&3) {
            columns[3] = columns[3].filter(|&column| plain(&names[column]) != "rating");
        }
        Places { columns, is_puzzle }
    }
}

impl Places {
    /// Columns are guessed by their names, so the user is told.
    pub fn describe(&self, names: &[String]) -> String {
        let read = FIELDS
            .iter()
            .zip(self.columns)
            .filter_map(|(field, column)| Some(format!("{}={:.40?}", field.0, names[column?])));
        format!(
            "reading {}{}",
            if self.is_puzzle { "puzzles, with " } else { "" },
            read.format(", ")
        )
    }

    pub fn has_move(&self) -> bool {
        self.is_puzzle || self.columns[2].is_some()
    }

    pub fn row(&self, record: &Record) -> Result<PositionRow> {
        if let Some(fault) = &record.fault {
            bail!("{fault}");
        }
        let cell =
            |column: Option<usize>| column.map_or(Value::Null, |it| record.cells[it].clone());
        let [fen, moves, played, numbers @ ..] =
            self.columns.map(|column| ndjson::text(cell(column)).trim().to_owned());
        let [ratings @ .., time] = numbers.map(|it| Some(it).filter(|it| !it.is_empty()));
        let is_given = |text: &String| !MISSING.contains(&&*text.to_lowercase());
        let [own, other, white, black] = ratings.map(|text| {
            let parse =
                |text: String| rating(&text).with_context(|| format!("{text:?} is not a rating"));
            text.filter(is_given).map(parse).transpose()
        });
        let has_moves = !cell(self.columns[1]).is_null();
        ensure!(
            !fen.is_empty() || (has_moves && (!moves.is_empty() || self.columns[0].is_none())),
            "it has no position"
        );
        // A list that has been through CSV keeps its brackets, and PGN has a tag in them.
        let is_list = moves.starts_with('[') && !moves.contains("\"]\n") && moves.ends_with(']');
        let moves = if is_list { items(&moves).join(" ") } else { moves };
        let (moves, played) = match self.is_puzzle {
            true => items(&moves)
                .map(String::from)
                .next_tuple()
                .context("a puzzle has two moves or more")?,
            false => (moves, played),
        };
        Ok(PositionRow {
            fen: Some(fen).filter(|fen| !fen.is_empty()),
            moves,
            played,
            ratings: [own?, other?],
            side_ratings: [white?, black?],
            time_control: time
                .filter(|it| it == "-" || is_given(it))
                .map(|it| it.parse())
                .transpose()?,
        })
    }
}
