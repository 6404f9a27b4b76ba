//! Runs of rows that belong together, such as the plies of a game.

use std::ops::Range;

use candle_core::{Device, Result, Tensor};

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

    /// From `[count, ..]` to `[rows, ..]`: each span's row for each of its members.
    pub(super) fn spread(&self, by_span: &Tensor) -> Result<Tensor> {
        let owners = self.iter().zip(0u32..).flat_map(|(span, owner)| span.map(move |_| owner));
        by_span.index_select(&Tensor::from_iter(owners, by_span.device())?, 0)
    }

    fn is_rectangular(&self) -> bool {
        self.rows() == self.count() * self.longest()
    }

    /// From `[rows, ..]` to `[count * longest, ..]`. Padding repeats a span's last row.
    pub(super) fn pad(&self, packed: &Tensor) -> Result<Tensor> {
        if self.is_rectangular() {
            return Ok(packed.clone());
        }
        let longest = self.longest();
        let rows = self.iter().flat_map(|span| {
            (0..longest).map(move |place| (span.start + place).min(span.end - 1) as u32)
        });
        packed.index_select(&Tensor::from_iter(rows, packed.device())?, 0)
    }

    pub(super) fn unpad(&self, padded: &Tensor) -> Result<Tensor> {
        let longest = self.longest();
        let rows = self.iter().enumerate().flat_map(|(index, span)| {
            (0..span.len()).map(move |place| (index * longest + place) as u32)
        });
        padded.index_select(&Tensor::from_iter(rows, padded.device())?, 0)
    }

    /// From `[rows]` to `[count, longest]`, with padding that a softmax ignores.
    pub(super) fn pad_logits(&self, logits: &Tensor) -> Result<Tensor> {
        let padded = self.pad(logits)?.reshape((self.count(), self.longest()))?;
        if self.is_rectangular() {
            Ok(padded)
        } else {
            padded + self.padding_mask(logits.device())?
        }
    }

    pub(super) fn padding_mask(&self, device: &Device) -> Result<Tensor> {
        let longest = self.longest();
        let mask = self.iter().flat_map(|span| {
            (0..longest).map(move |place| if place < span.len() { 0.0 } else { MASKED })
        });
        Tensor::from_iter(mask, device)?.reshape((self.count(), longest))
    }
}

/// Finite, so that a gradient of zero times it is still zero.
pub const MASKED: f32 = -1e9;
