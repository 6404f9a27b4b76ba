//! The time that a move takes, as a distribution over ranges of seconds.

use serde::{Serialize, Serializer};

pub const TIME_BINS: usize = 16;
/// Clocks are mostly written in whole seconds, so the edges lie between those. The last bin has no
/// end, and its edge here only says what stands for it.
const EDGES: [f32; TIME_BINS + 1] = [
    0.0, 0.5, 1.5, 2.5, 3.5, 4.5, 6.5, 9.5, 13.5, 19.5, 28.5, 42.5, 64.5, 99.5, 179.5, 399.5, 900.0,
];

/// How long a person will think about a move.
///
/// ```
/// use plywood::{Condition, Game, Model, TimeControl};
///
/// let (model, game) = (Model::built_in()?, Game::from_moves("e4 e5 Nf3 Nc6 Bc4 Nd4")?);
/// let median = |time: &str| {
///     let condition = Condition::new().rating(1500).time_control(time.parse::<TimeControl>()?);
///     Ok::<_, plywood::Error>(model.predict_with(&game, condition)?.thinking_time.unwrap().quantile(0.5))
/// };
/// assert!(median("60")? < median("900+10")?);
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ThinkingTime(pub(super) [f32; TIME_BINS]);

impl Serialize for ThinkingTime {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Bin {
            from: f32,
            to: f32,
            probability: f32,
        }
        out.collect_seq(self.bins().map(|(from, to, probability)| Bin { from, to, probability }))
    }
}

impl ThinkingTime {
    pub(super) fn bin(seconds: f32) -> usize {
        EDGES[1..TIME_BINS].partition_point(|&edge| edge <= seconds)
    }

    /// Ranges of seconds, shortest first: where each starts, where it ends, and its probability. The
    /// last also stands for all longer times.
    pub fn bins(&self) -> impl Iterator<Item = (f32, f32, f32)> {
        EDGES.windows(2).zip(self.0).map(|(edges, chance)| (edges[0], edges[1], chance))
    }

    /// The surprise of a move's taking so long: −log₂ of the probability of its range.
    pub(crate) fn bits(&self, seconds: f32) -> f32 {
        self.0[Self::bin(seconds)].log2().abs()
    }

    /// The mean of ln(1 + seconds).
    pub(crate) fn mean_log(&self) -> f64 {
        let middle = |from: f32, to: f32| libm::log1p(f64::from(from + to) / 2.0);
        self.bins().map(|(from, to, chance)| f64::from(chance) * middle(from, to)).sum()
    }

    /// The seconds within which this share of such moves is made: 0.5 gives the median.
    pub fn quantile(&self, mut share: f32) -> f32 {
        for (from, to, chance) in self.bins() {
            if share < chance {
                return from + (to - from) * share / chance;
            }
            share -= chance;
        }
        EDGES[TIME_BINS]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seconds_come_back_from_their_bin() {
        for seconds in [0.0, 1.0, 4.0, 5.0, 60.0, 500.0] {
            let bin = ThinkingTime::bin(seconds);
            let sure = ThinkingTime(std::array::from_fn(|index| (index == bin).into()));
            assert!((sure.quantile(0.0)..sure.quantile(0.999)).contains(&seconds), "{seconds}");
            assert!((sure.mean_log() - f64::from(seconds).ln_1p()).abs() < 0.3, "{seconds}");
        }
        assert_eq!(ThinkingTime::bin(1e9), TIME_BINS - 1);
    }
}
