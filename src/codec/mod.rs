//! Arithmetic coding of games, and the archives and hidden messages made with it.
//!
//! `scan` cuts bytes into games and other text, and is free to improve. All else here is what an
//! archive means, and must not change within a format version.

mod archive;
mod arithmetic;
mod header;
mod layout;
mod model;
mod moves;
mod scan;
mod segment;
pub mod stego;
#[cfg(test)]
mod tests;

pub use archive::{Codec, Sizes};
pub use arithmetic::{Decoder, Encoder};
pub use model::{Digest, open_model};
pub use moves::weight;
