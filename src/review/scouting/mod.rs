//! Preparing against one person.

mod advice;
mod dossier;
mod forecast;
mod history;
mod job;
mod write;

pub use dossier::{Hole, PlannedLine, Recommendation, Scouted};
pub use forecast::{Basis, ScoutedMove};
pub use history::Experience;
pub use job::Scouting;
