//! A book's file, in either format.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use memmap2::Mmap;
use shakmaty::Chess;

use super::clustered::{self, Clustered};
use super::entry::{Bytes, KnownMove};
use super::polyglot::Polyglot;

pub enum BookFile {
    Clustered(Clustered),
    Polyglot(Polyglot),
}

impl BookFile {
    /// The built-in book without a path.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        match path {
            Some(path) => Self::map(path).with_context(|| path.display().to_string()),
            None => Self::parse(Box::new(&include_bytes!("../../../models/book/default.book")[..])),
        }
    }

    fn map(path: &Path) -> Result<Self> {
        ensure!(path.metadata().context("cannot read")?.is_file(), "a book must be a plain file");
        // Windows cannot rename over a mapped file, so an engine would block the book's rebuilding.
        if cfg!(windows) {
            return Self::parse(Box::new(std::fs::read(path).context("cannot read")?));
        }
        let file = File::open(path).context("cannot read")?;
        // SAFETY: plywood replaces a book by renaming, and never writes into one. Another program
        // must not either while the book is open, as the manual says.
        Self::parse(Box::new(unsafe { Mmap::map(&file) }.context("cannot read")?))
    }

    pub(super) fn parse(bytes: Bytes) -> Result<Self> {
        if bytes.starts_with(&clustered::MAGIC) {
            return Clustered::parse(bytes).map(Self::Clustered);
        }
        Polyglot::parse(bytes)
            .map(Self::Polyglot)
            .context("not a plywood book, nor a Polyglot book")
    }

    pub fn entries(&self) -> usize {
        match self {
            Self::Clustered(book) => book.header.entries() as usize,
            Self::Polyglot(book) => book.records().len(),
        }
    }

    /// Legal moves only.
    pub fn probe(&self, position: &Chess) -> Vec<KnownMove> {
        match self {
            Self::Clustered(book) => book.probe(position),
            Self::Polyglot(book) => book.probe(position),
        }
    }
}
