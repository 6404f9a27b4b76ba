//! Packed rows as a rectangle, and back, for the plain ops.
//!
//! The backward pass of candle's `index_select` is serial on a GPU, so each op here has its own.

use candle_core::{DType, Device, Result, Tensor};

use super::plain::with_backward;
use super::{Precision, Spans};

/// Finite, so that a gradient of zero times it is still zero.
pub const MASKED: f32 = -1e9;
/// The index at which candle selects zeros.
const NOTHING: u32 = u32::MAX;

/// The rows `taken`, of which `places` is the inverse.
fn take(input: &Tensor, taken: Tensor, places: Tensor) -> Result<Tensor> {
    with_backward(
        input,
        |input| input.index_select(&taken, 0),
        move |to| to.index_select(&places, 0),
    )
}

impl Spans {
    fn is_rectangular(&self) -> bool {
        self.rows() == self.count() * self.longest()
    }

    /// For each cell of the rectangle, its row.
    fn rows_by_cell(&self, device: &Device) -> Result<Tensor> {
        let longest = self.longest();
        let mut rows = vec![NOTHING; self.count() * longest];
        for (cells, span) in rows.chunks_exact_mut(longest).zip(self.iter()) {
            cells.iter_mut().zip(span).for_each(|(cell, row)| *cell = row as u32);
        }
        Tensor::new(rows, device)
    }

    fn cells_by_row(&self, device: &Device) -> Result<Tensor> {
        let (longest, mut cells) = (self.longest(), Vec::with_capacity(self.rows()));
        for (index, span) in self.iter().enumerate() {
            cells.extend((0..span.len()).map(|place| (index * longest + place) as u32));
        }
        Tensor::new(cells, device)
    }

    /// From `[rows, ..]` to `[count * longest, ..]`, with zeros.
    pub(super) fn pad(&self, packed: &Tensor) -> Result<Tensor> {
        if self.is_rectangular() {
            return Ok(packed.clone());
        }
        take(packed, self.rows_by_cell(packed.device())?, self.cells_by_row(packed.device())?)
    }

    pub(super) fn unpad(&self, padded: &Tensor) -> Result<Tensor> {
        if self.is_rectangular() {
            return Ok(padded.clone());
        }
        take(padded, self.cells_by_row(padded.device())?, self.rows_by_cell(padded.device())?)
    }

    /// From `[rows]` to `[count, longest]`, with padding that a softmax ignores.
    pub(super) fn pad_logits(&self, logits: &Tensor) -> Result<Tensor> {
        let padded = self.pad(logits)?.reshape((self.count(), ()))?;
        if self.is_rectangular() {
            Ok(padded)
        } else {
            padded + self.padding_mask(logits.device())?
        }
    }

    pub(super) fn padding_mask(&self, device: &Device) -> Result<Tensor> {
        let lengths = Tensor::from_iter(self.iter().map(|span| span.len() as f32), device)?;
        let places = Tensor::arange(0.0, self.longest() as f32, device)?;
        mask_where(&places.unsqueeze(0)?.broadcast_ge(&lengths.unsqueeze(1)?)?)
    }

    /// From `[count, width]` to `[rows, width]`: each span's row for each of its members.
    pub(super) fn spread(&self, precision: Precision, by_span: &Tensor) -> Result<Tensor> {
        let mut owners = Vec::with_capacity(self.rows());
        self.iter().zip(0u32..).for_each(|(span, owner)| owners.resize(span.end, owner));
        let (owners, spans) = (Tensor::new(owners, by_span.device())?, self.clone());
        with_backward(
            by_span,
            |by_span| by_span.index_select(&owners, 0),
            move |gradient| {
                // A product, since a GPU is slow at many short sums across rows.
                let (count, longest) = (spans.count(), spans.longest());
                let padded =
                    spans.pad(&precision.lower(gradient)?)?.reshape((count, longest, ()))?;
                let ones = Tensor::ones((count, 1, longest), padded.dtype(), padded.device())?;
                ones.matmul(&padded)?.squeeze(1)?.to_dtype(gradient.dtype())
            },
        )
    }

    /// For each row of `columns`, the sum of those columns of its span's row of `by_span`.
    pub(super) fn pick(&self, by_span: &Tensor, columns: &Tensor) -> Result<Tensor> {
        let per_row = columns.dim(1)?;
        let columns = self.pad(columns)?.reshape((self.count(), ()))?;
        self.unpad(&by_span.gather(&columns, 1)?.reshape(((), per_row))?.sum(1)?)
    }
}

/// What to add to logits to hide those for which a comparison holds.
pub(super) fn mask_where(holds: &Tensor) -> Result<Tensor> {
    holds.to_dtype(DType::F32)? * f64::from(MASKED)
}
