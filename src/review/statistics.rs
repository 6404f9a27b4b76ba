//! What one game says of a player's habits, beside what the model expects in the same positions.

use std::collections::BTreeMap;

use anyhow::Result;
use itertools::{Itertools, izip};
use shakmaty::{Chess, Move, Position};

use super::annotator::JudgedMove;
use super::judgement::DECIDED;
use super::tactic::{Spoils, Tactic, played_out, settled};
use super::{Annotator, Subject, Topic};
use crate::chess::{GameResult, Line, Motif, after};
use crate::model::Distribution;
use crate::play::{MISTAKE, Survey, Surveyed, chances};
use crate::predict::Cursor;
use crate::search::Pv;

/// A move is easy if people so seldom go wrong there, and hard if so often.
const EASY: f64 = 0.02;
const HARD: f64 = 0.2;

/// How often one kind of mistake was made.
#[derive(Clone, Copy, Default)]
pub struct Count {
    pub seen: u32,
    /// Of the player's peers.
    pub expected: f64,
    /// Of the network without its correction, which errs more.
    pub at_most: f64,
    /// Where it was seen.
    pub first_ply: Option<usize>,
}

/// Over some moves.
#[derive(Clone, Copy, Default)]
pub struct Sum {
    pub moves: u32,
    pub own: f64,
    pub expected: f64,
}

impl Sum {
    fn add(&mut self, own: f64, expected: f64) {
        *self =
            Self { moves: self.moves + 1, own: self.own + own, expected: self.expected + expected };
    }

    /// For each move. `None` without any.
    pub fn excess(&self) -> Option<f64> {
        (self.moves > 0).then(|| (self.own - self.expected) / f64::from(self.moves))
    }
}

#[derive(Default)]
pub struct Statistics {
    /// By [`Topic::Missed`] or [`Topic::Allowed`].
    pub motifs: BTreeMap<(Topic, Motif), Count>,
    /// Of winning chances, beside those of one rating for all games, so that months compare.
    pub losses: Sum,
    /// ln(1 + seconds), on easy moves and on hard ones.
    pub times: [Sum; 2],
    /// The ply of the hard move that got the least of its usual time, and the logarithm of that share.
    pub hastiest: Option<(usize, f64)>,
    /// If the player stood won for two moves running: the ply, and the chance that their peers win from there.
    pub when_won: Option<(usize, f64)>,
}

/// By which the side that moves at ply `first` wins something.
fn motif(position: &Chess, lead_in: Option<Move>, variation: &Pv, first: usize) -> Option<Motif> {
    let sign = 1 - 2 * first as i32;
    let whole = played_out(position, &variation.moves);
    let (moves, gain) = settled(position, &whole);
    let is_mate = variation.score.mate_in().is_some_and(|it| sign * it > 0);
    if moves.len() <= first || !(is_mate || sign * gain > 0) {
        return None;
    }
    let (start, lead_in) = match first {
        0 => (position.clone(), lead_in),
        _ => (after(position, moves[0]), Some(moves[0])),
    };
    Tactic::of(&start, lead_in, &moves[first..], &Spoils::of(moves, first))
        .map(|it| family(it.motif))
}

/// Rare motifs count with their kin, and longer mates as one.
pub fn family(motif: Motif) -> Motif {
    match motif {
        Motif::DoubleCheck => Motif::DiscoveredAttack,
        Motif::SmotheredMate => Motif::MateIn2,
        other => other.min(Motif::MateIn2),
    }
}

impl Statistics {
    fn add_motifs(&mut self, (line, ply): (&Line, usize), survey: &Survey, network: &Distribution) {
        let (position, played) = (line.position_at(ply), line.moves()[ply]);
        let lead_in = ply.checked_sub(1).map(|last| line.moves()[last]);
        let missed = motif(position, lead_in, survey.best(), 0);
        for (it, &unchecked) in izip!(&survey.moves, &network.probabilities) {
            let Surveyed { variation, loss, probability } = it;
            if *loss < MISTAKE {
                continue;
            }
            for (topic, motif) in
                [(Topic::Missed, missed), (Topic::Allowed, motif(position, None, variation, 1))]
            {
                let Some(motif) = motif else { continue };
                let count = self.motifs.entry((topic, motif)).or_default();
                count.seen += u32::from(variation.moves[0] == played);
                count.first_ply = count.first_ply.or((count.seen > 0).then_some(ply));
                count.expected += probability;
                count.at_most += f64::from(unchecked);
            }
        }
    }

    /// From all the player's moves in one of their games.
    pub fn of(
        annotator: &Annotator,
        (subject, game): (&Subject, usize),
        judged: &[JudgedMove],
    ) -> Result<Self> {
        let (record, condition) = (&subject.games[game].1.record, subject.condition(game, 0).1);
        let (line, plies) = (Line::of_game(record), judged.iter().map(|it| it.ply).collect_vec());
        let predict = |condition| {
            Cursor::new(&annotator.model.unthinking(), condition).at_plies(&line, &plies)
        };
        let (network, yardstick) =
            (predict(condition)?, predict(condition.rating(subject.rating))?);
        let (mut statistics, mut was_won) = (Self::default(), false);
        for (JudgedMove { ply, survey, .. }, network, yardstick) in
            izip!(judged, &network, &yardstick)
        {
            statistics.add_motifs((&line, *ply), survey, network);
            statistics.losses.add(
                survey.of(line.moves()[*ply]).loss,
                survey.expected_of(yardstick, |it| it.loss),
            );
            let risk = survey.chance_of_losing(MISTAKE);
            if let Some((seconds, expected)) = record.thinking_time(*ply).zip(network.thinking_time)
                && !(EASY..HARD).contains(&risk)
            {
                let (own, usual) = (libm::log1p(seconds.into()), expected.mean_log());
                statistics.times[usize::from(risk >= HARD)].add(own, usual);
                if risk >= HARD && statistics.hastiest.is_none_or(|it| own - usual < it.1) {
                    statistics.hastiest = Some((*ply, own - usual));
                }
            }
            let is_won = chances(survey.best().score) >= 100.0 - DECIDED;
            if std::mem::replace(&mut was_won, is_won) && is_won && statistics.when_won.is_none() {
                let win = GameResult::won_by(line.position_at(*ply).turn());
                statistics.when_won = network.outcome.map(|it| (*ply, it[win as usize].into()));
            }
        }
        Ok(statistics)
    }
}
