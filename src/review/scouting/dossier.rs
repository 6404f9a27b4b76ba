//! All that is known of an opponent, and what to play against them.

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;
use shakmaty::Chess;

use super::advice::Adviser;
use super::history::History;
use super::{Experience, ScoutedMove};
use crate::chess::notation::{numbered_line, place};
use crate::chess::{Line, OpeningName, Side, hash};
use crate::data::Tally;
use crate::review::{Misplayed, RatingSource, Repertoire, Span};

const MOST_HOLES: usize = 10;
const MOST_LINES: usize = 5;

/// A move for the user. Its scores are theirs, from 0 to 1.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Recommendation {
    /// As in `g1f3`.
    pub uci: String,
    /// As in `2. Nf3`.
    pub san: String,
    /// Against the best reply.
    pub objective: f64,
    /// Against the opponent's own next three replies.
    pub practical: f64,
    /// The repertoire's moves here, as in `2. Ba6`, if none of them is sound.
    pub replaces: Vec<String>,
}

impl Recommendation {
    /// As in `you score 58% against their replies, and 52% against the best`.
    pub fn describe(&self) -> String {
        let [practical, objective] = [self.practical, self.objective].map(|it| 100.0 * it);
        format!(
            "you score {practical:.0}% against their replies, and {objective:.0}% against the best"
        )
    }
}

/// A move of the opponent's to which the repertoire has no answer.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Hole {
    /// The likeliest way there, as in `1. e4 c6`.
    pub moves: String,
    /// The position.
    pub fen: String,
    /// That a game reaches it, by any way.
    pub chance: f64,
    /// Their games that have reached it.
    #[serde(flatten)]
    pub experience: Experience,
    /// That of the latest position that has a name.
    pub opening: Option<OpeningName>,
    /// What to play there.
    pub recommendation: Recommendation,
}

/// Recommended moves, with the opponent's likeliest replies between them.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PlannedLine {
    /// As in `1. e4 c5 2. c3`.
    pub moves: String,
    /// That the opponent follows it to its end.
    pub chance: f64,
    /// That of the latest position that has a name.
    pub opening: Option<OpeningName>,
    /// Its last move.
    pub recommendation: Recommendation,
}

/// What [`Scouting`](crate::Scouting) has found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Scouted {
    /// The opponent, as the games spell the name.
    pub player: String,
    /// Theirs.
    pub color: Side,
    /// Theirs in their latest games, or else an estimate.
    pub rating: u16,
    /// Where it comes from.
    pub rating_from: RatingSource,
    /// Theirs with that colour.
    pub games: usize,
    /// When they were played, and how many earlier ones were left out.
    #[serde(flatten)]
    pub span: Span,
    /// What they will play: against the repertoire, or without one against what they usually meet.
    pub tree: Vec<ScoutedMove>,
    /// The ten likeliest, if there is a repertoire.
    pub holes: Vec<Hole>,
    /// The costliest first.
    pub misplayed: Vec<Misplayed>,
    /// The tree with a recommended move at each of the user's turns.
    pub plan: Vec<ScoutedMove>,
    /// Its main lines.
    pub lines: Vec<PlannedLine>,
    /// What became of the games that were read.
    #[serde(flatten)]
    pub tally: Tally,
}

impl Scouted {
    /// A sentence on the games and their rating.
    pub fn summary(&self) -> String {
        let Self { color, rating, .. } = self;
        let estimated = if self.rating_from == RatingSource::Moves {
            ", as estimated from the moves"
        } else {
            ""
        };
        let (games, skipped) = (self.span.describe(self.games), self.tally.other_skips());
        format!("{games}, with {color} and at a rating of {rating}{estimated}.{skipped}")
    }

    /// A sentence for each position of the plan in which the repertoire has no sound move.
    pub fn unsound(&self) -> Vec<String> {
        let sentence = |it: &ScoutedMove| {
            let advice = it.recommendation.as_ref().filter(|it| !it.replaces.is_empty())?;
            let before = numbered_line(&Chess::default(), &it.path[..it.path.len() - 1]);
            let (place, prepared) = (place(&before), advice.replaces.join(" or "));
            Some(format!("After {place}, {prepared} gives too much away; play {}.", advice.san))
        };
        ScoutedMove::all(&self.plan).into_iter().filter_map(sentence).collect()
    }

    /// The ends of so many lines of the tree, which together are what is most likely to be played.
    pub fn likeliest(&self, count: usize) -> Vec<&ScoutedMove> {
        let theirs = ScoutedMove::all(&self.tree).into_iter().filter(|it| it.is_theirs);
        let mut ends: Vec<&ScoutedMove> = vec![];
        for it in theirs.sorted_by(|a, b| b.chance.total_cmp(&a.chance)) {
            let before = ends.iter().position(|end| it.path.starts_with(&end.path));
            if before.is_none() && ends.len() == count {
                break;
            }
            before.map(|index| ends.remove(index));
            ends.push(it);
        }
        ends
    }
}

pub fn holes(
    tree: &[ScoutedMove],
    repertoire: &Repertoire,
    history: &History,
    adviser: &Adviser,
) -> Result<Vec<Hole>> {
    let line = |it: &ScoutedMove| Line::new(Chess::default(), &it.path);
    let is_open = |it: &&ScoutedMove| {
        let line = line(it);
        it.is_theirs
            && line.claimed_ending().is_none()
            && repertoire.moves(line.position()).is_empty()
    };
    let open = ScoutedMove::all(tree)
        .into_iter()
        .filter(is_open)
        .sorted_by(|a, b| b.chance.total_cmp(&a.chance));
    let same = open.into_group_map_by(|it| hash(line(it).position())).into_values();
    let merged = same.map(|ways| (ways.iter().map(|it| it.chance).sum::<f64>(), ways[0]));
    let hole = |(chance, it): (f64, &ScoutedMove)| {
        let ScoutedMove { moves, fen, opening, .. } = it.clone();
        Ok(Hole {
            moves,
            fen,
            chance,
            experience: history.with_position(hash(line(it).position())),
            opening,
            recommendation: adviser.advise(&line(it), &[])?.1,
        })
    };
    merged
        .sorted_by(|a, b| b.0.total_cmp(&a.0).then(a.1.moves.cmp(&b.1.moves)))
        .take(MOST_HOLES)
        .map(hole)
        .collect()
}

/// The main line first, and then those that leave it most often.
pub fn lines(plan: &[ScoutedMove]) -> Vec<PlannedLine> {
    let others = ScoutedMove::all(plan).into_iter().flat_map(|it| it.replies.iter().skip(1));
    let starts = plan.iter().chain(others).sorted_by(|a, b| b.chance.total_cmp(&a.chance));
    let line = |start: &ScoutedMove| {
        let advised = std::iter::successors(Some(start), |it| it.replies.first());
        let (end, recommendation) =
            advised.filter_map(|it| Some((it, it.recommendation.clone()?))).last()?;
        Some(PlannedLine {
            moves: end.moves.clone(),
            chance: end.chance,
            opening: end.opening,
            recommendation,
        })
    };
    starts.filter_map(line).take(MOST_LINES).collect()
}
