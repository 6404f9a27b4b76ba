//! What was costly to find out about a game's positions, so that it is found out once.

/// Bytes in the order of the plies. What they mean is the affair of a version of the inputs, and is
/// as fixed as its answers.
#[derive(Default)]
pub struct Memo {
    bytes: Vec<u8>,
    used: usize,
}

impl Memo {
    pub fn new(bytes: Vec<u8>) -> Self {
        Self { bytes, used: 0 }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The next bytes, if it has them. If not, the caller finds them out and records them.
    pub fn recall(&mut self, count: usize) -> Option<&[u8]> {
        let bytes = self.bytes.get(self.used..self.used + count)?;
        self.used += count;
        Some(bytes)
    }

    pub fn record(&mut self, bytes: impl Iterator<Item = u8>) {
        self.bytes.truncate(self.used);
        self.bytes.extend(bytes);
        self.used = self.bytes.len();
    }
}
