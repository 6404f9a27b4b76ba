//! `plywood bench`

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::bench_training::{Gpu, Steps, Train, WorkloadFlags};
use super::options::{ModelFlag, ThinkingModelFlags, documented};
use super::output::{self, Format};
use super::searcher::SearcherFlags;
use crate::dev::bench::{self, ProbeSpeed, SearchSpeed};
use crate::dev::{EndingsPlan, Goal, PlayedEnding, Technique, instructions};

#[derive(clap::Subcommand)]
pub enum Args {
    /// Training speed, on steps of 32 random games of 80 plies
    Train(Train),
    /// Training speed on batches of real games that are ready, which a peer can be fed too
    Steps(Steps),
    /// The speed at which shards become batches, which is all that the CPU does for a GPU
    Batches(WorkloadFlags),
    /// Compare a GPU's gradients with the CPU's, then train on it for a minute
    Gpu(Gpu),
    /// The time of one ply of cached inference on one core, over 50 example games
    Predict(Predict),
    /// Search speed on one core, and a node count that is the same on every machine
    Search(Search),
    /// The time of one probe of a book, over the first 30 plies of the example games
    Book(Probe),
    /// How often each level wins the won endings and holds the drawn ones, against the search
    Endings(Endings),
}

#[derive(clap::Args)]
pub struct Predict {
    /// Go through the public library, which also reads each move and writes all the legal ones
    #[arg(long)]
    library: bool,
    #[command(flatten)]
    model: ThinkingModelFlags,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub struct Search {
    /// Search each position to this depth
    #[arg(long, value_name = "N", default_value_t = 13)]
    depth: u32,
    /// An EPD file [default: 40 positions of sampled games]
    #[arg(long, value_name = "FILE")]
    positions: Option<PathBuf>,
    /// Switch these techniques off
    #[arg(long, value_name = "TECHNIQUE", value_delimiter = ',', value_parser = documented::<Technique>())]
    without: Vec<Technique>,
    #[command(flatten)]
    searcher: SearcherFlags,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub struct Probe {
    /// [default: the built-in book]
    book: Option<PathBuf>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub struct Endings {
    /// An EPD file, with c0 "win" or c0 "draw" for the side to move [default: 11 book endings]
    #[arg(long, value_name = "FILE")]
    positions: Option<PathBuf>,
    /// The ratings that play them
    #[arg(
        long,
        value_name = "N,N...",
        value_delimiter = ',',
        default_value = "800,1200,1600,2000,2400"
    )]
    levels: Vec<u16>,
    /// For each ending and level
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    games: u32,
    /// The opponent's nodes for each move
    #[arg(long, value_name = "N", default_value_t = 20_000, value_parser = clap::value_parser!(u64).range(1..))]
    nodes: u64,
    /// Seeds the players' choices
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    model: ModelFlag,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Train(args) => args.run(),
            Self::Batches(args) => args.time_batches(),
            Self::Steps(args) => args.run(),
            Self::Gpu(args) => args.run(),
            Self::Predict(args) => args.run(),
            Self::Search(args) => args.run(),
            Self::Book(args) => args.run(),
            Self::Endings(args) => args.run(),
        }
    }
}

impl Predict {
    fn run(self) -> Result<()> {
        let milliseconds = bench::milliseconds_per_ply(&self.model.open()?, self.library)?;
        let figures =
            json!({ "milliseconds_per_ply": milliseconds, "instructions": instructions() });
        self.format.print(&figures, || format!("{milliseconds:.3} ms a ply, {:?}", instructions()))
    }
}

impl Search {
    fn run(self) -> Result<()> {
        let SearchSpeed { nodes, nodes_per_second: speed, pawn_cache_hit_rate: hit_rate } =
            bench::search_speed(
                &mut self.searcher.open()?,
                self.positions.as_deref(),
                self.depth,
                &self.without,
            )?;
        let figures = json!({
            "nodes": nodes, "nodes_per_second": speed, "pawn_cache_hit_rate": hit_rate, "instructions": instructions(),
        });
        let cache =
            hit_rate.map_or(String::new(), |it| format!("; {:.1}% of pawn probes hit", 100.0 * it));
        self.format.print(&figures, || {
            format!("{nodes} nodes, {speed:.0} nodes/s, {:?}{cache}", instructions())
        })
    }
}

impl Probe {
    fn run(self) -> Result<()> {
        let speed = bench::probe_speed(self.book.as_deref())?;
        let ProbeSpeed { microseconds_per_probe: each, probes, hits } = speed;
        self.format.print(&speed, || {
            format!("{each:.2} µs a probe; {hits} of {probes} positions were in the book")
        })
    }
}

impl Endings {
    fn run(self) -> Result<()> {
        let Self { positions, levels, games, nodes, seed, model, format } = self;
        let plan = EndingsPlan { positions, levels, games, nodes, seed };
        let endings = plan.run(&model.open()?, &output::monitor("endings played")?)?;
        format.print(&json!({ "games": games, "levels": plan.levels, "endings": endings }), || {
            let mut text = format!("{:<30}", format!("of {games} games"));
            text.extend(plan.levels.iter().map(|rating| format!("{rating:>6}")));
            for PlayedEnding { name, goal, reached, .. } in &endings {
                text +=
                    &format!("\n{name:<25} {:<4}", if *goal == Goal::Win { "won" } else { "held" });
                text.extend(reached.iter().map(|games| format!("{games:>6}")));
            }
            text
        })
    }
}
