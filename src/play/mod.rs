//! Book, model and search together: one move at a strength and a pace, a game with clocks, UCI, and matches.

pub mod arena;
mod blend;
mod casual;
mod chooser;
mod classic;
mod clocks;
mod concession;
mod conduct;
mod hanging;
mod ongoing;
mod opening;
mod opponents;
mod pace;
mod player;
mod preferences;
mod prior;
mod rivalry;
mod skill;
mod survey;
#[cfg(test)]
mod tests;
pub mod uci;

pub use blend::Blend;
pub use casual::{CasualClock, CasualGame, Cause, Outcome};
pub use chooser::{Choice, Chooser, Considered};
pub use classic::Methods;
pub use concession::Concession;
pub use hanging::hanging;
pub use player::{Decision, Player};
pub use preferences::{Preferences, Style};
pub use prior::Prior;
pub use skill::Skill;
pub use survey::{BLUNDER, MISTAKE, Survey, Surveyed, centipawns, chances};
