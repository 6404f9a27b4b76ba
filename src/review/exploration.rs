//! One position's moves, by the model, the search and the book.

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use shakmaty::{ByColor, Move, Position};

use super::lookahead::{Answered, Lookahead, openness};
use super::{Annotator, Exploring, RATINGS};
use crate::base::Monitor;
use crate::chess::Line;
use crate::chess::notation::{fen, san, uci};
use crate::model::Distribution;
use crate::play::{MISTAKE, centipawns, chances};
use crate::predict::Cursor;
use crate::search::book::{BookCounts, Offer};

/// The best so many moves by each measure get so many times the nodes.
const LEADERS: usize = 3;
const DEEPER: u64 = 6;
/// A mistake is a trap if it is this likely.
const TEMPTING: f32 = 0.1;
/// A move that is no mistake sets one if the reply is a mistake this often.
const ENSNARING: f64 = 0.35;

/// A legal move. Its scores are for the side that makes it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ExploredMove {
    /// As in `g1f3`.
    pub uci: String,
    /// As in `Nf3`.
    pub san: String,
    /// That a person plays it.
    pub probability: f32,
    /// The same at each of the exploration's ratings.
    pub by_rating: Vec<f32>,
    /// In centipawns, against the best reply. A mate is near ±32,000.
    pub score: i32,
    /// In so many moves, and negative if the mover is the one mated.
    pub mate: Option<i32>,
    /// The expected result against the best reply, from 0 to 1.
    pub objective: f64,
    /// The same against the next three replies that people choose, each met with the search's move.
    pub practical: f64,
    /// It costs little against the best reply. Any other move's practical score is held down, so that
    /// the first move is always sound.
    pub is_sound: bool,
    /// If the book has it.
    pub book: Option<BookCounts>,
    /// In SAN. `None` if the move ends the game, like the next.
    pub best_reply: Option<String>,
    /// In SAN.
    pub likeliest_reply: Option<String>,
    /// That the reply is a mistake.
    pub reply_mistake_chance: f64,
    /// It is a mistake that people often make.
    pub is_trap: bool,
    /// It is no mistake, and people often answer it with one.
    pub sets_trap: bool,
}

/// How likely each side's next move is to be a mistake, from 0 to 1.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Sharpness {
    /// White's.
    pub white: f64,
    /// Black's.
    pub black: f64,
}

/// What works in a position, and what people do there.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Exploration {
    /// The position.
    pub fen: String,
    /// Those of each move's `by_rating`.
    pub ratings: Vec<u16>,
    /// Every legal move, the best in practice first.
    pub moves: Vec<ExploredMove>,
    /// For each side.
    pub sharpness: Sharpness,
    /// The rule that has ended the game, such as `checkmate`.
    pub game_over: Option<&'static str>,
    /// As in a [`Prediction`](crate::Prediction).
    pub white_elo_used: Option<u16>,
    /// Likewise.
    pub black_elo_used: Option<u16>,
}

impl Exploring {
    /// Every move gets a quick look. The leaders are followed further, until the best is among them.
    /// Gives the moves, the best in practice first, and the best winning chances.
    fn ranked(
        &self,
        replier: &Annotator,
        line: &Line,
        prediction: &Distribution,
    ) -> Result<(Vec<Answered>, f64)> {
        let start = || (Lookahead::new(replier, self.condition), line.clone());
        // Each part reads the game once.
        let parts = prediction
            .moves
            .par_chunks(prediction.moves.len().div_ceil(rayon::current_num_threads()));
        let quick = parts.flat_map_iter(|part| {
            let (mut ahead, mut line) = start();
            part.iter().map(move |&played| ahead.answer(&mut line, played, replier.nodes))
        });
        let (mut all, mut followed): (Vec<_>, Vec<Move>) = (quick.collect::<Result<_>>()?, vec![]);
        let top = all.iter().map(Answered::objective).fold(0.0, f64::max);
        let measures: [&dyn Fn(&Answered) -> f64; 3] =
            [&|it| it.score.0.into(), &|it| it.practical(top), &|it| {
                prediction.probability_of(it.played).into()
            }];
        let leaders = measures.iter().flat_map(|measure| {
            all.iter().sorted_by(|a, b| measure(b).total_cmp(&measure(a))).take(LEADERS)
        });
        let mut leaders: Vec<_> = leaders.map(|it| it.played).unique().collect();
        loop {
            all.retain(|it| !leaders.contains(&it.played));
            let follow = |(ahead, line): &mut (Lookahead, Line), &played| {
                ahead.follow(line, played, DEEPER * replier.nodes)
            };
            all.extend(leaders.par_iter().map_init(start, follow).collect::<Result<Vec<_>>>()?);
            followed.append(&mut leaders);
            let (deep, shallow): (Vec<_>, Vec<_>) =
                all.iter_mut().partition(|it| followed.contains(&it.played));
            let best = deep.iter().map(|it| it.objective()).fold(0.0, f64::max);
            // The others are taken to go on as the leaders do.
            let open =
                |it: &Answered| it.replies.as_ref().map_or(0.0, |_| openness(it.after_reply()));
            let rate = deep.iter().map(|it| it.later).sum::<f64>()
                / deep.iter().map(|it| open(it)).sum::<f64>().max(0.01);
            shallow.into_iter().for_each(|it| it.later = rate * open(it));
            all.sort_by(|a, b| {
                b.practical(best).total_cmp(&a.practical(best)).then(b.score.cmp(&a.score))
            });
            if followed.contains(&all[0].played) {
                return Ok((all, best));
            }
            leaders
                .extend(all.iter().map(|it| it.played).filter(|it| !followed.contains(it)).take(2));
        }
    }

    pub(super) fn explore(
        &self,
        line: &Line,
        book: &[Offer],
        monitor: &Monitor,
    ) -> Result<Exploration> {
        let replier = &Annotator::new(
            self.opponent.as_ref().unwrap_or(&self.model),
            self.nodes.max(1),
            monitor,
        );
        let (position, condition) = (line.position(), self.condition);
        let game_over = line.ending().map(Into::into);
        let conditions: Vec<_> =
            [condition].into_iter().chain(RATINGS.map(|it| condition.rating(it))).collect();
        let predictions = conditions
            .into_par_iter()
            .map(|it| Ok(Cursor::new(&self.model, it).after(line)?.into_owned()));
        let predictions: Vec<_> = predictions.collect::<Result<_>>()?;
        let probability = |it: &Answered| predictions[0].probability_of(it.played);
        let (all, best) = if game_over.is_some() {
            Default::default()
        } else {
            self.ranked(replier, line, &predictions[0])?
        };

        let describe = |it: &Answered| {
            let (played, is_mistake) = (it.played, best - chances(it.score) >= MISTAKE);
            let (next, replies) = (line.after(line.moves().len(), played), it.replies.as_ref());
            let likeliest = replies.and_then(|it| {
                it.moves.iter().max_by(|a, b| a.probability.total_cmp(&b.probability))
            });
            let reply_mistake_chance = replies.map_or(0.0, |it| it.chance_of_losing(MISTAKE));
            let counts =
                |it: &Offer| BookCounts { games: it.counts.games.max(it.weight), ..it.counts };
            ExploredMove {
                uci: uci(played),
                san: san(position, played),
                probability: probability(it),
                by_rating: predictions[1..].iter().map(|it| it.probability_of(played)).collect(),
                score: centipawns(it.score),
                mate: it.score.mate_in(),
                objective: chances(it.score) / 100.0,
                practical: it.practical(best) / 100.0,
                is_sound: it.is_sound(best),
                book: book.iter().find(|offer| offer.played == played).map(counts),
                best_reply: replies.map(|it| san(&next, it.best().moves[0])),
                likeliest_reply: likeliest.map(|it| san(&next, it.variation.moves[0])),
                reply_mistake_chance,
                is_trap: is_mistake && probability(it) >= TEMPTING,
                sets_trap: !is_mistake && reply_mistake_chance >= ENSNARING,
            }
        };
        let moves: Vec<_> = all.iter().map(describe).collect();
        let mean = |value: &dyn Fn(&ExploredMove) -> f64| {
            moves.iter().map(|it| f64::from(it.probability) * value(it)).sum::<f64>().min(1.0).abs()
        };
        let own = mean(&|it| (best - 100.0 * it.objective >= MISTAKE).into());
        let other = mean(&|it| it.reply_mistake_chance);
        let [white, black] = position.turn().fold_wb([own, other], [other, own]);
        let sharpness = Sharpness { white, black };
        let ByColor { white: white_elo_used, black: black_elo_used } =
            self.condition.ratings_used();
        Ok(Exploration {
            fen: fen(position),
            ratings: RATINGS.into(),
            moves,
            sharpness,
            game_over,
            white_elo_used,
            black_elo_used,
        })
    }
}
