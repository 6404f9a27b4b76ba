//! The transposition table, which threads share without locks.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU16, AtomicU64};

use anyhow::{Context, Result};
use memmap2::{MmapMut, MmapRaw};

use super::score::{Bound, MATE, is_proven};
use super::step::Packed;

const SLOTS: usize = 3;
const GENERATIONS: u8 = 32;

#[repr(C, align(32))]
struct Bucket {
    entries: [AtomicU64; SLOTS],
    /// Key bits mixed with the entry's, so that a write torn between threads matches no position.
    checks: [AtomicU16; SLOTS],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    pub best: Packed,
    pub score: i32,
    pub evaluation: i32,
    pub depth: i32,
    pub bound: Bound,
    pub was_principal: bool,
}

impl Entry {
    /// Keeps an evaluation, under a bound that says nothing.
    pub fn of_evaluation(evaluation: i32) -> Self {
        Self {
            best: Packed::NONE,
            score: -MATE,
            evaluation,
            depth: 0,
            bound: Bound::Lower,
            was_principal: false,
        }
    }
}

fn check(key: u64, bits: u64) -> u16 {
    (key ^ bits ^ bits >> 16 ^ bits >> 32 ^ bits >> 48) as u16
}

fn depth_of(bits: u64) -> i32 {
    i32::from((bits >> 48) as u8)
}

/// Proven scores count plies from the root in the search, and from their own node in the table.
fn moved_outward(score: i32, plies: i32) -> i32 {
    if is_proven(score) { score + score.signum() * plies } else { score }
}

pub struct TranspositionTable {
    /// Mapped, since such memory is zeroed lazily, may be refused, and can have huge pages.
    /// Raw, since `MmapMut` hands out references that would alias the atomics.
    memory: MmapRaw,
    generation: u8,
}

impl TranspositionTable {
    pub fn new(megabytes: usize) -> Result<Self> {
        let bytes = megabytes.max(1).saturating_mul(1 << 20);
        let memory = MmapMut::map_anon(bytes)
            .with_context(|| format!("cannot get {megabytes} MB for the table"))?;
        // Only a hint; the table works without.
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        Ok(Self { memory: memory.into(), generation: 0 })
    }

    pub fn clear(&mut self) {
        // SAFETY: the map is writable and this long, and `&mut self` rules out any borrowed bucket.
        unsafe { self.memory.as_mut_ptr().write_bytes(0, self.memory.len()) };
        self.generation = 0;
    }

    pub fn begin_search(&mut self) {
        self.generation = (self.generation + 1) % GENERATIONS;
    }

    #[inline]
    fn buckets(&self) -> &[Bucket] {
        let count = self.memory.len() / size_of::<Bucket>();
        // SAFETY: the map is writable, page-aligned and lives as long as `self`; any bits are a
        // valid bucket, which is all atomics; and `clear`, the only other access, needs `&mut self`.
        unsafe { std::slice::from_raw_parts(self.memory.as_mut_ptr().cast(), count) }
    }

    #[inline]
    fn bucket(&self, key: u64) -> &Bucket {
        let buckets = self.buckets();
        &buckets[((u128::from(key) * buckets.len() as u128) >> 64) as usize]
    }

    fn age(&self, bits: u64) -> i32 {
        i32::from(self.generation.wrapping_sub((bits >> 59) as u8) % GENERATIONS)
    }

    #[inline]
    pub fn prefetch(&self, key: u64) {
        let bucket: *const Bucket = self.bucket(key);
        // SAFETY: SSE is part of x86-64, and a prefetch changes nothing.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(bucket.cast());
        }
        let _ = bucket;
    }

    #[inline]
    pub fn get(&self, key: u64, ply: usize) -> Option<Entry> {
        let bucket = self.bucket(key);
        let bits = (0..SLOTS).find_map(|slot| {
            let bits = bucket.entries[slot].load(Relaxed);
            (bucket.checks[slot].load(Relaxed) == check(key, bits)).then_some(bits)
        })?;
        let bounds = [None, Some(Bound::Upper), Some(Bound::Lower), Some(Bound::Exact)];
        Some(Entry {
            best: Packed(bits as u16),
            score: moved_outward(((bits >> 16) as i16).into(), -(ply as i32)),
            evaluation: ((bits >> 32) as i16).into(),
            depth: depth_of(bits),
            bound: bounds[(bits >> 56 & 3) as usize]?,
            was_principal: bits >> 58 & 1 == 1,
        })
    }

    #[inline]
    pub fn put(&self, key: u64, ply: usize, mut entry: Entry) {
        let bucket = self.bucket(key);
        let (mut chosen, mut least_worth) = (0, i32::MAX);
        for slot in 0..SLOTS {
            let old = bucket.entries[slot].load(Relaxed);
            if bucket.checks[slot].load(Relaxed) == check(key, old) {
                let is_much_shallower = entry.depth + 4 <= depth_of(old);
                if is_much_shallower && entry.bound != Bound::Exact && self.age(old) == 0 {
                    return;
                }
                if entry.best == Packed::NONE {
                    entry.best = Packed(old as u16);
                }
                chosen = slot;
                break;
            }
            let worth = if old == 0 { i32::MIN } else { depth_of(old) - 4 * self.age(old) };
            if worth < least_worth {
                (chosen, least_worth) = (slot, worth);
            }
        }
        let bits = u64::from(entry.best.0)
            | u64::from(moved_outward(entry.score, ply as i32) as u16) << 16
            | u64::from(entry.evaluation as u16) << 32
            | u64::from(entry.depth as u8) << 48
            | (entry.bound as u64) << 56
            | u64::from(entry.was_principal) << 58
            | u64::from(self.generation) << 59;
        bucket.entries[chosen].store(bits, Relaxed);
        bucket.checks[chosen].store(check(key, bits), Relaxed);
    }

    /// Of a thousand entries, how many this search wrote.
    pub fn fullness(&self) -> u32 {
        let entries = self.buckets().iter().flat_map(|bucket| &bucket.entries).take(1000);
        let bits = entries.map(|entry| entry.load(Relaxed));
        bits.filter(|&bits| bits != 0 && self.age(bits) == 0).count() as u32
    }
}
