//! The flags with which a maintainer tries other weights in the search.

use std::path::PathBuf;

use anyhow::Result;

use crate::search::Searcher;
use crate::search::eval::{Nnue, NnueWeights};
use crate::search::ordering::Ordering;

#[derive(clap::Args)]
pub struct SearcherFlags {
    /// A file from `tune evaluation` [default: the built-in one]
    #[arg(long, value_name = "FILE")]
    evaluation: Option<PathBuf>,
    /// A file from `tune ordering`, or hand-set [default: the built-in one]
    #[arg(long, value_name = "FILE")]
    ordering: Option<PathBuf>,
    /// The size of the transposition table
    #[arg(long, value_name = "MB", default_value_t = 16)]
    hash: usize,
}

impl SearcherFlags {
    pub fn open(&self) -> Result<Searcher> {
        let evaluation = Nnue::new(&NnueWeights::open(self.evaluation.as_deref())?);
        Searcher::new(evaluation.into(), Ordering::open(self.ordering.as_deref())?, self.hash)
    }
}
