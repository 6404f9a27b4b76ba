//! All that one player's games show.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;
use itertools::{Itertools, izip};
use rayon::prelude::*;
use serde::Serialize;

use super::finding::confirm;
use super::findings::{findings, months};
use super::mistake::{STEP_UP, worth, wrong_moves};
use super::peers::{Observation, Peers, observations};
use super::slips::{INACCURACY, OPENING_PLIES, Slip, misplayed, mistakes};
use super::statistics::Statistics;
use super::{
    Annotator, Departure, Finding, LeftBy, Misplayed, Mistake, Month, Openings, PeerRow,
    RatingSource, Repertoire, Span, Subject,
};
use crate::base::Progress;
use crate::chess::{Line, Side};
use crate::data::Tally;
use crate::model::known_rating;
use crate::play::MISTAKE;
use crate::predict::Cursor;

const GAMES_AT_ONCE: usize = 64;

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
    /// When they were played, and how many earlier ones were left out.
    #[serde(flatten)]
    pub span: Span,
    /// At most five things that chance does not explain, the surest first.
    pub findings: Vec<Finding>,
    /// The most worth learning first.
    pub mistakes: Vec<Mistake>,
    /// Their losses beside those of people of their rating.
    pub peers: Vec<PeerRow>,
    /// Their losses in each month that has games, the earliest first.
    pub months: Vec<Month>,
    /// Their commonest lines.
    pub openings: Openings,
    /// The costliest first.
    pub misplayed: Vec<Misplayed>,
    /// For each game that was in the repertoire, if one was given.
    pub repertoire: Option<Vec<Departure>>,
}

fn first_pass(
    annotator: &Annotator,
    subject: &Subject,
    game: usize,
) -> Result<(Vec<Observation>, Statistics, Vec<Slip>)> {
    let (side, numbered) = &subject.games[game];
    let line = Line::of_game(&numbered.record);
    let own = (subject.skipped_plies..line.moves().len())
        .filter(|&ply| numbered.record.mover(ply) == *side);
    let (own, condition) = (own.collect_vec(), subject.condition(game, 0).1);
    let predictions = Cursor::new(&annotator.model, condition).at_plies(&line, &own)?;
    let mut judged = annotator.game(&line, condition, &own, &predictions)?;
    let observed = judged.iter().flat_map(|it| observations(&line, it)).collect();
    let statistics = Statistics::of(annotator, (subject, game), &judged)?;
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
    Ok((observed, statistics, slips.unique_by(|it| (it.position, it.played)).collect()))
}

impl Review {
    pub(super) fn new(
        annotator: &Annotator,
        subject: &Subject,
        repertoire: Option<&Repertoire>,
        top: usize,
    ) -> Result<Self> {
        let (mut peers, mut slips, done) = (Peers::default(), vec![], AtomicU64::new(0));
        let (games, mut statistics) = (subject.games.len(), vec![]);
        annotator.monitor.report(Progress::Total(games as u64));
        for first in (0..games).step_by(GAMES_AT_ONCE) {
            let pass = |game| {
                let found = first_pass(annotator, subject, game)?;
                annotator.monitor.report(Progress::Done(done.fetch_add(1, Relaxed) + 1));
                Ok(found)
            };
            let part = (first..games.min(first + GAMES_AT_ONCE)).into_par_iter();
            let found: Vec<_> = part.map(pass).collect::<Result<_>>()?;
            for (game, (observed, seen, slipped)) in (first..).zip(found) {
                peers.add(game, &observed);
                statistics.push(seen);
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
        let mut findings = findings(subject, &statistics);
        confirm(annotator, subject, &mut findings)?;
        Ok(Self {
            player: subject.name.clone(),
            rating: subject.rating,
            rating_used: known_rating(subject.rating),
            rating_from: subject.rating_from,
            games,
            span: subject.span.clone(),
            findings,
            mistakes: mistakes?,
            months: months(subject, &statistics),
            peers: peers.rows(),
            openings: Openings::of(subject),
            misplayed: misplayed?,
            repertoire: repertoire.map(departures),
        })
    }

    /// A sentence on the games and their rating.
    pub fn summary(&self, tally: &Tally) -> String {
        let Self { games, span, rating, rating_used, .. } = self;
        let limit = match rating == rating_used {
            true => String::new(),
            false => format!(
                " They are set beside players of {rating_used}, the nearest rating that the model knows."
            ),
        };
        let source = if self.rating_from == RatingSource::Moves {
            ", as estimated from the moves"
        } else {
            ""
        };
        format!(
            "{}, at a rating of {rating}{source}.{limit}{}",
            span.describe(*games),
            tally.other_skips()
        )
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
