//! Arithmetic coding of games, and the archives made with it.
//!
//! `scan` cuts bytes into games and other text, and is free to improve. All else here is what an
//! archive means, and must not change within a format version.

mod archive;
mod arithmetic;
mod header;
mod layout;
mod moves;
mod scan;
mod segment;
#[cfg(test)]
mod tests;

pub use archive::{Sizes, compress, decompress};
pub use arithmetic::{Decoder, Encoder};
pub use moves::weight;
