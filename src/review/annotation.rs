//! What the model and the search make of each move of a game.

use anyhow::Result;
use itertools::{Itertools, izip};
use serde::Serialize;
use shakmaty::{ByColor, Chess, Move, Position};

use super::annotator::JudgedMove;
use super::comment::after_note;
use super::judgement::{Judgement, eval_text, shown};
use super::{Annotator, Estimate, Likelihoods};
use crate::base::Monitor;
use crate::chess::notation::{fen, numbered_line, san, uci};
use crate::chess::{GameRecord, Line};
use crate::data::pgn::{Amendments, Note, amended};
use crate::model::{Condition, Distribution};
use crate::play::{BLUNDER, centipawns};
use crate::predict::{Cursor, Model};
use crate::search::RawScore;

const MOST_LIKELIER: usize = 3;
const RATING_TAGS: ByColor<&str> = ByColor { white: "WhiteEloEstimate", black: "BlackEloEstimate" };

/// A move that the model found likelier than the one played.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Likelier {
    /// The move.
    pub san: String,
    /// From 0 to 1.
    pub probability: f32,
}

/// Why the search objects to a move.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// `Mistake` or `Blunder`.
    pub name: &'static str,
    /// Of winning chances, in percent.
    pub loss: f64,
    /// The search's move, in SAN.
    pub better: String,
    /// For White, in pawns or as `#N`: after the move, and after the better one.
    pub scores: [String; 2],
    /// From the better move on, as in `3... g6 4. Qf3`.
    pub line: String,
    #[serde(skip)]
    glyph: &'static str,
}

/// What the model and the search make of one move.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MoveNote {
    /// The move played.
    pub san: String,
    /// The same in long algebraic.
    pub uci: String,
    /// The position before it.
    pub fen: String,
    /// For players of the game's own ratings.
    pub probability: f32,
    /// −log₂ of that.
    pub bits: f32,
    /// Up to three, likeliest first.
    pub likelier: Vec<Likelier>,
    /// If the move lost much.
    pub verdict: Option<Verdict>,
    /// For White after the move, in pawns or as `#N`. `None` without a search, like the next two.
    pub eval: Option<String>,
    /// The same as winning chances, from 0 to 100.
    pub white_chances: Option<f64>,
    /// That a person of the mover's rating blunders here, whatever was played.
    pub blunder_chance: Option<f64>,
}

/// What the model and the search make of a game.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Annotation {
    /// White's rating, by the moves alone. `None` without a move.
    pub white: Option<Estimate>,
    /// Black's.
    pub black: Option<Estimate>,
    /// Empty if the game does not say.
    pub white_name: String,
    /// Likewise.
    pub black_name: String,
    /// For the probabilities: White's rating, within the 600 to 2900 that a model knows.
    pub white_elo_used: Option<u16>,
    /// Likewise.
    pub black_elo_used: Option<u16>,
    /// Whether either is not the game's own.
    #[serde(skip)]
    has_other_ratings: bool,
    /// One for each move of the main line.
    pub moves: Vec<MoveNote>,
}

fn verdict(position: &Chess, judgement: &Judgement) -> Option<Verdict> {
    let ((name, glyph), Judgement { best, played }) = (judgement.verdict()?, judgement);
    let sign = position.turn().fold_wb(1, -1);
    let written = |score: RawScore| match score.mate_in() {
        Some(moves) => format!("#{}", sign * moves),
        None => format!("{:+.2}", f64::from(sign * centipawns(score)) / 100.0),
    };
    Some(Verdict {
        name,
        loss: judgement.loss(),
        better: san(position, best.moves[0]),
        scores: [played.score, best.score].map(written),
        line: numbered_line(position, shown(best)),
        glyph,
    })
}

fn note(
    position: &Chess,
    played: Move,
    prediction: &Distribution,
    judged: Option<&JudgedMove>,
) -> MoveNote {
    let probability = prediction.probability_of(played);
    let ahead =
        izip!(&prediction.moves, &prediction.probabilities).filter(|it| *it.1 > probability);
    let likelier = (ahead.sorted_by(|a, b| b.1.total_cmp(a.1)).take(MOST_LIKELIER))
        .map(|(&other, &probability)| Likelier { san: san(position, other), probability });
    let for_white = |own: f64| position.turn().fold_wb(own, 100.0 - own);
    MoveNote {
        san: san(position, played),
        uci: uci(played),
        fen: fen(position),
        probability,
        bits: probability.log2().abs(),
        likelier: likelier.collect(),
        verdict: judged.and_then(|it| verdict(position, &it.judgement)),
        eval: judged.map(|it| eval_text(&it.judgement.played, position.turn())),
        white_chances: judged.map(|it| for_white(it.judgement.chances()[1])),
        blunder_chance: judged.map(|it| it.survey.chance_of_losing(BLUNDER)),
    }
}

impl Annotation {
    /// With no nodes, the search is left out.
    pub(super) fn new(
        model: &Model,
        game: &GameRecord,
        nodes: u32,
        monitor: &Monitor,
    ) -> Result<Self> {
        monitor.check()?;
        let (line, condition) = (Line::of_game(game), Condition::of_game(game));
        let (mut cursor, plies) =
            (Cursor::new(model, condition), (0..game.moves.len()).collect_vec());
        let (predictions, annotator) =
            (cursor.at_plies(&line, &plies)?, Annotator::new(model, nodes, monitor));
        let judged = match nodes {
            0 => vec![],
            _ if model.is_thinking => annotator.game(&line, condition, &plies, &predictions)?,
            _ => annotator.game(
                &line,
                condition,
                &plies,
                &cursor.thinking_if_able().at_plies(&line, &plies)?,
            )?,
        };
        let moves = izip!(0.., &game.moves, &predictions)
            .map(|(ply, &played, it)| note(line.position_at(ply), played, it, judged.get(ply)));
        let likelihoods = Likelihoods::of_game(&model.transformer, game)?;
        let ByColor { white, black } =
            likelihoods.map(|side| (side.games > 0).then(|| side.estimate()));
        let names = game.info.players.as_ref().map(|it| it.name.clone());
        Ok(Self {
            white,
            black,
            white_name: names.white,
            black_name: names.black,
            white_elo_used: condition.ratings_used().white,
            black_elo_used: condition.ratings_used().black,
            has_other_ratings: condition.ratings_used() != condition.ratings,
            moves: moves.collect(),
        })
    }

    /// The game's own text with the notes added, in place of any from an earlier run.
    pub(crate) fn pgn(&self, text: &str) -> String {
        let estimates = [(RATING_TAGS.white, self.white), (RATING_TAGS.black, self.black)];
        let tags = estimates.into_iter().filter_map(|(name, estimate)| {
            estimate.map(|Estimate { rating, interval: [low, high] }| {
                (name, format!("{rating} ({low} to {high})"))
            })
        });
        let notes = self.moves.iter().map(|it| Note {
            glyph: it.verdict.as_ref().map(|it| it.glyph),
            comment: it.comment(),
            eval: it.eval.clone().filter(|eval| eval != "#0"),
            variation: it.verdict.as_ref().map(|it| it.line.clone()),
        });
        let used = [("WhiteEloUsed", self.white_elo_used), ("BlackEloUsed", self.black_elo_used)];
        let used = used
            .into_iter()
            .filter(|_| self.has_other_ratings)
            .filter_map(|it| Some((it.0, it.1?.to_string())));
        let (tags, notes) = (tags.chain(used).collect(), notes.collect());
        amended(text, &Amendments { tags, notes, after_stale: after_note })
    }
}
