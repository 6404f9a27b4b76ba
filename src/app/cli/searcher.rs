//! The flags with which a maintainer tries other weights in the search.

use std::path::PathBuf;

use anyhow::Result;

use crate::Search;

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

    pub fn open(&self) -> Result<Search> {
        let mut search = Search::new()?;
        search.set_evaluation(self.evaluation.as_deref())?;
        search.set_ordering(self.ordering.as_deref())?;
        search.set_parameters(self.parameters.as_deref())?;
        Ok(search)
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
    pub fn open(&self) -> Result<Search> {
        let mut search = self.weights.open()?;
        Ok(search.set_hash(self.hash).map(|()| search)?)
    }
}
