//! How long a person would take over a move.

use std::time::Duration;

use rand::Rng;

use crate::model::ThinkingTime;
use crate::search::StopRules;

/// Nobody would sit through more, with a clock and without.
const LONGEST: Duration = Duration::from_secs(180);
const LONGEST_WITHOUT_CLOCK: Duration = Duration::from_secs(20);
const SHORTEST: Duration = Duration::from_millis(100);
/// The part of the clock that is never spent on waiting, beyond the overhead.
const RESERVE: Duration = Duration::from_secs(2);

/// Cut down to what the clock can spare.
fn affordable(wanted: Duration, limits: &StopRules) -> Duration {
    let spare = limits.clock.map_or(LONGEST_WITHOUT_CLOCK, |it| {
        it.remaining.saturating_sub(it.overhead).saturating_sub(RESERVE) / 8
    });
    let allowed = limits.deadline().map_or(LONGEST, |time| time / 10 * 9);
    wanted.min(spare).min(allowed).min(LONGEST)
}

/// With less time, even finding out how long to wait might take too long.
pub fn is_worth_a_wait(limits: &StopRules) -> bool {
    affordable(LONGEST, limits) >= SHORTEST
}

pub fn thinking_time(people: &ThinkingTime, limits: &StopRules, random: &mut impl Rng) -> Duration {
    let wanted = Duration::try_from_secs_f32(people.quantile(random.random()));
    affordable(wanted.unwrap_or_default(), limits)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::search::Clock;

    proptest! {
        #![proptest_config(crate::testing::seeded(100))]

        #[test]
        fn no_game_of_hard_moves_eats_into_the_reserve(base in 0..4000u64, increment in 0..30u64) {
            let [mut remaining, increment] = [base, increment].map(Duration::from_secs);
            let least = remaining.min(RESERVE);
            for _ in 0..600 {
                let clock = Some(Clock { remaining, increment, moves_to_go: None, overhead: Duration::ZERO });
                remaining -= affordable(Duration::MAX, &StopRules { clock, ..StopRules::default() });
                prop_assert!(remaining >= least);
                remaining += increment;
            }
        }
    }
}
