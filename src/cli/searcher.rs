//! The flags with which a maintainer tries other weights in the search.

use std::path::PathBuf;

use anyhow::Result;

use crate::search::eval::Nnue;
use crate::search::ordering::Ordering;
use crate::search::{Parameters, Searcher};

#[derive(clap::Args)]
pub struct WeightFlags {
    /// A file from `tune evaluation` [default: the built-in one]
    #[arg(long, value_name = "FILE")]
    evaluation: Option<PathBuf>,
    /// A file from `tune ordering`, or hand-set [default: the built-in one]
    #[arg(long, value_name = "FILE")]
    ordering: Option<PathBuf>,
    /// A file from `tune search` [default: the built-in values]
    #[arg(long, value_name = "FILE")]
    parameters: Option<PathBuf>,
}

impl WeightFlags {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.evaluation, &self.ordering, &self.parameters].into_iter().flatten()
    }

    pub fn searcher(&self, megabytes: usize) -> Result<Searcher> {
        let evaluation = Nnue::open(self.evaluation.as_deref())?;
        let ordering = Ordering::open(self.ordering.as_deref())?;
        let mut searcher = Searcher::new(evaluation, ordering, megabytes)?;
        searcher.parameters = Parameters::open(self.parameters.as_deref())?;
        Ok(searcher)
    }
}

#[derive(clap::Args)]
pub struct SearcherFlags {
    #[command(flatten)]
    weights: WeightFlags,
    /// The size of the transposition table
    #[arg(long, value_name = "MB", default_value_t = 16)]
    hash: usize,
}

impl SearcherFlags {
    pub fn open(&self) -> Result<Searcher> {
        self.weights.searcher(self.hash)
    }
}
