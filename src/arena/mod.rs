//! Matches between UCI engines.

mod contestant;
mod game;
mod openings;
mod rating;
mod runner;

pub use contestant::{Contestant, Entrant};
pub use game::{Adjudication, Pace, Played, Rules, result_by_rule};
pub use openings::openings;
pub use rating::{Sprt, Standing};
pub use runner::Match;
