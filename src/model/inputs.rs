//! What the network is fed: one row for each position, from what was known when it arose.

use std::ops::Range;

use candle_core::{Device, Result, Tensor};

use super::Condition;
use super::ops::Spans;
use crate::chess::{Line, ply_number};
use crate::vocab;

const PLY_EMBEDDINGS: usize = 200;
/// The last token, the prefix, the ply.
const IDS_PER_ROW: usize = 3;
pub const EMBEDDINGS: usize = vocab::SIZE + 4 + PLY_EMBEDDINGS;

#[derive(Default)]
pub struct Inputs {
    pub sequences: Spans,
    ids: Vec<u32>,
}

impl Inputs {
    /// Adds the positions before the moves `plies` of a line, as one sequence.
    pub fn push(&mut self, line: &Line, plies: Range<usize>, condition: &Condition) {
        self.sequences.push(plies.len());
        let prefix = vocab::prefix_token(condition.tier);
        for ply in plies {
            let token =
                ply.checked_sub(1).map_or(prefix, |last| vocab::move_token(line.moves()[last]));
            let number = ply_number(line.position_at(ply));
            // Past the last embedding only the side to move is kept.
            let number = number.min(PLY_EMBEDDINGS - 2 + number % 2);
            // The prefix is repeated in each row, since a long game's first row leaves the context.
            let ids = [token.into(), vocab::SIZE + usize::from(prefix), vocab::SIZE + 4 + number];
            self.ids.extend(ids.map(|id| id as u32));
        }
    }

    pub fn ids(&self, device: &Device) -> Result<Tensor> {
        Tensor::from_slice(&self.ids, (self.sequences.rows(), IDS_PER_ROW), device)
    }
}
