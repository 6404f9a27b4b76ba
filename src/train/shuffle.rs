//! A shuffled order that needs no memory and can be entered anywhere.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Where `index` goes in the permutation of `0..count` that `key` chooses.
pub fn permute(mut index: u64, count: u64, key: u64) -> u64 {
    // A Feistel network permutes a power of four; applying it until the value fits permutes the rest.
    let half_bits = (u64::BITS - count.leading_zeros()).div_ceil(2);
    let mask = (1 << half_bits) - 1;
    loop {
        let (mut left, mut right) = (index >> half_bits, index & mask);
        for round in 0..4u64 {
            let noise = xxh3_64_with_seed(&(right << 2 | round).to_le_bytes(), key);
            (left, right) = (right, left ^ (noise & mask));
        }
        index = left << half_bits | right;
        if index < count {
            return index;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_index_comes_once_and_keys_differ() {
        let order = |count, key| (0..count).map(|n| permute(n, count, key)).collect::<Vec<_>>();
        for count in [1, 2, 3, 16, 17, 1000] {
            let mut sorted = order(count, 7);
            sorted.sort();
            assert_eq!(sorted, (0..count).collect::<Vec<_>>());
        }
        assert_ne!(order(1000, 7), order(1000, 8));
    }
}
