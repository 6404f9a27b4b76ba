//! Matches between UCI engines.

mod contestant;
mod game;
mod openings;
mod rating;
mod runner;

pub use contestant::Entrant;
pub use game::{Adjudication, Pace, Played, Rules};
pub use openings::openings;
pub use rating::{Sprt, Standing};
pub use runner::Match;
