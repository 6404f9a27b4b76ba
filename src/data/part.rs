//! One of several equal parts of the games, for a job that is split between machines.

use std::str::FromStr;

use serde::Serialize;

use crate::base::{Error, ErrorKind};
use crate::chess::GameRecord;

/// The Kth of N parts, parsed from `K/N` with K from 1. A hash of each game decides its part, so the
/// parts never overlap, and together are the whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Part {
    number: u64,
    count: u64,
}

impl Part {
    /// What cannot be read has no hash, and is the first part's.
    pub(super) fn holds(self, game: Option<&GameRecord>) -> bool {
        game.map_or(0, GameRecord::fingerprint) % self.count == self.number - 1
    }
}

impl FromStr for Part {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let numbers = text
            .split_once('/')
            .and_then(|(k, n)| k.trim().parse().ok().zip(n.trim().parse().ok()));
        let part = numbers.filter(|&(number, count)| (1..=count).contains(&number));
        let refusal = || {
            ErrorKind::InvalidInput.because(format_args!(
                "{text:?} is no part; write K/N with K from 1 to N, as in 3/8"
            ))
        };
        part.map(|(number, count)| Self { number, count }).ok_or_else(refusal)
    }
}
