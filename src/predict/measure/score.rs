//! What a model makes of each move of a game.

use std::borrow::Cow;

use anyhow::Result;
use rayon::prelude::*;
use shakmaty::{Color, Move};

use super::{Quality, Scoring, Totals};
use crate::base::Monitor;
use crate::chess::{GameRecord, Line, Tier, ply_number};
use crate::data::Filter;
use crate::model::{Condition, Distribution, ThinkingTime};
use crate::predict::Wdl;

pub struct PlyScore {
    /// Among the game's moves.
    pub index: usize,
    /// Plies played before this one, by the move counter.
    pub number: usize,
    pub rating: Option<u16>,
    /// The model was told a rating of the mover's that is beyond those that it knows.
    pub is_rating_limited: bool,
    pub bits: f64,
    /// How many moves the model put ahead of the one played. Ties go by token order.
    pub rank: usize,
    /// The likeliest move, and its probability.
    pub favourite: (Move, f32),
    pub legal_moves: usize,
    pub legal_share: f64,
    /// ln(1 + seconds): as expected, and as it was.
    pub log_times: Option<[f64; 2]>,
}

/// What only the table of plies needs.
pub struct PlyDetail {
    pub entropy: f32,
    pub outcome: Option<Wdl>,
    pub thinking_time: Option<ThinkingTime>,
    pub quality: Option<Quality>,
}

/// Searches the position before a move of a line, for so many nodes. It is given what people play there.
pub type Judge = fn((&Line, usize), &Condition, &Distribution, u32) -> Result<Quality>;

pub struct GameScore {
    pub tier: Option<Tier>,
    pub has_clocks: bool,
    pub plies: Vec<PlyScore>,
    /// One for each of those, if there are rows.
    pub details: Vec<PlyDetail>,
}

/// What Maia and its successors leave out: the first plies, and all from a clock this low.
const USUAL_FIRST_PLY: usize = 11;
pub const USUAL_MIN_CLOCK: f32 = 30.0;

impl Scoring {
    pub(super) fn first_ply(&self) -> usize {
        if self.usual_protocol { USUAL_FIRST_PLY } else { self.from_ply }
    }

    /// The moves that count by the filter, on all cores.
    pub(crate) fn score_all(
        &self,
        games: &[GameRecord],
        filter: &Filter,
        monitor: &Monitor,
    ) -> Result<Vec<GameScore>> {
        let batches = self.model.transformer.batches(games, |game| game.moves.len());
        let score = |games| {
            monitor.check()?;
            self.score_together(games, filter, monitor)
        };
        let scores: Vec<_> = batches.into_par_iter().map(score).collect::<Result<_>>()?;
        Ok(scores.into_iter().flatten().collect())
    }

    pub(crate) fn bits_per_ply(&self, games: &[GameRecord], filter: &Filter) -> Result<f64> {
        let mut totals = Totals::default();
        totals.add(&self.score_all(games, filter, &Monitor::new())?);
        Ok(totals.figures().bits_per_ply)
    }

    fn score_together(
        &self,
        games: &[GameRecord],
        filter: &Filter,
        monitor: &Monitor,
    ) -> Result<Vec<GameScore>> {
        let told = |game| {
            let condition = self.conditioning.condition(game, &self.model.transformer.config.tiers);
            condition.map(|it| it.rating(self.rating))
        };
        let lines: Vec<_> =
            games.iter().map(|game| (self.conditioning.line(game), told(game))).collect();
        let predictions = if self.history {
            self.model.transformer.predict_lines(&lines)?
        } else {
            let bare = lines.iter().flat_map(|(line, condition)| {
                (0..line.moves().len()).map(|ply| (line.part(ply..ply), *condition))
            });
            let mut rows = self
                .model
                .transformer
                .predict_lines(&bare.collect::<Vec<_>>())?
                .into_iter()
                .flatten();
            games.iter().map(|game| rows.by_ref().take(game.moves.len()).collect()).collect()
        };
        let scores = games.iter().zip(&lines).zip(&predictions);
        scores
            .map(|((game, told), predictions)| {
                self.tally(game, filter.side(&game.info), told, predictions, monitor)
            })
            .collect()
    }

    fn tally(
        &self,
        game: &GameRecord,
        side: Option<Color>,
        (line, condition): &(Line, Option<Condition>),
        predictions: &[Distribution],
        monitor: &Monitor,
    ) -> Result<GameScore> {
        let least = if self.usual_protocol { USUAL_MIN_CLOCK } else { 0.0 };
        let has_time = |&ply: &usize| game.clock_before(ply).is_none_or(|left| left >= least);
        let counted = (0..game.moves.len()).take_while(has_time).filter(|&ply| {
            ply_number(line.position_at(ply)) + 1 >= self.first_ply()
                && side.is_none_or(|side| side == game.mover(ply))
        });
        let (condition, thinking) =
            (condition.unwrap_or(Condition::unknown()), self.model.thinking_if_able());
        let score = |ply: usize| {
            let bare = (!self.history).then(|| line.part(ply..ply));
            let at = bare.as_ref().map_or((line, ply), |bare| (bare, 0));
            let prediction = self.model.corrected(at, &condition, &predictions[ply])?;
            let is_rating_limited =
                condition.ratings_used()[game.mover(ply)] != condition.ratings[game.mover(ply)];
            let score = PlyScore { is_rating_limited, ..score_ply(game, line, ply, &prediction) };
            let search = |(judge, nodes): (Judge, u32)| {
                monitor.check()?;
                // People's errors are what the correction knows best.
                let people = match self.model.is_thinking {
                    true => Cow::Borrowed(&*prediction),
                    false => thinking.corrected(at, &condition, &predictions[ply])?,
                };
                judge((line, ply), &condition, &people, nodes)
            };
            let detail = || {
                anyhow::Ok(PlyDetail {
                    entropy: prediction.entropy().abs() as f32,
                    outcome: prediction.outcome.map(|it| Wdl::for_side(it, game.mover(ply))),
                    thinking_time: prediction.thinking_time,
                    quality: self.search.map(search).transpose()?,
                })
            };
            anyhow::Ok((score, self.has_rows().then(detail).transpose()?))
        };
        // A search makes even one game long work.
        let scored: Vec<_> = match self.search {
            Some(_) => {
                counted.collect::<Vec<_>>().into_par_iter().map(score).collect::<Result<_>>()?
            }
            None => counted.map(score).collect::<Result<_>>()?,
        };
        let (plies, details): (_, Vec<_>) = scored.into_iter().unzip();
        let details = details.into_iter().flatten().collect();
        let tier = self.model.transformer.config.tiers.of(&game.info);
        Ok(GameScore { tier, has_clocks: !game.clocks.is_empty(), plies, details })
    }
}

fn score_ply(game: &GameRecord, line: &Line, ply: usize, prediction: &Distribution) -> PlyScore {
    let played = game.moves[ply];
    let probability = prediction.probability_of(played);
    let index = prediction.moves.iter().take_while(|&&legal| legal != played).count();
    let is_ahead = |&(other, &rival): &(usize, &f32)| {
        rival > probability || (rival == probability && other < index)
    };
    let candidates = prediction.moves.iter().copied().zip(prediction.probabilities.iter().copied());
    PlyScore {
        index: ply,
        favourite: candidates
            .reduce(|best, next| if next.1 > best.1 { next } else { best })
            .unwrap_or((played, probability)),
        number: ply_number(line.position_at(ply)),
        rating: game.info.players[game.mover(ply)].rating,
        is_rating_limited: false,
        bits: -f64::from(probability).log2(),
        rank: prediction.probabilities.iter().enumerate().filter(is_ahead).count(),
        legal_moves: prediction.moves.len(),
        legal_share: prediction.legal_share.into(),
        log_times: (prediction.thinking_time.zip(game.thinking_time(ply)))
            .map(|(expected, seconds)| [expected.mean_log(), f64::from(seconds).ln_1p()]),
    }
}
