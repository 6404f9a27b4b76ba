//! Version 2 of the inputs: version 1, the clocks, and how often people have played each move.
//!
//! It is as fixed as version 1. Its ids and values come after that version's, so a model can grow
//! from one into the other.

mod clock_values;
mod count_facts;
mod counts;
#[cfg(test)]
mod tests;

use std::slice::ChunksExactMut;

pub use counts::{COUNTED_PLIES, Counts, MoveCounts, Sighting, position_key};
use shakmaty::Move;

use super::{Ids, Request, SightedInputs, Table, v1};

/// Where a row of version 1 has its move number.
const NUMBER_COLUMN: usize = 2;

/// Copies rows with room for the ids of `more` after them, and gives the first of those ids.
pub(super) fn widened<'a>(
    old: &Ids,
    more: Table,
    new: &'a mut Ids,
) -> (u16, ChunksExactMut<'a, u16>) {
    let Table { ids, per_row } = old.table;
    let table = Table { ids: ids + more.ids, per_row: per_row + more.per_row };
    let (start, rows) = (new.values.len(), old.values.chunks_exact(per_row));
    for (new, old) in new.add_rows(rows.len(), table).zip(rows) {
        new[..per_row].copy_from_slice(old);
    }
    (ids as u16, new.values[start..].chunks_exact_mut(table.per_row))
}

pub(super) fn end_with<const N: usize>(row: &mut [u16], first_id: u16, facts: [u16; N]) {
    let start = row.len() - N;
    row[start..].copy_from_slice(&facts.map(|id| first_id + id));
}

pub fn describe(request: Request, sighted: Option<&mut SightedInputs>) -> Vec<Vec<Move>> {
    let Request { line, plies, condition, lookups, memo, rows } = request;
    if plies.is_empty() {
        return vec![];
    }
    let (mut old_rows, mut old) = (Ids::default(), SightedInputs::default());
    let first =
        Request { line, plies: plies.clone(), condition, lookups, memo, rows: &mut old_rows };
    let legal = v1::describe(first, sighted.is_some().then_some(&mut old));

    let more = if sighted.is_some() { count_facts::OF_POSITION } else { Table::default() };
    let (unknown_number, rows) = widened(&old_rows, Table { ids: 1 + more.ids, ..more }, rows);
    let mut rows: Vec<_> = rows.collect();
    if line.is_number_unknown() {
        rows.iter_mut().for_each(|row| row[NUMBER_COLUMN] = unknown_number);
    }
    let Some(sighted) = sighted else { return legal };

    sighted.squares.append(&old.squares);
    let (first_fact, mut facts) = widened(&old.facts, count_facts::OF_MOVE, &mut sighted.facts);
    let conditions = old.conditions.chunks_exact(old.conditions.len() / plies.len());
    for (((ply, legal), row), values) in plies.zip(&legal).zip(rows).zip(conditions) {
        let position = line.position_at(ply);
        let known = count_facts::Known::of(lookups.counts, position, condition);
        end_with(row, unknown_number + 1, known.position_facts());
        for (index, row) in facts.by_ref().take(legal.len().max(1)).enumerate() {
            end_with(row, first_fact, legal.get(index).map_or([0; _], |&it| known.move_facts(it)));
        }
        sighted.conditions.extend(values);
        clock_values::add(line, ply, condition, &mut sighted.conditions);
    }
    legal
}
