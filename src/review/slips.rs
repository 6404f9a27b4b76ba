//! From moves that a quick look objects to, the mistakes that are worth learning.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use shakmaty::Move;
use shakmaty::zobrist::Zobrist64;

use super::mistake::Suspect;
use super::{Annotator, Mistake, Subject};
use crate::chess::Line;
use crate::chess::notation::numbered_line;
use crate::play::MISTAKE;

/// Within these plies, so small a loss counts if it comes again.
pub const OPENING_PLIES: usize = 30;
pub const INACCURACY: f64 = 5.0;
/// Above the bar for a mistake, so that a deeper search still would find one.
const SURE_MISTAKE: f64 = 14.0;
const MOST_MISPLAYED: usize = 5;

/// A position of the opening in which the player has gone wrong more than once.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Misplayed {
    /// One way to it, as in `1. e4 c5`.
    pub moves: String,
    /// The games in which they had to move there.
    pub reached: usize,
    /// Those in which they lost 5% or more.
    pub misplayed: usize,
    /// The wrong move that has cost them most there.
    pub mistake: Mistake,
}

/// A move that a quick look objects to.
pub struct Slip {
    pub game: usize,
    pub ply: usize,
    pub position: Zobrist64,
    pub played: Move,
    pub loss: f64,
    pub worth: f64,
}

/// Slips with the same key together, the group with the greatest sum first.
fn grouped<'a, K: std::hash::Hash + Eq>(
    slips: impl IntoIterator<Item = &'a Slip>,
    key: impl Fn(&Slip) -> K,
    value: impl Fn(&Slip) -> f64,
) -> Vec<Vec<&'a Slip>> {
    let groups = slips.into_iter().into_group_map_by(|it| key(it)).into_values();
    let sum = |group: &[&Slip]| group.iter().map(|it| value(it)).sum::<f64>();
    let in_order = groups.sorted_by_key(|group| (group[0].game, group[0].ply));
    in_order.sorted_by(|a, b| sum(b).total_cmp(&sum(a))).collect()
}

fn suspect(same: &[&Slip]) -> Suspect {
    Suspect { games: same.iter().map(|it| it.game).collect(), ply: same[0].ply }
}

/// The first `wanted` that are confirmed. They are tried in rounds, so that the cores change nothing.
fn first_confirmed<C: Sync, T: Send>(
    mut candidates: &[C],
    wanted: usize,
    confirm: impl Fn(&C) -> Result<Option<T>> + Sync + Send,
) -> Result<Vec<T>> {
    let mut found = vec![];
    while found.len() < wanted && !candidates.is_empty() {
        let round;
        (round, candidates) =
            candidates.split_at((wanted - found.len()).max(2).min(candidates.len()));
        let confirmed: Vec<_> =
            round.par_iter().with_max_len(1).map(&confirm).collect::<Result<_>>()?;
        found.extend(confirmed.into_iter().flatten());
    }
    found.truncate(wanted);
    Ok(found)
}

pub fn mistakes(
    annotator: &Annotator,
    subject: &Subject,
    slips: &[Slip],
    top: usize,
) -> Result<Vec<Mistake>> {
    let mut groups = grouped(slips, |it| (it.position, it.played), |it| it.worth);
    groups.retain(|same| same.iter().any(|it| it.loss >= MISTAKE));
    let confirm =
        |same: &Vec<&Slip>| Mistake::confirmed(annotator, subject, &suspect(same), SURE_MISTAKE);
    // The deep search changes the order a little.
    let mut found = first_confirmed(&groups, top.saturating_add(top / 4), confirm)?;
    found.sort_by(|a, b| b.worth.total_cmp(&a.worth));
    found.truncate(top);
    Ok(found)
}

pub fn misplayed(
    annotator: &Annotator,
    subject: &Subject,
    slips: &[Slip],
) -> Result<Vec<Misplayed>> {
    let games = |here: &[&Slip]| here.iter().map(|it| it.game).dedup().count();
    let early = slips.iter().filter(|it| it.ply < OPENING_PLIES);
    let mut positions = grouped(early, |it| it.position, |it| it.loss);
    positions.retain(|here| games(here) > 1);
    let mut reached: HashMap<_, _> = positions.iter().map(|here| (here[0].position, 0)).collect();
    for (side, game) in &subject.games {
        let record = &game.record;
        let line =
            Line::new(record.start(), &record.moves[..record.moves.len().min(OPENING_PLIES)]);
        let own = (0..line.moves().len()).filter(|&ply| record.mover(ply) == *side);
        for position in own.map(|ply| line.hash_at(ply)).collect::<HashSet<_>>() {
            reached.entry(position).and_modify(|count| *count += 1);
        }
    }
    first_confirmed(&positions, MOST_MISPLAYED, |here| {
        let worst = suspect(&grouped(here.iter().copied(), |it| it.played, |it| it.loss)[0]);
        let record = &subject.games[worst.games[0]].1.record;
        Ok(Mistake::confirmed(annotator, subject, &worst, INACCURACY)?.map(|mistake| Misplayed {
            moves: numbered_line(&record.start(), &record.moves[..worst.ply]),
            reached: reached[&here[0].position],
            misplayed: games(here),
            mistake,
        }))
    })
}
