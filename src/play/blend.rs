//! The model's prior, corrected by a search: each move's chance is prior × exp(score / λ).

use itertools::izip;
use shakmaty::{Chess, Move};

use super::conduct::Conduct;
use super::{Skill, hanging};
use crate::model::Distribution;
use crate::predict::Tilt;
use crate::search::ShortSearch;

/// The moves with this much of the prior are searched, but no fewer and no more than these.
const PLAUSIBLE: f64 = 0.005;
const SEARCHED: [usize; 2] = [4, 14];
/// Most of the nodes then go to the moves that are still likely, by this λ for every level.
const CONTENDING: f64 = 0.04;
const DEEPENED: [usize; 2] = [2, 6];
const FOCUS: Tilt = Tilt { lambda: 8.0, daring: 1.0 };
/// In an ending that the player can work out, the prior chooses only among moves that keep the result.
const CALCULATED: Tilt = Tilt { lambda: 1.0, daring: 1.0 };
const CALCULATED_NODES: u64 = 200_000;

struct WeighedMove {
    played: Move,
    prior: f64,
    /// Winning chances, once it is searched.
    score: Option<f64>,
    is_in_book: bool,
    hangs: bool,
}

pub struct Blend {
    /// In the order of the prediction.
    candidates: Vec<WeighedMove>,
    conduct: Conduct,
    is_calculated: bool,
}

impl Blend {
    pub fn new(
        search: &mut ShortSearch,
        prediction: &Distribution,
        book: &[Move],
        skill: Skill,
        nodes: u64,
    ) -> Self {
        let (Distribution { moves, probabilities, .. }, line) = (prediction, search.request.line);
        let is_calculated = skill.calculates(line.position());
        let nodes = if is_calculated { nodes.max(CALCULATED_NODES) } else { nodes };
        let conduct = Conduct::survey(search, skill, nodes / 8);
        let candidate = |(&played, &probability, hangs): (&Move, &f32, bool)| WeighedMove {
            played,
            prior: f64::from(probability) * conduct.tolerance(played),
            score: None,
            is_in_book: book.contains(&played),
            hangs,
        };
        let candidates =
            izip!(moves, probabilities, hanging(line.position(), moves)).map(candidate).collect();
        let mut blend = Self { candidates, conduct, is_calculated };
        let mut plausible = blend.leaders(|it| it.prior, PLAUSIBLE, SEARCHED);
        if !plausible.contains(&blend.conduct.best) {
            plausible.push(blend.conduct.best);
        }
        blend.score(search, &plausible, nodes / 4);
        let contenders = blend.leaders(
            blend.weigher(if is_calculated { CALCULATED } else { FOCUS }),
            CONTENDING,
            DEEPENED,
        );
        blend.score(search, &contenders, nodes - nodes / 4 - nodes / 8);
        blend
    }

    /// Whether a player of another skill would have come to the same.
    pub fn holds_for(&self, skill: Skill, position: &Chess) -> bool {
        !self.conduct.is_far_ahead() && self.is_calculated == skill.calculates(position)
    }

    /// The heaviest moves: those with this share of the weight, within these numbers.
    fn leaders(
        &self,
        weight: impl Fn(&WeighedMove) -> f64,
        share: f64,
        [fewest, most]: [usize; 2],
    ) -> Vec<Move> {
        let mut ranked: Vec<_> = self.candidates.iter().map(|it| (it.played, weight(it))).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let bar = share * ranked.iter().map(|it| it.1).sum::<f64>();
        let count = ranked.iter().filter(|it| it.1 >= bar).count();
        ranked.into_iter().take(count.clamp(fewest, most)).map(|it| it.0).collect()
    }

    fn score(&mut self, search: &mut ShortSearch, moves: &[Move], nodes: u64) {
        for variation in search.each_of(moves, nodes) {
            let candidate = self.candidates.iter_mut().find(|it| it.played == variation.moves[0]);
            candidate
                .into_iter()
                .for_each(|it| it.score = Some(self.conduct.winning_chances(variation.score)));
        }
    }

    /// An unsearched move takes the worst score of the others.
    fn weigher(&self, Tilt { lambda, daring }: Tilt) -> impl Fn(&WeighedMove) -> f64 + use<> {
        let scores = || self.candidates.iter().filter_map(|it| it.score);
        let (best, worst) = (scores().fold(0.0, f64::max), scores().fold(100.0, f64::min));
        move |it| {
            let weight = it.prior * libm::exp((it.score.unwrap_or(worst) - best) / lambda);
            if it.hangs { daring * weight } else { weight }
        }
    }

    /// The winning chances of those that were searched, in the order of the prediction.
    pub fn scores(&self) -> Vec<Option<f64>> {
        self.candidates.iter().map(|it| it.score).collect()
    }

    /// In the order of the prediction. Theory needs no search, so a book move keeps its prior, and
    /// the other moves share what is left.
    pub fn chances(&self, tilt: Tilt) -> Vec<f64> {
        let weight = self.weigher(if self.is_calculated { CALCULATED } else { tilt });
        let others = || self.candidates.iter().filter(|it| !it.is_in_book);
        let scale = others().map(|it| it.prior).sum::<f64>() / others().map(&weight).sum::<f64>();
        let total: f64 = self.candidates.iter().map(|it| it.prior).sum();
        let Conduct { best, urgency, .. } = self.conduct;
        let chance = |it: &WeighedMove| {
            let share = if it.is_in_book { it.prior } else { scale * weight(it) } / total;
            (1.0 - urgency) * share + if it.played == best { urgency } else { 0.0 }
        };
        self.candidates.iter().map(chance).collect()
    }
}

/// For a search at full strength: the most that the prior's favourite may cost, in centipawns.
const NEAR_EQUAL: f64 = 12.0;
/// A move this many bits less likely than the favourite gets no bonus.
const REACH: f64 = 5.0;

/// Lets the prior choose among moves that the search finds nearly equal.
pub fn preferences(prediction: &Distribution) -> Vec<(Move, i32)> {
    let favourite = prediction.probabilities.iter().copied().fold(0.0, f32::max);
    let bonus = |&probability: &f32| {
        let bits = -libm::log2(f64::from(probability / favourite));
        (NEAR_EQUAL * (1.0 - bits / REACH).max(0.0)).round() as i32
    };
    prediction.moves.iter().copied().zip(prediction.probabilities.iter().map(bonus)).collect()
}
