//! `plywood prepare`

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::filter::FilterFlags;
use super::options::{GamesFlags, share};
use super::output::{self, Format};
use crate::data::{Filter, GameReader, PrepareOptions, Prepared, Progress, ShardCounts, prepare};

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    inputs: GamesFlags,
    /// The folder for the shards
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    filter: FilterFlags,
    /// Stop once this many games are kept
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    games: Option<u64>,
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
        let out = self.out.display();
        ensure!(!self.inputs.names(&self.out), "{out}: --out must not be one of the inputs");
        self.run_on(&GameReader { limit: self.games, ..self.inputs.open(self.filter())? })
    }

    pub fn filter(&self) -> Filter {
        self.filter.for_training()
    }

    pub fn run_on(&self, games: &GameReader) -> Result<()> {
        let options = PrepareOptions {
            validation: self.validation,
            min_clock: self.min_clock as f32,
            shard_bytes: usize::from(self.shard_size) << 20,
        };
        let bar = output::progress("{spinner} {human_pos} games kept, {elapsed}")?;
        let prepared = prepare(games, &options, &self.out, move |progress| match progress {
            Progress::Resuming(games) => output::note(format_args!(
                "keeping the {games} games of an interrupted run, and reading on to where it stopped"
            )),
            Progress::StartingOver => output::note(
                "starting over: the interrupted run in this folder had other inputs or flags, or its shards are damaged",
            ),
            Progress::Kept(games) => bar.set_position(games),
        })?;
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
    if !tally.skipped.is_empty() {
        text += &format!("\nskipped  {}", tally.reasons());
    }
    text
}
