//! A JSON object on each line, as Lichess's API gives. A nested key is named as in `clock.initial`.

use std::collections::HashMap;

use anyhow::Result;
use indexmap::IndexMap;
use serde_json::value::RawValue;

use super::row::{Row, bad_row};
use super::{Cell, Columns, RowVisitor};
use crate::data::pgn::Lines;

/// Keys whose claims are remembered.
const MOST_KEYS: usize = 10_000;

/// A key's name has those of the keys around it. What lies beyond these is no column.
const LONGEST_NAME: usize = 256;
const DEEPEST: usize = 6;

/// Its values stay text, which takes no more memory than the line does.
pub type Object<'a> = IndexMap<String, &'a RawValue>;

/// For a line that is not JSON as it is: Python's words for a missing number, and a comma too many.
pub fn mended(line: &str) -> String {
    let line = line.trim_end_matches([',', ' ', '\x1A']);
    let line = line
        .strip_suffix('}')
        .map_or(line.into(), |it| format!("{}}}", it.trim_end_matches([',', ' '])));
    ["NaN", "Infinity", "-Infinity"].iter().fold(line, |line, word| {
        line.replace(&format!("\": {word}"), "\":null").replace(&format!("\":{word}"), "\":null")
    })
}

/// A comment, or the fence around a table that was copied from Markdown.
pub fn is_no_row(line: &str) -> bool {
    line.starts_with("//") || line.starts_with("```")
}

/// Each of the names starts with `prefix`.
pub fn flatten(
    prefix: &str,
    object: Object,
    depth: usize,
    visit: &mut dyn FnMut(String, &RawValue),
) {
    for (key, value) in object.into_iter().filter(|it| prefix.len() + it.0.len() <= LONGEST_NAME) {
        let may_nest = depth < DEEPEST && value.get().starts_with('{');
        match may_nest.then(|| serde_json::from_str(value.get())) {
            Some(Ok(members)) => flatten(&format!("{prefix}{key}."), members, depth + 1, visit),
            _ => visit(format!("{prefix}{key}"), value),
        }
    }
}

pub fn read_ndjson(mut lines: Lines, columns: &Columns, visit: &mut RowVisitor) -> Result<()> {
    let mut claims = HashMap::new();
    for number in 1.. {
        let Some(line) = lines.next_line()? else { break };
        let other = std::cell::OnceCell::new();
        let read = serde_json::from_str(line).or_else(|error| {
            serde_json::from_str(other.get_or_init(|| mended(line))).map_err(|_| error)
        });
        let object: Object = match read {
            _ if line.trim_end_matches('\x1A').trim().is_empty() || is_no_row(line) => continue,
            Ok(object) => object,
            Err(error) => {
                visit(Err(bad_row(
                    number,
                    format!("it is no JSON object, at column {}", error.column()),
                )))?;
                // A file that was cut short may be joined to the next.
                let glued = line.find(':').and_then(|colon| line.rfind(&line[..colon]));
                match glued.map(|at| serde_json::from_str(&line[at..])) {
                    Some(Ok(object)) => object,
                    _ => continue,
                }
            }
        };
        let (mut row, is_first) = (Row::default(), claims.is_empty());
        let mut names = vec![];
        flatten("", object, 0, &mut |name, value| {
            names.extend((is_first && names.len() < MOST_KEYS).then(|| name.clone()));
            if claims.len() > MOST_KEYS {
                claims.clear();
            }
            if let Some(claim) = *claims.entry(name).or_insert_with_key(|name| columns.claim(name))
            {
                row.set(claim, Cell::from_json(value).text());
            }
        });
        if is_first {
            columns.check(&names)?;
        }
        visit(Ok(row.into_frame(number)))?;
    }
    Ok(())
}
