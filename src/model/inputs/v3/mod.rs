//! Version 3 of the inputs: version 2, and what a short search with the model's own NNUE finds for each move.
//!
//! It is as fixed as the others, and its ids come after theirs.

mod board;
mod facts;
mod lookahead;
pub mod nnue;
mod outlook;
#[cfg(test)]
mod tests;

use facts::Facts;
use outlook::{Outlook, Prospect};
use shakmaty::Move;

use super::v2::{self, end_with, widened};
use super::{Ids, Memo, Request, SightedInputs};
use crate::chess::vocab;

/// What version 1 keeps of a position with so many moves. In a memo, each outlook follows that.
fn older_bytes(moves: usize) -> usize {
    2 * (moves + 1)
}

/// Version 1's memo and the outlooks, for positions with these numbers of moves.
fn recalled(memo: &mut Memo, counts: &[usize]) -> Option<(Memo, Vec<Outlook>)> {
    let length = |&moves: &usize| older_bytes(moves) + Outlook::byte_count(moves);
    let (mut rest, mut older, mut outlooks) =
        (memo.recall(counts.iter().map(length).sum())?, vec![], vec![]);
    for &moves in counts {
        older.extend(rest.split_off(..older_bytes(moves))?);
        outlooks.push(Outlook::from_bytes(rest.split_off(..Outlook::byte_count(moves))?));
    }
    Some((Memo::new(older), outlooks))
}

fn record(memo: &mut Memo, older: &Memo, outlooks: &[Outlook]) {
    let mut older = older.bytes().iter().copied();
    for outlook in outlooks {
        memo.record(older.by_ref().take(older_bytes(outlook.moves.len())).chain(outlook.bytes()));
    }
}

pub fn describe(request: Request, sighted: Option<&mut SightedInputs>) -> Vec<Vec<Move>> {
    let Some(sighted) = sighted.filter(|_| !request.plies.is_empty()) else {
        return v2::describe(request, None);
    };
    let Request { line, plies, condition, lookups, mut memo, rows } = request;
    let count = |ply| shakmaty::Position::legal_moves(line.position_at(ply)).len();
    let known =
        memo.as_mut().and_then(|memo| recalled(memo, &Vec::from_iter(plies.clone().map(count))));
    let (older, known) = known.unzip();
    let (mut older, mut old_rows, mut old) =
        (older.unwrap_or_default(), Ids::default(), SightedInputs::default());
    let second = Request {
        line,
        plies: plies.clone(),
        condition,
        lookups,
        memo: Some(&mut older),
        rows: &mut old_rows,
    };
    let legal = v2::describe(second, Some(&mut old));

    let outlook = |ply, legal: &[Move]| match (lookups.nnue, line.position_at(ply)) {
        (Some(nnue), position) => {
            nnue.recent.get_or(position, || Outlook::of(nnue, position, legal))
        }
        (None, _) => {
            Outlook { moves: vec![Prospect::default(); legal.len()], ..Outlook::default() }
        }
    };
    let before = plies.start.checked_sub(1).map(|ply| {
        let legal = vocab::legal_moves(line.position_at(ply));
        (outlook(ply, &legal), legal)
    });
    let outlooks = known.unwrap_or_else(|| {
        let found: Vec<_> =
            plies.clone().zip(&legal).map(|(ply, legal)| outlook(ply, legal)).collect();
        memo.into_iter().for_each(|memo| record(memo, &older, &found));
        found
    });

    sighted.squares.append(&old.squares);
    sighted.conditions.extend(old.conditions);
    let blank = Facts::of(&outlooks[0]);
    let (first_id, rows) = widened(&old_rows, blank.of_position(None).1, rows);
    let (first_fact, mut move_rows) =
        widened(&old.facts, blank.of_move(0, None).1, &mut sighted.facts);
    let mut before = before.as_ref().map(|(outlook, legal)| (Facts::of(outlook), legal));
    for (((ply, legal), outlook), row) in plies.zip(&legal).zip(&outlooks).zip(rows) {
        let facts = Facts::of(outlook);
        let last = before.as_ref().and_then(|(facts, legal)| {
            Some((facts, legal.iter().position(|&it| it == line.moves()[ply - 1])?))
        });
        end_with(row, first_id, facts.of_position(last).0);
        for (index, row) in move_rows.by_ref().take(legal.len().max(1)).enumerate() {
            end_with(row, first_fact, facts.of_move(index, legal.get(index).copied()).0);
        }
        before = Some((facts, legal));
    }
    legal
}
