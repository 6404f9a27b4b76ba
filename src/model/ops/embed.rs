//! Sums of embeddings.

use candle_core::{Result, Tensor};

use super::bridge::{attach, read};
use super::{Backend, Spans, Weight};
use crate::kernels::sparse;

/// For each row of `ids`, the sum of those rows of the table.
pub fn embed(backend: Backend, table: &Weight, ids: &Tensor) -> Result<Tensor> {
    let ((rows, per_row), width) = (ids.dims2()?, table.value.dim(1)?);
    if backend == Backend::Plain {
        let chosen = table.value.index_select(&ids.flatten_all()?, 0)?;
        return chosen.reshape((rows, per_row, width))?.sum(1);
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
    if backend == Backend::Plain {
        let context = spans.spread(context)?;
        let (gate, shift) = (context.narrow(1, 0, width)?, context.narrow(1, width, width)?);
        return (embed(backend, table, ids)? * (gate + 1.0)?)? + shift;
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
    if backend == Backend::Plain {
        return (embed(backend, table, ids)? * spans.spread(context)?)?.sum(1);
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
