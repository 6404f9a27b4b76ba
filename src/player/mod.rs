//! Choosing one move.

use anyhow::Result;

use crate::search::eval::{Evaluation, Weights};
use crate::search::ordering::Ordering;
use crate::search::{Findings, Request, Searcher};

pub struct Player {
    pub searcher: Searcher,
}

impl Player {
    pub const TABLE_MEGABYTES: u32 = 16;

    pub fn new() -> Result<Self> {
        let evaluation = Evaluation::new(&Weights::open(None)?).into();
        let megabytes = Self::TABLE_MEGABYTES as usize;
        Ok(Self { searcher: Searcher::new(evaluation, Ordering::open(None)?, megabytes)? })
    }

    pub fn new_game(&mut self) {
        self.searcher.forget();
    }

    /// The move to play begins the first variation.
    pub fn choose(&mut self, request: &Request) -> Findings {
        self.searcher.search(request)
    }
}
