//! Opening books: ours, which answers in one read, and Polyglot's; and an overlay on either.

mod build;
mod clustered;
mod entry;
mod file;
mod key;
mod lookup;
mod offer;
mod overlay;
mod polyglot;
mod sorter;
#[cfg(test)]
mod tests;
mod walk;

pub use build::{BookBuilding, BuiltBook};
pub use entry::BookCounts;
pub use file::BookFile;
pub use lookup::{Book, BookMove};
pub use offer::{Offer, Policy};
pub use overlay::Overlay;
pub use walk::ExportedBook;
