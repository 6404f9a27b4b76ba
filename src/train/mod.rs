//! Training: batches, optimizers, the schedule, workers and checkpoints.

mod bench;
mod checkpoint;
mod fit;
mod learner;
mod metrics;
mod optimizer;
mod player_games;
mod recipe;
mod run;
mod schedule;
mod shuffle;
mod stream;

pub use bench::plies_per_second;
pub use fit::{FitReport, fit};
pub use metrics::Metrics;
pub use player_games::PlayerGames;
pub use recipe::{OptimizerKind, Recipe};
pub use run::{Event, Outcome, Run, Start, holds_run};
pub use schedule::Budget;
