//! Drawing games from a model.

mod sampler;
mod temperature;

pub use sampler::{Sampled, Sampler};
pub use temperature::Temperatures;
