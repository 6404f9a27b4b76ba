//! What the model and the search make of each move of a game.

use anyhow::Result;
use serde::Serialize;
use shakmaty::{ByColor, Move, Position};

use super::rating::{Estimate, Evidence};
use crate::base::Monitor;
use crate::chess::notation::{san, uci};
use crate::chess::{GameRecord, Line};
use crate::data::pgn::{Amendments, amended};
use crate::model::{Condition, LoadedModel, Predictor};
use crate::player::Analyst;
use crate::search::{Limits, Request, Score};
use crate::think::{Correction, corrected};

const MOST_LIKELIER: usize = 3;
/// Points of winning chances lost, and the name for it.
const VERDICTS: [(f64, &str); 2] = [(20.0, "Blunder"), (10.0, "Mistake")];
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
    /// Points of winning chances, of 100.
    pub loss: f64,
    /// The search's move, in SAN.
    pub better: String,
    /// For White, in pawns or as `#N`: after the move, and after the better one.
    pub scores: [String; 2],
}

/// What the model and the search make of one move.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MoveNote {
    /// The move played.
    pub san: String,
    /// The same in long algebraic.
    pub uci: String,
    /// For players of the game's own ratings.
    pub probability: f32,
    /// −log₂ of that.
    pub bits: f32,
    /// Up to three, likeliest first.
    pub likelier: Vec<Likelier>,
    /// If the move lost much.
    pub verdict: Option<Verdict>,
}

/// What the model and the search make of a game.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Annotation {
    /// White's rating, by the moves alone. `None` without a move.
    pub white: Option<Estimate>,
    /// Black's.
    pub black: Option<Estimate>,
    /// One for each move of the main line.
    pub moves: Vec<MoveNote>,
}

fn verdict(analyst: &mut Analyst, line: &Line, played: Move, nodes: u64) -> Option<Verdict> {
    let (position, mut analysis) =
        (line.position(), analyst.begin(Request::new(line, Limits::default())));
    let best = Some(analysis.best_of(&[], nodes)).filter(|best| best.moves[0] != played)?;
    let own = analysis.best_of(&[played], nodes / 2 + 1).score;
    let loss = best.score.winning_chances() - own.winning_chances();
    let name = VERDICTS.iter().find(|it| loss >= it.0)?.1;
    let sign = position.turn().fold_wb(1, -1);
    let written = |score: Score| match score.mate_in() {
        Some(moves) => format!("#{}", sign * moves),
        None => format!("{:+.2}", f64::from(sign * score.0) / 100.0),
    };
    Some(Verdict {
        name,
        loss,
        better: san(position, best.moves[0]),
        scores: [own, best.score].map(written),
    })
}

fn percent(probability: f32) -> String {
    let digits = [0.1, 0.01, 0.001].iter().filter(|&&bar| probability < bar).count();
    format!("{:.digits$}%", 100.0 * probability)
}

impl MoveNote {
    fn comment(&self) -> String {
        let mut text = format!("p={}, {:.1} bits", percent(self.probability), self.bits);
        for (likelier, lead) in self.likelier.iter().zip(["; likelier:", ",", ","]) {
            text += &format!("{lead} {} {}", likelier.san, percent(likelier.probability));
        }
        if let Some(Verdict { name, better, scores: [own, best], .. }) = &self.verdict {
            text += &format!("; {name}: {own}, where {better} gives {best}");
        }
        text
    }
}

/// What follows a note of ours in a comment, to which someone may have added.
fn after_note(comment: &str) -> Option<&str> {
    fn word(text: &str) -> (&str, &str) {
        let text = text.trim_start();
        text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()))
    }
    /// Takes a word for each pattern, which is its start and its end.
    fn take<'a>(text: &'a str, patterns: &[(&str, &str)]) -> Option<&'a str> {
        patterns.iter().try_fold(text, |text, (start, end)| {
            let (word, rest) = word(text);
            let word = word.trim_end_matches([',', ';']);
            (!word.is_empty() && word.starts_with(start) && word.ends_with(end)).then_some(rest)
        })
    }
    const ANY: (&str, &str) = ("", "");
    let mut rest = take(comment, &[("p=", "%"), ANY, ("bits", "bits")])?;
    if let Some(list) = take(rest, &[("likelier:", ""), ANY, ("", "%")]) {
        rest = list;
        while let Some(more) = take(rest, &[ANY, ("", "%")])
            .filter(|_| comment[..comment.len() - rest.len()].ends_with(','))
        {
            rest = more;
        }
    }
    let verdict = |&(_, name): &(f64, &str)| {
        take(rest, &[(name, ":"), ANY, ("where", ""), ANY, ("gives", ""), ANY])
    };
    Some(VERDICTS.iter().find_map(verdict).unwrap_or(rest))
}

impl Annotation {
    /// With no `nodes`, there are no verdicts.
    pub(crate) fn new(
        model: &LoadedModel,
        correction: Option<&Correction>,
        game: &GameRecord,
        nodes: u64,
        monitor: &Monitor,
    ) -> Result<Self> {
        let (whole, condition) = (Line::of_game(game), Condition::of_game(game));
        let mut predictor = Predictor::new(model, Some(condition));
        let (mut line, mut analyst, mut moves) =
            (Line::new(game.start(), &[]), Analyst::new()?, vec![]);
        for (prediction, &played) in predictor.predict_all(&whole)?.iter().zip(&game.moves) {
            monitor.check()?;
            let at = (&whole, line.moves().len());
            let prediction = &*corrected(correction, at, &condition, prediction)?;
            let (position, probability) = (line.position(), prediction.probability_of(played));
            let mut ahead: Vec<_> = prediction
                .moves
                .iter()
                .zip(&prediction.probabilities)
                .filter(|it| *it.1 > probability)
                .collect();
            ahead.sort_by(|a, b| b.1.total_cmp(a.1));
            let likelier = ahead
                .into_iter()
                .take(MOST_LIKELIER)
                .map(|(&other, &probability)| Likelier { san: san(position, other), probability });
            moves.push(MoveNote {
                san: san(position, played),
                uci: uci(played),
                probability,
                bits: probability.log2().abs(),
                likelier: likelier.collect(),
                verdict: (nodes > 0).then(|| verdict(&mut analyst, &line, played, nodes)).flatten(),
            });
            line.play(played);
        }
        let evidence = Evidence::of_game(model, game)?;
        let ByColor { white, black } =
            evidence.map(|side| (side.games > 0).then(|| side.estimate()));
        Ok(Self { white, black, moves })
    }

    /// The game's own text with the notes added, in place of any from an earlier run.
    pub(crate) fn pgn(&self, text: &str) -> String {
        let estimates = [(RATING_TAGS.white, self.white), (RATING_TAGS.black, self.black)];
        let tags = estimates.into_iter().filter_map(|(name, estimate)| {
            estimate.map(|Estimate { rating, interval: [low, high] }| {
                (name, format!("{rating} ({low} to {high})"))
            })
        });
        amended(
            text,
            &Amendments {
                tags: tags.collect(),
                comments: self.moves.iter().map(MoveNote::comment).collect(),
                after_stale: after_note,
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_words_are_taken_from_a_comment() {
        for (comment, rest) in [
            ("p=60%, 0.7 bits", Some("")),
            (
                " p=6.5%, 3.9 bits; likelier: e4 33%,\nd4 26% maybe 5% [%clk 0:10:00]",
                Some(" maybe 5% [%clk 0:10:00]"),
            ),
            (
                "p=1%, 6.6 bits; likelier: e4 9%; Blunder: #1, where g6 gives -0.20 ouch",
                Some(" ouch"),
            ),
            ("p=np, some bits", None),
        ] {
            assert_eq!(after_note(comment), rest);
        }
    }
}
