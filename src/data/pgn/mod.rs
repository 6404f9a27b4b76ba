//! PGN. Reading goes bytes -> `lines` -> `frames` (one game's text each) -> `parse`, so that the
//! costly last step can run on all cores. `parse` gives `well_formed` movetext to `pgn-reader`, and
//! the rest to the `repairing` reader, which has the same `lexer` as `frames`.

mod amend;
mod clocks;
#[cfg(test)]
mod damage_tests;
mod frames;
mod game;
mod identity;
mod joints;
mod letters;
mod lexer;
mod lines;
mod move_tree;
mod movetext;
mod numbering;
mod parse;
mod repairing;
mod repairs;
mod tags;
#[cfg(test)]
mod tests;
mod tree;
mod values;
mod well_formed;
mod write;

pub use amend::{Amendments, Note, amended, terminated};
pub(super) use frames::{Frame, Framer, MAX_GAME_BYTES, starts_game};
pub use identity::{game_id, link};
pub use lexer::{Lexer, Token, without_move_number};
pub use lines::{Decoding, Lines, MAX_LINE_BYTES};
pub use move_tree::{MoveTree, TreeMove};
pub(super) use parse::{Parsed, parse_game};
pub use parse::{parse_moves, parse_only_game};
pub use repairing::read_word;
pub use tags::{all_tags, tag_line};
pub use tree::{NotedMove, parse_tree, read_tree};
pub(super) use values::{is_placeholder, rating, seconds};
pub use write::{braced, clock_comment, date_text, write_game};
