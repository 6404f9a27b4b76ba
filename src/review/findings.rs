//! All that one player's games show.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use itertools::{Itertools, izip};
use rayon::prelude::*;
use serde::Serialize;
use shakmaty::Move;
use shakmaty::zobrist::Zobrist64;

use super::mistake::{STEP_UP, Suspect, worth, wrong_moves};
use super::peers::{Observation, Peers, observations};
use super::{
    Annotator, Departure, LeftBy, Mistake, Openings, PeerRow, RatingSource, Repertoire, Subject,
};
use crate::base::Progress;
use crate::chess::notation::numbered_line;
use crate::chess::{Line, Side};
use crate::data::Tally;
use crate::model::known_rating;
use crate::play::MISTAKE;
use crate::predict::Cursor;

const GAMES_AT_ONCE: usize = 64;
/// Within these plies, so small a loss counts if it comes again.
const OPENING_PLIES: usize = 30;
const INACCURACY: f64 = 5.0;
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
    /// Those in which they lost five points or more.
    pub misplayed: usize,
    /// The wrong move that has cost them most there.
    pub mistake: Mistake,
}

/// What a player should work on.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Review {
    /// As the games spell the name.
    pub player: String,
    /// The median of their games'. Each game is judged by its own, unless one was given.
    pub rating: u16,
    /// The nearest to it that the model knows, from 600 to 2900.
    pub rating_used: u16,
    /// Where it comes from.
    pub rating_from: RatingSource,
    /// Those that were reviewed.
    pub games: usize,
    /// The most worth learning first.
    pub mistakes: Vec<Mistake>,
    /// Their losses beside those of people of their rating.
    pub peers: Vec<PeerRow>,
    /// Their commonest lines.
    pub openings: Openings,
    /// The costliest first.
    pub misplayed: Vec<Misplayed>,
    /// For each game that was in the repertoire, if one was given.
    pub repertoire: Option<Vec<Departure>>,
}

/// A move that the first pass objects to.
struct Slip {
    game: usize,
    ply: usize,
    position: Zobrist64,
    played: Move,
    loss: f64,
    worth: f64,
}

fn first_pass(
    annotator: &Annotator,
    subject: &Subject,
    game: usize,
) -> Result<(Vec<Observation>, Vec<Slip>)> {
    let (side, numbered) = &subject.games[game];
    let line = Line::of_game(&numbered.record);
    let own = (subject.skipped_plies..line.moves().len())
        .filter(|&ply| numbered.record.mover(ply) == *side);
    let (own, condition) = (own.collect_vec(), subject.condition(game, 0).1);
    let predictions = Cursor::new(&annotator.model, condition).at_plies(&line, &own)?;
    let mut judged = annotator.game(&line, condition, &own, &predictions)?;
    let observed = judged.iter().flat_map(|it| observations(&line, it)).collect();
    judged.retain(|it| {
        let bar = if it.ply < OPENING_PLIES { INACCURACY } else { MISTAKE };
        it.judgement.loss() >= bar && it.judgement.cost() > 0.0
    });
    let plies: Vec<_> = judged.iter().map(|it| it.ply).collect();
    let (stronger_rating, stronger) = subject.condition(game, STEP_UP);
    let stronger = Cursor::new(&annotator.model, stronger).at_plies(&line, &plies)?;
    let slips = izip!(judged, stronger).map(|(it, stronger)| {
        let wrong = wrong_moves(&it.survey, &it.judgement);
        let peers = wrong.iter().map(|&played| it.survey.of(played).probability).sum();
        Slip {
            game,
            ply: it.ply,
            position: line.hash_at(it.ply),
            played: line.moves()[it.ply],
            loss: it.judgement.loss(),
            worth: worth(
                &it.judgement,
                [peers, it.survey.share_of(&wrong, &stronger, stronger_rating)],
            ),
        }
    });
    Ok((observed, slips.unique_by(|it| (it.position, it.played)).collect()))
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

fn mistakes(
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

fn misplayed(annotator: &Annotator, subject: &Subject, slips: &[Slip]) -> Result<Vec<Misplayed>> {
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

impl Review {
    pub(super) fn new(
        annotator: &Annotator,
        subject: &Subject,
        repertoire: Option<&Repertoire>,
        top: usize,
    ) -> Result<Self> {
        let (mut peers, mut slips, done) = (Peers::default(), vec![], AtomicU64::new(0));
        let games = subject.games.len();
        annotator.monitor.report(Progress::Total(games as u64));
        for first in (0..games).step_by(GAMES_AT_ONCE) {
            let pass = |game| {
                let found = first_pass(annotator, subject, game)?;
                annotator.monitor.report(Progress::Done(done.fetch_add(1, Relaxed) + 1));
                Ok(found)
            };
            let part = (first..games.min(first + GAMES_AT_ONCE)).into_par_iter();
            let found: Vec<_> = part.map(pass).collect::<Result<_>>()?;
            for (game, (observed, slipped)) in (first..).zip(found) {
                peers.add(game, &observed);
                slips.extend(slipped);
            }
        }
        let departures = |repertoire: &Repertoire| {
            subject
                .games
                .iter()
                .filter_map(|(side, game)| repertoire.departure(*side, game))
                .collect()
        };
        let (mistakes, misplayed) = rayon::join(
            || mistakes(annotator, subject, &slips, top),
            || misplayed(annotator, subject, &slips),
        );
        Ok(Self {
            player: subject.name.clone(),
            rating: subject.rating,
            rating_used: known_rating(subject.rating),
            rating_from: subject.rating_from,
            games,
            mistakes: mistakes?,
            peers: peers.rows(),
            openings: Openings::of(subject),
            misplayed: misplayed?,
            repertoire: repertoire.map(departures),
        })
    }

    /// A sentence on the games and their rating.
    pub fn summary(&self, tally: &Tally) -> String {
        let Self { games, rating, rating_used, .. } = self;
        let limit = match rating == rating_used {
            true => String::new(),
            false => format!(
                " They are set beside players of {rating_used}, the nearest rating that the model knows."
            ),
        };
        let plural = if *games == 1 { "" } else { "s" };
        let source = if self.rating_from == RatingSource::Moves {
            ", as estimated from the moves"
        } else {
            ""
        };
        let skipped = tally.reasons();
        let skipped = if skipped.is_empty() { skipped } else { format!(" Skipped: {skipped}.") };
        format!("{games} game{plural} at a rating of {rating}{source}.{limit}{skipped}")
    }

    /// Sentences on who left the repertoire, if one was given.
    pub fn repertoire_summary(&self) -> Option<String> {
        let counts = self.repertoire.as_ref()?.iter().counts_by(|it| (it.color, it.left_by));
        let sentence = |color| {
            let [player, opponent, nobody] = [LeftBy::Player, LeftBy::Opponent, LeftBy::Nobody]
                .map(|who| counts.get(&(color, who)).copied().unwrap_or(0));
            let games = player + opponent + nobody;
            (games > 0).then(|| format!("With {color}, the player left it in {player} of {games} games, and the opponent in {opponent}."))
        };
        let sentences = [Side::White, Side::Black].into_iter().filter_map(sentence).join(" ");
        Some(if counts.is_empty() { "No game was in it.".into() } else { sentences })
    }

    /// Those departures from the repertoire that someone made, each once with its games, commonest first.
    pub fn departures(&self) -> Vec<(&Departure, Vec<usize>)> {
        let mut same: BTreeMap<_, (&Departure, Vec<_>)> = BTreeMap::new();
        for it in self.repertoire.iter().flatten().filter(|it| it.left_by != LeftBy::Nobody) {
            same.entry((it.left_by, &it.moves, &it.played)).or_insert((it, vec![])).1.push(it.game);
        }
        same.into_values().sorted_by_key(|it| (std::cmp::Reverse(it.1.len()), it.0.game)).collect()
    }
}
