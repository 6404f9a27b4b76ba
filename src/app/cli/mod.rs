//! The command line: one file for each command. Arguments in, a library call, output out.

mod annotate;
mod bench;
mod bench_training;
mod book;
mod compare;
mod completions;
mod compress;
mod compute;
mod demo;
mod entropy;
mod explore;
mod faults;
mod fit;
mod games;
mod help;
mod hide;
mod interrupt;
mod levels;
mod options;
mod output;
mod predict;
mod prepare;
mod puzzles;
mod rate;
mod review;
mod sample;
mod scout;
mod searcher;
mod serve;
mod solve;
mod train;
mod tune;
mod versus;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use anyhow::Result;
use clap::{FromArgMatches, Parser, Subcommand};

use crate::{Error, ErrorKind};

/// Learns how people play chess, measures how many bits a move carries, and samples games.
#[derive(Parser)]
#[command(name = "plywood", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Worker threads [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    /// Play, explore and review in the browser
    Serve(serve::Args),
    /// Turn PGN into shards for training
    Prepare(prepare::Args),
    /// Train a model on prepared games
    Train(train::Args),
    /// Measure how many bits a model spends on each move of some games
    ///
    /// A folder that `prepare` wrote stands for its held-out games.
    Entropy(entropy::Args),
    /// Set several models, or groups of seeds, side by side on the same games
    Compare(compare::Args),
    /// Show the probability of every legal move in a position, or in each of a table
    Predict(predict::Args),
    /// Rank a position's moves by what they score against people
    #[command(mut_arg("elo", |elo| elo.help("Both players' rating [default: 1500, or a fitted model's own]")))]
    Explore(explore::Args),
    /// Write games drawn from a model as PGN
    Sample(sample::Args),
    /// Adapt a model to one player's games
    Fit(fit::Args),
    /// Write games back with each move's probability, the search's verdicts, and estimated ratings
    Annotate(annotate::Args),
    /// Find what a player should work on: mistakes worth learning, weaknesses and openings
    Review(review::Args),
    /// Make puzzles from games, or add the difficulty and the motifs to a table of puzzles
    Puzzles(puzzles::Args),
    /// Prepare against one person: what they will play, and what to play against it
    Scout(scout::Args),
    /// Estimate players' ratings from their moves
    Rate(rate::Args),
    /// Pack PGN, or any file, with a model of its moves
    Compress(compress::Args),
    /// Unpack what `compress` wrote, byte for byte
    Decompress(compress::Args),
    /// Play games whose moves carry an encrypted message
    Hide(hide::HideArgs),
    /// Read the message in games from `hide`
    Reveal(hide::RevealArgs),
    /// Count missed mates, hung queens and endless games
    Faults(faults::Args),
    /// Prepare, train, measure and sample on the built-in example games
    Demo(demo::Args),
    /// Build, merge, show and export opening books
    #[command(subcommand)]
    Book(book::Args),
    /// Play two UCI engines against each other
    Match(versus::Args),
    /// Fit the engine's levels to people's errors, for any model
    Calibrate(levels::CalibrateArgs),
    /// Set the engine's levels beside people of the same rating
    Levels(levels::LevelsArgs),
    /// Run the search on a suite of test positions
    Solve(solve::Args),
    /// Train the search's evaluation, ordering or margins, a model's correction for --think, or the difficulty of puzzles
    #[command(subcommand)]
    Tune(tune::Args),
    /// Measure speed
    #[command(subcommand)]
    Bench(bench::Args),
    /// Print the script with which a shell completes these commands
    Completions(completions::Args),
}

impl Cli {
    fn run(self) -> Result<()> {
        if let Some(threads) = self.threads {
            rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global()?;
        }
        // These stop in good order by themselves.
        if !matches!(
            self.command,
            Command::Train(_) | Command::Match(_) | Command::Demo(_) | Command::Bench(_)
        ) {
            interrupt::leave_nothing_behind()?;
        }
        match self.command {
            Command::Serve(args) => args.run(),
            Command::Prepare(args) => args.run(),
            Command::Train(args) => args.run(),
            Command::Entropy(args) => args.run(),
            Command::Compare(args) => args.run(),
            Command::Predict(args) => args.run(),
            Command::Sample(args) => args.run(),
            Command::Fit(args) => args.run(),
            Command::Annotate(args) => args.run(),
            Command::Review(args) => args.run(),
            Command::Puzzles(args) => args.run(),
            Command::Scout(args) => args.run(),
            Command::Explore(args) => args.run(),
            Command::Rate(args) => args.run(),
            Command::Compress(args) => args.compress(),
            Command::Decompress(args) => args.decompress(),
            Command::Hide(args) => args.run(),
            Command::Reveal(args) => args.run(),
            Command::Faults(args) => args.run(),
            Command::Demo(args) => args.run(),
            Command::Book(args) => args.run(),
            Command::Match(args) => args.run(),
            Command::Calibrate(args) => args.run(),
            Command::Levels(args) => args.run(),
            Command::Solve(args) => args.run(),
            Command::Tune(args) => args.run(),
            Command::Bench(args) => args.run(),
            Command::Completions(args) => args.run(),
        }
    }
}

/// Runs the command that this process was started with.
pub fn main() -> ExitCode {
    run(std::env::args_os().collect()).into()
}

/// The exit status of a command, whose first word is the program. A process may run only one.
pub fn run(arguments: Vec<OsString>) -> u8 {
    let cli = Cli::from_arg_matches(&help::command().get_matches_from(arguments));
    exit_code(cli.unwrap_or_else(|error| error.exit()).run())
}

fn exit_code(outcome: Result<()>) -> u8 {
    output::clear_bars();
    let Err(error) = outcome else { return 0 };
    // The reader, such as `head`, has all it wants.
    let system = error.downcast_ref::<io::Error>();
    let system = system.or_else(|| error.downcast_ref::<Error>()?.system_error());
    if system.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
        return 0;
    }
    output::note(format_args!("error: {error:#}"));
    let is_cancelled =
        error.downcast_ref::<Error>().is_some_and(|it| it.kind() == ErrorKind::Cancelled);
    if is_cancelled { 130 } else { 1 }
}
