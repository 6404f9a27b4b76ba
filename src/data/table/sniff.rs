//! Telling the text formats apart by their first lines, since standard input has no name.

use anyhow::{Result, bail};

use super::Columns;
use super::csv::{DELIMITERS, Header};
use super::ndjson::{Object, mended};
use crate::data::pgn::{Lines, starts_game};
use crate::data::unpack::NoGames;

pub const FORMATS: &str = "games are read from PGN, CSV, JSON and Parquet";
/// A table's header, or a sign of PGN, is looked for this far.
const FIRST_LINES: usize = 30;

pub enum Format {
    Pgn,
    Ndjson,
    Csv(Header),
}

/// Text of no known kind is left to the PGN reader, which passes over a preface.
pub fn sniff(name: &str, lines: &mut Lines, columns: &Columns) -> Result<Format> {
    let is_named_csv =
        name.to_lowercase().rsplit('.').take(2).any(|it| matches!(it, "csv" | "tsv"));
    // For each line that is not blank: its widest reading.
    let (mut widest, mut is_binary) = (vec![], false);
    for index in 0..FIRST_LINES {
        let Some(line) = lines.peek(index) else { break };
        if line.trim().is_empty() {
            continue;
        }
        // Under a title, it takes moves to tell it from a PGN comment.
        let json = mended(line);
        let object = serde_json::from_str::<Object>(&json).unwrap_or_default();
        if object.keys().any(|key| widest.is_empty() || columns.holds_moves(key)) {
            return Ok(Format::Ndjson);
        }
        let has_tag = line.starts_with('[') && starts_game(line);
        let header =
            DELIMITERS.map(|delimiter| Header::of(line, index, delimiter)).into_iter().max_by_key(
                |it| (it.names.iter().any(|name| columns.holds_moves(name)), it.names.len()),
            );
        let Some(header) = header else { continue };
        // Prose may well have "moves" or "an" between two commas, and is told by its longer phrases.
        let is_header = header.names.iter().any(|name| columns.holds_moves(name))
            && (widest.is_empty()
                || is_named_csv
                || header.names.iter().all(|name| name.split_whitespace().count() <= 3));
        if is_header && !has_tag {
            return Ok(Format::Csv(header));
        }
        let is_row = widest.first().is_some_and(|first: &Header| {
            first.names.len() > 1 && first.names.len() == header.names.len()
        });
        if starts_game(line)
            && (widest.is_empty() || !(is_named_csv || is_row))
            && (has_tag || !(is_binary || line.contains('\0')))
        {
            return Ok(Format::Pgn);
        }
        is_binary |= line.contains('\0');
        widest.push(header);
    }
    if is_binary {
        bail!(NoGames(format!("this is a binary file of another kind; {FORMATS}")));
    }
    let is_regular = widest.len() > 1
        && widest.iter().all(|it| it.names.len() > 1 && it.names.len() == widest[0].names.len());
    let names_tags = widest
        .first()
        .is_some_and(|first| first.names.iter().filter_map(|name| columns.claim(name)).count() > 1);
    let first_widest = widest.into_iter().rev().max_by_key(|it| it.names.len());
    Ok(first_widest
        .filter(|_| is_named_csv || is_regular || names_tags)
        .map_or(Format::Pgn, Format::Csv))
}
