//! Host memory from which the card copies by itself, while the host goes on.

use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex};

use candle_core::Result;
use cudarc::driver::{CudaContext, CudaEvent, result};

use super::advice::Advised;
use crate::base::locked;

/// What cuBLAS likes best, and more than any kernel needs.
const ALIGNMENT: usize = 256;
const LEAST_CAPACITY: usize = 1 << 20;

/// A list of bytes that grows.
pub struct Pinned {
    context: Arc<CudaContext>,
    data: *mut MaybeUninit<u8>,
    length: usize,
    capacity: usize,
}

// SAFETY: it owns its memory, which any thread may use and free.
unsafe impl Send for Pinned {}

impl Pinned {
    fn with_capacity(context: &Arc<CudaContext>, capacity: usize) -> Result<Self> {
        let capacity = capacity.max(LEAST_CAPACITY).next_power_of_two();
        context.bind_to_thread().advised()?;
        // SAFETY: the memory is only seen as `MaybeUninit`.
        let data = unsafe { result::malloc_host(capacity, 0) }.advised()?.cast();
        Ok(Self { context: context.clone(), data, length: 0, capacity })
    }

    /// With unwritten gaps between what was pushed.
    pub fn bytes(&self) -> &[MaybeUninit<u8>] {
        // SAFETY: the length never passes the capacity.
        unsafe { std::slice::from_raw_parts(self.data, self.length) }
    }

    /// Returns where they start.
    pub fn push(&mut self, bytes: &[u8]) -> Result<usize> {
        let start = self.length.next_multiple_of(ALIGNMENT);
        if start + bytes.len() > self.capacity {
            let larger = Self::with_capacity(&self.context, start + bytes.len())?;
            // SAFETY: the new memory is larger, and apart from the old.
            unsafe { larger.data.copy_from_nonoverlapping(self.data, self.length) };
            *self = larger;
        }
        // SAFETY: they fit, as seen above, and `self` is borrowed alone.
        unsafe {
            self.data.add(start).copy_from_nonoverlapping(bytes.as_ptr().cast(), bytes.len())
        };
        self.length = start + bytes.len();
        Ok(start)
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        self.context.record_err(self.context.bind_to_thread());
        // SAFETY: it came from `malloc_host`, and the pool keeps it while a copy may read it.
        self.context.record_err(unsafe { result::free_host(self.data.cast()) });
    }
}

/// Lists to use again, since pinning is slow. Each has the event that follows its last copy.
#[derive(Default)]
pub struct PinnedPool(Mutex<Vec<(Pinned, CudaEvent)>>);

impl PinnedPool {
    /// An empty one. It never waits: the driver's own queue bounds how far the host gets ahead.
    pub fn take(&self, context: &Arc<CudaContext>) -> Result<Pinned> {
        context.bind_to_thread().advised()?;
        let mut all = locked(&self.0);
        for index in 0..all.len() {
            if all[index].1.try_is_complete().advised()? {
                let mut idle = all.remove(index).0;
                idle.length = 0;
                return Ok(idle);
            }
        }
        Pinned::with_capacity(context, all.iter().map(|it| it.0.capacity).max().unwrap_or(0))
    }

    pub fn put_back(&self, pinned: Pinned, copied: CudaEvent) {
        locked(&self.0).push((pinned, copied));
    }
}
