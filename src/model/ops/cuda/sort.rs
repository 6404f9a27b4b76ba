//! An embedding's gradient, as a sum over sorted ids. Its order is fixed, where that of atomic adds
//! would not be.

use super::{Ids, Work};
use crate::model::kernels::cuda::{Buffer, Grid, Matrix, WARP};
use crate::model::ops::Precision::F32;

const DIGITS: usize = 256;
/// The ids that a warp sorts, and those that a thread sums.
const CHUNK: usize = 1024;
const RUN: usize = 256;

impl Work {
    /// The ids in order, and the row of each.
    fn sorted(&self, Ids { values, rows, per_row }: &Ids) -> (Buffer, Option<Buffer>) {
        let (queue, count) = (&self.queue, rows * per_row);
        let chunks = count.div_ceil(CHUNK);
        let by_digit = |(ids, rows): (Buffer, Option<Buffer>), shift: usize| {
            let (counts, totals) = (Buffer::of::<u32>(DIGITS * chunks), Buffer::of::<u32>(DIGITS));
            let (new_ids, new_rows) = (Buffer::of::<u16>(count), Buffer::of::<u32>(count));
            let warps = Grid::threads(chunks * WARP);
            queue.launch("count_digits", warps, &[&ids, &count, &CHUNK, &shift, &counts]);
            queue.launch("scan_rows", Grid::blocks(DIGITS), &[&counts, &chunks, &totals]);
            queue.launch("scan_rows", Grid::blocks(1), &[&totals, &DIGITS, &None::<Buffer>]);
            queue.launch(
                "place_digits",
                warps,
                &[
                    &ids, &rows, per_row, &count, &CHUNK, &shift, &counts, &totals, &new_ids,
                    &new_rows,
                ],
            );
            (new_ids, Some(new_rows))
        };
        [0, 8].into_iter().fold((values.clone(), None), by_digit)
    }

    /// Adds to each row of `table` the `terms` of the rows of `ids` that name it. With owners and
    /// weights, a row's term is its group's, times its weight.
    pub(super) fn scatter(
        &self,
        ids: &Ids,
        terms: &Matrix,
        shared: Option<(&Buffer, &Matrix)>,
        table: &Matrix,
    ) {
        let (count, (owners, weights)) = (ids.rows * ids.per_row, shared.unzip());
        let ((ids, rows), spills) =
            (self.sorted(ids), Matrix::new(count.div_ceil(RUN), table.columns, F32));
        let grid = Grid::eights(spills.rows, spills.columns);
        self.queue.launch(
            "sum_sorted",
            grid,
            &[&ids, &rows, &count, &RUN, terms, &owners, &weights, table, &spills],
        );
        self.queue.launch("add_spills", grid, &[&ids, &count, &RUN, &spills, table]);
    }
}
