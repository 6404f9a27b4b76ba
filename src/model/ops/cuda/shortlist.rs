//! The best few rows of each group.

use std::rc::Rc;

use candle_core::Result;

use super::{Cuda, Groups, Ids, Value};
use crate::model::kernels::cuda::{Buffer, Grid, Matrix};
use crate::model::ops::Precision::F32;
use crate::model::ops::{Pass, Rerank, Shortlist};

pub struct Places {
    /// Each row's place on the lists, if it has one.
    of_rows: Buffer,
    /// Each place's row and rank.
    listed: Buffer,
}

impl<'a> Rerank<'a> for Cuda<'a> {
    fn shortlist(
        &self,
        scores: &Value,
        (ids, all): (&Ids, &Rc<Groups>),
        limit: usize,
        first_place: usize,
    ) -> Result<Shortlist<'a, Self>> {
        let (queue, groups) = (&self.work.queue, self.groups(all.spans.shortened(limit)));
        let (rows, per_row) = (groups.spans.rows(), ids.per_row + 1);
        let (of_rows, listed) = (Buffer::of::<u32>(ids.rows), Buffer::of::<[u32; 2]>(rows));
        queue.launch(
            "rank_rows",
            Grid::threads(ids.rows),
            &[
                &self.work.settled(scores),
                all.owners()?,
                all.starts()?,
                groups.starts()?,
                &of_rows,
                &listed,
            ],
        );
        let (values, grid) = (Buffer::of::<u16>(rows * per_row), Grid::threads(rows * per_row));
        queue.launch(
            "list_ids",
            grid,
            &[&ids.values, &ids.per_row, &listed, &rows, &first_place, &values],
        );
        Ok(Shortlist {
            ids: Ids { values, rows, per_row },
            groups,
            places: Places { of_rows, listed },
        })
    }

    fn correct(
        &self,
        scores: &Value,
        _: &Rc<Groups>,
        Shortlist { places, .. }: &Shortlist<'a, Self>,
        corrections: &Value,
    ) -> Result<Value> {
        let (slots, listed) = ([scores.slot, corrections.slot], places.listed.clone());
        let [scores, corrections] = [scores, corrections].map(|it| self.work.settled(it));
        let (out, rows) = (scores.like(F32), corrections.rows);
        self.work.queue.launch(
            "correct",
            Grid::threads(out.rows),
            &[&scores, &places.of_rows, &corrections, &out],
        );
        self.result((out, None), move |work, gradient, tape| {
            let to_corrections = Matrix::new(rows, 1, F32);
            work.queue.launch(
                "correct_backward",
                Grid::threads(rows),
                &[&gradient.values, &listed, &to_corrections],
            );
            tape.give(slots[1], work.slopes(to_corrections))?;
            tape.give(slots[0], gradient)
        })
    }
}
