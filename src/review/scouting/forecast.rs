//! The tree of what a person will play, grown from its likeliest line outward.

use anyhow::Result;
use itertools::{Itertools, iterate, izip};
use serde::Serialize;
use shakmaty::{Chess, Color, Move, Position};

use super::history::{DEEPEST, History};
use super::{Experience, Recommendation};
use crate::base::Monitor;
use crate::chess::notation::{fen, numbered, numbered_line, uci};
use crate::chess::{Line, OpeningName};
use crate::model::Condition;
use crate::predict::{Cursor, Model};

/// Of their moves where they have been before. The fitted model foretells the next few games best, but
/// people go back to old openings, so longer memories join it. Fitted to two players' later games.
const FITTED_SHARE: f64 = 0.3;
const THEIR_MEMORIES: [Memory; 2] =
    [Memory { share: 0.6, kept: 0.97, prior: 1.5 }, Memory { share: 0.1, kept: 1.0, prior: 1.5 }];
/// Of what their opponents play.
const OTHERS_MEMORY: Memory = Memory { share: 1.0, kept: 1.0, prior: 6.0 };
/// No rarer line is followed.
const RAREST: f64 = 1e-4;

/// A way of counting the moves that were played in a position.
struct Memory {
    /// Of the whole probability.
    share: f64,
    /// What is left of a move's weight after one more visit.
    kept: f64,
    /// As how many games the model counts.
    prior: f64,
}

impl Memory {
    /// `visits` are indices of `priors`, the latest first.
    fn probabilities(&self, visits: &[usize], priors: &[f32]) -> impl Iterator<Item = f64> {
        let mut counts = priors.iter().map(|&it| self.prior * f64::from(it)).collect_vec();
        izip!(visits, iterate(1.0, |it| it * self.kept))
            .for_each(|(&index, weight)| counts[index] += weight);
        let scale = self.share / counts.iter().sum::<f64>();
        counts.into_iter().map(move |it| scale * it)
    }
}

/// Why a move is in the tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Basis {
    /// They have been in its position, so their games count beside the model.
    Games,
    /// They have not.
    Model,
    /// It is the user's, from the repertoire.
    Repertoire,
    /// It is the user's, and scores best against them.
    Recommended,
}

/// A move of a tree, with what follows it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ScoutedMove {
    /// As in `g8f6`.
    pub uci: String,
    /// As in `2... Nf6`.
    pub san: String,
    /// From the start to this move, as in `1. e4 c5`.
    pub moves: String,
    /// After it.
    pub fen: String,
    /// Whether the opponent makes it.
    pub is_theirs: bool,
    /// Where its probability comes from.
    pub basis: Basis,
    /// That it is played in its position.
    pub probability: f64,
    /// That a game comes this far.
    pub chance: f64,
    /// Their games with it.
    #[serde(flatten)]
    pub experience: Experience,
    /// That of the latest position that has a name.
    pub opening: Option<OpeningName>,
    /// Of a move of the user's that was searched.
    pub recommendation: Option<Recommendation>,
    /// The likeliest first.
    pub replies: Vec<ScoutedMove>,
    #[serde(skip)]
    pub(super) path: Vec<Move>,
}

impl ScoutedMove {
    /// These moves and all that follow them, each before its replies.
    pub fn all(first: &[Self]) -> Vec<&Self> {
        first.iter().flat_map(|it| [it].into_iter().chain(Self::all(&it.replies))).collect()
    }
}

/// A move that may be played in some position.
pub struct Choice {
    pub played: Move,
    pub probability: f64,
    pub basis: Basis,
    pub recommendation: Option<Recommendation>,
}

struct Node {
    parent: Option<usize>,
    path: Vec<Move>,
    chance: f64,
    choice: Choice,
    is_shown: bool,
}

pub struct Forecast<'a> {
    pub history: &'a History<'a>,
    pub their_side: Color,
    /// Fitted to them, and the model that it was fitted from.
    pub fitted: &'a Model,
    pub people: &'a Model,
    pub condition: Condition,
    pub monitor: &'a Monitor,
}

impl Forecast<'_> {
    fn cursor(&self, model: &Model) -> Cursor {
        Cursor::new(&model.unthinking(), self.condition)
    }

    /// Theirs with a cursor of the fitted model, and without one their opponents'.
    fn choices(
        &self,
        line: &Line,
        people: &mut Cursor,
        fitted: Option<&mut Cursor>,
    ) -> Result<Vec<Choice>> {
        let prior = people.after(line)?;
        let visits = self.history.visits(line.hash_at(line.moves().len()), &prior.moves);
        let (share, memories): (_, &[_]) = match (&fitted, visits.is_empty()) {
            (None, _) => (0.0, &[OTHERS_MEMORY]),
            (Some(_), false) => (FITTED_SHARE, &THEIR_MEMORIES),
            (Some(_), true) => (1.0, &[]),
        };
        let own = fitted.map(|it| it.after(line)).transpose()?;
        let mut all = own
            .as_ref()
            .unwrap_or(&prior)
            .probabilities
            .iter()
            .map(|&it| share * f64::from(it))
            .collect_vec();
        for memory in memories {
            izip!(&mut all, memory.probabilities(&visits, &prior.probabilities))
                .for_each(|(sum, it)| *sum += it);
        }
        let basis = if visits.is_empty() { Basis::Model } else { Basis::Games };
        let choice =
            |(&played, probability)| Choice { played, probability, basis, recommendation: None };
        Ok(izip!(&prior.moves, all).map(choice).collect())
    }

    /// The tree against those whom they usually play.
    pub fn against_anyone(&self, positions: usize) -> Result<Vec<ScoutedMove>> {
        let mut people = self.cursor(self.people);
        self.grow(positions, |line| self.choices(line, &mut people, None))
    }

    /// Of at most so many moves. `own` gives the user's.
    pub fn grow(
        &self,
        positions: usize,
        mut own: impl FnMut(&Line) -> Result<Vec<Choice>>,
    ) -> Result<Vec<ScoutedMove>> {
        let [mut people, mut fitted] = [self.people, self.fitted].map(|it| self.cursor(it));
        let (mut nodes, mut waiting, mut shown): (Vec<Node>, Vec<Node>, _) = (vec![], vec![], 0);
        while shown < positions {
            self.monitor.check()?;
            let (parent, chance) =
                (nodes.len().checked_sub(1), nodes.last().map_or(1.0, |it| it.chance));
            let line = Line::new(Chess::default(), nodes.last().map_or(&[], |it| &it.path));
            if line.moves().len() < DEEPEST && line.claimed_ending().is_none() {
                let is_theirs = line.position().turn() == self.their_side;
                let choices = if is_theirs {
                    self.choices(&line, &mut people, Some(&mut fitted))?
                } else {
                    own(&line)?
                };
                let node = |choice: Choice| Node {
                    parent,
                    path: [line.moves(), &[choice.played]].concat(),
                    chance: chance * choice.probability,
                    // A guess at the user's move is only worth showing for their reply to it.
                    is_shown: is_theirs
                        || matches!(choice.basis, Basis::Repertoire | Basis::Recommended),
                    choice,
                };
                waiting.extend(choices.into_iter().map(node).filter(|it| it.chance >= RAREST));
            }
            let Some(likeliest) =
                waiting.iter().position_max_by(|a, b| a.chance.total_cmp(&b.chance))
            else {
                break;
            };
            let node = waiting.swap_remove(likeliest);
            let hidden = node.parent.filter(|&it| node.is_shown && !nodes[it].is_shown);
            shown += usize::from(node.is_shown) + usize::from(hidden.is_some());
            if shown <= positions {
                hidden.into_iter().for_each(|it| nodes[it].is_shown = true);
                nodes.push(node);
            }
        }
        Ok(self.branches(&nodes, None))
    }

    fn branches(&self, nodes: &[Node], parent: Option<usize>) -> Vec<ScoutedMove> {
        let branch = |(index, Node { path, chance, choice, .. }): (usize, &Node)| {
            let (line, ply) = (Line::new(Chess::default(), path), path.len() - 1);
            ScoutedMove {
                uci: uci(choice.played),
                san: numbered(line.position_at(ply), choice.played),
                moves: numbered_line(line.position_at(0), path),
                fen: fen(line.position()),
                is_theirs: line.position_at(ply).turn() == self.their_side,
                basis: choice.basis,
                probability: choice.probability,
                chance: *chance,
                experience: self.history.with_move(line.hash_at(ply), choice.played),
                opening: line.opening_names().last().flatten(),
                recommendation: choice.recommendation.clone(),
                replies: self.branches(nodes, Some(index)),
                path: path.clone(),
            }
        };
        nodes
            .iter()
            .enumerate()
            .filter(|it| it.1.parent == parent && it.1.is_shown)
            .map(branch)
            .collect()
    }
}
