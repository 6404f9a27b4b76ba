//! Games, their notation and their tiers. Positions and moves are shakmaty's.

mod ending;
mod game;
mod line;
pub mod notation;
mod tier;
mod time_control;

pub use ending::Ending;
pub use game::{
    Date, GameInfo, GameRecord, GameResult, MAX_PLIES, Participant, RATINGS, Termination,
};
pub use line::{Line, after, ply_number};
pub use tier::{Tier, Tiers};
pub use time_control::TimeControl;
