//! Which of the book, the blend, the model and the search gives the move.

use std::path::Path;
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
use crate::model::LoadedModel;
use crate::sample::draw_move;
use crate::search::eval::{Nnue, NnueWeights};
use crate::search::ordering::Ordering;
use crate::search::{Request, SearchResult, Searcher};

/// Whose taste decides among near-equal moves at full strength.
const STRONG: u16 = 2400;
/// With less time than this, the search has it all.
const TIME_FOR_TASTE: Duration = Duration::from_millis(10);

pub struct Chooser {
    /// For full strength.
    pub searcher: Searcher,
    pub opening: Opening,
    pub preferences: Preferences,
    prior: Prior,
    calibration: Calibration,
    analyst: Analyst,
    seed: Option<u64>,
    /// For what stays fixed within a game.
    game_seed: u64,
}

#[derive(Default)]
pub struct Choice {
    /// The move to play begins the first variation.
    pub result: SearchResult,
    pub is_from_book: bool,
    /// Why the search had to stand in for the model.
    pub fault: Option<Error>,
}

impl Chooser {
    pub const TABLE_MEGABYTES: u32 = 16;

    /// With the model in a folder, or the built-in one.
    pub fn new(model: Option<&Path>) -> Result<Self> {
        let evaluation = Nnue::new(&NnueWeights::open(None)?).into();
        Ok(Self {
            searcher: Searcher::new(
                evaluation,
                Ordering::open(None)?,
                Self::TABLE_MEGABYTES as usize,
            )?,
            opening: Opening::built_in()?,
            preferences: Preferences::default(),
            prior: Prior::new(LoadedModel::open(model)?.into()),
            calibration: Calibration::of_model(model)?,
            analyst: Analyst::new()?,
            seed: None,
            game_seed: rand::random(),
        })
    }

    pub fn set_model(&mut self, folder: Option<&Path>) -> Result<()> {
        (self.prior, self.calibration) =
            (Prior::new(LoadedModel::open(folder)?.into()), Calibration::of_model(folder)?);
        Ok(())
    }

    /// With a seed, chance depends on it and the line alone. Without, it differs every time.
    pub fn set_seed(&mut self, seed: Option<u64>) {
        (self.seed, self.game_seed) = (seed, seed.unwrap_or_else(rand::random));
    }

    pub fn new_game(&mut self) {
        self.searcher.forget();
        self.set_seed(self.seed);
    }

    pub fn choose(&mut self, request: &Request) -> Choice {
        let began = Instant::now();
        if request.moves().is_empty() {
            return Choice::default();
        }
        let mut random = stream(self.seed.unwrap_or_else(rand::random), request.line.fingerprint());
        let rating = self.preferences.rating(self.prior.fitted());
        let is_searched = rating.is_none() && self.preferences.style != Style::Model;
        if is_searched && request.variations > 1 {
            return Choice { result: self.searcher.search(request), ..Choice::default() };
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
                    fault: None,
                };
            }
        }
        let choice = match is_searched {
            true => self.at_full_strength(&later(), &mut random),
            false => self.as_a_person(&later(), rating, &theory, &mut random),
        };
        choice.unwrap_or_else(|fault| Choice {
            result: self.searcher.search(&later()),
            is_from_book: false,
            fault: Some(fault),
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

    fn at_full_strength(&mut self, request: &Request, random: &mut impl Rng) -> Result<Choice> {
        let began = Instant::now();
        let Preferences { style, methods, elo, .. } = self.preferences;
        let result = if style == Style::Classic && methods != Methods::default() {
            let handicap = methods.handicap(elo.unwrap_or(Preferences::ELO), self.game_seed);
            let bonuses = &methods.bonuses(&request.moves(), random);
            // Its scores are not real, so none is reported.
            let weak =
                self.searcher.search(&Request { handicap, bonuses, report: None, ..*request });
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
            self.searcher.search(&Request { bonuses, limits, ..*request })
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
        let (played, bits) = match (style, rating) {
            _ if moves.len() == 1 => (moves[0], 0.0),
            (Style::Classic, Some(rating)) => {
                (methods.choose(&mut analysis, rating, self.game_seed, random), pace::ORDINARY_BITS)
            }
            (Style::Human, Some(rating)) => {
                let (prediction, level) = (predict()?, self.calibration.level(rating));
                let blend = Blend::new(&mut analysis, &prediction, theory, rating, level.nodes);
                let index = index_at(blend.chances(level.lambda), random.random());
                (prediction.moves[index.unwrap_or(0)], prediction.entropy())
            }
            _ => {
                let prediction = predict()?;
                (draw_move(temperatures, &prediction, line, random), prediction.entropy())
            }
        };
        let result = analysis.conclude(played);
        if keeps_pace {
            let time =
                pace::thinking_time(&request.limits, ply_number(line.position()), bits, random);
            request.signals.wait_until(began + time);
        }
        Ok(Choice { result, is_from_book: theory.contains(&played), fault: None })
    }
}
