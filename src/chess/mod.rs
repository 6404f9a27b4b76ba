//! Games, their notation and their tiers. Positions and moves are shakmaty's.

mod date;
mod ending;
mod fen;
mod game;
mod line;
mod name;
pub mod notation;
mod phase;
mod tier;
mod time_control;

pub use date::Date;
pub use ending::Ending;
pub use fen::{Setup, read_fen, split_off_moves};
pub use game::{GameInfo, GameRecord, GameResult, MAX_PLIES, Participant, RATINGS, Termination};
pub use line::{Line, after, hash, ply_number};
pub use name::folded;
pub use phase::Phase;
pub use tier::{Tier, Tiers};
pub use time_control::TimeControl;
