//! Version 1 of the inputs.
//!
//! Stored models, archives and hidden messages depend on every detail here, so no answer may ever
//! change. From outside it takes only the tokens, shakmaty's rules, and the plain values of a line
//! and a condition.

mod condition_values;
mod control;
mod move_facts;
mod pawns;
mod position_facts;
mod quiescence;
mod row;
mod scene;
mod see;
#[cfg(test)]
mod tests;
mod view;

use std::sync::LazyLock;

pub use quiescence::net_gain;
use row::Row;
use scene::Scene;
use shakmaty::{Chess, Move, Position};

use super::{Ids, SightedInputs, Table};
use crate::chess::Line;
use crate::kernels::vectorised;
use crate::model::Condition;
use crate::vocab::{self, Token};

const PLY_EMBEDDINGS: usize = 200;
const SQUARES: Table = Table { ids: 2 * 6 * 64 + vocab::SIZE, per_row: 3 };

static MOVE_FACTS: LazyLock<Table> = LazyLock::new(|| {
    let mut facts = Ids::default();
    describe_moves(&Scene::new(&Line::new(Chess::default(), &[]), 0), &mut facts);
    facts.table
});

pub fn describe(
    line: &Line,
    ply: usize,
    condition: &Condition,
    rows: &mut Ids,
    sighted: Option<&mut SightedInputs>,
) -> Vec<Move> {
    let (position, mut row) = (line.position_at(ply), Row::new(rows));
    let prefix = vocab::prefix_token(condition.tier);
    let mut add_tokens = |last: Option<Token>| {
        let number =
            (position.fullmoves().get() as usize - 1) * 2 + usize::from(position.turn().is_black());
        row.add([(last.unwrap_or(prefix).into(), vocab::SIZE)]);
        // The prefix is repeated in each row, since a long game's first row leaves the context.
        row.add([(prefix.into(), 4)]);
        // Past the last embedding only the side to move is kept.
        row.add([(number.min(PLY_EMBEDDINGS - 2 + number % 2), PLY_EMBEDDINGS)]);
    };
    let Some(sighted) = sighted else {
        add_tokens(ply.checked_sub(1).map(|last| vocab::move_token(line.moves()[last])));
        return vec![];
    };
    let scene = Scene::new(line, ply);
    add_tokens(scene.their_last.map(|last| last.token()));
    position_facts::describe(&scene, &mut row);
    for step in scene.moves.iter().map(|legal| legal.step) {
        let mut squares = Row::new(&mut sighted.squares);
        squares.add([(step.piece(), 6), (step.to as usize, 64)]);
        squares.add([(step.piece(), 6), (step.from as usize, 64)]);
        squares.add([(step.token().into(), vocab::SIZE)]);
    }
    describe_moves(&scene, &mut sighted.facts);
    if scene.moves.is_empty() {
        sighted.squares.push(&[0; SQUARES.per_row], SQUARES.ids);
        sighted.facts.push(&vec![0; MOVE_FACTS.per_row], MOVE_FACTS.ids);
    }
    sighted.conditions.extend(condition_values::values(condition, position.turn()));
    scene.legal
}

vectorised! {
    /// Facts count bits all the time, which takes one instruction only where there are wide vectors.
    fn describe_moves(scene: &Scene, facts: &mut Ids) {
        for legal in &scene.moves {
            move_facts::describe(scene, legal, &mut Row::new(facts));
        }
    }
}
