//! Matches between UCI engines, and test suites.

mod contestant;
mod endings;
mod game;
mod openings;
mod rating;
mod runner;
mod suite;

pub use contestant::{Contestant, Entrant};
pub use endings::{BookEnding, Goal};
pub use game::{Adjudication, Pace, Played, Rules};
pub use openings::openings;
pub use rating::{Sprt, Standing};
pub use runner::Match;
pub use suite::{Attempt, Problem};
