//! Opening books: ours, which answers in one read, and Polyglot's; and an overlay on either.

mod build;
mod clustered;
mod entry;
mod file;
mod key;
mod overlay;
mod polyglot;
mod repertoire;
mod sorter;
#[cfg(test)]
mod tests;
mod walk;

pub use build::{BuildOptions, build, merge};
pub use entry::Counts;
pub use file::BookFile;
pub use overlay::Overlay;
pub use repertoire::{Offer, Policy, Repertoire};
pub use walk::export;
