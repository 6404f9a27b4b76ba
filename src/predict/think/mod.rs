//! Model and search together: a prediction that short searches have corrected.
//!
//! Its answers change whenever the search does, so no stored format may depend on them.

mod correction;
mod features;
mod network;
#[cfg(test)]
mod tests;

pub use correction::Correction;
pub use features::Shortlist;
pub use network::{Corrector, Layout, Lists};
