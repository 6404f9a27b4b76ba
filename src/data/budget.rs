//! A limit on the bytes that an input may unpack to.

use std::cell::Cell;
use std::io::{self, Read};

/// The default has none.
#[derive(Default)]
pub struct Budget {
    most: Option<u64>,
    spent: Cell<u64>,
}

struct Metered<'a, R>(R, &'a Budget);

impl Budget {
    pub fn new(most: Option<u64>) -> Self {
        Self { most, spent: 0.into() }
    }

    pub fn spend(&self, bytes: usize) -> io::Result<()> {
        self.spent.update(|spent| spent + bytes as u64);
        match self.most.filter(|&most| self.spent.get() > most) {
            Some(most) => {
                Err(io::Error::other(format!("it unpacks to over {} MB", most / 1_000_000)))
            }
            None => Ok(()),
        }
    }

    pub fn metered(&self, stream: impl Read) -> impl Read {
        Metered(stream, self)
    }
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1.spend(length).map(|()| length)
    }
}
