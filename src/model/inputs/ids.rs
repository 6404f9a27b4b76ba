//! Rows of ids into one embedding table.

use candle_core::{Device, Result, Tensor};

#[derive(Clone, Copy, Debug, Default)]
pub struct Table {
    pub ids: usize,
    pub per_row: usize,
}

#[derive(Default)]
pub struct Ids {
    values: Vec<u32>,
    pub table: Table,
}

impl Ids {
    /// All rows are equally long, and their ids are below `table_size`.
    #[inline]
    pub fn push(&mut self, row: &[u32], table_size: usize) {
        self.values.extend_from_slice(row);
        self.table = Table { ids: table_size, per_row: row.len() };
    }

    pub fn tensor(&self, device: &Device) -> Result<Tensor> {
        Tensor::from_slice(
            &self.values,
            (self.values.len() / self.table.per_row, self.table.per_row),
            device,
        )
    }
}
