//! A score for every legal move, and so what a person stands to lose in a position.

use itertools::{Itertools, izip};
use shakmaty::Move;

use super::Preferences;
use crate::model::Distribution;
use crate::search::{Pv, RawScore, ShortSearch};

/// Points of winning chances.
pub const MISTAKE: f64 = 10.0;
pub const BLUNDER: f64 = 20.0;
/// Most of the nodes go to so many moves, if they have this probability.
const MOST_LIKELY: usize = 6;
const PLAUSIBLE: f32 = 0.03;
/// Enough for a look at each move's captures.
const FEWEST_NODES: u64 = 100;

/// On the scale of Stockfish 15.1, for which the curve of winning chances holds. The search's own
/// centipawns are worth much more near equality.
pub fn centipawns(score: RawScore) -> i32 {
    let size = score.0.abs();
    let rescaled = (size * 12 / 5).min(270 + size * 4 / 5);
    if score.mate_in().is_some() { score.0 } else { score.0.signum() * rescaled }
}

/// Winning chances, from 0 to 100.
pub fn chances(score: RawScore) -> f64 {
    RawScore(centipawns(score)).winning_chances()
}

/// People lose a little less than the model alone expects, and strong people more so. Fitted to
/// held-out games.
fn tilted(
    losses: impl Iterator<Item = f64>,
    prediction: &Distribution,
    rating: Option<u16>,
) -> Vec<f64> {
    let rating = f64::from(rating.unwrap_or(Preferences::ELO)).clamp(800.0, 2600.0);
    let care = 0.004 + 6e-6 * (rating - 1000.0);
    let weight =
        |(loss, &probability): (f64, &f32)| f64::from(probability) * libm::exp(-care * loss);
    let weights: Vec<_> = losses.zip(&prediction.probabilities).map(weight).collect();
    let total: f64 = weights.iter().sum();
    weights.into_iter().map(|weight| weight / total).collect()
}

/// One legal move.
pub struct Surveyed {
    pub variation: Pv,
    /// Points of winning chances below the best move's.
    pub loss: f64,
    /// That the person plays it.
    pub probability: f64,
}

/// It knows nothing of the move that was played, so it can be used to predict that.
pub struct Survey {
    /// In the order of the prediction.
    pub moves: Vec<Surveyed>,
    best: usize,
}

impl Survey {
    /// The prediction is for a mover of that rating.
    pub fn new(
        search: &mut ShortSearch,
        prediction: &Distribution,
        rating: Option<u16>,
        nodes: u64,
    ) -> Self {
        let Distribution { moves, probabilities, .. } = prediction;
        let ranked = izip!(moves, probabilities).sorted_by(|a, b| b.1.total_cmp(a.1));
        let mut likely: Vec<Move> =
            ranked.take(MOST_LIKELY).filter(|it| *it.1 >= PLAUSIBLE).map(|it| *it.0).collect();
        let favourite = search.best_of(&[], nodes / 4 + 1).moves[0];
        likely.extend((!likely.contains(&favourite)).then_some(favourite));
        let mut found = search.each_of(&likely, nodes * 3 / 8 + 1);
        let (best, top) = (found[0].moves[0], found[0].score);
        let rest: Vec<_> = moves.iter().copied().filter(|it| !likely.contains(it)).collect();
        if !rest.is_empty() {
            found.extend(search.each_of(&rest, (nodes / 8).max(FEWEST_NODES)));
        }
        found.sort_by_cached_key(|it| moves.iter().position(|&legal| legal == it.moves[0]));
        // A shallower search has only seen less.
        found.iter_mut().for_each(|it| it.score = it.score.min(top));
        let losses: Vec<_> = found.iter().map(|it| chances(top) - chances(it.score)).collect();
        let probabilities = tilted(losses.iter().copied(), prediction, rating);
        let surveyed = |(variation, loss, probability)| Surveyed { variation, loss, probability };
        Self {
            moves: izip!(found, losses, probabilities).map(surveyed).collect(),
            best: moves.iter().position(|&legal| legal == best).unwrap_or(0),
        }
    }

    pub fn best(&self) -> &Pv {
        &self.moves[self.best].variation
    }

    /// The move must be legal.
    pub fn of(&self, played: Move) -> &Surveyed {
        let found = self.moves.iter().find(|it| it.variation.moves[0] == played);
        found.unwrap_or(&self.moves[self.best])
    }

    /// The mean over what the person may play.
    pub fn expected(&self, value: impl Fn(&Surveyed) -> f64) -> f64 {
        self.moves.iter().map(|it| it.probability * value(it)).sum()
    }

    /// The same for the choices of another prediction, taken as they are.
    pub fn expected_of(&self, prediction: &Distribution, value: impl Fn(&Surveyed) -> f64) -> f64 {
        izip!(&self.moves, &prediction.probabilities)
            .map(|(it, &chance)| f64::from(chance) * value(it))
            .sum()
    }

    /// That some other person plays one of these moves.
    pub fn share_of(&self, moves: &[Move], prediction: &Distribution, rating: u16) -> f64 {
        let all = tilted(self.moves.iter().map(|it| it.loss), prediction, Some(rating));
        izip!(&prediction.moves, all).filter(|it| moves.contains(it.0)).map(|it| it.1).sum()
    }

    /// That the person's move loses so many points. Short searches err, so the bar is soft.
    pub fn chance_of_losing(&self, points: f64) -> f64 {
        self.expected(|it| {
            let odds = (it.loss / (1.05 * points)).powi(4);
            odds / (1.0 + odds)
        })
    }
}
