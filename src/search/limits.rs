//! When a search ends, and how much of a clock it may spend.

use std::time::Duration;

/// The search ends at the first limit that it meets.
#[derive(Clone, Copy, Debug, Default)]
pub struct StopRules {
    pub depth: Option<u32>,
    pub nodes: Option<u64>,
    /// No iteration is begun after this many nodes.
    pub soft_nodes: Option<u64>,
    /// Look for a mate in at most this many moves.
    pub mate: Option<u32>,
    pub move_time: Option<Duration>,
    pub clock: Option<Clock>,
    /// Each node counts for this long, whatever it takes, so that a game with clocks can be repeated.
    pub node_time: Option<Duration>,
}

#[derive(Clone, Copy, Debug)]
pub struct Clock {
    pub remaining: Duration,
    pub increment: Duration,
    pub moves_to_go: Option<u32>,
    /// What each move loses on its way to the opponent.
    pub overhead: Duration,
}

/// The moves over which a clock without `moves_to_go` is spread.
const HORIZON: u32 = 24;

impl Clock {
    /// What an ordinary move should take.
    pub fn share(self) -> Duration {
        let moves = self.moves_to_go.map_or(HORIZON, |moves| moves.clamp(1, HORIZON));
        // Where the increment pays for the overhead, little need be held back.
        let unpaid = self.overhead.saturating_sub(self.increment).saturating_mul(moves);
        let reserve = self.overhead.saturating_mul(3).saturating_add(unpaid);
        let spare = self.remaining.saturating_sub(reserve);
        let income =
            (self.increment / 4 * 3).saturating_mul(moves - 1).min(spare.saturating_mul(moves / 4));
        spare.saturating_add(income).max(self.remaining / 4) / moves
    }

    /// What no move may exceed.
    pub(super) fn most(self) -> Duration {
        let usable = self.remaining.saturating_sub(self.overhead);
        let fifths = if self.moves_to_go == Some(1) { 4 } else { 3 };
        self.share().saturating_mul(4).min(usable / 5 * fifths)
    }
}

impl StopRules {
    /// What is left once some of the time is spent.
    pub fn after(self, spent: Duration) -> Self {
        let less = |time: Duration| time.saturating_sub(spent);
        let clock = self.clock.map(|clock| Clock { remaining: less(clock.remaining), ..clock });
        Self { move_time: self.move_time.map(less), clock, ..self }
    }

    pub fn deadline(&self) -> Option<Duration> {
        self.move_time.into_iter().chain(self.clock.map(Clock::most)).min()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn no_move_spends_the_clock(
            millis in proptest::array::uniform3(prop_oneof![0..100u64, 0..100_000u64, any::<u64>()]),
            moves_to_go in proptest::option::of(0..50u32),
        ) {
            let [remaining, increment, overhead] = millis.map(Duration::from_millis);
            let most = Clock { remaining, increment, moves_to_go, overhead }.most();
            prop_assert!(most.is_zero() || most + overhead < remaining);
        }
    }
}
