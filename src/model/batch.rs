//! Games as inputs together with what the network should have said.

use super::Condition;
use super::inputs::Inputs;
use super::ops::Choices;
use crate::chess::{GameResult, Line};
use crate::vocab;

/// One sequence to learn from.
pub struct Example {
    pub line: Line,
    pub condition: Condition,
    /// For each move, whether it counts in the loss.
    pub scored: Vec<bool>,
    /// The result token that follows the last move, if any.
    pub result: Option<GameResult>,
}

impl Example {
    pub fn rows(&self) -> usize {
        self.line.moves().len() + usize::from(self.result.is_some())
    }
}

#[derive(Default)]
pub struct Batch {
    pub(super) inputs: Inputs,
    pub(super) next: Choices,
}

impl Batch {
    pub fn push(&mut self, example: &Example) {
        self.inputs.push(&example.line, 0..example.rows(), &example.condition);
        for (&played, &scored) in example.line.moves().iter().zip(&example.scored) {
            self.next.push(vocab::move_token(played).into(), f32::from(scored));
        }
        if let Some(result) = example.result {
            self.next.push(vocab::result_token(result).into(), 1.0);
        }
    }
}
