//! The moves that threads are searching now, so that each can take another first (ABDADA).

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::handicap::scrambled;
use super::node::Node;
use super::step::Step;

const SLOTS: usize = 4096;

/// A lost or a false claim costs only time.
pub struct Claims(Box<[AtomicU64]>);

/// Lasts until it is dropped.
pub struct Claim<'a>(&'a AtomicU64);

impl Claims {
    /// A shallower search is over before another thread would gain by waiting.
    pub const LEAST_DEPTH: i32 = 4;

    pub fn new() -> Self {
        Self((0..SLOTS).map(|_| AtomicU64::new(0)).collect())
    }

    /// `None` if the move is being searched already.
    pub fn claim(&self, node: &Node, step: Step) -> Option<Claim<'_>> {
        let key = node.hash ^ scrambled(step.packed().0.into());
        let slot = &self.0[key as usize % SLOTS];
        (slot.load(Relaxed) != key).then(|| {
            slot.store(key, Relaxed);
            Claim(slot)
        })
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.store(0, Relaxed);
    }
}
