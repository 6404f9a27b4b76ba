//! A mistake that a deep search has confirmed, with all that there is to learn from it.

use std::borrow::Cow;

use anyhow::Result;
use itertools::{Itertools, izip};
use serde::Serialize;
use shakmaty::{Chess, Move};

use super::explanation::Lines;
use super::judgement::{Judgement, shown};
use super::{Annotator, MistakeKind, Numbered, RATINGS, Subject};
use crate::chess::notation::{fen, numbered, numbered_line, uci};
use crate::chess::{Line, Motif, ply_number};
use crate::model::Distribution;
use crate::play::{MISTAKE, Survey, chances};
use crate::predict::Cursor;
use crate::search::{Pv, ShortSearch};

/// How much stronger the player is who sets the standard.
pub const STEP_UP: u16 = 300;
/// Where the stronger player does no better, the cost still sorts mistakes.
const LEAST_GAIN: f64 = 0.005;
/// Times the nodes of the quick look.
pub const DEEPEST: u64 = 32;
/// Winning chances below the best, for a move that is accepted. One that is recommended is twice as near.
pub const AS_GOOD: f64 = 4.0;

/// How often people of one rating make a mistake in a position.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct GoingWrong {
    /// Of both players.
    pub elo: u16,
    /// From 0 to 1.
    pub share: f64,
}

/// A move that lost winning chances, and what to play in its place. Moves are in UCI.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Mistake {
    /// The first in which it was made: from 1, among all the games of the input.
    pub game: usize,
    /// White's first move is ply 1.
    pub ply: usize,
    /// Before the move.
    pub fen: String,
    /// The mistake.
    pub played: String,
    /// Of the moves that are as good as the best, the one that a stronger player finds most often.
    pub better: String,
    /// Of winning chances, in percent.
    pub loss: f64,
    /// The mover's winning chances with the best move, and with the one played.
    pub chances: [f64; 2],
    /// What went wrong.
    pub kind: MistakeKind,
    /// The same in words, with the line that shows it and the better move.
    pub explanation: String,
    /// The one that the explanation names.
    pub motif: Option<Motif>,
    /// In how many games it was made.
    pub count: usize,
    /// Their numbers.
    pub games: Vec<usize>,
    /// By which it is ranked: its cost, times how much likelier a stronger player is to avoid it, times its count.
    pub worth: f64,
    /// How often people of the player's rating go wrong here.
    pub peers: GoingWrong,
    /// The same, 300 points higher.
    pub stronger: GoingWrong,
    /// The same, from 800 to 2400.
    pub by_rating: Vec<GoingWrong>,
    /// How often that stronger player finds the better move.
    pub better_probability: f32,
    /// Every move that is about as good as the best, the better one first.
    pub accepted: Vec<String>,
    /// From the better move on.
    pub line: Vec<String>,
    /// What follows the move played.
    pub punishment: Vec<String>,
    /// The rule by which the move ended the game, such as `stalemate`.
    pub ending: Option<&'static str>,
    /// As in `12... Nf6`.
    pub played_san: String,
    /// Likewise.
    pub better_san: String,
    /// As in `12... Nd7 13. e5`.
    pub line_san: String,
    /// Likewise.
    pub punishment_san: String,
    /// White's name in that game.
    pub white: String,
    /// Black's.
    pub black: String,
    /// As in `2024.05.??`.
    pub date: String,
    /// That game on Lichess or chess.com.
    pub link: Option<String>,
    #[serde(skip)]
    pub(super) board: OnBoard,
}

/// A mistake's position and moves, before they became text.
#[derive(Clone, Debug)]
pub(super) struct OnBoard {
    pub position: Chess,
    pub played: Move,
    pub accepted: Vec<Move>,
    pub line: Vec<Move>,
}

/// The moves that lose about as much as a mistake does, or as the one played if that is less.
pub fn wrong_moves(survey: &Survey, judgement: &Judgement) -> Vec<Move> {
    let bar = judgement.chances()[0] - judgement.loss().min(MISTAKE);
    let variations = survey.moves.iter().map(|it| &it.variation);
    let wrong = variations.filter(|it| chances(it.score) <= bar).map(|it| it.moves[0]);
    let others = wrong.filter(|&it| it != judgement.best.moves[0]);
    others.chain([judgement.played.moves[0]]).unique().collect()
}

/// From how often the player's peers go wrong, and how often stronger players do.
pub fn worth(judgement: &Judgement, [peers, stronger]: [f64; 2]) -> f64 {
    judgement.cost() * (peers - stronger).max(LEAST_GAIN)
}

/// Best first, and without the move played.
fn good_moves(
    search: &mut ShortSearch,
    survey: &Survey,
    judged: &Judgement,
    nodes: u64,
) -> Vec<Pv> {
    let (best, played) = (&judged.best, judged.played.moves[0]);
    let bar = chances(best.score) - AS_GOOD.min(judged.loss() / 2.0);
    let others = survey.moves.iter().map(|it| &it.variation);
    let others = others.filter(|it| ![best.moves[0], played].contains(&it.moves[0]));
    let (near, mut rest): (Vec<_>, Vec<_>) = others.partition_map(|it| {
        let is_near = chances(it.score) >= bar - AS_GOOD;
        if is_near {
            itertools::Either::Left(it.moves[0])
        } else {
            itertools::Either::Right(it.moves[0])
        }
    });
    let mut good = vec![best.clone()];
    if !near.is_empty() {
        let found = search.each_of(&near, nodes * near.len().min(6) as u64 / 6);
        good.extend(found.into_iter().filter(|it| chances(it.score) >= bar));
    }
    // One that looks bad at first may be as good too.
    while !rest.is_empty() {
        let next = search.best_of(&rest, nodes / 4);
        if chances(next.score) < bar {
            break;
        }
        rest.retain(|&it| it != next.moves[0]);
        good.push(next);
    }
    good
}

/// One move of the subject's, and the games in which they made it.
pub struct Suspect {
    /// Indices of the subject's games, in order.
    pub games: Vec<usize>,
    /// In the first of them.
    pub ply: usize,
}

impl Mistake {
    /// As in `winning chances fall from 62% to 35%`.
    pub fn fall(&self) -> String {
        format!("winning chances fall from {:.0}% to {:.0}%", self.chances[0], self.chances[1])
    }

    /// `None` if it loses less than `bar` after all.
    pub(super) fn confirmed(
        annotator: &Annotator,
        subject: &Subject,
        &Suspect { ref games, ply }: &Suspect,
        bar: f64,
    ) -> Result<Option<Self>> {
        let (_, Numbered { number, link, record }) = &subject.games[games[0]];
        let (line, played) = (Line::of_game(record).part(0..ply), record.moves[ply]);
        let predict =
            |condition| Cursor::new(&annotator.model, condition).after(&line).map(Cow::into_owned);
        let (rating, condition) = subject.condition(games[0], 0);
        let (stronger_rating, stronger) = subject.condition(games[0], STEP_UP);
        let (peers, stronger) = (predict(condition)?, predict(stronger)?);
        let nodes = DEEPEST * annotator.nodes;
        let found = annotator.analyse((&line, ply), |search| {
            let judgement = Judgement::searched(search, played, nodes);
            (judgement.loss() >= bar && judgement.cost() > 0.0).then(|| {
                let survey = Survey::new(search, &peers, Some(rating), nodes / 4);
                let mut good = good_moves(search, &survey, &judgement, nodes / 2);
                let odds = |it: &Pv| stronger.probability_of(it.moves[0]);
                good.sort_by(|a, b| odds(b).total_cmp(&odds(a)));
                // The one that is recommended must stand a search as deep as the best move's.
                let is_sound = |it: &Pv| {
                    it.moves[0] == judgement.best.moves[0]
                        || (chances(it.score) >= judgement.chances()[0] - AS_GOOD / 2.0
                            && chances(search.best_of(&it.moves[..1], nodes / 2).score)
                                >= judgement.chances()[0] - AS_GOOD / 2.0)
                };
                let better = good.iter().position(is_sound).unwrap_or(0);
                good[..=better].rotate_right(1);
                (survey, good, judgement)
            })
        })?;
        let Some((survey, good, judgement)) = found else { return Ok(None) };
        let mut wrong = wrong_moves(&survey, &judgement);
        wrong.retain(|&it| good.iter().all(|good| good.moves[0] != it));
        let at = |elo, prediction: &Distribution| GoingWrong {
            elo,
            share: survey.share_of(&wrong, prediction, elo),
        };
        let by_rating: Vec<_> =
            RATINGS.iter().map(|&elo| predict(condition.rating(elo))).try_collect()?;
        let (position, better, punishment) =
            (line.position(), shown(&good[0]), &shown(&judgement.played)[1..]);
        let better_probability = stronger.probability_of(better[0]);
        let (peers, stronger) = (at(rating, &peers), at(stronger_rating, &stronger));
        let ending = Line::of_game(record).part(0..ply + 1).claimed_ending().map(Into::into);
        let (Judgement { best, played: own }, lead_in) = (&judgement, line.moves().last().copied());
        let (explanation, motif) =
            Lines { position, lead_in, played: own, best, better: &good[0], ending }.explained();
        let words = |moves: &[Move]| moves.iter().copied().map(uci).collect();
        Ok(Some(Self {
            game: *number,
            ply: ply_number(position) + 1,
            fen: fen(position),
            played: uci(played),
            better: uci(better[0]),
            loss: judgement.loss(),
            chances: judgement.chances(),
            kind: MistakeKind::of(position, &judgement.best, &judgement.played),
            explanation,
            motif,
            count: games.len(),
            games: games.iter().map(|&game| subject.games[game].1.number).collect(),
            worth: games.len() as f64 * worth(&judgement, [peers.share, stronger.share]),
            peers,
            stronger,
            by_rating: izip!(RATINGS, &by_rating).map(|(elo, it)| at(elo, it)).collect(),
            better_probability,
            accepted: good.iter().map(|it| uci(it.moves[0])).collect(),
            line: words(better),
            punishment: words(punishment),
            ending,
            played_san: numbered(position, played),
            better_san: numbered(position, better[0]),
            line_san: numbered_line(position, better),
            punishment_san: numbered_line(&line.after(ply, played), punishment),
            white: record.info.players.white.name.clone(),
            black: record.info.players.black.name.clone(),
            date: crate::data::pgn::date_text(record.info.date),
            link: link.clone(),
            board: OnBoard {
                position: position.clone(),
                played,
                accepted: good.iter().map(|it| it.moves[0]).collect(),
                line: better.into(),
            },
        }))
    }
}
