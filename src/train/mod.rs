//! Training: batches, optimizers, the schedule, workers and checkpoints.

mod agreement;
mod bench;
mod census;
mod checkpoint;
mod collator;
mod data_loader;
mod fit;
mod group;
mod habits;
mod memory;
mod metrics;
mod optimizer;
mod player_games;
mod recipe;
mod run;
mod schedule;
mod shuffle;
mod start;
mod stream;
mod think;
mod trainer;

pub use agreement::{Agreement, agreement};
pub use bench::{packed_plies_per_second, plies_per_second};
pub use fit::{FitReport, fit};
pub use group::ProcessGroup;
pub use metrics::Metrics;
pub use player_games::PlayerGames;
pub use recipe::{OptimizerKind, Recipe};
pub use run::{Run, Trained, holds_run};
pub use schedule::Budget;
pub use start::Start;
pub use think::{ThinkPlan, ThinkReport, train_correction};
