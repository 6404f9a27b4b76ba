//! Training the search's evaluation, its move ordering and its parameters.

mod difficulty;
mod duel;
mod evaluation;
mod gradient;
mod jobs;
mod labels;
mod ordering;
mod search;
mod small_nnue;
mod store;
mod trainer;

pub use difficulty::{DIFFICULTY_MARK, difficulty};
pub use evaluation::{EvaluationPlan, Round};
pub use jobs::{Job, correction};
pub use ordering::{OrderingPlan, OrderingReport};
use rand::Rng;
pub use search::{SearchPlan, Tuning};

use crate::chess::{GameRecord, Line};

fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-logit))
}

/// Some game, up to one of its moves.
fn random_start(games: &[GameRecord], random: &mut impl Rng) -> Line {
    let game = &games[random.random_range(0..games.len())];
    Line::new(game.start(), &game.moves[..random.random_range(0..game.moves.len())])
}

pub const CORRECTION_MARK: crate::base::Mark = crate::predict::think::Correction::MARK;
