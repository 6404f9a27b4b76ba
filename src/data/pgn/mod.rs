//! PGN. Reading goes bytes -> `lines` -> `frames` (one game's text each) -> `parse`, so that the
//! costly last step can run on all cores. `parse` gives well-formed movetext to `pgn-reader`, and
//! repairs the rest with the `lexer` that `frames` uses too.

mod amend;
mod frames;
mod lexer;
mod lines;
mod movetext;
mod parse;
mod tags;
#[cfg(test)]
mod tests;
mod tree;
mod well_formed;
mod write;

pub use amend::{Amendments, amended, terminated};
pub(super) use frames::{Frame, Framer};
pub use lexer::{Lexer, Token, without_move_number};
pub(super) use lines::Lines;
pub(super) use parse::parse_game;
pub use parse::{parse_moves, parse_only_game, read_word};
pub use tags::all_tags;
pub use tree::{NotedMove, read_tree};
pub use write::{clock_comment, write_game};
