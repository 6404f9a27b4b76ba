//! Floats for a kernel to fill, used again and again so that they need not be cleared first.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use crate::base::lanes::LANES;

/// Larger ones go back to the allocator, so that a thread keeps little.
const SIZE_CLASSES: usize = 23;

thread_local! {
    /// By the power of two of their lengths. The last one freed is the likeliest to be in the cache.
    static SPARE: RefCell<[Vec<Vec<f32>>; SIZE_CLASSES]> = RefCell::default();
}

/// Starts on a cache line.
pub struct Buffer {
    values: Vec<f32>,
    start: usize,
    len: usize,
    /// The address of the list that it came from. In another thread's it might never be asked for.
    home: usize,
}

fn size_class(len: usize) -> usize {
    len.next_power_of_two().ilog2() as usize
}

impl Buffer {
    /// Holds whatever its last user left.
    pub fn stale(len: usize) -> Self {
        let class = size_class(len);
        let spare = SPARE.with_borrow_mut(|spare| spare.get_mut(class)?.pop());
        let room = if class < SIZE_CLASSES { 1 << class } else { len };
        let values = spare.unwrap_or_else(|| vec![0.0; room + LANES]);
        let home = SPARE.with(|spare| spare.as_ptr().addr());
        Self { start: values.as_ptr().align_offset(64) % LANES, values, len, home }
    }

    pub fn zeros(len: usize) -> Self {
        let mut buffer = Self::stale(len);
        buffer.fill(0.0);
        buffer
    }

    pub fn copy_of(values: &[f32]) -> Self {
        let mut buffer = Self::stale(values.len());
        buffer.copy_from_slice(values);
        buffer
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // A thread that is ending has no list any more.
        let _ = SPARE.try_with(|spare| {
            if spare.as_ptr().addr() == self.home
                && let Some(class) = spare.borrow_mut().get_mut(size_class(self.len))
            {
                class.push(std::mem::take(&mut self.values));
            }
        });
    }
}

impl Deref for Buffer {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        &self.values[self.start..][..self.len]
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.values[self.start..][..self.len]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_keeps_only_its_own_buffers() {
        let kept = || SPARE.with_borrow(|spare| spare.iter().map(Vec::len).sum::<usize>());
        let before = kept();
        drop(std::thread::spawn(|| Buffer::stale(100)).join().unwrap());
        assert_eq!(kept(), before);
        (0..3).for_each(|_| drop(Buffer::stale(100)));
        assert_eq!(kept(), before + 1);
    }
}
