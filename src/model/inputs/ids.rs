//! Rows of ids into one embedding table.

use std::ops::Range;
use std::slice::ChunksExactMut;

#[derive(Clone, Copy, Debug, Default)]
pub struct Table {
    /// At most 65,536.
    pub ids: usize,
    pub per_row: usize,
}

#[derive(Default)]
pub struct Ids {
    pub values: Vec<u16>,
    pub table: Table,
}

impl Ids {
    /// Rows of zeros, to fill. All of a list's rows are for the same table.
    #[inline(always)]
    pub fn add_rows(&mut self, count: usize, table: Table) -> ChunksExactMut<'_, u16> {
        let start = self.values.len();
        self.values.resize(start + count * table.per_row, 0);
        self.table = table;
        self.values[start..].chunks_exact_mut(table.per_row)
    }

    pub fn rows(&self, rows: Range<usize>) -> &[u16] {
        &self.values[rows.start * self.table.per_row..rows.end * self.table.per_row]
    }

    pub fn append(&mut self, other: &Self) {
        if !other.values.is_empty() {
            self.values.extend_from_slice(&other.values);
            self.table = other.table;
        }
    }
}
