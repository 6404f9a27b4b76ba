//! A position's likeliest moves, as the correction reads them. The file's version covers all of it.

use anyhow::Result;
use itertools::Itertools;
use shakmaty::{Chess, Move, Position};

use crate::chess::{Line, after, ply_number};
use crate::model::{Condition, Distribution};
use crate::search::{Pv, RawScore, Request, ShortSearch, StopRules};

/// So many of the likeliest moves are searched, if they have this probability.
const MOST_LIKELY: usize = 6;
const PLAUSIBLE: f32 = 0.012;
/// No search would change a prediction as sure as this by much.
const SURE: f32 = 0.985;
/// No iteration is begun after so many nodes: for the likely moves together, and for the others.
const LIKELY_NODES: u64 = 1000;
const OTHER_NODES: u64 = 250;
/// Beyond this, more centipawns mean nothing.
const DECIDED: i32 = 2000;

/// The places on the list: the likely moves, the search's best of the others, and all the rest.
const PLACES: usize = MOST_LIKELY + 2;
/// Quiet, a capture, a check, or both; or no move.
const KINDS: usize = 5;
pub const IDS_PER_ROW: usize = 4;
pub const IDS: usize = PLACES + 7 * KINDS + 2 * KINDS * KINDS + 16;
const OWN_VALUES: usize = 20;
const SHARED_VALUES: usize = 16;
pub const VALUES: usize = OWN_VALUES + SHARED_VALUES;

/// A row for each move that was searched, and one for all the others if there are any.
pub struct Shortlist {
    /// Where each of those moves is in the prediction.
    pub(super) indices: Vec<usize>,
    pub(super) ids: Vec<u16>,
    pub(super) values: Vec<f32>,
    /// The logarithm of each row's probability.
    pub(super) priors: Vec<f32>,
}

/// From -1 to 1, and a half at `unit`.
fn squashed(value: f32, unit: f32) -> f32 {
    value / (unit + value.abs())
}

fn centipawns(score: RawScore) -> f32 {
    score.0.clamp(-DECIDED, DECIDED) as f32
}

/// From -1 to 1.
fn chances(centipawns: f32) -> f32 {
    RawScore(centipawns as i32).winning_chances() as f32 / 50.0 - 1.0
}

/// Each of `likely` in its order, then the best of `others` if there are any; and their scores after
/// the first iteration, the second, the last but one, and the last.
fn searched(line: &Line, likely: &[Move], others: &[Move]) -> Result<(Vec<Pv>, Vec<[f32; 4]>)> {
    let stages = |scores: Vec<RawScore>| {
        let last = scores.len() - 1;
        [0, 1, last.saturating_sub(1), last].map(|index| centipawns(scores[index.min(last)]))
    };
    ShortSearch::run(Request::new(line, StopRules::default()), |search| {
        let mut found = search.iterations(likely, likely.len(), LIKELY_NODES);
        found.sort_by_key(|it| likely.iter().position(|&other| other == it.0.moves[0]));
        if !others.is_empty() {
            found.extend(search.iterations(others, 1, OTHER_NODES));
        }
        found.into_iter().map(|(pv, scores)| (pv, stages(scores))).unzip()
    })
}

/// What kind of line the search expects: people see forcing ones.
fn ids(place: usize, position: &Chess, line: &[Move], depth: u32) -> [u16; IDS_PER_ROW] {
    let (mut position, mut kinds) = (position.clone(), [KINDS - 1; 3]);
    for (kind, &played) in kinds.iter_mut().zip(line) {
        position = after(&position, played);
        *kind = usize::from(played.is_capture()) + 2 * usize::from(position.is_check());
    }
    let role = line.first().map_or(0, |played| played.role() as usize);
    let is_taken = usize::from(matches!(line, [own, reply, ..] if own.to() == reply.to()));
    let ids = [
        place,
        PLACES + role * KINDS + kinds[0],
        PLACES + 7 * KINDS + (is_taken * KINDS + kinds[1]) * KINDS + kinds[2],
        IDS - 16 + depth.min(15) as usize,
    ];
    ids.map(|id| id as u16)
}

/// Who is to move, with what time, and how the game stands.
fn circumstances(
    (line, ply): (&Line, usize),
    condition: &Condition,
    prediction: &Distribution,
    best: f32,
) -> [f32; SHARED_VALUES] {
    let position = line.position_at(ply);
    let (mover, condition) = (position.turn(), condition.for_mover(position.turn()));
    let rating =
        condition.ratings[mover].map(|it| (f32::from(it.clamp(600, 2900)) - 1700.0) / 400.0);
    let seconds = condition.time_control.map(|time| time.seconds().clamp(15.0, 7200.0));
    let expected =
        prediction.outcome.map(|[white, _, black]| (white - black) * mover.fold_wb(1.0, -1.0));
    [
        rating.is_some().into(),
        rating.unwrap_or(0.0),
        rating.map_or(0.0, |it| (it - 0.5).max(0.0)),
        seconds.is_some().into(),
        seconds.map_or(0.0, |it| libm::logf(it / 400.0) / 1.5),
        seconds.and(line.clock(ply)).map_or(0.0, |it| 1.0 - squashed(it, 20.0)),
        prediction.thinking_time.map_or(0.0, |it| it.mean_log() as f32 - 1.5),
        condition.early.into(),
        chances(best),
        chances(best).abs(),
        squashed(best, 100.0),
        expected.map_or(0.0, |it| 2.0 * (it - chances(best))),
        prediction.entropy() as f32 / 2.0 - 1.0,
        position.board().occupied().count() as f32 / 10.0 - 2.0,
        (1.0 - ply_number(position) as f32 / 24.0).max(0.0),
        position.is_check().into(),
    ]
}

impl Shortlist {
    /// `None` where there is nothing to correct.
    pub fn new(
        (line, ply): (&Line, usize),
        condition: &Condition,
        prediction: &Distribution,
    ) -> Result<Option<Self>> {
        let Distribution { moves, probabilities, .. } = prediction;
        let mut order: Vec<_> = (0..moves.len()).collect();
        order.sort_by(|&a, &b| probabilities[b].total_cmp(&probabilities[a]));
        if order.len() < 2 || probabilities[order[0]] >= SURE {
            return Ok(None);
        }
        let plausible = probabilities.iter().filter(|&&it| it >= PLAUSIBLE).count();
        let ranked = order.iter().map(|&index| moves[index]).collect_vec();
        let (likely, others) = ranked.split_at(plausible.clamp(1, MOST_LIKELY));
        let (probed, stages) = searched(&line.for_search(ply), likely, others)?;
        let index_of = |it: &Pv| moves.iter().position(|&legal| legal == it.moves[0]);
        let indices = probed.iter().filter_map(index_of).collect_vec();

        let weighed = || stages.iter().zip(indices.iter().map(|&index| probabilities[index]));
        let mass: f32 = weighed().map(|it| it.1).sum();
        let best: [f32; 4] =
            std::array::from_fn(|stage| stages.iter().map(|it| it[stage]).fold(f32::MIN, f32::max));
        // What people are expected to get, which a rare good move does not shift.
        let usual: [f32; 4] = std::array::from_fn(|stage| {
            weighed().map(|(scores, prior)| prior * chances(scores[stage])).sum::<f32>() / mass
        });
        let shared = circumstances((line, ply), condition, prediction, best[3]);

        let position = line.position_at(ply);
        let mut list =
            Self { indices: indices.clone(), ids: vec![], values: vec![], priors: vec![] };
        let mut add = |ids: [u16; IDS_PER_ROW], prior: f32, searched: [f32; OWN_VALUES - 2]| {
            list.ids.extend(ids);
            list.priors.push(libm::logf(prior));
            list.values.extend([prior, 1.0 + libm::logf(prior).max(-10.0) / 3.0]);
            list.values.extend(searched.into_iter().chain(shared));
        };
        for (place, (found, (scores, prior))) in probed.iter().zip(weighed()).enumerate() {
            let gain = |stage: usize| chances(scores[stage]) - usual[stage];
            let loss = |stage: usize, unit| squashed(best[stage] - scores[stage], unit);
            let mate = found.score.mate_in().map_or(0.0, |moves| 1.0 / moves as f32);
            let searched = [
                loss(0, 60.0),
                loss(1, 60.0),
                loss(2, 60.0),
                loss(3, 15.0),
                loss(3, 60.0),
                loss(3, 300.0),
                squashed(gain(0), 0.1),
                squashed(gain(1), 0.1),
                squashed(gain(2), 0.1),
                squashed(gain(3), 0.03),
                squashed(gain(3), 0.1),
                2.0 * gain(3),
                squashed(scores[3] - scores[0], 80.0),
                chances(scores[3]),
                (scores[3] == best[3]).into(),
                (scores[3] == 0.0).into(),
                mate.clamp(0.0, 1.0),
                mate.clamp(-1.0, 0.0),
            ];
            let place = if place < likely.len() { place } else { MOST_LIKELY };
            add(ids(place, position, &found.moves, found.depth), prior, searched);
        }
        if indices.len() < moves.len() {
            let rest = (0..moves.len()).filter(|index| !indices.contains(index));
            add(
                ids(PLACES - 1, position, &[], 0),
                rest.map(|it| probabilities[it]).sum(),
                [0.0; _],
            );
        }
        Ok(Some(list))
    }

    /// The row that stands for a move of the prediction.
    pub fn row_of(&self, index: usize) -> usize {
        self.indices.iter().position(|&it| it == index).unwrap_or(self.indices.len())
    }

    /// In nats.
    pub fn cost(&self, row: usize) -> f32 {
        -self.priors[row]
    }
}
