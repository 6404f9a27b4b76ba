//! `plywood demo`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Parser;

use super::{entropy, output, prepare, sample, train};
use crate::Games;

#[derive(Parser)]
pub struct Args {
    /// Keep the shards and the model in this folder [default: a temporary one]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Seeds the training and the sampled game
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// Shows a command as it would be typed, and parses it.
fn announce<T: Parser>(words: &[&str]) -> Result<T> {
    output::print(format!("\n$ plywood {}\n", words.join(" ")))?;
    Ok(T::try_parse_from(words)?)
}

impl Args {
    pub fn run(self) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let folder = self.out.as_deref().unwrap_or(scratch.path());
        let path = |name| folder.join(name).into_os_string().into_string().ok();
        let (data, model) =
            path("data").zip(path("model")).context("--out is not valid Unicode")?;
        for taken in [&data, &model] {
            ensure!(!Path::new(taken).exists(), "{taken} exists already; choose another --out");
        }
        let seed = self.seed.to_string();
        let prepare = announce::<prepare::Args>(&[
            "prepare",
            "datasets/example.pgn",
            "--out",
            &data,
            "--validation",
            "0.1",
        ])?;
        prepare.run_on(Games::example())?;
        announce::<train::Args>(&[
            "train", "tiny", "--data", &data, "--out", &model, "--seed", &seed,
        ])?
        .run()?;
        announce::<entropy::Args>(&["entropy", &data, "--model", &model])?.run()?;
        announce::<sample::Args>(&["sample", "--model", &model, "--elo", "1800", "--seed", &seed])?
            .run()
    }
}
