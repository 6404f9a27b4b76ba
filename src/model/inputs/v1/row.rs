//! Facts as ids. Each fact has a range of the embedding table to itself.

use crate::model::inputs::{Ids, Table};
use crate::model::kernels::words::{MOST_WORDS, Operand, Wide, Words};

pub const MAX_PER_ROW: usize = 80;
const IDS_PER_WORD: usize = 4;

/// One row in each lane. Every row must add the same facts in the same order.
pub struct Rows<'a, W> {
    /// Four ids in a word, so that lanes become rows in few moves. Borrowed, since the compiler can
    /// then count `table` for itself.
    words: &'a mut [[u64; MOST_WORDS]; MAX_PER_ROW / IDS_PER_WORD],
    last: Wide<W>,
    table: Table,
}

impl<W: Words> Rows<'_, W> {
    /// Adds to `ids` the rows that `describe` gives to the first `count` lanes.
    #[inline(always)]
    pub fn write(count: usize, ids: &mut Ids, describe: impl FnOnce(&mut Rows<W>)) {
        let mut words = [[0; _]; _];
        let mut rows = Rows { words: &mut words, last: Wide::new(0), table: Table::default() };
        describe(&mut rows);
        let table = rows.table;
        for (lane, row) in ids.add_rows(count, table).take(W::COUNT).enumerate() {
            let (whole, rest) = row[..table.per_row].as_chunks_mut();
            for (four, lanes) in whole.iter_mut().zip(&words) {
                *four = split(lanes[lane]);
            }
            rest.copy_from_slice(&split(words[whole.len()][lane])[..rest.len()]);
        }
    }

    #[inline(always)]
    fn push(&mut self, index: Wide<W>) {
        let (word, place) = (self.table.per_row / IDS_PER_WORD, self.table.per_row % IDS_PER_WORD);
        self.last = (self.last & (place > 0)) + ((index + self.table.ids) << (16 * place));
        self.last.store(&mut self.words[word]);
        self.table.per_row += 1;
    }

    /// One id for a combination of values.
    #[inline(always)]
    pub fn add<const N: usize>(&mut self, parts: [Part<W>; N]) {
        let (mut index, mut size) = (parts[0].value, parts[0].count);
        for part in &parts[1..] {
            (index, size) = (index.times(part.count) + part.value, size * part.count);
        }
        self.push(index);
        self.table.ids += size as usize;
    }

    /// Up to `slots` members of a set of `count` things. Empty slots get an id that says so.
    #[inline(always)]
    pub fn add_set(
        &mut self,
        mut members: impl Iterator<Item = usize>,
        slots: usize,
        count: usize,
    ) {
        for _ in 0..slots {
            self.push(Wide::new(members.next().unwrap_or(count)));
        }
        self.table.ids += count + 1;
    }
}

#[inline(always)]
fn split(word: u64) -> [u16; IDS_PER_WORD] {
    [word as u16, (word >> 16) as u16, (word >> 32) as u16, (word >> 48) as u16]
}

/// One of `count` values, for [`Rows::add`].
#[derive(Clone, Copy)]
pub struct Part<W> {
    pub value: Wide<W>,
    count: i32,
}

/// The value must be below the count.
#[inline(always)]
pub fn exact<W: Words>(value: impl Operand<W>, count: i32) -> Part<W> {
    Part { value: value.wide(), count }
}

/// A value past the count takes the last place.
#[inline(always)]
pub fn capped<W: Words>(value: impl Operand<W>, count: i32) -> Part<W> {
    exact(value.wide().min(count - 1), count)
}

#[inline(always)]
pub fn flag<W: Words>(holds: impl Operand<W>) -> Part<W> {
    exact(holds.wide() & 1, 2)
}

/// How many of the ascending `limits` the value reaches.
#[inline(always)]
pub fn bucket<W: Words, const N: usize>(value: impl Operand<W>, limits: [i32; N]) -> Part<W> {
    let mut reached = Wide::new(0);
    for limit in limits {
        reached = reached - value.wide().above(limit - 1);
    }
    exact(reached, N as i32 + 1)
}

/// A number from `-reach` to `reach`.
#[inline(always)]
pub fn signed<W: Words>(value: impl Operand<W>, reach: i32) -> Part<W> {
    exact(value.wide().max(-reach).min(reach) + reach, 2 * reach + 1)
}
