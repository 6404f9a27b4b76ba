//! A version with other sizes than the first, to show that nothing else needs to know of one.

use shakmaty::{Move, Position};

use super::{Ids, Request, SightedInputs, Table};
use crate::chess::vocab;

fn add(ids: &mut Ids, id: u16, count: usize) {
    ids.add_rows(1, Table { ids: count, per_row: 1 }).for_each(|row| row[0] = id);
}

pub fn describe(request: Request, mut sighted: Option<&mut SightedInputs>) -> Vec<Vec<Move>> {
    let mut all = vec![];
    for position in request.plies.map(|ply| request.line.position_at(ply)) {
        add(request.rows, position.board().occupied().count() as u16, 33);
        let Some(sighted) = &mut sighted else { continue };
        sighted.conditions.push(request.condition.early.into());
        let legal = vocab::legal_moves(position);
        for index in 0..legal.len().max(1) {
            add(&mut sighted.facts, legal.get(index).map_or(0, |it| it.role() as u16), 7);
            add(&mut sighted.squares, legal.get(index).map_or(0, |it| it.to() as u16), 64);
        }
        all.push(legal);
    }
    all
}
