//! Sums of embeddings.

use candle_core::{DType, Result, Tensor};
use candle_nn::Embedding;

use super::bridge::{attach, read};
use super::plain::with_backward;
use super::{Backend, Precision, Spans, Weight};
use crate::kernels::sparse;

/// Up to this many terms, a GPU gives each sum to one thread, and not to a whole block.
const SHORT_SUM: usize = 32;
/// The most values that a temporary matrix gets.
const PIECE_VALUES: usize = if cfg!(test) { 1 << 16 } else { 1 << 28 };

/// The matrix's rows in pieces, for work that takes `width` values a row.
fn pieces(matrix: &Tensor, width: usize) -> Result<Vec<Tensor>> {
    matrix.chunk((matrix.dim(0)? * width).div_ceil(PIECE_VALUES), 0)
}

fn sum_rows(table: &Tensor, ids: &Tensor) -> Result<Tensor> {
    let ((rows, per_row), width) = (ids.dims2()?, table.dim(1)?);
    let mut sum = Tensor::zeros((rows, width), DType::F32, table.device())?;
    let embedding = Embedding::new(table.clone(), width);
    for ids in ids.chunk(per_row.div_ceil(SHORT_SUM), 1)? {
        sum = (sum + ids.apply(&embedding)?.sum(1)?.to_dtype(DType::F32)?)?;
    }
    Ok(sum)
}

fn embed_plain(precision: Precision, table: &Tensor, ids: &Tensor) -> Result<Tensor> {
    let ((entries, width), kept_ids) = (table.dims2()?, ids.clone());
    let forward = |table: &Tensor| {
        let (table, pieces) = (precision.lower(table)?, pieces(ids, SHORT_SUM * width)?);
        let sums = pieces.iter().map(|ids| sum_rows(&table, ids));
        Tensor::cat(&sums.collect::<Result<Vec<_>>>()?, 0)
    };
    // A product with a multi-hot matrix, since on a GPU `index_add` walks all the ids in each thread.
    with_backward(table, forward, move |gradient| {
        let (gradient, device) = (precision.lower(gradient)?, gradient.device());
        let mut sum = Tensor::zeros((entries, width), DType::F32, device)?;
        for (ids, gradient) in pieces(&kept_ids, entries)?.iter().zip(pieces(&gradient, entries)?) {
            let hot = Tensor::zeros((ids.dim(0)?, entries), gradient.dtype(), device)?;
            hot.scatter_add_set(ids, &Tensor::ones(ids.shape(), gradient.dtype(), device)?, 1)?;
            sum = (sum + precision.multiply_to_f32(&hot.t()?, &gradient)?)?;
        }
        Ok(sum)
    })
}

/// For each row of `ids`, the sum of those rows of the table.
pub fn embed(backend: Backend, table: &Weight, ids: &Tensor) -> Result<Tensor> {
    let ((rows, per_row), width) = (ids.dims2()?, table.value.dim(1)?);
    if let Backend::Plain(precision) = backend {
        return embed_plain(precision, &table.value, ids);
    }
    let out = sparse::sum_rows(&read(&table.value)?, width, &read(ids)?, per_row);
    let (kept_table, kept_ids) = (table.clone(), ids.clone());
    attach([&table.value, ids], out, (rows, width), move |gradient| {
        let ids = read(&kept_ids)?;
        kept_table
            .add_gradient(|sum| sparse::sum_rows_backward(sum, width, &ids, per_row, gradient))?;
        Ok([None, None])
    })
}

/// [`embed`], then gated and shifted by the row of `context` that owns the span: `e * (1 + gate) + shift`.
pub fn embed_gated(
    backend: Backend,
    table: &Weight,
    ids: &Tensor,
    context: &Tensor,
    spans: &Spans,
) -> Result<Tensor> {
    let ((rows, per_row), width) = (ids.dims2()?, table.value.dim(1)?);
    if let Backend::Plain(precision) = backend {
        let gate = spans.spread(precision, &(context.narrow(1, 0, width)? + 1.0)?)?;
        let shift = spans.spread(precision, &context.narrow(1, width, width)?)?;
        return (embed(backend, table, ids)? * gate)? + shift;
    }
    let sums = sparse::sum_rows(&read(&table.value)?, width, &read(ids)?, per_row);
    let mut out = vec![0.0; sums.len()];
    for (span, context) in spans.scaled(width).zip(read(context)?.chunks_exact(2 * width)) {
        sparse::gate(&sums[span.clone()], context, &mut out[span]);
    }
    let (kept_table, ids, kept_context, spans) =
        (table.clone(), ids.clone(), context.clone(), spans.clone());
    attach([context, &table.value], out, (rows, width), move |gradient| {
        let (context, ids) = (read(&kept_context)?, read(&ids)?);
        let (mut to_sums, mut to_context) = (gradient.to_vec(), vec![0.0; context.len()]);
        let contexts = context.chunks_exact(2 * width).zip(to_context.chunks_exact_mut(2 * width));
        for (span, (context, to_context)) in spans.scaled(width).zip(contexts) {
            sparse::gate_backward(&sums[span.clone()], context, &mut to_sums[span], to_context);
        }
        kept_table
            .add_gradient(|sum| sparse::sum_rows_backward(sum, width, &ids, per_row, &to_sums))?;
        Ok([Some(to_context), None])
    })
}

/// [`embed`], then the dot product with the row of `context` that owns the span.
pub fn embed_dot(
    backend: Backend,
    table: &Weight,
    ids: &Tensor,
    context: &Tensor,
    spans: &Spans,
) -> Result<Tensor> {
    let ((rows, per_row), width) = (ids.dims2()?, table.value.dim(1)?);
    if let Backend::Plain(precision) = backend {
        return spans.pick(&precision.multiply_to_f32(context, &table.value.t()?)?, ids);
    }
    let mut out = vec![0.0; rows];
    {
        let (table, ids, context) = (read(&table.value)?, read(ids)?, read(context)?);
        for ((span, own_ids), context) in
            spans.iter().zip(spans.scaled(per_row)).zip(context.chunks_exact(width))
        {
            sparse::dot_rows(&table, &ids[own_ids], per_row, context, &mut out[span]);
        }
    }
    let (kept_table, ids, kept_context, spans) =
        (table.clone(), ids.clone(), context.clone(), spans.clone());
    attach([context, &table.value], out, rows, move |gradient| {
        let (table, ids, context) = (read(&kept_table.value)?, read(&ids)?, read(&kept_context)?);
        let mut to_context = vec![0.0; context.len()];
        kept_table.add_gradient(|sum| {
            let contexts = context.chunks_exact(width).zip(to_context.chunks_exact_mut(width));
            for ((span, own_ids), (context, to_context)) in
                spans.iter().zip(spans.scaled(per_row)).zip(contexts)
            {
                sparse::dot_rows_backward(
                    &table,
                    &ids[own_ids],
                    context,
                    &gradient[span],
                    sum,
                    to_context,
                );
            }
        })?;
        Ok([Some(to_context), None])
    })
}
