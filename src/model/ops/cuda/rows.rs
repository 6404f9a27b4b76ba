//! Ids and groups of rows, as kernels read them.

use std::cell::OnceCell;

use candle_core::Result;

use crate::model::kernels::cuda::{Buffer, Grid, Queue};
use crate::model::ops::{Spans, kept};

#[derive(Clone)]
pub struct Ids {
    pub values: Buffer,
    pub rows: usize,
    pub per_row: usize,
}

pub struct Groups {
    pub spans: Spans,
    queue: Queue,
    starts: OnceCell<Buffer>,
    owners: OnceCell<Buffer>,
}

impl Groups {
    pub fn new(spans: Spans, queue: &Queue) -> Self {
        Self { spans, queue: queue.clone(), starts: OnceCell::new(), owners: OnceCell::new() }
    }

    /// Each group's first row, and then the number of rows.
    pub fn starts(&self) -> Result<&Buffer> {
        kept(&self.starts, || {
            let ends = self.spans.iter().map(|span| span.end as u32);
            self.queue.upload(&[0].into_iter().chain(ends).collect::<Vec<_>>())
        })
    }

    /// Each row's group.
    pub fn owners(&self) -> Result<&Buffer> {
        kept(&self.owners, || {
            let (count, owners) = (self.spans.count(), Buffer::of::<u32>(self.spans.rows()));
            self.queue.launch(
                "find_owners",
                Grid::threads(count),
                &[self.starts()?, &count, &owners],
            );
            Ok(owners)
        })
    }
}
