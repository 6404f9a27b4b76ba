//! One row of a table, as PGN.

use chrono::{DateTime, Datelike, Timelike};
use itertools::Itertools;

use super::columns::{Claim, FIELDS, MOVES};
use crate::chess::Game;
use crate::chess::notation::WrittenMove;
use crate::data::pgn::{Frame, Lexer, Token, clock_comment, tag_line, without_move_number};
use crate::data::skip::{Reason, Skip};

pub fn bad_row(line: u64, detail: impl Into<String>) -> Skip {
    Skip { reason: Reason::BadRow, line, detail: detail.into() }
}

/// By field: the claim's rank, and the text. A list is its items with spaces between them.
#[derive(Default)]
pub struct Row([Option<(usize, String)>; FIELDS.len()]);

/// From seconds, or their thousandths, millionths or billionths, since 1970.
fn moment(number: f64) -> Option<DateTime<chrono::Utc>> {
    // A spreadsheet counts days from the end of 1899.
    if (10_000.0..80_000.0).contains(&number) {
        return DateTime::from_timestamp(((number - 25_569.0) * 86_400.0).round() as i64, 0);
    }
    let seconds = [1.0, 1e3, 1e6, 1e9]
        .map(|unit| number / unit)
        .into_iter()
        .find(|it| (1e8..1e11).contains(it))?;
    DateTime::from_timestamp(seconds as i64, 0)
}

/// The items of `['e4', 'e5']` or `e4,e5`, as a list looks once it has been through CSV.
pub fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(|symbol: char| "[]'\", ".contains(symbol) || symbol.is_whitespace())
        .filter(|item| !item.is_empty())
}

impl Row {
    pub fn set(&mut self, (field, rank): Claim, value: String) {
        // A column called "moves" may only count them.
        let is_count = field == MOVES && value.trim().parse::<f32>().is_ok();
        if !value.trim().is_empty()
            && !is_count
            && self.0[field].as_ref().is_none_or(|old| rank < old.0)
        {
            self.0[field] = Some((rank, value));
        }
    }

    fn get(&self, field: &str) -> Option<&str> {
        let index = FIELDS.iter().position(|it| it.0 == field)?;
        self.0[index].as_ref().map(|it| it.1.trim())
    }

    fn number(&self, field: &str) -> Option<f64> {
        self.get(field)?.parse().ok()
    }

    /// A tag's value, where the row has it in the form of Lichess's API.
    fn derived(&self, tag: &str) -> Option<String> {
        let status = || self.get("status").map(str::to_lowercase);
        match tag {
            "Date" | "UTCDate" => moment(self.number(tag)?)
                .map(|at| format!("{}.{:02}.{:02}", at.year(), at.month(), at.day())),
            "White" | "Black" if self.get(tag).is_none() => {
                let level = self.get(if tag == "White" { "white_level" } else { "black_level" })?;
                Some(format!("lichess AI level {}", level.trim_end_matches(".0")))
            }
            "UTCTime" if self.get(tag).is_none() => {
                let written = self.get("UTCDate").or(self.get("Date"))?;
                let Ok(number) = written.parse() else {
                    let clock = written.split([' ', 'T']).find(|it| it.contains(':'))?;
                    return clock.get(..8).map(Into::into);
                };
                let at = moment(number)?;
                Some(format!("{:02}:{:02}:{:02}", at.hour(), at.minute(), at.second()))
            }
            "Result" => {
                match self.get("Result").or(self.get("winner")).map(str::to_lowercase).as_deref() {
                    Some("white") => Some("1-0".into()),
                    Some("black") => Some("0-1".into()),
                    Some("draw") => Some("1/2-1/2".into()),
                    Some(_) => self.get("Result").or(self.get("winner")).map(Into::into),
                    // On time, it is a draw against a side that cannot mate.
                    None => {
                        ["draw", "stalemate", "outoftime", "timeout", "insufficientmaterialclaim"]
                            .contains(&&*status()?)
                            .then(|| "1/2-1/2".into())
                    }
                }
            }
            "Termination" if self.get(tag).is_none() => Some(
                match &*status()? {
                    "created" | "started" => "Unterminated",
                    "aborted" | "nostart" => "Abandoned",
                    "timeout" | "outoftime" => "Time forfeit",
                    "cheat" => "Rules infraction",
                    "unknownfinish" => "Unknown",
                    _ => "Normal",
                }
                .into(),
            ),
            "TimeControl" if self.get(tag).is_none() => {
                let in_seconds = self
                    .get("base")
                    .map(|base| format!("{base}+{}", self.get("increment").unwrap_or("0")));
                let in_minutes = || self.get("minutes").map(|code| code.replacen('+', "m+", 1));
                in_seconds
                    .or_else(in_minutes)
                    .or_else(|| (self.get("speed")? == "correspondence").then(|| "-".into()))
            }
            _ => None,
        }
    }

    /// Lichess's clocks are in hundredths of a second, and its PGN rounds them to whole ones.
    fn with_clocks(&self, moves: &str, clocks: &str) -> String {
        let mut clocks = items(clocks).map(|clock| clock.parse::<f32>().ok());
        let word = |word: &str| {
            let is_move = WrittenMove::parse(without_move_number(word)).is_some();
            match is_move.then(|| clocks.next().flatten()).flatten() {
                Some(hundredths) => {
                    format!("{word} {{{}}}", clock_comment((hundredths / 100.0).round()))
                }
                None => word.into(),
            }
        };
        moves.split_whitespace().map(word).join(" ")
    }

    pub fn into_frame(self, number: u64) -> Frame {
        let written = self.get(FIELDS[MOVES].0).unwrap_or_default();
        let is_pgn = written.contains(['{', '(', ';'])
            || matches!(Lexer::new(written, 0).next(), Some((_, Token::Tag { .. })));
        let moves: String = match (is_pgn, self.get("clocks")) {
            (true, _) => written.into(),
            (false, None) => items(written).join(" "),
            (false, Some(clocks)) => self.with_clocks(&items(written).join(" "), clocks),
        };
        let shows_end = self.get("FEN").is_some_and(|fen| Game::ending_in(&moves, fen).is_some());
        let mut text = String::new();
        let tags = FIELDS.iter().map(|it| it.0).filter(|it| it.starts_with(char::is_uppercase));
        for tag in tags.filter(|&tag| tag != "FEN" || !shows_end) {
            let derived = self.derived(tag);
            text.extend(derived.as_deref().or(self.get(tag)).map(|value| tag_line(tag, value)));
        }
        text.extend((!moves.starts_with('[')).then_some('\n'));
        text += &moves;
        Frame { text, first_line: number, is_row: true, ..Frame::default() }
    }
}
