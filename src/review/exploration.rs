//! One position's moves, by the model, the search and the book.

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use shakmaty::{ByColor, Move, Position};

use super::{Annotator, Exploring, RATINGS};
use crate::base::Monitor;
use crate::chess::notation::{fen, san, uci};
use crate::chess::{Ending, Line};
use crate::play::{MISTAKE, Survey, centipawns, chances};
use crate::predict::Cursor;
use crate::search::RawScore;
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
    /// The same against the replies that people choose.
    pub practical: f64,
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

/// What follows one move.
struct Answered {
    played: Move,
    score: RawScore,
    replies: Option<Survey>,
}

impl Answered {
    fn practical(&self) -> f64 {
        chances(self.score) + self.replies.as_ref().map_or(0.0, |it| it.expected(|it| it.loss))
    }
}

impl Exploring {
    fn answer(
        &self,
        replier: &Annotator,
        line: &Line,
        moves: &[Move],
        nodes: u64,
    ) -> Result<Vec<Answered>> {
        let rating = self.condition.ratings[!line.position().turn()];
        let one = |(cursor, line): &mut (Cursor, Line), played: Move| {
            line.play(played);
            let answered = match line.claimed_ending() {
                Some(Ending::Checkmate(_)) => {
                    Answered { played, score: RawScore::MATED.one_ply_up(), replies: None }
                }
                Some(_) => Answered { played, score: RawScore(0), replies: None },
                None => {
                    let (prediction, at) = (cursor.after(line)?, (&*line, line.moves().len()));
                    let survey =
                        replier.analyse(at, |it| Survey::new(it, &prediction, rating, nodes))?;
                    Answered {
                        played,
                        score: survey.best().score.one_ply_up(),
                        replies: Some(survey),
                    }
                }
            };
            line.undo();
            Ok(answered)
        };
        // Each part reads the game once.
        let parts = moves.par_chunks(moves.len().div_ceil(rayon::current_num_threads()).max(1));
        let answered = parts.flat_map_iter(|part| {
            let mut state = (Cursor::new(&replier.model, self.condition), line.clone());
            part.iter().map(move |&played| one(&mut state, played))
        });
        answered.collect()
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
        let legal = if game_over.is_some() { &[][..] } else { &predictions[0].moves };
        let probability = |it: &Answered| predictions[0].probability_of(it.played);
        let mut all = self.answer(replier, line, legal, replier.nodes)?;
        let measures: [&dyn Fn(&Answered) -> f64; 3] =
            [&|it| it.score.0.into(), &Answered::practical, &|it| probability(it).into()];
        let leaders = measures.iter().flat_map(|measure| {
            all.iter().sorted_by(|a, b| measure(b).total_cmp(&measure(a))).take(LEADERS)
        });
        let leaders: Vec<_> = leaders.map(|it| it.played).unique().collect();
        all.retain(|it| !leaders.contains(&it.played));
        let deepened = self.answer(replier, line, &leaders, DEEPER * replier.nodes)?;
        let best = deepened.iter().map(|it| chances(it.score)).fold(0.0, f64::max);
        all.extend(deepened);
        all.sort_by(|a, b| b.practical().total_cmp(&a.practical()).then(b.score.cmp(&a.score)));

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
                practical: it.practical().min(100.0) / 100.0,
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
