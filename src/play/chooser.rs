//! Which of the book, the blend, the model and the search gives the move.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Error, Result};
use rand::Rng;
use shakmaty::{Move, Position};

use super::clocks::Clocks;
use super::concession::{Concession, concession};
use super::ongoing::OngoingGame;
use super::opponents::Opponents;
use super::{Blend, Methods, Preferences, Prior, Skill, Style, blend, classic, pace};
use crate::base::random::{index_at, stream};
use crate::chess::{GameResult, Line, Side, notation, ply_number};
use crate::model::{Distribution, ThinkingTime};
use crate::predict::sample::{Temperatures, draw_move, move_chances};
use crate::predict::{Calibration, Model};
use crate::search::book::{Book, Offer};
use crate::search::{RawScore, Request, SearchResult, Searcher, ShortSearch};

/// Whose taste decides among near-equal moves at full strength.
const STRONG: u16 = 2400;
/// With less time than this, the search has it all.
const TIME_FOR_TASTE: Duration = Duration::from_millis(10);
/// A line that was lost is left where people play something else this often.
const SOUND_ALTERNATIVES: f32 = 0.15;

pub struct Chooser {
    pub book: Option<Book>,
    pub preferences: Preferences,
    pub opponents: Opponents,
    game: Option<OngoingGame>,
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
    /// What a person would have spent.
    pub thinking_time: Duration,
    /// Why the search had to stand in for the model.
    pub fault: Option<Error>,
}

impl Chooser {
    pub fn new(model: &Model) -> Result<Self> {
        Ok(Self {
            book: None,
            preferences: Preferences::default(),
            opponents: Opponents::default(),
            game: None,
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
        let by_past = |past| self.preferences.rating(self.prior.fitted(), past);
        match &self.game {
            _ if !self.preferences.adapts => by_past(&Default::default()),
            Some(OngoingGame { level: Some(level), .. }) => Some(*level),
            _ => by_past(&self.opponents.get(&self.preferences.opponent_name).unwrap_or_default()),
        }
    }

    /// Learns from the game that it was in, of which it may now be told the whole and the result.
    pub fn end_game(&mut self, told: Option<(&Line, Option<GameResult>)>) -> Result<()> {
        let Some(mut game) = self.game.take() else { return Ok(()) };
        if let Some((whole, _)) = told.filter(|it| it.0.moves().starts_with(game.line.moves())) {
            whole.moves()[game.line.moves().len()..]
                .iter()
                .for_each(|&played| game.line.play(played));
        }
        if game.plays_both {
            return Ok(());
        }
        let points = game.points(told.and_then(|it| it.1));
        let rated =
            self.preferences.adapts.then(|| game.rated(&self.prior.model.transformer, points));
        let rated = rated.transpose()?.flatten();
        // Between engines at full strength, a game must not depend on the ones before it.
        let is_lost = points == Some(0.0) && (game.level.is_some() || !game.opponent.is_empty());
        if rated.is_none() && !is_lost {
            return Ok(());
        }
        self.opponents.update(game.opponent, |rivalry| {
            rated.into_iter().for_each(|past| rivalry.add_game(past));
            is_lost.then(|| rivalry.add_loss(Side::of(game.side), &game.line));
        })
    }

    /// Not every program announces a new game. One in which it plays both sides teaches nothing.
    fn follow_game(&mut self, request: &Request) {
        let (line, side) = (request.line, request.line.position().turn());
        let mut faults = vec![];
        let plays_both = self
            .game
            .take_if(|game| game.side != side && line.moves().starts_with(game.line.moves()))
            .is_some();
        if self.game.as_ref().is_some_and(|game| game.side != side || !game.goes_on_in(line)) {
            faults.extend(self.end_game(None).err());
        }
        if self.game.is_none() {
            let opponent = self.preferences.opponent_name.clone();
            let rivalry = self
                .opponents
                .get(&opponent)
                .map_err(|fault| faults.push(fault))
                .unwrap_or_default();
            let (level, line) = (self.rating(), line.clone());
            self.game = Some(OngoingGame {
                opponent,
                rivalry,
                level,
                side,
                line,
                time_control: None,
                score: RawScore(0),
                moves_followed: 0,
                plays_both,
            });
        }
        faults.iter().for_each(|fault| request.monitor.note(format_args!("{fault:#}")));
    }

    /// Takes out the moves of lines that it has lost to this opponent, where there is a sound choice.
    /// Its first move stays, and so does what the user's own book insists on.
    fn vary(&mut self, request: &Request, allowed: &mut Vec<Move>, offers: &mut Vec<Offer>) {
        let (line, side) = (request.line, Side::of(request.line.position().turn()));
        let lost = self.game.as_ref().map_or(vec![], |game| game.rivalry.lost_moves(line, side));
        let is_forced = self.is_users(offers)
            && !offers.is_empty()
            && offers.iter().all(|it| lost.contains(&it.played));
        if lost.is_empty()
            || line.moves().len() < 2
            || is_forced
            || offers.iter().any(Offer::is_ordered)
        {
            return;
        }
        let (rating, opponent) = (self.rating().or(Some(STRONG)), self.preferences.opponent);
        let Ok(people) = self.prior.predict(request, rating, opponent) else { return };
        let others = allowed.iter().filter(|it| !lost.contains(it));
        if others.map(|&it| people.probability_of(it)).sum::<f32>() >= SOUND_ALTERNATIVES {
            allowed.retain(|it| !lost.contains(it));
            offers.retain(|it| !lost.contains(&it.played));
        }
    }

    fn is_users(&self, offers: &[Offer]) -> bool {
        self.book.as_ref().is_some_and(|it| it.path.is_some())
            || offers.iter().any(Offer::is_ordered)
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
        self.follow_game(request);
        let mut random = stream(self.seed.unwrap_or_else(rand::random), request.line.fingerprint());
        let rating = self.rating();
        let is_searched = rating.is_none() && self.preferences.style != Style::Model;
        if is_searched && request.variations > 1 {
            return Choice { result: searcher.search(request), ..Choice::default() };
        }
        let (mut allowed, mut offers) =
            self.book.as_ref().map_or((request.moves(), vec![]), |it| it.consult(request));
        // At full strength it has a strong player's taste, however short the time.
        let clock = request.limits.clock.filter(|_| !is_searched);
        let (mut line, time_control) = self.clocks.follow(request.line, clock);
        if is_searched {
            line.keep_clocks(0..0);
        }
        self.prior.time_control = time_control;
        self.vary(&Request { line: &line, ..*request }, &mut allowed, &mut offers);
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
        let mut choice = choose().unwrap_or_else(|fault| Choice {
            result: searcher.search(&later()),
            fault: Some(fault),
            ..Choice::default()
        });
        let may_flag = self.preferences.may_flag;
        if !is_searched && (may_flag || pace::is_worth_a_wait(&later().limits)) {
            match self.peoples_time(&request, rating) {
                Ok(people) => {
                    let drawn = people.map(|people| {
                        pace::thinking_time(&people, &request, may_flag, &mut random)
                    });
                    choice.thinking_time = drawn.unwrap_or_default();
                }
                Err(fault) => choice.fault = choice.fault.or(Some(fault)),
            }
        }
        if let Some((game, best)) = self.game.as_mut().zip(choice.result.variations.first()) {
            // After pondering, the opponent's move may be another.
            let before = &game.line.moves()[..game.line.moves().len().saturating_sub(2)];
            game.moves_followed =
                if line.moves().starts_with(before) { game.moves_followed + 1 } else { 1 };
            line.play(best.moves[0]);
            (game.line, game.time_control, game.score) = (line, time_control, best.score);
        }
        choice
    }

    /// The offers to play from, and the moves that the blend is to take for theory.
    fn sort_out(
        &self,
        mut offers: Vec<Offer>,
        rating: Option<u16>,
        request: &Request,
    ) -> (Vec<Offer>, Vec<Move>) {
        let Some(rating) = rating.filter(|_| !self.is_users(&offers)) else {
            return (offers, vec![]);
        };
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
        let Preferences { style, opponent, methods, ref temperatures, .. } = self.preferences;
        let mut predict = || -> Result<_> {
            let prediction = self.prior.predict(request, rating, opponent)?.clone();
            Ok(match style {
                Style::Human => self.prior.corrected(request, &prediction)?.among(&moves),
                _ => prediction.among(&moves),
            })
        };
        let prediction = (style != Style::Classic).then(&mut predict).transpose()?;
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
        let concession = prediction.and_then(|people| concession(&people, mover, score, random));
        Ok(Choice {
            result,
            is_from_book: theory.contains(&played),
            considered,
            concession,
            ..Choice::default()
        })
    }

    fn peoples_time(
        &mut self,
        request: &Request,
        rating: Option<u16>,
    ) -> Result<Option<ThinkingTime>> {
        let own = self.prior.predict(request, rating, self.preferences.opponent)?.thinking_time;
        if own.is_some() {
            return Ok(own);
        }
        let pacemaker = match &mut self.pacemaker {
            Some(pacemaker) => pacemaker,
            none => none.insert(Prior::new(&Model::built_in()?)),
        };
        pacemaker.time_control = self.prior.time_control;
        Ok(pacemaker.predict(request, rating, self.preferences.opponent)?.thinking_time)
    }
}
