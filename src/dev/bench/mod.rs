//! The benchmarks: of inference, the search and the book here, and of training beside it.

mod training;

use std::path::Path;
use std::time::Instant;

use anyhow::Result;
use serde::Serialize;
pub use training::{Workload, bf16_instructions, plies_per_second, training_config};

use crate::base::Monitor;
use crate::chess::{Game, Line, notation};
use crate::data::{Epd, Games};
use crate::model::Condition;
use crate::predict::Model;
use crate::search::book::BookFile;
use crate::search::{Request, Search, Settings, StopRules, Technique};

const PREDICTED_GAMES: u64 = 50;
const PROBED_PLIES: usize = 30;

/// Along the first example games. The public library also reads each move, and writes all the legal ones.
pub fn milliseconds_per_ply(model: &Model, is_public: bool) -> Result<f64> {
    let (games, _) = Games::example().games(PREDICTED_GAMES).collect(&Monitor::new())?;
    let began = Instant::now();
    for game in &games {
        let (mut cursor, mut so_far) = (model.cursor(Condition::unknown())?, Game::default());
        for &played in &game.moves {
            if is_public {
                std::hint::black_box(cursor.predict(&so_far)?);
                so_far.play(&notation::uci(played))?;
            } else {
                cursor.after(&so_far.line)?;
                so_far.line.play(played);
            }
        }
    }
    let plies: usize = games.iter().map(|game| game.moves.len()).sum();
    Ok(1000.0 * began.elapsed().as_secs_f64() / plies as f64)
}

pub struct SearchSpeed {
    pub nodes: u64,
    pub nodes_per_second: f64,
    pub pawn_cache_hit_rate: Option<f64>,
}

pub fn search_speed(
    search: &mut Search,
    positions: Option<&Path>,
    depth: u32,
    without: &[Technique],
) -> Result<SearchSpeed> {
    let positions = match positions {
        Some(path) => Epd::open(path)?,
        None => Epd::read("bench.epd", &include_bytes!("../../../datasets/bench.epd")[..])?,
    };
    let settings = without.iter().copied().fold(Settings::default(), Settings::without);
    let (limits, searcher) =
        (StopRules { depth: Some(depth), ..StopRules::default() }, &mut search.searcher);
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
    let pawn_cache_hit_rate = (pawn_probes > 0).then(|| pawn_hits as f64 / pawn_probes as f64);
    Ok(SearchSpeed { nodes, nodes_per_second: nodes as f64 / seconds, pawn_cache_hit_rate })
}

#[derive(Serialize)]
pub struct ProbeSpeed {
    pub microseconds_per_probe: f64,
    pub probes: usize,
    pub hits: usize,
}

/// One pass only, since a second would find the book in the cache.
pub fn probe_speed(book: Option<&Path>) -> Result<ProbeSpeed> {
    let mut positions = vec![];
    for game in Games::example().collect(&Monitor::new())?.0 {
        let line = Line::new(game.start(), &game.moves);
        positions.extend(
            (0..game.moves.len().min(PROBED_PLIES)).map(|ply| line.position_at(ply).clone()),
        );
    }
    let (book, probes) = (BookFile::open(book)?, positions.len());
    let began = Instant::now();
    let hits = positions.iter().filter(|position| !book.probe(position).is_empty()).count();
    Ok(ProbeSpeed {
        microseconds_per_probe: 1e6 * began.elapsed().as_secs_f64() / probes as f64,
        probes,
        hits,
    })
}
