//! Runs of rows that belong together, such as the plies of a game.

use std::ops::Range;

/// Batches are packed, without padding. The plain ops pad them where they need a rectangle.
#[derive(Clone, Debug, Default)]
pub struct Spans {
    ends: Vec<usize>,
}

impl Spans {
    pub fn uniform(count: usize, length: usize) -> Self {
        Self { ends: (1..=count).map(|index| index * length).collect() }
    }

    pub fn push(&mut self, length: usize) {
        self.ends.push(self.rows() + length);
    }

    pub fn append(&mut self, other: &Self) {
        let rows = self.rows();
        self.ends.extend(other.ends.iter().map(|end| rows + end));
    }

    /// Some of the spans, and where their rows were.
    pub fn part(&self, spans: Range<usize>) -> (Self, Range<usize>) {
        let start = spans.start.checked_sub(1).map_or(0, |before| self.ends[before]);
        let part = Self { ends: self.ends[spans].iter().map(|end| end - start).collect() };
        let end = start + part.rows();
        (part, start..end)
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    pub fn rows(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    pub fn iter(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        self.ends.iter().scan(0, |start, &end| Some(std::mem::replace(start, end)..end))
    }

    /// Where each span lies among the values of rows that are `width` wide.
    pub(super) fn scaled(&self, width: usize) -> impl Iterator<Item = Range<usize>> + '_ {
        self.iter().map(move |span| span.start * width..span.end * width)
    }

    pub fn longest(&self) -> usize {
        self.iter().map(|span| span.len()).max().unwrap_or(0)
    }

    /// The same spans, none longer than `limit`.
    pub fn shortened(&self, limit: usize) -> Self {
        let mut shortened = Self::default();
        self.iter().for_each(|span| shortened.push(span.len().min(limit)));
        shortened
    }
}
