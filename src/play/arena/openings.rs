//! The positions that a match's games start from.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, ensure};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::base::Monitor;
use crate::chess::notation::fen;
use crate::chess::{GameRecord, Line};
use crate::data::{Epd, Games, Tally};

const EXAMPLE_PLIES: usize = 8;

/// From PGN, from EPD if the file's name says so, or from the example games; cut to `plies`,
/// without repeats or finished games, and shuffled.
pub fn openings(
    path: Option<&Path>,
    plies: Option<usize>,
    seed: u64,
    monitor: &Monitor,
) -> Result<Vec<GameRecord>> {
    let is_epd = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.contains(".epd") || name.contains(".fen")
    };
    let (mut games, tally) = match path {
        None => Games::example().collect(monitor)?,
        Some(path) if is_epd(path) => {
            let set_up =
                |epd: Epd| GameRecord { setup: Some(epd.position.into()), ..GameRecord::default() };
            let (positions, mut tally) = (Epd::open(path)?, Tally::default());
            tally.warnings =
                positions.iter().flat_map(|epd| &epd.warnings).take(5).cloned().collect();
            (positions.into_iter().map(set_up).collect(), tally)
        }
        Some(path) => {
            let mut games = Games::open(path)?;
            games.filter.takes_bare_setups = true;
            games.collect(monitor)?
        }
    };
    let plies = plies.unwrap_or(if path.is_some() { usize::MAX } else { EXAMPLE_PLIES });
    let mut seen = HashSet::new();
    games.retain_mut(|game| {
        game.moves.truncate(plies);
        let line = Line::new(game.start(), &game.moves);
        line.claimed_ending().is_none() && seen.insert(fen(line.position()))
    });
    let name = path.map_or("the example games".into(), |path| path.display().to_string());
    ensure!(!games.is_empty(), "{name}: there is no opening to play on from");
    games.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
    tally.warnings.iter().for_each(|warning| monitor.note(warning));
    Ok(games)
}
