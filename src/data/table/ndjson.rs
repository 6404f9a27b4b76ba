//! A JSON object on each line, as Lichess's API gives. A nested key is named as in `clock.initial`.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;
use serde_json::Value;

use super::row::{Row, bad_row};
use super::{Columns, RowVisitor};
use crate::data::pgn::Lines;

/// Keys whose claims are remembered.
const MOST_KEYS: usize = 10_000;

pub fn text(value: Value) -> String {
    match value {
        Value::Null | Value::Object(_) => String::new(),
        Value::String(text) => text,
        Value::Array(items) => items.into_iter().map(text).join(" "),
        other => other.to_string(),
    }
}

pub fn flatten(name: String, value: Value, cells: &mut Vec<(String, Value)>) {
    let Value::Object(members) = value else { return cells.push((name, value)) };
    for (key, member) in members {
        flatten(if name.is_empty() { key } else { format!("{name}.{key}") }, member, cells);
    }
}

pub fn read_ndjson(mut lines: Lines, columns: &Columns, visit: &mut RowVisitor) -> Result<()> {
    let mut claims = HashMap::new();
    for number in 1.. {
        let Some(line) = lines.next_line()? else { break };
        let mut cells = vec![];
        match serde_json::from_str(line.trim_end_matches('\x1A')) {
            _ if line.trim_end_matches('\x1A').trim().is_empty() => continue,
            Ok(members) => flatten(String::new(), Value::Object(members), &mut cells),
            Err(error) => {
                visit(Err(bad_row(
                    number,
                    format!("it is no JSON object, at column {}", error.column()),
                )))?;
                // A file that was cut short may be joined to the next.
                let glued = line.find(':').and_then(|colon| line.rfind(&line[..colon]));
                match glued.map(|at| serde_json::from_str(&line[at..])) {
                    Some(Ok(members)) => flatten(String::new(), Value::Object(members), &mut cells),
                    _ => continue,
                }
            }
        }
        if claims.is_empty() {
            columns.check(&cells.iter().map(|cell| cell.0.clone()).collect::<Vec<_>>())?;
        } else if claims.len() > MOST_KEYS {
            claims.clear();
        }
        let mut row = Row::default();
        for (name, value) in cells {
            if let Some(claim) = *claims.entry(name).or_insert_with_key(|name| columns.claim(name))
            {
                row.set(claim, text(value));
            }
        }
        visit(Ok(row.into_frame(number)))?;
    }
    Ok(())
}
