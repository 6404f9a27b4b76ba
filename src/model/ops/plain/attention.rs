//! The attention half of a transformer block. A row of `qkv` is its query, key and value, each split
//! into heads.

use std::rc::Rc;

use candle_core::{D, Result, Tensor, bail};

use super::dense::{norm, norm_backward};
use super::grid::{Grid, NOTHING, mask_where};
use super::{Plain, Value, raise};
use crate::model::kernels::attention::Attention;
use crate::model::ops::{Attend, AttentionLayer, Spans, kept};

/// The packed rows cut into blocks as long as the window, of which each looks at itself and the one
/// before. Padding every game to the longest would cost many times as much.
pub(super) struct Windows {
    blocks: Box<Grid>,
    /// For each block, the rows of the one before and its own.
    rows_by_cell: Tensor,
    /// Each row's cell in its own block, and in the next.
    cells_by_row: [Tensor; 2],
    /// `[blocks, heads, window, 2 * window]`
    bias: Tensor,
}

impl Windows {
    fn new(shape: Attention, sequences: &Grid, window: usize) -> Result<Self> {
        let (rows, device, window) =
            (sequences.spans.rows(), &sequences.device, window.min(sequences.longest));
        let (mut blocks, mut cells) = (Spans::default(), vec![]);
        for first in (0..rows).step_by(window) {
            blocks.push(window.min(rows - first));
            let row = |cell: usize| (first + cell).checked_sub(window).filter(|&row| row < rows);
            cells.extend((0..2 * window).map(|cell| row(cell).map_or(NOTHING, |row| row as u32)));
        }
        let cells_from = |offset: usize| {
            let cell = |row| {
                Some(row / window * 2 * window + row % window + offset)
                    .filter(|&cell| cell < cells.len())
            };
            Tensor::from_iter(
                (0..rows).map(|row| cell(row).map_or(NOTHING, |cell| cell as u32)),
                device,
            )
        };
        Ok(Self {
            blocks: Grid::new(blocks, device).into(),
            cells_by_row: [cells_from(window)?, cells_from(2 * window)?],
            rows_by_cell: Tensor::new(cells, device)?,
            bias: window_bias(shape, sequences, window)?,
        })
    }
}

fn window_bias(shape: Attention, sequences: &Grid, window: usize) -> Result<Tensor> {
    // How many rows each row sees, itself included.
    let mut reaches: Vec<f32> = (sequences.spans.iter())
        .flat_map(|span| (1..=span.len()).map(|seen| seen.min(window) as f32))
        .collect();
    reaches.resize(reaches.len().next_multiple_of(window), 1.0);
    let device = &sequences.device;
    let reaches = Tensor::new(reaches, device)?.reshape(((), 1, window, 1))?;
    let places = Tensor::arange(0.0, 2.0 * window as f32, device)?;
    let distances = places.narrow(0, window, window)?.unsqueeze(1)?.broadcast_sub(&places)?;
    let slopes = Tensor::from_iter((0..shape.heads).map(|head| shape.alibi_slope(head)), device)?;
    let fading = slopes.reshape(((), 1, 1))?.broadcast_mul(&distances)?;
    let by_distance = mask_where(&distances.lt(0f32)?)?.broadcast_sub(&fading)?;
    mask_where(&distances.broadcast_ge(&reaches)?)?.broadcast_add(&by_distance)
}

/// How the rows are laid out in groups that attend within themselves.
#[derive(Clone, Copy)]
struct Layout<'a> {
    shape: Attention,
    queries: &'a Grid,
    windows: Option<&'a Windows>,
}

impl<'a> Layout<'a> {
    fn new(shape: Attention, groups: &'a Grid) -> Result<Self> {
        let windows = shape
            .window
            .map(|window| kept(&groups.windows, || Windows::new(shape, groups, window)));
        let windows = windows.transpose()?;
        Ok(Self { shape, queries: windows.map_or(groups, |windows| &windows.blocks), windows })
    }

    /// How many of a group's keys come before its queries.
    fn past(self) -> usize {
        self.windows.map_or(0, |_| self.queries.longest)
    }

    /// Each is `[groups, heads, length, head width]`.
    fn split(self, qkv: &Tensor) -> Result<[Tensor; 3]> {
        let cells = match self.windows {
            Some(windows) => qkv.index_select(&windows.rows_by_cell, 0)?,
            None => self.queries.pad(qkv)?,
        };
        let parts = cells.reshape((
            self.queries.count,
            (),
            3,
            self.shape.heads,
            self.shape.head_width(),
        ))?;
        let parts = parts.permute((2, 0, 3, 1, 4))?.contiguous()?;
        Ok([
            parts.get(0)?.narrow(2, self.past(), self.queries.longest)?,
            parts.get(1)?,
            parts.get(2)?,
        ])
    }

    /// The backward pass of [`Self::split`].
    fn join(self, [queries, keys, values]: [Tensor; 3]) -> Result<Tensor> {
        let parts = Tensor::stack(&[queries.pad_with_zeros(2, self.past(), 0)?, keys, values], 0)?;
        let cells = parts.permute((1, 3, 0, 2, 4))?.reshape(((), 3 * self.shape.width))?;
        match self.windows {
            Some(Windows { cells_by_row: [own, next], .. }) => {
                cells.index_select(own, 0)? + cells.index_select(next, 0)?
            }
            None => self.queries.unpad(&cells),
        }
    }

    fn bias(self) -> Result<Tensor> {
        match self.windows {
            Some(windows) => Ok(windows.bias.clone()),
            None => self.queries.mask()?.reshape((self.queries.count, 1, 1, ())),
        }
    }
}

impl<'a> Attend<'a> for Plain<'a> {
    fn attention(
        &self,
        input: &Value,
        groups: &Rc<Grid>,
        cache: Option<&mut Vec<f32>>,
        layer: &'a AttentionLayer,
    ) -> Result<Value> {
        if cache.is_some() {
            bail!("plain ops have no cache");
        }
        let (input, groups, shape) = (input.clone(), groups.clone(), layer.shape);
        let (layout, scale) = (Layout::new(shape, &groups)?, f64::from(shape.scale()));
        let into = self.apply(&layer.qkv, &norm(&input.tensor, &layer.gain)?)?;
        let [queries, keys, values] = layout.split(&into.output()?)?;
        let scores =
            (raise(&queries.matmul(&keys.t()?)?)? * scale)?.broadcast_add(&layout.bias()?)?;
        let weights = candle_nn::ops::softmax_last_dim(&scores)?;
        let lowered = weights.to_dtype(values.dtype())?;
        let mixed = layout.queries.unpad(&lowered.matmul(&values)?.transpose(1, 2)?)?;
        let out_of = self.apply(&layer.out, &mixed)?;
        self.result((&input.tensor + raise(&out_of.output()?)?)?, move |gradient, tape| {
            let layout = Layout::new(shape, &groups)?;
            let by_head = (layout.queries.count, (), shape.heads, shape.head_width());
            let to_mixed = layout.queries.pad(&out_of.backward(&gradient)?)?;
            let to_mixed = to_mixed.reshape(by_head)?.transpose(1, 2)?.contiguous()?;
            let weighted = (raise(&to_mixed.matmul(&values.t()?)?)? * &weights)?;
            let mean = weights.broadcast_mul(&weighted.sum_keepdim(D::Minus1)?)?;
            let to_scores = ((weighted - mean)? * scale)?.to_dtype(values.dtype())?;
            let to_qkv = layout.join([
                to_scores.matmul(&keys)?,
                to_scores.t()?.matmul(&queries)?,
                lowered.t()?.matmul(&to_mixed)?,
            ])?;
            let to_input = norm_backward(&input.tensor, &layer.gain, &into.backward(&to_qkv)?)?;
            tape.give(input.slot, (to_input + gradient)?)
        })
    }
}
