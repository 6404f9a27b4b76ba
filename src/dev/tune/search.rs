//! Tuning the search's parameters by SPSA: all are shifted at random, the shift plays its opposite,
//! and the values move toward the winner.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rand::Rng;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use shakmaty::Color;

use super::duel;
use crate::base::files;
use crate::base::random::stream;
use crate::chess::{GameRecord, Line};
use crate::search::eval::Nnue;
use crate::search::ordering::Ordering;
use crate::search::{Parameters, Searcher};

/// Pairs of games that are played at once, from the same values.
const PAIRS_PER_STEP: u32 = 64;
/// How far a won game moves each value at first, in its steps. It falls evenly to nothing.
const RATE: f64 = 0.012;
/// Games begin this far into a real one, where neither side is yet well ahead.
const OPENING_PLIES: std::ops::Range<usize> = 8..24;
const BALANCED: i32 = 150;
const OPENING_TRIES: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SearchPlan {
    pub pairs: u32,
    pub nodes: u32,
    pub seed: u64,
}

/// A run so far. Its file serves as the search's parameters at any time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    format_version: u32,
    pub plan: SearchPlan,
    pub pairs_played: u32,
    pub values: BTreeMap<String, f64>,
}

fn opening(games: &[GameRecord], searcher: &mut Searcher, random: &mut impl Rng) -> Line {
    let mut line = Line::new(Default::default(), &[]);
    for _ in 0..OPENING_TRIES {
        let game = &games[random.random_range(0..games.len())];
        let plies = random.random_range(OPENING_PLIES).min(game.moves.len().saturating_sub(1));
        line = Line::new(game.start(), &game.moves[..plies]);
        if searcher.settle(&line).0.0.abs() <= BALANCED {
            break;
        }
    }
    line
}

impl Tuning {
    pub fn new(mut start: Parameters, plan: SearchPlan) -> Self {
        let names = Parameters::TUNABLES.iter().map(|tunable| tunable.name.to_owned());
        let values = names.zip(start.values().map(|value| f64::from(*value))).collect();
        Self { format_version: Parameters::FORMAT_VERSION, plan, pairs_played: 0, values }
    }

    pub fn resume(path: &Path, plan: SearchPlan) -> Result<Self> {
        let mut tuning = Self::new(Parameters::open(Some(path))?, plan);
        let stored: Self =
            files::parse_versioned(&files::read_small(path)?, Parameters::FORMAT_VERSION)
                .with_context(|| format!("{}: not a run of tune search", path.display()))?;
        let SearchPlan { pairs, nodes, seed } = stored.plan;
        ensure!(
            stored.plan == plan,
            "{}: that run has --pairs {pairs} --nodes {nodes} --seed {seed}",
            path.display()
        );
        tuning.values.extend(stored.values);
        Ok(Self { pairs_played: stored.pairs_played, ..tuning })
    }

    pub fn is_done(&self) -> bool {
        self.pairs_played >= self.plan.pairs
    }

    /// Plays some more pairs, on all cores.
    pub fn advance(
        &mut self,
        games: &[GameRecord],
        evaluation: &Arc<Nnue>,
        ordering: &Ordering,
    ) -> Result<()> {
        ensure!(!games.is_empty(), "there are no games to take openings from");
        let end = self.pairs_played.saturating_add(PAIRS_PER_STEP).min(self.plan.pairs);
        let pulls = (self.pairs_played..end).into_par_iter().with_max_len(1).map(|pair| {
            let searcher = || {
                Searcher::new(
                    evaluation.clone(),
                    ordering.clone(),
                    1 + self.plan.nodes as usize / 20_000,
                )
            };
            Ok(self.play_pair(pair, games, [searcher()?, searcher()?]))
        });
        let pulls = pulls.collect::<Result<Vec<_>>>()?;
        let rate = RATE * (1.0 - f64::from(self.pairs_played) / f64::from(self.plan.pairs));
        for (index, tunable) in Parameters::TUNABLES.iter().enumerate() {
            let pull: i32 = pulls.iter().map(|pulls| pulls[index]).sum();
            self.values.entry(tunable.name.into()).and_modify(|value| {
                let moved = *value + rate * f64::from(tunable.step * pull);
                *value =
                    moved.clamp((*tunable.range.start()).into(), (*tunable.range.end()).into());
            });
        }
        self.pairs_played = end;
        Ok(())
    }

    /// For each parameter, the wins of its higher value less those of its lower.
    fn play_pair(&self, pair: u32, games: &[GameRecord], mut searchers: [Searcher; 2]) -> Vec<i32> {
        let random = &mut stream(self.plan.seed, pair.into());
        let signs: Vec<i32> =
            Parameters::TUNABLES.iter().map(|_| if random.random() { 1 } else { -1 }).collect();
        for (searcher, way) in searchers.iter_mut().zip([1, -1]) {
            for ((value, tunable), sign) in
                searcher.parameters.values().into_iter().zip(Parameters::TUNABLES).zip(&signs)
            {
                let shifted = self.values[tunable.name].round() as i32 + way * sign * tunable.step;
                *value = shifted.clamp(*tunable.range.start(), *tunable.range.end());
            }
        }
        let [shifted, opposite] = &mut searchers;
        let line = opening(games, shifted, random);
        let losses = duel::play([shifted, opposite], line.clone(), self.plan.nodes)
            .index_for(Color::Black)
            + duel::play([opposite, shifted], line, self.plan.nodes).index_for(Color::White);
        signs.into_iter().map(|sign| sign * (2 - losses as i32)).collect()
    }
}
