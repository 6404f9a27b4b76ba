//! Puzzles: finding them in games, and telling how hard they are.

pub mod difficulty;
pub mod features;
mod finder;
mod puzzle;
mod puzzling;
mod table;
mod write;

pub use puzzle::{Puzzle, puzzle_line};
pub use puzzling::{Puzzles, Puzzling};
