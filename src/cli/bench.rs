//! `plywood bench`

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use serde_json::json;

use super::options::{DeviceFlag, ModelFlag, SearcherFlags};
use super::output::Format;
use crate::book::Book;
use crate::chess::Line;
use crate::data::{Epd, Games};
use crate::kernels::instructions;
use crate::model::ops::Backend;
use crate::model::{Condition, Predictor};
use crate::search::{Limits, Request, Settings, Technique};
use crate::train::{OptimizerKind, Recipe, plies_per_second};

const PREDICTED_GAMES: u64 = 50;
const PROBED_PLIES: usize = 30;

#[derive(clap::Subcommand)]
pub enum Args {
    /// Training speed, on steps of 32 random games of 80 plies
    Train(Train),
    /// The time of one ply of cached inference on one core, over 50 example games
    Predict(Predict),
    /// Search speed on one core, and a node count that is the same on every machine
    Search(Search),
    /// The time of one probe of a book, over the first 30 plies of the example games
    Book(Probe),
}

#[derive(clap::Args)]
pub struct Train {
    /// A TOML file, or the name of a built-in config
    config: PathBuf,
    /// Use this width, and an MLP four times as wide
    #[arg(long, value_name = "N")]
    width: Option<u16>,
    /// The optimizer to time, whatever the config's
    #[arg(long, default_value = "adamw")]
    optimizer: OptimizerKind,
    /// Steps to time, after three to warm up
    #[arg(long, value_name = "N", default_value_t = 12, value_parser = clap::value_parser!(u32).range(1..))]
    steps: u32,
    /// Use plain candle ops on the CPU too, as a GPU does
    #[arg(long)]
    plain: bool,
    #[command(flatten)]
    device: DeviceFlag,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub struct Predict {
    #[command(flatten)]
    model: ModelFlag,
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
    #[arg(long, value_name = "TECHNIQUE", value_delimiter = ',')]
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

impl Args {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Train(args) => args.run(),
            Self::Predict(args) => args.run(),
            Self::Search(args) => args.run(),
            Self::Book(args) => args.run(),
        }
    }
}

impl Train {
    fn run(self) -> Result<()> {
        let mut recipe = Recipe::open(&self.config)?;
        recipe.optimizer.kind = self.optimizer;
        if let Some(width) = self.width.map(usize::from) {
            (recipe.model.width, recipe.model.mlp_width) = (width, 4 * width);
            recipe.check()?;
        }
        let device = self.device.open()?;
        let backend = if self.plain { Backend::Plain } else { Backend::fastest_on(&device) };
        let speed = plies_per_second(&recipe, &device, backend, self.steps.into())?;
        let threads = rayon::current_num_threads();
        let figures = json!({ "plies_per_second": speed, "threads": threads, "instructions": instructions() });
        self.format.print(&figures, || {
            format!("{speed:.0} plies/s on {threads} threads, {:?}", instructions())
        })
    }
}

impl Predict {
    fn run(self) -> Result<()> {
        let (games, _) = Games { limit: Some(PREDICTED_GAMES), ..Games::example() }.collect()?;
        let model = self.model.open()?;
        let began = Instant::now();
        for game in &games {
            let mut predictor = Predictor::new(&model, Some(Condition::default()));
            let mut line = Line::new(game.start(), &[]);
            for &played in &game.moves {
                predictor.predict(&line)?;
                line.play(played);
            }
        }
        let plies: usize = games.iter().map(|game| game.moves.len()).sum();
        let milliseconds = 1000.0 * began.elapsed().as_secs_f64() / plies as f64;
        let figures =
            json!({ "milliseconds_per_ply": milliseconds, "instructions": instructions() });
        self.format.print(&figures, || format!("{milliseconds:.3} ms a ply, {:?}", instructions()))
    }
}

impl Search {
    fn run(self) -> Result<()> {
        let positions = match &self.positions {
            Some(path) => Epd::open(path)?,
            None => Epd::read("bench.epd", &include_bytes!("../../datasets/bench.epd")[..])?,
        };
        let settings = self.without.iter().copied().fold(Settings::default(), Settings::without);
        let limits = Limits { depth: Some(self.depth), ..Limits::default() };
        let mut searcher = self.searcher.open()?;
        let (mut nodes, mut seconds) = (0, 0.0);
        for Epd { position, .. } in positions {
            searcher.forget();
            let line = Line::new(position, &[]);
            let findings = searcher.search(&Request { settings, ..Request::new(&line, limits) });
            nodes += findings.nodes;
            seconds += findings.elapsed.as_secs_f64();
        }
        let speed = nodes as f64 / seconds;
        let figures =
            json!({ "nodes": nodes, "nodes_per_second": speed, "instructions": instructions() });
        self.format
            .print(&figures, || format!("{nodes} nodes, {speed:.0} nodes/s, {:?}", instructions()))
    }
}

impl Probe {
    /// One pass only, since a second would find the book in the cache.
    fn run(self) -> Result<()> {
        let mut positions = vec![];
        for game in Games::example().collect()?.0 {
            let line = Line::new(game.start(), &game.moves);
            positions.extend(
                (0..game.moves.len().min(PROBED_PLIES)).map(|ply| line.position_at(ply).clone()),
            );
        }
        let book = Book::open(self.book.as_deref())?;
        let began = Instant::now();
        let hits = positions.iter().filter(|position| !book.probe(position).is_empty()).count();
        let (probes, each) =
            (positions.len(), 1e6 * began.elapsed().as_secs_f64() / positions.len() as f64);
        let figures = json!({ "microseconds_per_probe": each, "probes": probes, "hits": hits });
        self.format.print(&figures, || {
            format!("{each:.2} µs a probe; {hits} of {probes} positions were in the book")
        })
    }
}
