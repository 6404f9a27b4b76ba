//! What any part may need: files and random numbers.

pub mod files;
pub mod random;
