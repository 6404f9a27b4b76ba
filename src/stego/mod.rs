//! Messages hidden in games. A ciphertext looks like chance, so the moves that it picks through the
//! arithmetic decoder are drawn just as the model would draw them.

mod channel;
mod ending;
mod hide;
mod reveal;
mod seal;
#[cfg(test)]
mod tests;

pub use channel::{Channel, MARGINS};
pub use hide::{Hidden, Hider, Opponent};
pub use reveal::reveal;
pub use seal::{Key, LONGEST_MESSAGE, Mode};
