//! A tree of a player's commonest lines.

use itertools::Itertools;
use serde::Serialize;
use shakmaty::{Chess, Color, Move, Position};

use super::Subject;
use crate::chess::notation::{numbered, uci};
use crate::chess::{GameRecord, after};

const DEEPEST: usize = 16;
/// A line is shown if it has two games, and one in so many of that colour's.
const RAREST: usize = 40;
/// Behind a score.
const FEWEST_GAMES: usize = 5;

/// A move, and how the player's games went from there.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Branch {
    /// As in `g8f6`.
    pub uci: String,
    /// As in `2... Nf6`.
    pub san: String,
    /// Whether the player made it, and not their opponent.
    pub own: bool,
    /// With those that have no result.
    pub games: usize,
    /// The player's.
    pub wins: usize,
    /// Games drawn.
    pub draws: usize,
    /// The player's.
    pub losses: usize,
    /// From 0 to 1. `None` for fewer than five results.
    pub score: Option<f64>,
    /// Commonest first.
    pub replies: Vec<Branch>,
}

/// The first moves of a player's games from the usual start.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Openings {
    /// When they had White.
    pub white: Vec<Branch>,
    /// When they had Black.
    pub black: Vec<Branch>,
}

fn branches(
    position: &Chess,
    ply: usize,
    games: &[&GameRecord],
    side: Color,
    fewest: usize,
) -> Vec<Branch> {
    let next = games.iter().filter_map(|&game| Some((*game.moves.get(ply)?, game)));
    let branch = |(played, games): (Move, Vec<&GameRecord>)| {
        let results =
            games.iter().filter_map(|game| game.info.result).counts_by(|it| it.index_for(side));
        let [wins, draws, losses] =
            [0, 1, 2].map(|index| results.get(&index).copied().unwrap_or(0));
        let decided = wins + draws + losses;
        Branch {
            uci: uci(played),
            san: numbered(position, played),
            own: position.turn() == side,
            games: games.len(),
            wins,
            draws,
            losses,
            score: (decided >= FEWEST_GAMES)
                .then(|| (2 * wins + draws) as f64 / (2 * decided) as f64),
            replies: branches(&after(position, played), ply + 1, &games, side, fewest),
        }
    };
    let common =
        next.into_group_map().into_iter().filter(|it| ply < DEEPEST && it.1.len() >= fewest);
    common.map(branch).sorted_by(|a, b| (b.games, &a.uci).cmp(&(a.games, &b.uci))).collect()
}

impl Openings {
    pub(super) fn of(subject: &Subject) -> Self {
        let [white, black] = Color::ALL.map(|side| {
            let games = subject.games.iter().filter(|it| it.0 == side).map(|it| &it.1.record);
            let games: Vec<_> = games.filter(|game| game.setup.is_none()).collect();
            branches(&Chess::default(), 0, &games, side, (games.len() / RAREST).max(2))
        });
        Self { white, black }
    }
}

impl Branch {
    /// The moves from here that all its games share, as in `1... c5`, `2. Nf3`, `d6`; and the last of them.
    pub(crate) fn stem(&self) -> (Vec<String>, &Self) {
        let (mut words, mut last) = (vec![self.san.clone()], self);
        while let [only] = &last.replies[..]
            && only.games == self.games
        {
            words.extend(only.san.rsplit("... ").next().map(String::from));
            last = only;
        }
        (words, last)
    }
}
