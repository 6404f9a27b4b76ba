//! Packed rows as a rectangle, and back. Each way is the other's backward pass.

use std::cell::OnceCell;

use candle_core::{DType, Device, Result, Tensor};

use super::attention::Windows;
use crate::model::ops::{Spans, kept};

/// Finite, so that a gradient of zero times it is still zero.
const MASKED: f64 = -1e9;
/// The index at which candle selects zeros.
pub const NOTHING: u32 = u32::MAX;

/// Spans as the rows of a rectangle. What it sends to the device, it sends once.
pub struct Grid {
    pub spans: Spans,
    pub count: usize,
    pub longest: usize,
    pub device: Device,
    rows_by_cell: OnceCell<Tensor>,
    cells_by_row: OnceCell<Tensor>,
    mask: OnceCell<Tensor>,
    pub(super) windows: OnceCell<Windows>,
}

/// What to add to logits to hide those for which a comparison holds.
pub fn mask_where(holds: &Tensor) -> Result<Tensor> {
    holds.to_dtype(DType::F32)? * MASKED
}

impl Grid {
    pub fn new(spans: Spans, device: &Device) -> Self {
        let (count, longest, device) = (spans.count(), spans.longest(), device.clone());
        let (rows_by_cell, cells_by_row, mask, windows) = Default::default();
        Self { spans, count, longest, device, rows_by_cell, cells_by_row, mask, windows }
    }

    fn is_full(&self) -> bool {
        self.spans.rows() == self.count * self.longest
    }

    /// From `[rows, ..]` to `[count * longest, ..]`, with zeros.
    pub fn pad(&self, packed: &Tensor) -> Result<Tensor> {
        if self.is_full() {
            return Ok(packed.clone());
        }
        let rows = kept(&self.rows_by_cell, || {
            let mut rows = vec![NOTHING; self.count * self.longest];
            for (cells, span) in rows.chunks_exact_mut(self.longest).zip(self.spans.iter()) {
                cells.iter_mut().zip(span).for_each(|(cell, row)| *cell = row as u32);
            }
            Tensor::new(rows, &self.device)
        });
        packed.contiguous()?.index_select(rows?, 0)
    }

    /// From as many values as `[count * longest, width]` to `[rows, width]`.
    pub fn unpad(&self, padded: &Tensor) -> Result<Tensor> {
        let padded = padded.reshape((self.count * self.longest, ()))?;
        if self.is_full() {
            return Ok(padded);
        }
        let cells = kept(&self.cells_by_row, || {
            let mut cells = Vec::with_capacity(self.spans.rows());
            for (first, span) in (0..).step_by(self.longest).zip(self.spans.iter()) {
                cells.extend(first..first + span.len() as u32);
            }
            Tensor::new(cells, &self.device)
        });
        padded.index_select(cells?, 0)
    }

    /// From one value for each row to `[count, longest]`, with zeros.
    pub fn pad_flat(&self, values: &Tensor) -> Result<Tensor> {
        self.pad(&values.reshape(((), 1))?)?.reshape((self.count, ()))
    }

    /// The same, with padding that a softmax ignores.
    pub fn pad_logits(&self, logits: &Tensor) -> Result<Tensor> {
        if self.is_full() { self.pad_flat(logits) } else { self.pad_flat(logits)? + self.mask()? }
    }

    pub fn mask(&self) -> Result<&Tensor> {
        kept(&self.mask, || {
            let lengths = self.spans.iter().map(|span| span.len() as f32);
            let lengths = Tensor::from_iter(lengths, &self.device)?.unsqueeze(1)?;
            let places = Tensor::arange(0.0, self.longest as f32, &self.device)?.unsqueeze(0)?;
            mask_where(&places.broadcast_ge(&lengths)?)
        })
    }

    /// For each row of `columns`, the sum of those columns of its span's row of `by_span`.
    /// Also gives the columns as [`Self::unpick`] takes them.
    pub fn pick(&self, by_span: &Tensor, columns: &Tensor) -> Result<(Tensor, Tensor)> {
        let (per_row, columns) = (columns.dim(1)?, self.pad(columns)?.reshape((self.count, ()))?);
        let picked = super::raise(&by_span.gather(&columns, 1)?)?.reshape(((), per_row))?;
        Ok((self.unpad(&if per_row > 1 { picked.sum(1)? } else { picked })?, columns))
    }

    /// The backward pass of [`Self::pick`], for a `by_span` that is `width` wide.
    pub fn unpick(&self, gradient: &Tensor, columns: &Tensor, width: usize) -> Result<Tensor> {
        let per_row = columns.dim(1)? / self.longest;
        let terms = self.pad(gradient)?.broadcast_as((self.count * self.longest, per_row))?;
        let sums = Tensor::zeros((self.count, width), DType::F32, &self.device)?;
        sums.scatter_add_set(columns, &terms.contiguous()?.reshape(columns.shape())?, 1)?;
        Ok(sums)
    }
}
