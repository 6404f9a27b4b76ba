//! What the network is fed: one row for each position, from what was known when it arose.
//!
//! Each version has a folder of its own, and a model's config picks one. `docs/architecture.md` says
//! how to add one.

mod ids;
mod memo;
#[cfg(test)]
mod toy;
pub mod v1;
mod v2;
mod v3;

use std::ops::Range;

pub use ids::{Ids, Table};
pub use memo::Memo;
use serde::{Deserialize, Serialize};
use shakmaty::{Chess, Move};
pub use v2::{COUNTED_PLIES, Counts, MoveCounts, Sighting, position_key};
pub use v3::nnue;

use super::Condition;
use super::ops::Spans;
use crate::base::Error;
use crate::chess::Line;

/// A model's tables as one game sees them. The default has none.
#[derive(Clone, Copy, Default)]
pub struct Lookups<'a> {
    pub counts: Counts<'a>,
    pub nnue: Option<&'a nnue::SmallNnue>,
}

/// Some plies of a line to describe, and where their rows go.
pub struct Request<'a> {
    /// A row reads nothing of the line after its ply.
    pub line: &'a Line,
    pub plies: Range<usize>,
    /// A row is told the condition for its mover.
    pub condition: &'a Condition,
    pub lookups: Lookups<'a>,
    pub memo: Option<&'a mut Memo>,
    pub rows: &'a mut Ids,
}

/// Adds one row for each position. For a sighted model it also adds the condition's numbers and a row
/// of facts and of squares for each legal move, or a blank one if there is none, and returns each
/// position's moves in token order.
type Describe = fn(Request, Option<&mut SightedInputs>) -> Vec<Vec<Move>>;

/// The tables that a version reads. Each kind includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Reads {
    Nothing,
    Counts,
    Nnue,
}

const VERSIONS: &[(u32, Describe, Reads)] = &[
    (1, v1::describe, Reads::Nothing),
    (2, v2::describe, Reads::Counts),
    (3, v3::describe, Reads::Nnue),
    #[cfg(test)]
    (u32::MAX, toy::describe, Reads::Nothing),
];

/// One of [`VERSIONS`]. The default is the first, since files that name none were made with it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub(crate) struct InputsVersion(usize);

impl TryFrom<u32> for InputsVersion {
    type Error = Error;

    fn try_from(number: u32) -> Result<Self, Error> {
        let index = VERSIONS.iter().position(|version| version.0 == number);
        index.map(Self).ok_or_else(|| Error::unknown_version("inputs", number))
    }
}

impl From<InputsVersion> for u32 {
    fn from(version: InputsVersion) -> Self {
        VERSIONS[version.0].0
    }
}

/// What the first layers' weights must fit. All but `rows` are zero for a moves-only model.
#[derive(Clone, Copy)]
pub struct InputSizes {
    pub rows: Table,
    pub facts: Table,
    pub squares: Table,
    pub conditions: usize,
}

impl InputsVersion {
    pub fn is_first(&self) -> bool {
        self.0 == 0
    }

    pub fn reads_counts(self) -> bool {
        VERSIONS[self.0].2 >= Reads::Counts
    }

    pub fn reads_nnue(self) -> bool {
        VERSIONS[self.0].2 >= Reads::Nnue
    }

    /// Found by describing the start position.
    pub fn sizes(self, sighted: bool) -> InputSizes {
        let mut inputs = Inputs::new(self, sighted);
        let start = Line::new(Chess::default(), &[]);
        inputs.push(&start, 0..1, &Condition::default(), Lookups::default(), None);
        let SightedInputs { facts, squares, conditions, .. } = inputs.sighted.unwrap_or_default();
        InputSizes {
            rows: inputs.rows.table,
            facts: facts.table,
            squares: squares.table,
            conditions: conditions.len(),
        }
    }
}

pub struct Inputs {
    version: InputsVersion,
    pub sequences: Spans,
    pub rows: Ids,
    pub sighted: Option<SightedInputs>,
}

#[derive(Default)]
pub struct SightedInputs {
    /// The legal moves of each row. A finished game gets one blank move, so that no span is empty.
    pub moves: Spans,
    pub facts: Ids,
    pub squares: Ids,
    pub conditions: Vec<f32>,
}

impl Inputs {
    pub fn new(version: InputsVersion, sighted: bool) -> Self {
        Self {
            version,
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
        lookups: Lookups,
        memo: Option<&mut Memo>,
    ) -> Vec<Vec<Move>> {
        self.sequences.push(plies.len());
        let request = Request { line, plies, condition, lookups, memo, rows: &mut self.rows };
        let legal = VERSIONS[self.version.0].1(request, self.sighted.as_mut());
        if let Some(sighted) = &mut self.sighted {
            legal.iter().for_each(|legal| sighted.moves.push(legal.len().max(1)));
        }
        legal
    }

    /// Fills inputs that are empty.
    pub fn join(&mut self, parts: &[&Self]) {
        parts.iter().for_each(|part| self.sequences.append(&part.sequences));
        parts.iter().for_each(|part| self.rows.append(&part.rows));
        let Some(own) = &mut self.sighted else { return };
        let parts = parts.iter().flat_map(|part| &part.sighted);
        for part in parts.clone() {
            own.moves.append(&part.moves);
            own.squares.append(&part.squares);
            own.conditions.extend(&part.conditions);
        }
        own.facts = Ids::joined(parts.map(|part| &part.facts));
    }
}
