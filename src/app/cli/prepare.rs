//! `plywood prepare`

use std::path::PathBuf;

use anyhow::Result;

use super::games::{GamesFlags, TierFlags};
use super::options::share;
use super::output::{self, Format};
use crate::{Games, Prepared, Preparing, ShardCounts};

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    inputs: GamesFlags,
    /// The folder for the shards
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Replace a finished data folder
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    tiers: TierFlags,
    /// An interrupted run loses no more than one shard
    #[arg(long, value_name = "MB", default_value_t = 256, value_parser = clap::value_parser!(u16).range(1..=2048))]
    shard_size: u16,
    /// Leave moves made with less time on the clock out of the loss
    #[arg(long, value_name = "SECONDS", default_value_t = 0)]
    min_clock: u32,
    /// The share of games held out for validation
    #[arg(long, value_name = "SHARE", default_value_t = 0.01, value_parser = share)]
    validation: f64,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        self.run_on(Games::open_all(&self.inputs.paths)?)
    }

    pub fn run_on(&self, games: Games) -> Result<()> {
        let games = self.tiers.choose(games, &self.inputs)?;
        let prepared = Preparing::new(&self.out)
            .validation(self.validation)
            .overwrite(self.overwrite)
            .min_clock(self.min_clock)
            .shard_megabytes(self.shard_size)
            .run(&games, &output::monitor("games kept")?)?;
        output::warn_of_skips(&prepared.tally);
        self.format.print(&prepared, || describe(&prepared))
    }
}

fn describe(prepared: &Prepared) -> String {
    let Prepared { tally, kept, counts, .. } = prepared;
    let ShardCounts { plies, unscored_plies, tier_a, tier_b, validation_games } = counts;
    let mut text = format!(
        "read     {} games\nkept     {kept} ({tier_a} of tier A, {tier_b} of tier B), {plies} plies\nheld out {validation_games}",
        tally.read
    );
    if *unscored_plies > 0 {
        text += &format!("\nhurried  {unscored_plies} plies, left out of the loss");
    }
    if tally.repaired > 0 {
        text += &format!("\nrepaired {}", tally.repaired);
    }
    if !tally.skipped().is_empty() {
        text += &format!("\nskipped  {}", tally.reasons());
    }
    text
}
