//! Sums of embeddings.

use std::rc::Rc;

use candle_core::Result;

use super::{Cuda, Groups, Ids, Value, lanes};
use crate::model::kernels::cuda::{Grid, Matrix};
use crate::model::ops::Precision::F32;
use crate::model::ops::{Embed, Weight};

impl<'a> Embed<'a> for Cuda<'a> {
    fn embed(&self, ids: &Ids, table: &'a Weight) -> Result<Value> {
        let (ids, table) = (ids.clone(), table.on_card()?);
        let out = Matrix::new(ids.rows, table.value.columns, F32);
        let grid = Grid::eights(out.rows, out.columns);
        self.work.queue.launch("embed", grid, &[&table.lowered, &ids.values, &ids.per_row, &out]);
        self.result((out, None), move |work, gradient, _| {
            work.scatter(&ids, &gradient.lowered(), None, table.gradient()?);
            Ok(())
        })
    }

    fn gate(&self, input: &Value, context: &Value, groups: &Rc<Groups>) -> Result<Value> {
        let (slots, starts) = ([input.slot, context.slot], groups.starts()?.clone());
        let [input, context] = [input, context].map(|it| self.work.settled(it));
        let (out, grid) = (input.like(F32), Grid::eights(input.rows, input.columns));
        self.work.queue.launch("gate", grid, &[&input, &context, groups.owners()?, &out]);
        self.result((out, None), move |work, gradient, tape| {
            let [to_input, to_context] = [&input, &context].map(|it| it.like(work.precision));
            work.queue.launch(
                "gate_backward",
                Grid::eights(context.rows, input.columns),
                &[&input, &context, &starts, &gradient.values, &to_input, &to_context],
            );
            tape.give(slots[1], work.slopes(to_context))?;
            tape.give(slots[0], work.slopes(to_input))
        })
    }

    fn add_dots(
        &self,
        scores: &Value,
        (ids, table): (&Ids, &'a Weight),
        context: &Value,
        groups: &Rc<Groups>,
    ) -> Result<Value> {
        let (slots, ids, table) = ([scores.slot, context.slot], ids.clone(), table.on_card()?);
        let [scores, context] = [scores, context].map(|it| self.work.settled(it));
        let (owners, starts) = (groups.owners()?.clone(), groups.starts()?.clone());
        let (out, lanes) = (scores.like(F32), lanes(context.columns));
        self.work.queue.launch(
            "add_dots",
            Grid::threads(out.rows * lanes),
            &[&scores, &table.lowered, &ids.values, &ids.per_row, &context, &owners, &lanes, &out],
        );
        self.result((out, None), move |work, gradient, tape| {
            let to_context = context.like(F32);
            work.queue.launch(
                "dots_backward",
                Grid::eights(context.rows, context.columns),
                &[
                    &table.lowered,
                    &ids.values,
                    &ids.per_row,
                    &starts,
                    &gradient.values,
                    &to_context,
                ],
            );
            work.scatter(&ids, &context, Some((&owners, &gradient.values)), table.gradient()?);
            tape.give(slots[1], work.slopes(to_context))?;
            tape.give(slots[0], gradient)
        })
    }
}
