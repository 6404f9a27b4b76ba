//! How long a person would take over a move.

use std::time::Duration;

use rand::Rng;

use crate::search::Limits;

/// The entropy of an ordinary move, in bits.
pub const ORDINARY_BITS: f64 = 2.0;
const WITHOUT_CLOCK: Duration = Duration::from_secs(3);
const LONGEST_ORDINARY: Duration = Duration::from_secs(20);
/// The part of the clock that is never spent on waiting, beyond the overhead.
const RESERVE: Duration = Duration::from_secs(2);
/// The pace slows over these first plies, which people know by heart.
const FAMILIAR_PLIES: f64 = 16.0;

pub fn thinking_time(limits: &Limits, ply: usize, bits: f64, random: &mut impl Rng) -> Duration {
    let ordinary = limits.clock.map_or(WITHOUT_CLOCK, |it| (it.share() / 2).min(LONGEST_ORDINARY));
    let novelty = ((ply + 1) as f64 / FAMILIAR_PLIES).min(1.0);
    let whim = libm::exp2(random.random_range(-0.7..0.7));
    let wanted = ordinary.mul_f64(bits.max(0.0) / ORDINARY_BITS * novelty * whim);
    let spare =
        limits.clock.map(|it| it.remaining.saturating_sub(it.overhead).saturating_sub(RESERVE) / 8);
    let allowed = limits.deadline().map(|time| time / 10 * 9);
    spare.into_iter().chain(allowed).fold(wanted, Duration::min)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::random::stream;
    use crate::search::Clock;

    #[test]
    fn a_spread_prior_takes_longer_and_a_forced_move_no_time() {
        let time = |bits| thinking_time(&Limits::default(), 30, bits, &mut stream(0, 0));
        assert!(time(0.0).is_zero() && time(3.0) > 2 * time(1.0) && !time(1.0).is_zero());
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(100))]

        #[test]
        fn no_game_of_hard_moves_eats_into_the_reserve(base in 0..4000u64, increment in 0..30u64) {
            let [mut remaining, increment] = [base, increment].map(Duration::from_secs);
            let least = remaining.min(RESERVE);
            for ply in 0..600 {
                let clock = Some(Clock { remaining, increment, moves_to_go: None, overhead: Duration::ZERO });
                remaining -= thinking_time(&Limits { clock, ..Limits::default() }, ply, 7.0, &mut stream(base, 0));
                prop_assert!(remaining >= least);
                remaining += increment;
            }
        }
    }
}
