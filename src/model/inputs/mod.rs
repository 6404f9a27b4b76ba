//! What the network is fed: one row for each position, from what was known when it arose.
//!
//! Stored models depend on every detail here. Any change needs a new `INPUTS_VERSION`.

mod condition_values;
mod ids;
mod move_facts;
mod pawns;
mod position_facts;
mod scene;
mod view;

use std::ops::Range;
use std::sync::LazyLock;

use candle_core::{Device, Result, Tensor};
pub use condition_values::CONDITION_WIDTH;
use ids::Ids;
pub use ids::Table;
use scene::Scene;
use shakmaty::{Chess, Move, Position};

use super::Condition;
use super::ops::Spans;
use crate::chess::{Line, ply_number};
use crate::kernels::vectorised;
use crate::vocab::{self, Token};

const PLY_EMBEDDINGS: usize = 200;
const SQUARES_PER_MOVE: usize = 3;
pub const SQUARE_IDS: usize = 2 * 6 * 64 + vocab::SIZE;

/// The tables' sizes are found by describing the start position.
fn measure(part: fn(&Inputs) -> Table, sighted: bool) -> Table {
    let mut inputs = Inputs::new(sighted);
    inputs.push(&Line::new(Chess::default(), &[]), 0..1, &Condition::default());
    part(&inputs)
}

pub static MOVE_FACTS: LazyLock<Table> = LazyLock::new(|| {
    measure(
        |inputs| inputs.sighted.as_ref().map_or_else(Table::default, |seen| seen.facts.table),
        true,
    )
});

pub fn row_table(sighted: bool) -> Table {
    measure(|inputs| inputs.rows.table, sighted)
}

pub struct Inputs {
    pub sequences: Spans,
    rows: Ids,
    pub sighted: Option<SightedInputs>,
}

#[derive(Default)]
pub struct SightedInputs {
    /// The legal moves of each row. A finished game gets one blank move, so that no span is empty.
    pub moves: Spans,
    facts: Ids,
    squares: Ids,
    conditions: Vec<f32>,
}

impl Inputs {
    pub fn new(sighted: bool) -> Self {
        Self {
            sequences: Spans::default(),
            rows: Ids::default(),
            sighted: sighted.then(SightedInputs::default),
        }
    }

    /// Adds the positions before the moves `plies` of a line, as one sequence. For a sighted model,
    /// returns the legal moves of each, in the order of their scores.
    pub fn push(
        &mut self,
        line: &Line,
        plies: Range<usize>,
        condition: &Condition,
    ) -> Vec<Vec<Move>> {
        self.sequences.push(plies.len());
        let prefix = vocab::prefix_token(condition.tier);
        let mut legal = vec![];
        for ply in plies {
            let position = line.position_at(ply);
            let mut row = self.rows.row();
            let mut add_tokens = |last: Option<Token>| {
                let number = ply_number(position);
                row.add([(last.unwrap_or(prefix).into(), vocab::SIZE)]);
                // The prefix is repeated in each row, since a long game's first row leaves the context.
                row.add([(prefix.into(), 4)]);
                // Past the last embedding only the side to move is kept.
                row.add([(number.min(PLY_EMBEDDINGS - 2 + number % 2), PLY_EMBEDDINGS)]);
            };
            let Some(sighted) = &mut self.sighted else {
                add_tokens(ply.checked_sub(1).map(|last| vocab::move_token(line.moves()[last])));
                continue;
            };
            let scene = Scene::new(line, ply);
            add_tokens(scene.their_last.map(|last| last.token()));
            position_facts::describe(&scene, &mut row);
            sighted.push(&scene);
            sighted.conditions.extend(condition_values::values(condition, position.turn()));
            legal.push(scene.legal);
        }
        legal
    }

    pub fn ids(&self, device: &Device) -> Result<Tensor> {
        self.rows.tensor(device)
    }
}

vectorised! {
    /// Facts count bits all the time, which takes one instruction only where there are wide vectors.
    fn describe_moves(scene: &Scene, facts: &mut Ids) {
        for candidate in &scene.candidates {
            move_facts::describe(scene, candidate, &mut facts.row());
        }
    }
}

impl SightedInputs {
    fn push(&mut self, scene: &Scene) {
        self.moves.push(scene.candidates.len().max(1));
        for candidate in &scene.candidates {
            let step = candidate.step;
            let mut squares = self.squares.row();
            squares.add([(step.piece(), 6), (step.to as usize, 64)]);
            squares.add([(step.piece(), 6), (step.from as usize, 64)]);
            squares.add([(step.token().into(), vocab::SIZE)]);
        }
        describe_moves(scene, &mut self.facts);
        if scene.candidates.is_empty() {
            self.squares.blank_row(SQUARES_PER_MOVE);
            self.facts.blank_row(MOVE_FACTS.per_row);
        }
    }

    pub fn facts(&self, device: &Device) -> Result<Tensor> {
        self.facts.tensor(device)
    }

    pub fn squares(&self, device: &Device) -> Result<Tensor> {
        self.squares.tensor(device)
    }

    pub fn conditions(&self, device: &Device) -> Result<Tensor> {
        Tensor::from_slice(&self.conditions, (self.moves.count(), CONDITION_WIDTH), device)
    }
}
