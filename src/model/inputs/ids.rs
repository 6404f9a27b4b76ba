//! Rows of ids into one embedding table.

use std::ops::Range;
use std::slice::ChunksExactMut;

use rayon::prelude::*;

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

    /// On all cores: a GPU's batch has tens of megabytes of facts, and only a few batches make a step.
    pub fn joined<'a>(parts: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let parts = parts.filter(|part| !part.values.is_empty());
        let mut values = vec![0; parts.clone().map(|part| part.values.len()).sum()];
        let mut rest = &mut values[..];
        let places =
            parts.clone().flat_map(|part| Some((rest.split_off_mut(..part.values.len())?, part)));
        let places: Vec<_> = places.collect();
        places
            .into_par_iter()
            .with_min_len(8)
            .for_each(|(place, part)| place.copy_from_slice(&part.values));
        Self { values, table: parts.last().map_or_else(Table::default, |part| part.table) }
    }

    pub fn append(&mut self, other: &Self) {
        if !other.values.is_empty() {
            self.values.extend_from_slice(&other.values);
            self.table = other.table;
        }
    }
}
