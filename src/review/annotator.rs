//! A quick look at every move of a game, and a deep one at the suspects.

use std::collections::HashMap;

use anyhow::Result;
use rayon::prelude::*;
use shakmaty::Position;

use super::judgement::Judgement;
use crate::base::Monitor;
use crate::chess::Line;
use crate::model::{Condition, Distribution};
use crate::play::{Survey, chances};
use crate::predict::Model;
use crate::search::{Request, ShortSearch, StopRules};

/// A move that loses so many points, or is followed by such a fall, gets so many times the nodes.
const SUSPECT_LOSS: f64 = 5.0;
const SUSPECT_FALL: f64 = 12.0;
const DEEPER: u64 = 4;

/// One move of a game.
pub struct JudgedMove {
    pub ply: usize,
    pub survey: Survey,
    /// By the deepest search that was made.
    pub judgement: Judgement,
}

pub struct Annotator<'a> {
    pub model: Model,
    /// For the quick look at a move.
    pub nodes: u64,
    pub monitor: &'a Monitor,
}

impl<'a> Annotator<'a> {
    pub fn new(model: &Model, nodes: u32, monitor: &'a Monitor) -> Self {
        Self { model: model.thinking_if_able(), nodes: nodes.into(), monitor }
    }

    pub fn analyse<T>(
        &self,
        (line, ply): (&Line, usize),
        work: impl FnOnce(&mut ShortSearch) -> T,
    ) -> Result<T> {
        let line = line.for_search(ply);
        let request =
            Request { monitor: self.monitor, ..Request::new(&line, StopRules::default()) };
        let done = ShortSearch::run(request, work)?;
        Ok(self.monitor.check().map(|()| done)?)
    }

    /// The moves at these plies, which are in order and have these predictions, on all cores.
    pub fn game(
        &self,
        line: &Line,
        condition: Condition,
        plies: &[usize],
        predictions: &[Distribution],
    ) -> Result<Vec<JudgedMove>> {
        let look = |(&ply, prediction): (&usize, &Distribution)| {
            let rating = condition.ratings[line.position_at(ply).turn()];
            let survey =
                self.analyse((line, ply), |it| Survey::new(it, prediction, rating, self.nodes))?;
            Ok(JudgedMove {
                ply,
                judgement: Judgement::of_survey(&survey, line.moves()[ply]),
                survey,
            })
        };
        let mut all: Vec<_> = plies.par_iter().zip(predictions).map(look).collect::<Result<_>>()?;
        // What a short search misses often shows by the mover's next turn.
        let later: HashMap<_, _> =
            all.iter().map(|it| (it.ply, chances(it.survey.best().score))).collect();
        all.par_iter_mut().try_for_each(|JudgedMove { ply, judgement, .. }| {
            let has_fallen = later
                .get(&(*ply + 2))
                .is_some_and(|it| judgement.chances()[0] - it >= SUSPECT_FALL);
            if judgement.loss() >= SUSPECT_LOSS || has_fallen {
                let (played, nodes) = (line.moves()[*ply], DEEPER * self.nodes);
                *judgement =
                    self.analyse((line, *ply), |it| Judgement::searched(it, played, nodes))?;
            }
            anyhow::Ok(())
        })?;
        Ok(all)
    }
}
