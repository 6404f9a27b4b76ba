//! What the model and the search make of played games: notes on each move, and ratings.

mod annotation;
mod rating;

pub use annotation::Annotation;
pub use rating::{Accuracy, Estimate, Evidence};
