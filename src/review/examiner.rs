//! A quick look at every move of a game, and a deep one at the suspects.

use anyhow::Result;
use rayon::prelude::*;
use shakmaty::{Color, Position};

use super::judgement::Judgement;
use crate::base::Monitor;
use crate::chess::Line;
use crate::model::{Condition, Distribution, LoadedModel, Predictor};
use crate::player::{Analysis, Analyst, Survey, chances};
use crate::search::{Limits, Request};
use crate::think::{Correction, corrected};

/// A move that loses so many points, or is followed by such a fall, gets so many times the nodes.
const SUSPECT_LOSS: f64 = 5.0;
const SUSPECT_FALL: f64 = 12.0;
const DEEPER: u64 = 4;

/// A model, and the correction to use with it.
#[derive(Clone, Copy)]
pub struct Forecaster<'a> {
    pub model: &'a LoadedModel,
    pub correction: Option<&'a Correction>,
}

/// Follows one line under one condition.
pub struct Forecast<'a> {
    predictor: Predictor<&'a LoadedModel>,
    correction: Option<&'a Correction>,
}

impl<'a> Forecaster<'a> {
    pub fn under(self, condition: Condition) -> Forecast<'a> {
        let predictor = Predictor::new(self.model, Some(condition));
        Forecast { predictor, correction: self.correction }
    }

    /// Before each of these plies, which are in order.
    pub fn at_plies(
        self,
        line: &Line,
        condition: Condition,
        plies: &[usize],
    ) -> Result<Vec<Distribution>> {
        let mut predictor = Predictor::new(self.model, Some(condition));
        let (told, Some(&last)) = (predictor.condition(), plies.last()) else { return Ok(vec![]) };
        let all = predictor.predict_all(&line.part(0..last))?;
        let correct = |&ply: &usize| corrected(self.correction, (line, ply), &told, &all[ply]);
        plies.par_iter().map(|ply| Ok(correct(ply)?.into_owned())).collect()
    }
}

impl Forecast<'_> {
    pub fn after(&mut self, line: &Line) -> Result<Distribution> {
        Ok(crate::think::predict(&mut self.predictor, self.correction, line)?.into_owned())
    }
}

/// One move of a game.
pub struct Examined {
    pub ply: usize,
    pub survey: Survey,
    /// By the deepest search that was made.
    pub judgement: Judgement,
}

#[derive(Clone, Copy)]
pub struct Examiner<'a> {
    pub forecaster: Forecaster<'a>,
    /// For the quick look at a move.
    pub nodes: u64,
    pub monitor: &'a Monitor,
}

impl Examiner<'_> {
    pub fn analyse<T>(
        &self,
        (line, ply): (&Line, usize),
        work: impl FnOnce(&mut Analysis) -> T,
    ) -> Result<T> {
        let line = line.for_search(ply);
        let request = Request { monitor: self.monitor, ..Request::new(&line, Limits::default()) };
        Analyst::of_thread(request, work)
    }

    /// The moves of one side, or of both, on all cores.
    pub fn game(
        &self,
        line: &Line,
        condition: Condition,
        side: Option<Color>,
    ) -> Result<Vec<Examined>> {
        let is_wanted = |&ply: &usize| side.is_none_or(|it| it == line.position_at(ply).turn());
        let plies: Vec<_> = (0..line.moves().len()).filter(is_wanted).collect();
        let predictions = self.forecaster.at_plies(line, condition, &plies)?;
        let look = |(ply, prediction): (usize, Distribution)| {
            let rating = condition.ratings[line.position_at(ply).turn()];
            let survey =
                self.analyse((line, ply), |it| Survey::new(it, &prediction, rating, self.nodes))?;
            Ok(Examined {
                ply,
                judgement: Judgement::of_survey(&survey, line.moves()[ply]),
                survey,
            })
        };
        let mut all: Vec<_> =
            plies.into_par_iter().zip(predictions).map(look).collect::<Result<_>>()?;
        // What a short search misses often shows by the mover's next turn.
        let next_turns = all.iter().skip(if side.is_some() { 1 } else { 2 });
        let later: Vec<_> = next_turns.map(|it| chances(it.survey.best().score)).collect();
        all.par_iter_mut().enumerate().try_for_each(
            |(index, Examined { ply, judgement, .. })| {
                let has_fallen =
                    later.get(index).is_some_and(|it| judgement.chances()[0] - it >= SUSPECT_FALL);
                if judgement.loss() >= SUSPECT_LOSS || has_fallen {
                    let (played, nodes) = (line.moves()[*ply], DEEPER * self.nodes);
                    *judgement =
                        self.analyse((line, *ply), |it| Judgement::searched(it, played, nodes))?;
                }
                anyhow::Ok(())
            },
        )?;
        Ok(all)
    }
}
