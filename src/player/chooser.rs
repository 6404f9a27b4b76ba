//! Which of the book, the blend, the model and the search gives the move.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Error, Result};
use rand::Rng;
use shakmaty::Move;

use super::{
    Analyst, Blend, Calibration, Methods, Opening, Preferences, Prior, Style, blend, classic, pace,
};
use crate::base::random::{index_at, stream};
use crate::book::Offer;
use crate::chess::ply_number;
use crate::model::{Distribution, LoadedModel};
use crate::sample::{draw_move, move_chances};
use crate::search::{Request, SearchResult, Searcher};

/// Whose taste decides among near-equal moves at full strength.
const STRONG: u16 = 2400;
/// With less time than this, the search has it all.
const TIME_FOR_TASTE: Duration = Duration::from_millis(10);

pub struct Chooser {
    pub opening: Opening,
    pub preferences: Preferences,
    prior: Prior,
    calibration: Calibration,
    analyst: Analyst,
    seed: Option<u64>,
    /// For what stays fixed within a game.
    game_seed: u64,
}

pub struct Weighed {
    pub played: Move,
    pub probability: f32,
    /// If it was searched.
    pub winning_chances: Option<f64>,
    /// Of being played.
    pub chance: f64,
}

#[derive(Default)]
pub struct Choice {
    /// The move to play begins the first variation.
    pub result: SearchResult,
    pub is_from_book: bool,
    /// Every allowed move, if the model was asked.
    pub weighed: Vec<Weighed>,
    /// Why the search had to stand in for the model.
    pub fault: Option<Error>,
}

impl Chooser {
    pub fn new(model: Arc<LoadedModel>, calibration: Calibration) -> Result<Self> {
        Ok(Self {
            opening: Opening::built_in()?,
            preferences: Preferences::default(),
            prior: Prior::new(model),
            calibration,
            analyst: Analyst::new()?,
            seed: None,
            game_seed: rand::random(),
        })
    }

    pub fn set_model(&mut self, model: Arc<LoadedModel>, calibration: Calibration) {
        (self.prior, self.calibration) = (Prior::new(model), calibration);
    }

    /// `None` for full strength.
    pub fn rating(&self) -> Option<u16> {
        self.preferences.rating(self.prior.fitted())
    }

    /// With a seed, chance depends on it and the line alone. Without, it differs every time.
    pub fn set_seed(&mut self, seed: Option<u64>) {
        (self.seed, self.game_seed) = (seed, seed.unwrap_or_else(rand::random));
    }

    pub fn new_game(&mut self) {
        self.set_seed(self.seed);
    }

    /// `searcher` is for full strength.
    pub fn choose(&mut self, searcher: &mut Searcher, request: &Request) -> Choice {
        let began = Instant::now();
        if request.moves().is_empty() {
            return Choice::default();
        }
        let mut random = stream(self.seed.unwrap_or_else(rand::random), request.line.fingerprint());
        let rating = self.rating();
        let is_searched = rating.is_none() && self.preferences.style != Style::Model;
        if is_searched && request.variations > 1 {
            return Choice { result: searcher.search(request), ..Choice::default() };
        }
        let (allowed, offers) = match self.preferences.uses_book {
            true => self.opening.consult(request),
            false => (request.moves(), vec![]),
        };
        let request = Request { among: &allowed, ..*request };
        let later = || Request { limits: request.limits.after(began.elapsed()), ..request };
        let (obeyed, theory) = self.sort_out(offers, rating, &request);
        if !obeyed.is_empty() {
            let mut analysis = self.analyst.begin(request);
            if let Some(played) = self.opening.pick(obeyed, &mut analysis, &mut random) {
                return Choice {
                    result: analysis.conclude(played),
                    is_from_book: true,
                    ..Choice::default()
                };
            }
        }
        let choice = match is_searched {
            true => self.at_full_strength(searcher, &later(), &mut random),
            false => self.as_a_person(&later(), rating, &theory, &mut random),
        };
        choice.unwrap_or_else(|fault| Choice {
            result: searcher.search(&later()),
            fault: Some(fault),
            ..Choice::default()
        })
    }

    /// The offers to play from, and the moves that the blend is to take for theory.
    fn sort_out(
        &self,
        mut offers: Vec<Offer>,
        rating: Option<u16>,
        request: &Request,
    ) -> (Vec<Offer>, Vec<Move>) {
        let is_users = !self.opening.is_built_in || offers.iter().any(Offer::is_ordered);
        let Some(rating) = rating.filter(|_| !is_users) else { return (offers, vec![]) };
        offers.retain(|offer| !offer.is_transposition);
        match self.preferences.style {
            Style::Classic if ply_number(request.line.position()) < classic::book_plies(rating) => {
                (offers, vec![])
            }
            Style::Human if self.prior.fitted().is_none() => {
                (vec![], offers.iter().map(|offer| offer.played).collect())
            }
            _ => (vec![], vec![]),
        }
    }

    fn at_full_strength(
        &mut self,
        searcher: &mut Searcher,
        request: &Request,
        random: &mut impl Rng,
    ) -> Result<Choice> {
        let began = Instant::now();
        let Preferences { style, methods, elo, .. } = self.preferences;
        let result = if style == Style::Classic && methods != Methods::default() {
            let handicap = methods.handicap(elo.unwrap_or(Preferences::ELO), self.game_seed);
            let bonuses = &methods.bonuses(&request.moves(), random);
            // Its scores are not real, so none is reported.
            let weak = searcher.search(&Request { handicap, bonuses, report: None, ..*request });
            let limits = request.limits.after(began.elapsed());
            let real = self
                .analyst
                .begin(Request { limits, ..*request })
                .conclude(weak.variations[0].moves[0]);
            SearchResult { variations: real.variations, ..weak }
        } else {
            let has_time = request.limits.deadline().is_none_or(|time| time >= TIME_FOR_TASTE);
            let bonuses = &match style == Style::Human && has_time {
                true => blend::preferences(self.prior.predict(request, Some(STRONG), None)?),
                false => vec![],
            };
            let limits = request.limits.after(began.elapsed());
            searcher.search(&Request { bonuses, limits, ..*request })
        };
        Ok(Choice { result, ..Choice::default() })
    }

    fn as_a_person(
        &mut self,
        request: &Request,
        rating: Option<u16>,
        theory: &[Move],
        random: &mut impl Rng,
    ) -> Result<Choice> {
        let (began, line, moves) = (Instant::now(), request.line, request.moves());
        let Preferences { style, opponent, methods, keeps_pace, ref temperatures, .. } =
            self.preferences;
        let mut analysis = self.analyst.begin(*request);
        let mut predict =
            || anyhow::Ok(self.prior.predict(request, rating, opponent)?.among(&moves));
        let mut weighed = vec![];
        let mut note = |prediction: &Distribution, scores: Vec<Option<f64>>, chances: &[f64]| {
            weighed.extend(prediction.moves.iter().enumerate().map(|(index, &played)| Weighed {
                played,
                probability: prediction.probabilities[index],
                winning_chances: scores.get(index).copied().flatten(),
                chance: chances[index],
            }));
        };
        let (played, bits) = match (style, rating) {
            _ if moves.len() == 1 => (moves[0], 0.0),
            (Style::Classic, Some(rating)) => {
                (methods.choose(&mut analysis, rating, self.game_seed, random), pace::ORDINARY_BITS)
            }
            (Style::Human, Some(rating)) => {
                let (prediction, level) = (predict()?, self.calibration.level(rating));
                let blend = Blend::new(&mut analysis, &prediction, theory, rating, level.nodes);
                let chances = blend.chances(level.lambda);
                note(&prediction, blend.scores(), &chances);
                let index = index_at(chances, random.random());
                (prediction.moves[index.unwrap_or(0)], prediction.entropy())
            }
            _ => {
                let prediction = predict()?;
                note(&prediction, vec![], &move_chances(temperatures, &prediction, line));
                (draw_move(temperatures, &prediction, line, random), prediction.entropy())
            }
        };
        let result = analysis.conclude(played);
        if keeps_pace {
            let time =
                pace::thinking_time(&request.limits, ply_number(line.position()), bits, random);
            request.monitor.wait_until(began + time);
        }
        Ok(Choice { result, is_from_book: theory.contains(&played), weighed, fault: None })
    }
}
