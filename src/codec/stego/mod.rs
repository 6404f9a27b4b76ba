//! Messages hidden in games. A ciphertext looks like chance, so the moves that it picks through the
//! arithmetic decoder are drawn just as the model would draw them.

mod channel;
mod ending;
mod hide;
mod opponent;
mod reveal;
mod seal;
#[cfg(test)]
mod tests;

use channel::Channel;
pub use hide::{Hidden, Hiding};
pub use opponent::{EngineOpponent, Opponent};
pub use reveal::reveal;
pub use seal::Key;
use seal::Mode;
