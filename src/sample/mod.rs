//! Drawing games from a model.

mod sampler;
mod temperature;

pub use sampler::{Sampled, Sampler, draw_move, move_chances};
pub use temperature::Temperatures;
