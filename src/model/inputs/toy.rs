//! A version with other sizes than the first, to show that nothing else needs to know of one.

use shakmaty::{Move, Position};

use super::{Ids, SightedInputs};
use crate::chess::Line;
use crate::model::Condition;
use crate::vocab;

pub fn describe(
    line: &Line,
    ply: usize,
    condition: &Condition,
    rows: &mut Ids,
    sighted: Option<&mut SightedInputs>,
) -> Vec<Move> {
    let position = line.position_at(ply);
    rows.push(&[position.board().occupied().count() as u32], 33);
    let Some(sighted) = sighted else { return vec![] };
    sighted.conditions.push(condition.early.into());
    let legal = vocab::legal_moves(position);
    for index in 0..legal.len().max(1) {
        sighted.facts.push(&[legal.get(index).map_or(0, |it| it.role() as u32)], 7);
        sighted.squares.push(&[legal.get(index).map_or(0, |it| it.to() as u32)], 64);
    }
    legal
}
