//! Which of the book, the blend, the model and the search gives the move.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Error, Result};
use rand::Rng;
use shakmaty::{Move, Position};

use super::clocks::Clocks;
use super::concession::{Concession, concession};
use super::{Blend, Methods, Preferences, Prior, Skill, Style, blend, classic, pace};
use crate::base::random::{index_at, stream};
use crate::chess::{notation, ply_number};
use crate::model::{Distribution, ThinkingTime};
use crate::predict::sample::{Temperatures, draw_move, move_chances};
use crate::predict::{Calibration, Model};
use crate::search::book::{Book, Offer};
use crate::search::{Request, SearchResult, Searcher, ShortSearch};

/// Whose taste decides among near-equal moves at full strength.
const STRONG: u16 = 2400;
/// With less time than this, the search has it all.
const TIME_FOR_TASTE: Duration = Duration::from_millis(10);

pub struct Chooser {
    pub book: Option<Book>,
    pub preferences: Preferences,
    prior: Prior,
    /// The built-in model, once it has had to set the pace for one that cannot.
    pacemaker: Option<Prior>,
    clocks: Clocks,
    calibration: Arc<Calibration>,
    seed: Option<u64>,
    /// For what stays fixed within a game.
    game_seed: u64,
}

/// A move that a player weighed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Considered {
    /// As in `g1f3`.
    pub uci: String,
    /// As in `Nf3`.
    pub san: String,
    /// That a person of the rating plays it, by the model.
    pub probability: f32,
    /// From 0 to 100, if the search looked at it.
    pub winning_chances: Option<f64>,
    /// That the player would choose it.
    pub chance: f64,
}

#[derive(Default)]
pub struct Choice {
    /// The move to play begins the first variation.
    pub result: SearchResult,
    pub is_from_book: bool,
    /// Every allowed move, if the model was asked.
    pub considered: Vec<Considered>,
    pub concession: Option<Concession>,
    /// What a person would have spent, if the player keeps their pace.
    pub thinking_time: Duration,
    /// Why the search had to stand in for the model.
    pub fault: Option<Error>,
}

impl Chooser {
    pub fn new(model: &Model) -> Result<Self> {
        Ok(Self {
            book: None,
            preferences: Preferences::default(),
            prior: Prior::new(model),
            pacemaker: None,
            clocks: Clocks::default(),
            calibration: model.levels()?,
            seed: None,
            game_seed: rand::random(),
        })
    }

    pub fn set_model(&mut self, model: &Model) -> Result<()> {
        (self.prior, self.calibration) = (Prior::new(model), model.levels()?);
        Ok(())
    }

    /// `None` for full strength.
    pub fn rating(&self) -> Option<u16> {
        self.preferences.rating(self.prior.fitted())
    }

    /// With a seed, chance depends on it and the moves alone. Without, it differs every time.
    pub fn set_seed(&mut self, seed: Option<u64>) {
        (self.seed, self.game_seed) = (seed, seed.unwrap_or_else(rand::random));
    }

    pub fn new_game(&mut self) {
        self.set_seed(self.seed);
        self.clocks = Clocks::default();
    }

    /// `searcher` is for full strength.
    pub fn choose(&mut self, searcher: &mut Searcher, request: &Request) -> Choice {
        let began = Instant::now();
        if request.moves().is_empty() {
            return Choice::default();
        }
        // Not every program announces a new game.
        if request.line.moves().len() < 2 {
            self.set_seed(self.seed);
        }
        let mut random = stream(self.seed.unwrap_or_else(rand::random), request.line.fingerprint());
        let rating = self.rating();
        let is_searched = rating.is_none() && self.preferences.style != Style::Model;
        if is_searched && request.variations > 1 {
            return Choice { result: searcher.search(request), ..Choice::default() };
        }
        let (allowed, offers) =
            self.book.as_ref().map_or((request.moves(), vec![]), |it| it.consult(request));
        // At full strength it has a strong player's taste, however short the time.
        let clock = request.limits.clock.filter(|_| !is_searched);
        let (mut line, time_control) = self.clocks.follow(request.line, clock);
        if is_searched {
            line.keep_clocks(0..0);
        }
        self.prior.time_control = time_control;
        let request = Request { line: &line, among: &allowed, ..*request };
        let later = || Request { limits: request.limits.after(began.elapsed()), ..request };
        let (obeyed, theory) = self.sort_out(offers, rating, &request);
        let mut choose = || -> Result<_> {
            if let Some(book) = self.book.as_ref().filter(|_| !obeyed.is_empty()) {
                let pick = |search: &mut ShortSearch| {
                    book.pick(&obeyed, search, &mut random).map(|played| search.conclude(played))
                };
                if let Some(result) = ShortSearch::run(request, pick)? {
                    return Ok(Choice { result, is_from_book: true, ..Choice::default() });
                }
            }
            if is_searched {
                return self.at_full_strength(searcher, &later(), &mut random);
            }
            ShortSearch::run(later(), |search| {
                self.as_a_person(search, rating, &theory, &mut random)
            })?
        };
        choose().unwrap_or_else(|fault| Choice {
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
        let is_users = self.book.as_ref().is_some_and(|it| it.path.is_some())
            || offers.iter().any(Offer::is_ordered);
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
            let played = weak.variations[0].moves[0];
            let real = ShortSearch::run(Request { limits, ..*request }, |it| it.conclude(played))?;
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
        search: &mut ShortSearch,
        rating: Option<u16>,
        theory: &[Move],
        random: &mut impl Rng,
    ) -> Result<Choice> {
        let request = &search.request.clone();
        let (line, moves) = (request.line, request.moves());
        let Preferences { style, opponent, methods, keeps_pace, ref temperatures, .. } =
            self.preferences;
        let mut predict = || -> Result<_> {
            let prediction = self.prior.predict(request, rating, opponent)?.clone();
            Ok(match style {
                Style::Human => self.prior.corrected(request, &prediction)?.among(&moves),
                _ => prediction.among(&moves),
            })
        };
        let prediction = (style != Style::Classic || keeps_pace).then(&mut predict).transpose()?;
        let mut considered = vec![];
        let mut note = |prediction: &Distribution, scores: Vec<Option<f64>>, chances: &[f64]| {
            considered.extend(prediction.moves.iter().enumerate().map(|(index, &played)| {
                Considered {
                    uci: notation::uci(played),
                    san: notation::san(line.position(), played),
                    probability: prediction.probabilities[index],
                    winning_chances: scores.get(index).copied().flatten(),
                    chance: chances[index],
                }
            }));
        };
        let played = match (style, rating, &prediction) {
            _ if moves.len() == 1 => moves[0],
            (Style::Human, Some(rating), Some(prediction)) => {
                let level = self.calibration.level(rating);
                let skill = Skill::drawn(rating, self.game_seed);
                let blend = Blend::new(search, prediction, theory, skill, level.nodes);
                let chances = blend.chances(level.tilt);
                note(prediction, blend.scores(), &chances);
                prediction.moves[index_at(chances, random.random()).unwrap_or(0)]
            }
            (Style::Model, _, Some(prediction)) => {
                let temperatures =
                    &temperatures.clone().unwrap_or(Temperatures::usual(rating.is_some()));
                note(prediction, vec![], &move_chances(temperatures, prediction, line));
                draw_move(temperatures, prediction, line, random)
            }
            _ => {
                let rating = rating.unwrap_or(Preferences::ELO);
                methods.choose(search, rating, self.game_seed, random)
            }
        };
        let result = search.conclude(played);
        let (mover, score) = (line.position().turn(), result.variations[0].score);
        let mut choice = Choice {
            result,
            is_from_book: theory.contains(&played),
            considered,
            ..Choice::default()
        };
        let Some(prediction) = prediction else { return Ok(choice) };
        if style != Style::Classic {
            choice.concession = concession(&prediction, mover, score, random);
        }
        if keeps_pace
            && pace::is_worth_a_wait(&request.limits)
            && let Some(people) = self.peoples_time(&prediction, request, rating)?
        {
            choice.thinking_time = pace::thinking_time(&people, request, random);
        }
        Ok(choice)
    }

    fn peoples_time(
        &mut self,
        prediction: &Distribution,
        request: &Request,
        rating: Option<u16>,
    ) -> Result<Option<ThinkingTime>> {
        if prediction.thinking_time.is_some() {
            return Ok(prediction.thinking_time);
        }
        let pacemaker = match &mut self.pacemaker {
            Some(pacemaker) => pacemaker,
            none => none.insert(Prior::new(&Model::built_in()?)),
        };
        pacemaker.time_control = self.prior.time_control;
        Ok(pacemaker.predict(request, rating, self.preferences.opponent)?.thinking_time)
    }
}
