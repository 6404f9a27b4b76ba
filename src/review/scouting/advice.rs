//! The move that scores best against one person, of those that cost little against anyone.

use anyhow::Result;
use itertools::{Itertools, izip};
use rayon::prelude::*;
use shakmaty::Move;

use super::Recommendation;
use crate::chess::Line;
use crate::chess::notation::{numbered, uci};
use crate::model::Condition;
use crate::play::chances;
use crate::predict::{Cursor, Model};
use crate::review::Annotator;
use crate::review::lookahead::{Answered, Lookahead, allowance};

/// The search's best so many moves are tried, and people's likeliest so many.
const BEST: usize = 3;
const LIKELIEST: usize = 3;
/// Times the annotator's nodes: for finding the moves, for each one's replies, and for the last check.
const FINDING: u64 = 10;
const REPLYING: u64 = 5;
const CHECKING: u64 = 30;

/// Short searches tell near scores apart only by chance, so each bit of a move's surprise counts as
/// this much of the winning chances.
const STRANGENESS: f64 = 0.4;
const MOST_BITS: f64 = 5.0;

pub struct Adviser<'a> {
    /// With the model that is fitted to the opponent.
    pub replier: &'a Annotator<'a>,
    /// The one that it was fitted from.
    pub people: &'a Model,
    pub condition: Condition,
}

impl Adviser<'_> {
    /// At the end of the line. A prepared move comes first, if it is sound.
    pub fn advise(&self, line: &Line, prepared: &[Move]) -> Result<(Move, Recommendation)> {
        let (at, nodes) = ((line, line.moves().len()), self.replier.nodes);
        let deep =
            |among: &[Move]| self.replier.analyse(at, |it| it.best_of(among, CHECKING * nodes));
        let (best, top) = rayon::join(
            || deep(&[]),
            || self.replier.analyse(at, |it| it.iterations(&[], BEST, FINDING * nodes)),
        );
        let (best, people) = (
            best?,
            Cursor::new(&self.people.unthinking(), self.condition).after(line)?.into_owned(),
        );
        let likeliest = izip!(&people.moves, &people.probabilities)
            .sorted_by(|a, b| b.1.total_cmp(a.1))
            .take(LIKELIEST);
        let others = top?.into_iter().map(|it| it.0.moves[0]).chain(likeliest.map(|it| *it.0));
        let bar = chances(best.score) - allowance(chances(best.score));
        let follow = |played| {
            Lookahead::new(self.replier, self.condition).follow(
                &mut line.clone(),
                played,
                REPLYING * nodes,
            )
        };
        let expected = |it: &Answered| it.after_reply() + it.later;
        let merit = |it: &Answered| {
            expected(it)
                - STRANGENESS
                    * f64::from(-libm::log2f(people.probability_of(it.played))).min(MOST_BITS)
        };
        let advice = |it: &Answered, objective: f64| {
            let (uci, san) = (uci(it.played), numbered(line.position(), it.played));
            // The deeper search corrects the level, and the opponent's errors stay.
            let practical = (objective + expected(it) - it.objective()).min(100.0);
            let replaced = prepared.iter().filter(|_| !prepared.contains(&it.played));
            (
                it.played,
                Recommendation {
                    uci,
                    san,
                    objective: objective / 100.0,
                    practical: practical / 100.0,
                    replaces: replaced.map(|&it| numbered(line.position(), it)).collect(),
                },
            )
        };
        for moves in
            [prepared.to_vec(), others.filter(|it| !prepared.contains(it)).unique().collect()]
        {
            let followed: Vec<_> = moves.into_par_iter().map(follow).collect::<Result<_>>()?;
            for it in followed.iter().sorted_by(|a, b| merit(b).total_cmp(&merit(a))) {
                let objective = chances(if it.played == best.moves[0] {
                    best.score
                } else {
                    deep(&[it.played])?.score
                });
                if objective >= bar {
                    return Ok(advice(it, objective));
                }
            }
        }
        Ok(advice(&follow(best.moves[0])?, chances(best.score)))
    }
}
