//! `plywood bench`

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use serde_json::json;

use super::bench_endings::Endings;
use super::bench_training::{Gpu, Steps, Train, Workload};
use super::options::ThinkingModelFlags;
use super::output::Format;
use super::searcher::SearcherFlags;
use crate::book::BookFile;
use crate::chess::{Line, notation};
use crate::data::{Epd, GameReader};
use crate::kernels::instructions;
use crate::model::Predictor;
use crate::search::{Limits, Request, Settings, Technique};
use crate::think;
use crate::{Condition, Game};

const PREDICTED_GAMES: u64 = 50;
const PROBED_PLIES: usize = 30;

#[derive(clap::Subcommand)]
pub enum Args {
    /// Training speed, on steps of 32 random games of 80 plies
    Train(Train),
    /// Training speed on batches of real games that are ready, which a peer can be fed too
    Steps(Steps),
    /// The speed at which shards become batches, which is all that the CPU does for a GPU
    Batches(Workload),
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
        let (games, _) =
            GameReader { limit: Some(PREDICTED_GAMES), ..GameReader::example() }.collect()?;
        let model = self.model.open()?;
        let began = Instant::now();
        for game in &games {
            if self.library {
                let (mut cursor, mut so_far) =
                    (model.cursor(Condition::unknown())?, Game::default());
                for &played in &game.moves {
                    std::hint::black_box(cursor.predict(&so_far)?);
                    so_far.play(&notation::uci(played))?;
                }
            } else {
                let mut predictor = Predictor::new(&*model.loaded, Some(Condition::unknown()));
                let mut line = Line::new(game.start(), &[]);
                for &played in &game.moves {
                    think::predict(&mut predictor, model.correction(), &line)?;
                    line.play(played);
                }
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
        let (mut nodes, mut seconds, mut pawn_hits, mut pawn_probes) = (0, 0.0, 0, 0);
        for Epd { position, .. } in positions {
            searcher.forget();
            let line = Line::new(position, &[]);
            let result = searcher.search(&Request { settings, ..Request::new(&line, limits) });
            nodes += result.nodes;
            seconds += result.elapsed.as_secs_f64();
            let [hits, probes] = searcher.pawn_cache_use();
            (pawn_hits, pawn_probes) = (pawn_hits + hits, pawn_probes + probes);
        }
        let speed = nodes as f64 / seconds;
        let hit_rate = (pawn_probes > 0).then(|| pawn_hits as f64 / pawn_probes as f64);
        let figures = json!({
            "nodes": nodes,
            "nodes_per_second": speed,
            "pawn_cache_hit_rate": hit_rate,
            "instructions": instructions(),
        });
        self.format.print(&figures, || {
            let cache = hit_rate.map(|rate| format!("; {:.1}% of pawn probes hit", 100.0 * rate));
            format!(
                "{nodes} nodes, {speed:.0} nodes/s, {:?}{}",
                instructions(),
                cache.unwrap_or_default()
            )
        })
    }
}

impl Probe {
    /// One pass only, since a second would find the book in the cache.
    fn run(self) -> Result<()> {
        let mut positions = vec![];
        for game in GameReader::example().collect()?.0 {
            let line = Line::new(game.start(), &game.moves);
            positions.extend(
                (0..game.moves.len().min(PROBED_PLIES)).map(|ply| line.position_at(ply).clone()),
            );
        }
        let book = BookFile::open(self.book.as_deref())?;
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
