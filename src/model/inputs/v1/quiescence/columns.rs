//! A list of nodes as one column for each of their words, so that neighbours load as lanes.

use crate::model::kernels::words::{MOST_WORDS, Wide, Words};

pub const CAPACITY: usize = 2048;

/// Whole vectors are written past the end. The spare room also keeps columns in different cache sets.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Column(pub [u64; CAPACITY + MOST_WORDS]);

pub struct Columns<const N: usize> {
    pub columns: Box<[Column; N]>,
    pub len: usize,
}

impl<const N: usize> Default for Columns<N> {
    fn default() -> Self {
        Self { columns: Box::new([Column([0; _]); N]), len: 0 }
    }
}

impl<const N: usize> Columns<N> {
    /// `K` columns from `first` on, in the rows from `row` on.
    #[inline(always)]
    pub fn load<W: Words, const K: usize>(&self, first: usize, row: usize) -> [Wide<W>; K] {
        let mut words = [Wide::new(0); K];
        for (index, word) in words.iter_mut().enumerate() {
            *word = Wide::load(&self.columns[first + index].0[row.min(CAPACITY)..]);
        }
        words
    }

    #[inline(always)]
    pub fn store<W: Words, const K: usize>(
        &mut self,
        first: usize,
        row: usize,
        words: [Wide<W>; K],
    ) {
        for (index, word) in words.iter().enumerate() {
            word.store(&mut self.columns[first + index].0[row.min(CAPACITY)..]);
        }
    }

    /// Writes some lanes after the last row. They count once [`Self::grow`] is called.
    #[inline(always)]
    pub fn append<W: Words, const K: usize>(
        &mut self,
        first: usize,
        mut words: [Wide<W>; K],
        lanes: u32,
    ) {
        for word in &mut words {
            *word = word.packed(lanes);
        }
        self.store(first, self.len, words);
    }

    #[inline(always)]
    pub fn grow(&mut self, lanes: u32) {
        self.len += lanes.count_ones() as usize;
    }
}
