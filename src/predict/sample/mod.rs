//! Drawing games from a model.

mod draw;
mod sampling;
mod temperature;

pub use draw::{draw_move, move_chances};
pub use sampling::Sampling;
pub use temperature::Temperatures;
