//! Which of a table's columns holds what.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use crate::data::unpack::NoGames;

/// Each field with the names that it goes by, best first and as [`plain`] spells them. Those in
/// capitals are PGN's tags.
pub const FIELDS: [(&str, &[&str]); 29] = [
    ("moves", &["movetext", "moves", "pgn", "an"]),
    ("Event", &["event"]),
    ("Site", &["site"]),
    ("Link", &["link", "url"]),
    ("GameId", &["gameid", "id"]),
    ("Date", &["date"]),
    ("Round", &["round"]),
    ("White", &["white", "playerswhiteusername", "whiteusername", "whitename", "whiteid"]),
    ("Black", &["black", "playersblackusername", "blackusername", "blackname", "blackid"]),
    ("Result", &["result"]),
    ("UTCDate", &["utcdate", "createdat"]),
    ("UTCTime", &["utctime"]),
    ("WhiteElo", &["whiteelo", "playerswhiterating", "whiterating", "elowhite", "ratingwhite"]),
    ("BlackElo", &["blackelo", "playersblackrating", "blackrating", "eloblack", "ratingblack"]),
    ("WhiteTitle", &["whitetitle", "playerswhiteusertitle"]),
    ("BlackTitle", &["blacktitle", "playersblackusertitle"]),
    ("Variant", &["variant", "rules"]),
    ("TimeControl", &["timecontrol"]),
    ("Termination", &["termination"]),
    ("FEN", &["initialfen", "initialsetup", "startfen", "fen"]),
    ("winner", &["winner"]),
    ("status", &["status", "victorystatus"]),
    ("base", &["clockinitial", "initial"]),
    ("increment", &["clockincrement", "increment"]),
    ("minutes", &["incrementcode"]),
    ("speed", &["speed"]),
    ("clocks", &["clocks"]),
    ("white_level", &["playerswhiteailevel"]),
    ("black_level", &["playersblackailevel"]),
];
pub const MOVES: usize = 0;

/// Letters and digits alone, in lower case, so that `White Elo` and `white_elo` are one name.
pub fn plain(name: &str) -> String {
    name.chars().filter(|symbol| symbol.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub fn listed(columns: &[String]) -> String {
    columns.iter().take(60).map(|name| format!("{:?}", format!("{name:.60}"))).join(", ")
}

/// A field, and how good the column's claim to it is. The least wins.
pub type Claim = (usize, usize);

/// The columns that the user has named, by field.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Columns(BTreeMap<usize, String>);

impl Columns {
    pub fn name(&mut self, field: &str, column: &str) -> Result<()> {
        let wanted = plain(field);
        let Some(index) =
            FIELDS.iter().position(|it| plain(it.0) == wanted || it.1.contains(&&*wanted))
        else {
            bail!(
                "{field:?} is no field of a game; the fields are {}",
                FIELDS.iter().map(|it| it.0).join(", ")
            );
        };
        self.0.insert(index, column.into());
        Ok(())
    }

    pub fn named(&self, field: &str) -> Option<&str> {
        self.0.iter().find(|it| plain(FIELDS[*it.0].0) == field).map(|it| &**it.1)
    }

    pub fn claim(&self, column: &str) -> Option<Claim> {
        let column = plain(column);
        let named = self.0.iter().find(|named| plain(named.1) == column).map(|named| (*named.0, 0));
        let mut others = FIELDS.iter().enumerate().filter(|(field, _)| !self.0.contains_key(field));
        named.or_else(|| {
            others.find_map(|(field, it)| {
                Some((field, it.1.iter().position(|&name| name == column)?))
            })
        })
    }

    pub fn holds_moves(&self, column: &str) -> bool {
        self.claim(column).is_some_and(|claim| claim.0 == MOVES)
    }

    /// Refuses a table without moves, or without a column that the user has named.
    pub fn check(&self, columns: &[String]) -> Result<()> {
        let listed = || listed(columns);
        for (&field, name) in &self.0 {
            let is_there = columns.iter().any(|column| plain(column) == plain(name));
            ensure!(
                is_there,
                NoGames(format!(
                    "no column {name:?} for {}; the columns are {}",
                    FIELDS[field].0,
                    listed()
                ))
            );
        }
        ensure!(
            columns.iter().any(|column| self.holds_moves(column)),
            NoGames(format!(
                "no column of moves; name it with --column moves=NAME. The columns are {}",
                listed()
            ))
        );
        Ok(())
    }
}
