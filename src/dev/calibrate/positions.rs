//! Positions that people of each rating faced.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::Result;
use rand::Rng;
use shakmaty::{Color, Move};

use crate::base::Monitor;
use crate::base::random::stream;
use crate::chess::{GameRecord, Line};
use crate::data::{Games, Tally};
use crate::predict::LEVELS;

const BAND_WIDTH: u16 = 200;
/// So that no one player stands for a band.
const GAMES_PER_PLAYER: u32 = 20;

pub struct Faced {
    game: Arc<GameRecord>,
    ply: usize,
}

/// People within 100 points of the rating.
pub struct Band {
    pub rating: u16,
    pub positions: Vec<Faced>,
}

impl Faced {
    pub fn line(&self) -> Line {
        Line::new(self.game.start(), &self.game.moves[..self.ply])
    }

    pub fn played(&self) -> Move {
        self.game.moves[self.ply]
    }

    pub fn opponent(&self) -> Option<u16> {
        self.game.info.players[!self.game.mover(self.ply)].rating
    }
}

/// Up to `most` positions for each band that has any, drawn evenly. A smaller draw is part of a
/// larger one.
pub fn bands(
    games: &Games,
    most: usize,
    seed: u64,
    monitor: &Monitor,
) -> Result<(Vec<Band>, Tally)> {
    let mut drawn = BTreeMap::<u16, BTreeMap<u64, Faced>>::new();
    let mut games_of = HashMap::<(u16, String), u32>::new();
    let mut random = stream(seed, 0);
    let tally = games.read(monitor, |batch| {
        // An early rating is on another scale.
        for game in batch.into_iter().filter(|game| !game.info.date.is_early()).map(Arc::new) {
            for side in Color::ALL {
                let player = &game.info.players[side];
                let band = player.rating.map(|it| (it + BAND_WIDTH / 2) / BAND_WIDTH * BAND_WIDTH);
                let Some(band) = band.filter(|band| LEVELS.contains(band)) else { continue };
                let count = games_of.entry((band, player.name.clone())).or_default();
                *count += u32::from(!player.name.is_empty());
                if *count > GAMES_PER_PLAYER {
                    continue;
                }
                let kept = drawn.entry(band).or_default();
                for ply in (0..game.moves.len()).filter(|&ply| game.mover(ply) == side) {
                    kept.insert(random.random(), Faced { game: game.clone(), ply });
                    if kept.len() > most {
                        kept.pop_last();
                    }
                }
            }
        }
        Ok(())
    })?;
    let bands = drawn.into_iter().filter(|(_, kept)| !kept.is_empty());
    Ok((
        bands
            .map(|(rating, kept)| Band { rating, positions: kept.into_values().collect() })
            .collect(),
        tally,
    ))
}
