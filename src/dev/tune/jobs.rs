//! Each kind of tuning, from games to its file.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;

use super::evaluation::tune_evaluation;
use super::ordering::tune_ordering;
use super::small_nnue::distil;
use super::{EvaluationPlan, OrderingPlan, OrderingReport, Round, SearchPlan, Tuning};
use crate::base::{Monitor, Progress, files};
use crate::chess::GameRecord;
use crate::data::Games;
use crate::model::Tables;
use crate::predict::Model;
use crate::search::Search;
use crate::search::eval::{Nnue, NnueWeights};
use crate::train::{ThinkPlan, ThinkReport, train_correction};

/// Its file has been claimed.
pub struct Job {
    pub games: Games,
    pub out: PathBuf,
    pub monitor: Monitor,
}

impl Job {
    fn read_games(&self) -> Result<Vec<GameRecord>> {
        let (games, tally) = self.games.collect(&self.monitor)?;
        tally.warnings.iter().for_each(|warning| self.monitor.note(warning));
        Ok(games)
    }

    /// The file is written after each round.
    pub fn evaluation(&self, from: Option<&Path>, plan: &EvaluationPlan) -> Result<Vec<Round>> {
        let start = from.map(|path| NnueWeights::open(Some(path))).transpose()?;
        let (began, mut rounds) = (Instant::now(), vec![]);
        tune_evaluation(&self.read_games()?, start, plan, |weights, round| {
            let Round { self_play, positions, cross_entropy } = round;
            let source = if self_play { "self-play" } else { "real games" };
            rounds.push(round);
            self.monitor.note(format_args!(
                "round {}, {source}: {positions} positions, cross-entropy {cross_entropy:.4}, {} s",
                rounds.len(),
                began.elapsed().as_secs()
            ));
            weights.save(&self.out)
        })?;
        Ok(rounds)
    }

    pub fn ordering(
        &self,
        evaluation: Option<&Path>,
        plan: OrderingPlan,
    ) -> Result<OrderingReport> {
        let evaluation = Nnue::open(evaluation)?;
        let (ordering, report) = tune_ordering(&self.read_games()?, evaluation, plan)?;
        ordering.save(&self.out).map(|()| report)
    }

    /// Returns its mean error in centipawns.
    pub fn small_nnue(&self, steps: u64, seed: u64) -> Result<f32> {
        let (nnue, error) = distil(&self.read_games()?, steps, seed, &self.monitor)?;
        files::write_atomically(&self.out, &Tables::file_of(nnue)?).map(|()| error)
    }

    /// The monitor hears how many pairs are played.
    pub fn search(
        &self,
        Search { searcher, .. }: &Search,
        resume: bool,
        plan: SearchPlan,
    ) -> Result<Tuning> {
        let mut tuning = if resume {
            Tuning::resume(&self.out, plan)?
        } else {
            Tuning::new(searcher.parameters, plan)
        };
        let games = self.read_games()?;
        self.monitor.report(Progress::Total(plan.pairs.into()));
        while !tuning.is_done() {
            self.monitor.report(Progress::Done(tuning.pairs_played.into()));
            tuning.advance(&games, searcher.evaluation(), &searcher.ordering)?;
            files::write_json(&self.out, &tuning)?;
        }
        Ok(tuning)
    }
}

pub fn correction(
    model: &Model,
    plan: &ThinkPlan,
    out: &Path,
    monitor: &Monitor,
) -> Result<ThinkReport> {
    let (correction, report) = train_correction(&model.transformer, plan, monitor)?;
    correction.save(out).map(|()| report)
}
