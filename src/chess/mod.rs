//! A game and its history, the rules that end it, notation, time controls, tiers and tokens. Positions and moves are shakmaty's.

mod date;
mod ending;
mod fen;
mod game;
mod line;
pub mod motifs;
mod name;
pub mod notation;
mod opening_name;
mod phase;
mod record;
mod side;
mod tier;
mod time_control;
pub mod vocab;

pub use date::Date;
pub(crate) use ending::Ending;
pub use fen::{Setup, read_fen, split_off_moves};
pub use game::{Game, Move};
pub use line::{Line, after, hash, ply_number};
pub use motifs::Motif;
pub use name::folded;
pub use opening_name::OpeningName;
pub(crate) use phase::Phase;
pub use record::{GameInfo, GameRecord, GameResult, MAX_PLIES, Participant, RATINGS, Termination};
pub use side::Side;
pub use tier::{Tier, Tiers};
pub use time_control::{Speed, TimeControl};
