//! What a person has played and faced in the opening.

use std::collections::HashMap;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use shakmaty::Move;
use shakmaty::zobrist::Zobrist64;

use crate::chess::{Date, Line};
use crate::data::pgn::date_text;
use crate::review::judgement::Judgement;
use crate::review::slips::{INACCURACY, OPENING_PLIES, Slip};
use crate::review::{Annotator, Numbered, Subject};

/// No line goes further.
pub const DEEPEST: usize = 40;
/// Of their commonest moves, so many are searched for faults.
const MOST_SEARCHED: usize = 1000;

/// A person's own games with one move, or with one position.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Experience {
    /// By whatever order of moves its position arose.
    pub games: usize,
    /// Theirs, from 0 to 1. `None` without a result.
    pub score: Option<f64>,
    /// As in `2024.05.17`.
    pub last_played: Option<String>,
}

impl Experience {
    /// As in `12 games, scoring 54%, last on 2024.05.17`.
    pub fn describe(&self) -> String {
        let games = match self.games {
            0 => "in none of their games".into(),
            1 => "1 game".into(),
            count => format!("{count} games"),
        };
        let score = self.score.map(|it| format!("scoring {:.0}%", 100.0 * it));
        let last = self.last_played.as_ref().map(|it| format!("last on {it}"));
        [games].into_iter().chain(score).chain(last).join(", ")
    }
}

pub struct History<'a> {
    subject: &'a Subject,
    /// The games with a move, each with the ply at which it first came.
    moves: HashMap<(Zobrist64, Move), Vec<(usize, usize)>>,
    /// The games that a move has brought to a position.
    arrivals: HashMap<Zobrist64, Vec<usize>>,
}

impl<'a> History<'a> {
    pub fn of(subject: &'a Subject) -> Self {
        let opening = |(_, Numbered { record, .. }): &(_, Numbered)| {
            Line::new(record.start(), &record.moves[..record.moves.len().min(DEEPEST)])
        };
        let lines = subject.games.iter().map(opening).collect_vec();
        let moves = lines.iter().enumerate().flat_map(|(game, line)| {
            let each = line.moves().iter().enumerate();
            each.map(move |(ply, &it)| ((line.hash_at(ply), it), (game, ply))).unique_by(|it| it.0)
        });
        let arrivals = lines.iter().enumerate().flat_map(|(game, line)| {
            (1..=line.moves().len()).map(move |ply| (line.hash_at(ply), game)).unique()
        });
        Self { subject, moves: moves.into_group_map(), arrivals: arrivals.into_group_map() }
    }

    /// The index of the move in each game that has reached the position, the latest first.
    pub fn visits(&self, position: Zobrist64, moves: &[Move]) -> Vec<usize> {
        let games = |(index, &played): (usize, &Move)| {
            self.moves.get(&(position, played)).into_iter().flatten().map(move |it| (index, it.0))
        };
        let by_date = moves
            .iter()
            .enumerate()
            .flat_map(games)
            .sorted_by_key(|it| (self.subject.games[it.1].1.record.info.when(), it.1));
        by_date.rev().map(|it| it.0).collect()
    }

    pub fn with_move(&self, position: Zobrist64, played: Move) -> Experience {
        self.experience(self.moves.get(&(position, played)).into_iter().flatten().map(|it| it.0))
    }

    pub fn with_position(&self, position: Zobrist64) -> Experience {
        self.experience(self.arrivals.get(&position).into_iter().flatten().copied())
    }

    fn experience(&self, indices: impl Iterator<Item = usize> + Clone) -> Experience {
        let games = || indices.clone().map(|it| &self.subject.games[it]);
        let lost = games()
            .filter_map(|(side, game)| Some(game.record.info.result?.index_for(*side)))
            .collect_vec();
        Experience {
            games: games().count(),
            score: (!lost.is_empty())
                .then(|| 1.0 - lost.iter().sum::<usize>() as f64 / (2 * lost.len()) as f64),
            last_played: games()
                .map(|it| it.1.record.info.date)
                .max()
                .filter(|&it| it != Date::default())
                .map(date_text),
        }
    }

    /// Among the moves that they have made more than once.
    pub fn slips(&self, annotator: &Annotator) -> Result<Vec<Slip>> {
        let is_theirs = |&(game, ply): &(usize, usize)| {
            let (side, game) = &self.subject.games[game];
            ply < OPENING_PLIES && game.record.mover(ply) == *side
        };
        let habits = self.moves.iter().filter(|(_, games)| games.len() > 1 && is_theirs(&games[0]));
        let habits = habits
            .sorted_by_key(|it| (std::cmp::Reverse(it.1.len()), it.1[0]))
            .take(MOST_SEARCHED)
            .collect_vec();
        let judge = |&(&(position, played), games): &(_, &Vec<(usize, usize)>)| {
            let (line, ply) = (Line::of_game(&self.subject.games[games[0].0].1.record), games[0].1);
            let judged = annotator
                .analyse((&line, ply), |it| Judgement::searched(it, played, annotator.nodes))?;
            let (loss, worth) = (judged.loss(), judged.cost());
            let slips =
                games.iter().map(|&(game, ply)| Slip { game, ply, position, played, loss, worth });
            Ok(slips.filter(|_| loss >= INACCURACY && worth > 0.0).collect_vec())
        };
        let slips: Vec<_> = habits.par_iter().map(judge).collect::<Result<_>>()?;
        Ok(slips.into_iter().flatten().sorted_by_key(|it| (it.game, it.ply)).collect())
    }
}
