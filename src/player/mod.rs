//! Choosing one move, by the book or by search.

mod opening;

use std::time::Instant;

use anyhow::Result;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::book::{Book, Overlay, Repertoire};
use crate::search::eval::{Evaluation, Weights};
use crate::search::ordering::Ordering;
use crate::search::{Findings, Request, Searcher};
use opening::Advice;
pub use opening::Opening;

pub struct Player {
    pub searcher: Searcher,
    pub opening: Opening,
    random: ChaCha8Rng,
}

pub struct Choice {
    /// The move to play begins the first variation.
    pub findings: Findings,
    pub is_from_book: bool,
}

impl Player {
    pub const TABLE_MEGABYTES: u32 = 16;

    pub fn new() -> Result<Self> {
        let evaluation = Evaluation::new(&Weights::open(None)?).into();
        Ok(Self {
            searcher: Searcher::new(
                evaluation,
                Ordering::open(None)?,
                Self::TABLE_MEGABYTES as usize,
            )?,
            opening: Opening::new(Repertoire {
                book: Book::open(None)?,
                overlay: Overlay::default(),
            }),
            random: ChaCha8Rng::from_os_rng(),
        })
    }

    /// Without a seed, chance is different every time.
    pub fn seed(&mut self, seed: Option<u64>) {
        self.random = seed.map_or_else(ChaCha8Rng::from_os_rng, ChaCha8Rng::seed_from_u64);
    }

    pub fn choose(&mut self, request: &Request, uses_book: bool) -> Choice {
        if !uses_book {
            return Choice { findings: self.searcher.search(request), is_from_book: false };
        }
        let began = Instant::now();
        match self.opening.advise(request, &mut self.searcher, &mut self.random) {
            Advice::Play(findings) => Choice { findings, is_from_book: true },
            Advice::Search(among) => {
                let limits = request.limits.after(began.elapsed());
                self.choose(&Request { among: &among, limits, ..*request }, false)
            }
        }
    }
}
