//! Book, model and search together: one move, at a strength and a pace.

mod analysis;
mod blend;
mod calibration;
mod chooser;
mod classic;
mod clocks;
mod concession;
mod conduct;
mod hanging;
mod opening;
mod pace;
mod practical;
mod preferences;
mod prior;
mod skill;
mod survey;
#[cfg(test)]
mod tests;

pub use analysis::{Analysis, Analyst};
pub use blend::Blend;
pub use calibration::{Calibration, LEVEL_NODES, LEVELS, Level, Tilt, interpolated};
pub use chooser::{Choice, Chooser, Weighed};
pub use classic::Methods;
pub use concession::Concession;
pub use hanging::hanging;
pub use opening::Opening;
pub use preferences::{Preferences, Style};
pub use prior::Prior;
pub use skill::Skill;
pub use survey::{BLUNDER, MISTAKE, Survey, Surveyed, centipawns, chances};
