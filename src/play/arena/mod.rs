//! Matches between UCI engines.

mod engine;
mod game;
mod openings;
mod runner;
mod score;

pub(crate) use engine::Forfeit;
pub use engine::{EngineCommand, UciEngine};
pub use game::Pace;
pub use runner::Match;
pub use score::{Hypothesis, MatchScore, Sprt, SprtResult};
