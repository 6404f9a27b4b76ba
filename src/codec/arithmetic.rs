//! A binary arithmetic coder in whole numbers.
//!
//! The symbols share the whole range, with no remainder, so any bits at all decode. Hidden messages
//! rest on that, and the range coders of crates do not promise it.

const PRECISION: u32 = 48;
const HALF: u64 = 1 << (PRECISION - 1);
const QUARTER: u64 = HALF / 2;

/// Both ends are included.
struct Interval {
    low: u64,
    high: u64,
}

impl Default for Interval {
    fn default() -> Self {
        Self { low: 0, high: 2 * HALF - 1 }
    }
}

fn sum(weights: &[u32]) -> u64 {
    weights.iter().map(|&weight| u64::from(weight)).sum()
}

impl Interval {
    fn point(&self, part: u64, total: u64) -> u64 {
        self.low
            + (u128::from(self.high - self.low + 1) * u128::from(part) / u128::from(total)) as u64
    }

    fn narrow(&mut self, weights: &[u32], symbol: usize) {
        let (before, total) = (sum(&weights[..symbol]), sum(weights));
        (self.low, self.high) =
            (self.point(before, total), self.point(before + u64::from(weights[symbol]), total) - 1);
    }

    /// Doubles an interval that lies in the lower, upper or middle half, and says where that began.
    fn zoom(&mut self) -> Option<u64> {
        let start = [0, HALF, QUARTER]
            .into_iter()
            .find(|&start| start <= self.low && self.high < start + HALF)?;
        (self.low, self.high) = (2 * (self.low - start), 2 * (self.high - start) + 1);
        Some(start)
    }
}

#[derive(Default)]
pub struct Encoder {
    interval: Interval,
    bytes: Vec<u8>,
    bits: usize,
    /// Bits that will be the opposite of the next one.
    pending: usize,
}

impl Encoder {
    /// The symbol's weight must not be zero.
    pub fn encode(&mut self, weights: &[u32], symbol: usize) {
        self.interval.narrow(weights, symbol);
        while let Some(start) = self.interval.zoom() {
            match start {
                QUARTER => self.pending += 1,
                _ => self.settle(start == HALF),
            }
        }
    }

    fn settle(&mut self, bit: bool) {
        let opposites = std::iter::repeat_n(!bit, std::mem::take(&mut self.pending));
        for bit in [bit].into_iter().chain(opposites) {
            self.bytes.resize(self.bits / 8 + 1, 0);
            self.bytes[self.bits / 8] |= u8::from(bit) << (7 - self.bits % 8);
            self.bits += 1;
        }
    }

    /// The bytes that no later symbol can change.
    pub fn settled(&self) -> &[u8] {
        &self.bytes[..self.bits / 8]
    }

    /// These decode to the same symbols whatever follows them.
    pub fn finish(mut self) -> Vec<u8> {
        self.pending += 1;
        self.settle(self.interval.low >= QUARTER);
        self.bytes
    }
}

/// Reads zeros past the end of its bytes.
pub struct Decoder<Bytes> {
    interval: Interval,
    value: u64,
    bytes: Bytes,
    byte: u8,
    bits_left: u32,
}

impl<Bytes: Iterator<Item = u8>> Decoder<Bytes> {
    pub fn new(bytes: Bytes) -> Self {
        let mut decoder =
            Self { interval: Interval::default(), value: 0, bytes, byte: 0, bits_left: 0 };
        (0..PRECISION).for_each(|_| decoder.shift());
        decoder
    }

    fn shift(&mut self) {
        if self.bits_left == 0 {
            (self.byte, self.bits_left) = (self.bytes.next().unwrap_or(0), 8);
        }
        self.bits_left -= 1;
        self.value = 2 * self.value + u64::from(self.byte >> self.bits_left & 1);
    }

    /// Some weight must be above zero.
    pub fn decode(&mut self, weights: &[u32]) -> usize {
        let (total, mut part) = (sum(weights), 0);
        let is_passed = |&&weight: &&u32| {
            part += u64::from(weight);
            self.interval.point(part, total) <= self.value
        };
        let symbol = weights.iter().take_while(is_passed).count();
        self.interval.narrow(weights, symbol);
        while let Some(start) = self.interval.zoom() {
            self.value -= start;
            self.shift();
        }
        symbol
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    fn tables() -> impl Strategy<Value = Vec<Vec<u32>>> {
        vec(vec(prop_oneof![1..4u32, 1..=1u32 << 24], 1..20), 0..200)
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(200))]

        #[test]
        fn symbols_come_back_and_cost_their_information(tables in tables(), pick: usize, after: u8) {
            let (mut encoder, mut bits) = (Encoder::default(), 0.0);
            for weights in &tables {
                encoder.encode(weights, pick % weights.len());
                bits += (sum(weights) as f64 / f64::from(weights[pick % weights.len()])).log2();
            }
            let bytes = encoder.finish();
            prop_assert!(8.0 * bytes.len() as f64 <= bits + 10.0);
            let mut decoder = Decoder::new(bytes.into_iter().chain(std::iter::repeat(after)));
            for weights in &tables {
                prop_assert_eq!(decoder.decode(weights), pick % weights.len());
            }
        }

        #[test]
        fn any_bytes_decode_and_their_symbols_give_them_back(tables in tables(), bytes in vec(any::<u8>(), 700)) {
            let (mut decoder, mut encoder) = (Decoder::new(bytes.iter().copied()), Encoder::default());
            for weights in &tables {
                encoder.encode(weights, decoder.decode(weights));
            }
            prop_assert!(bytes.starts_with(encoder.settled()));
        }
    }
}
