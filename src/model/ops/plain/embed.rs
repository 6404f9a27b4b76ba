//! Sums of embeddings.

use std::rc::Rc;

use candle_core::{Result, Tensor};

use super::grid::Grid;
use super::{Plain, Value, lower, raise};
use crate::model::ops::{Embed, Weight};

/// Up to this many terms, a GPU gives each sum to one thread, and not to a whole block.
const SHORT_SUM: usize = 32;
/// The most values that a temporary matrix gets.
const PIECE_VALUES: usize = 1 << 28;
const CPU_PIECE_VALUES: usize = if cfg!(test) { 1 << 18 } else { 1 << 24 };

/// The matrix's rows in pieces, for work that takes `width` values a row.
fn pieces(matrix: &Tensor, width: usize) -> Result<Vec<Tensor>> {
    let most = if matrix.device().is_cpu() { CPU_PIECE_VALUES } else { PIECE_VALUES };
    matrix.chunk((matrix.dim(0)? * width).div_ceil(most), 0)
}

fn sum_rows(table: &Tensor, ids: &Tensor) -> Result<Tensor> {
    let (rows, per_row) = ids.dims2()?;
    let sum = |ids: &Tensor| {
        raise(
            &table
                .index_select(&ids.flatten_all()?, 0)?
                .reshape((rows, ids.dim(1)?, ()))?
                .sum(1)?,
        )
    };
    let parts = ids.chunk(per_row.div_ceil(SHORT_SUM), 1)?;
    parts[1..].iter().try_fold(sum(&parts[0])?, |total, ids| total + sum(ids)?)
}

impl<'a> Embed<'a> for Plain<'a> {
    fn embed(&self, ids: &Tensor, table: &'a Weight) -> Result<Value> {
        let (ids, precision, lowered) =
            (ids.clone(), self.precision, table.lowered(self.precision, 0)?);
        let (entries, width) = lowered.dims2()?;
        let sums = pieces(&ids, SHORT_SUM * width)?.into_iter().map(|ids| sum_rows(&lowered, &ids));
        // A product with a multi-hot matrix, since on a GPU `index_add` walks all the ids in each thread.
        self.result(Tensor::cat(&sums.collect::<Result<Vec<_>>>()?, 0)?, move |gradient, _| {
            let gradient = lower(precision, &gradient)?;
            let (kind, device) = (gradient.dtype(), gradient.device());
            for (ids, gradient) in pieces(&ids, entries)?.iter().zip(pieces(&gradient, entries)?) {
                let hot = Tensor::zeros((ids.dim(0)?, entries), kind, device)?;
                hot.scatter_add_set(ids, &Tensor::ones(ids.shape(), kind, device)?, 1)?;
                table.accumulate(&hot.t()?.matmul(&gradient)?)?;
            }
            Ok(())
        })
    }

    fn gate(&self, input: &Value, context: &Value, groups: &Rc<Grid>) -> Result<Value> {
        let (input, slot, groups, precision) =
            (input.clone(), context.slot, groups.clone(), self.precision);
        let (width, mut owners) = (input.tensor.dim(1)?, Vec::with_capacity(groups.spans.rows()));
        groups.spans.iter().zip(0u32..).for_each(|(span, owner)| owners.resize(span.end, owner));
        let owners = Tensor::new(owners, self.device)?;
        let gate = (context.tensor.narrow(1, 0, width)? + 1.0)?.index_select(&owners, 0)?;
        let shift =
            context.tensor.narrow(1, width, width)?.contiguous()?.index_select(&owners, 0)?;
        self.result(((&input.tensor * &gate)? + shift)?, move |gradient, tape| {
            let terms =
                [lower(precision, &(&gradient * input.tensor)?)?, lower(precision, &gradient)?];
            let terms = groups.pad(&Tensor::cat(&terms, 1)?)?.reshape((
                groups.count,
                groups.longest,
                (),
            ))?;
            // A product, since a GPU is slow at many short sums across rows.
            let ones =
                Tensor::ones((groups.count, 1, groups.longest), terms.dtype(), terms.device())?;
            tape.give(slot, raise(&ones.matmul(&terms)?.squeeze(1)?)?)?;
            tape.give(input.slot, (gradient * gate)?)
        })
    }

    fn add_dots(
        &self,
        scores: &Value,
        (ids, table): (&Tensor, &'a Weight),
        context: &Value,
        groups: &Rc<Grid>,
    ) -> Result<Value> {
        let (slots, groups, precision) =
            ([scores.slot, context.slot], groups.clone(), self.precision);
        let (context, lowered) = (lower(precision, &context.tensor)?, table.lowered(precision, 0)?);
        let (dots, columns) = groups.pick(&context.matmul(&lowered.t()?)?, ids)?;
        self.result((&scores.tensor + dots)?, move |gradient, tape| {
            let to_all = lower(precision, &groups.unpick(&gradient, &columns, lowered.dim(0)?)?)?;
            table.accumulate(&to_all.t()?.matmul(&context)?)?;
            tape.give(slots[1], raise(&to_all.matmul(&lowered)?)?)?;
            tape.give(slots[0], gradient)
        })
    }
}
