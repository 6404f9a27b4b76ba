//! Facts as ids. Each fact has a range of the embedding table to itself.

use crate::model::inputs::{Ids, Table};

const MAX_PER_ROW: usize = 80;

/// Joins its `Ids` when dropped.
pub struct Row<'a> {
    ids: &'a mut Ids,
    values: [u32; MAX_PER_ROW],
    table: Table,
}

impl<'a> Row<'a> {
    /// Every row must add the same facts in the same order.
    #[inline]
    pub fn new(ids: &'a mut Ids) -> Self {
        Self { ids, values: [0; MAX_PER_ROW], table: Table::default() }
    }

    /// One id for a combination of `(value, count)` pairs. A value past its count takes the last place.
    #[inline(always)]
    pub fn add<const N: usize>(&mut self, parts: [(usize, usize); N]) {
        let (mut index, mut size) = (0, 1);
        for (value, count) in parts {
            (index, size) = (index * count + value.min(count - 1), size * count);
        }
        self.values[self.table.per_row] = (self.table.ids + index) as u32;
        self.table = Table { ids: self.table.ids + size, per_row: self.table.per_row + 1 };
    }

    /// Up to `slots` members of a set of `count` things. Empty slots get an id that says so.
    pub fn add_set(
        &mut self,
        mut members: impl Iterator<Item = usize>,
        slots: usize,
        count: usize,
    ) {
        for slot in &mut self.values[self.table.per_row..][..slots] {
            *slot = (self.table.ids + members.next().unwrap_or(count)) as u32;
        }
        self.table = Table { ids: self.table.ids + count + 1, per_row: self.table.per_row + slots };
    }
}

impl Drop for Row<'_> {
    #[inline]
    fn drop(&mut self) {
        self.ids.push(&self.values[..self.table.per_row], self.table.ids);
    }
}

/// A value and its count, for [`Row::add`].
pub type Part = (usize, usize);

#[inline(always)]
pub fn flag(holds: bool) -> Part {
    (usize::from(holds), 2)
}

/// How many of the ascending `limits` the value reaches.
#[inline(always)]
pub fn bucket<const N: usize>(value: i32, limits: [i32; N]) -> Part {
    let mut reached = 0;
    for limit in limits {
        reached += usize::from(value >= limit);
    }
    (reached, N + 1)
}

/// A number from `-reach` to `reach`.
#[inline(always)]
pub fn signed(value: i32, reach: i32) -> Part {
    ((value.clamp(-reach, reach) + reach) as usize, 2 * reach as usize + 1)
}
