//! What the model and the search make of played games: notes on each move, and ratings.

mod annotation;
mod rating;
mod roster;

pub use annotation::{Annotation, Likelier, MoveNote, Verdict};
pub use rating::{Accuracy, Estimate, Evidence};
pub use roster::{RatedPlayer, Roster};
