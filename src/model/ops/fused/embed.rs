//! Sums of embeddings.

use std::rc::Rc;

use candle_core::Result;

use super::{Fused, Ids, Value};
use crate::model::kernels::{Buffer, math, sparse};
use crate::model::ops::bridge::read;
use crate::model::ops::{Embed, Spans, Weight};

/// A table's share of a backward pass. These wait for its end, so that each table enters the cache once.
pub(super) struct Scatter<'a> {
    table: &'a Weight,
    ids: Ids<'a>,
    gradient: Buffer,
}

pub(super) fn scatter(mut scatters: Vec<Scatter>) -> Result<()> {
    scatters.sort_by_key(|it| std::ptr::from_ref(it.table));
    scatters.iter().try_for_each(|Scatter { table, ids, gradient }| {
        let width = table.value.dim(1)?;
        table.add_gradient(|sum| {
            sparse::sum_rows_backward(sum, width, &ids.values, ids.per_row, gradient)
        })
    })
}

impl<'a> Embed<'a> for Fused<'a> {
    fn embed(&self, ids: &Ids<'a>, table: &'a Weight) -> Result<Value> {
        let sums =
            sparse::sum_rows(&read(&table.value)?, table.value.dim(1)?, &ids.values, ids.per_row);
        let (ids, scatters) = (ids.clone(), self.scatters.clone());
        self.result(sums, move |gradient, _| {
            scatters.borrow_mut().push(Scatter { table, ids, gradient });
            Ok(())
        })
    }

    fn gate(&self, input: &Value, context: &Value, groups: &Rc<Spans>) -> Result<Value> {
        let (input, context, spans) = (input.clone(), context.clone(), groups.clone());
        let (width, mut out) =
            (input.values.len() / spans.rows(), Buffer::stale(input.values.len()));
        for (span, context) in spans.scaled(width).zip(context.values.chunks_exact(2 * width)) {
            sparse::gate(&input.values[span.clone()], context, &mut out[span]);
        }
        self.result(out, move |mut gradient, tape| {
            let mut to_context = Buffer::zeros(context.values.len());
            let rows =
                context.values.chunks_exact(2 * width).zip(to_context.chunks_exact_mut(2 * width));
            for (span, (context, to_context)) in spans.scaled(width).zip(rows) {
                sparse::gate_backward(
                    &input.values[span.clone()],
                    context,
                    &mut gradient[span],
                    to_context,
                );
            }
            tape.give(context.slot, to_context)?;
            tape.give(input.slot, gradient)
        })
    }

    fn add_dots(
        &self,
        scores: &Value,
        (ids, table): (&Ids<'a>, &'a Weight),
        context: &Value,
        groups: &Rc<Spans>,
    ) -> Result<Value> {
        let (Ids { values: ids, per_row }, width) = (ids.clone(), table.value.dim(1)?);
        let (slot, context, spans) = (scores.slot, context.clone(), groups.clone());
        let (rows, mut out) = (read(&table.value)?, Buffer::zeros(scores.values.len()));
        for (span, context) in spans.iter().zip(context.values.chunks_exact(width)) {
            let ids = &ids[span.start * per_row..span.end * per_row];
            sparse::dot_rows(&rows, ids, per_row, context, &mut out[span]);
        }
        math::add(&mut out, &scores.values);
        self.result(out, move |gradient, tape| {
            let (rows, mut to_context) = (read(&table.value)?, Buffer::stale(context.values.len()));
            table.add_gradient(|sum| {
                let contexts =
                    context.values.chunks_exact(width).zip(to_context.chunks_exact_mut(width));
                for (span, (context, to_context)) in spans.iter().zip(contexts) {
                    let ids = &ids[span.start * per_row..span.end * per_row];
                    sparse::dot_rows_backward(
                        &rows,
                        ids,
                        context,
                        &gradient[span],
                        sum,
                        to_context,
                    );
                }
            })?;
            tape.give(context.slot, to_context)?;
            tape.give(slot, gradient)
        })
    }
}
