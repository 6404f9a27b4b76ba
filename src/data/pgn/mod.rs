//! PGN. Reading goes bytes -> `lines` -> `frames` (one game's text each) -> `parse`, so that the
//! costly last step can run on all cores. `frames` and `parse` see the text through one `lexer`.

mod amend;
mod frames;
mod lexer;
mod lines;
mod parse;
mod tags;
#[cfg(test)]
mod tests;
mod tree;
mod write;

pub use amend::{Amendments, amended, terminated};
pub(super) use frames::{Frame, Framer};
pub use lexer::{Lexer, Token, without_move_number};
pub(super) use lines::Lines;
pub(super) use parse::parse_game;
pub use parse::{parse_moves, read_word};
pub use tree::{NotedMove, read_tree};
pub use write::write_game;
