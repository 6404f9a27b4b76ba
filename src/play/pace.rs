//! How long a person would take over a move.

use std::time::Duration;

use rand::Rng;

use crate::model::ThinkingTime;
use crate::search::{Request, StopRules};

/// Nobody would sit through more, with a clock and without.
const LONGEST: Duration = Duration::from_secs(180);
const LONGEST_WITHOUT_CLOCK: Duration = Duration::from_secs(20);
/// Lichess aborts a game after as little as 11 seconds without a first move.
const LONGEST_FIRST: Duration = Duration::from_secs(3);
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

/// One that `may_flag` spares nothing, and can take all of its clock.
pub fn thinking_time(
    people: &ThinkingTime,
    request: &Request,
    may_flag: bool,
    random: &mut impl Rng,
) -> Duration {
    let wanted = Duration::try_from_secs_f32(people.quantile(random.random()));
    let longest = if request.line.moves().len() < 2 { LONGEST_FIRST } else { LONGEST };
    let wanted = wanted.unwrap_or_default().min(longest);
    match request.limits.clock.filter(|_| may_flag) {
        Some(clock) => wanted.min(clock.remaining),
        None => affordable(wanted, &request.limits),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::search::Clock;

    #[test]
    fn a_first_move_comes_before_the_game_is_aborted() {
        let game =
            crate::chess::Game::from_moves("e4 e5 Nf3 Nc6 Bb5 a6 Ba4 Nf6 O-O b5 Bb3 h5").unwrap();
        let slow = crate::model::Condition::new().rating(1500).time_control("10800+0".parse().ok());
        let people = crate::predict::Model::built_in()
            .unwrap()
            .predict_with(&game, slow)
            .unwrap()
            .thinking_time
            .unwrap();
        let longest = |moves| {
            let (line, mut random) =
                (crate::testing::line_of(moves), crate::base::random::stream(0, 0));
            (0..500)
                .map(|_| {
                    thinking_time(
                        &people,
                        &Request::new(&line, StopRules::default()),
                        false,
                        &mut random,
                    )
                })
                .max()
        };
        assert_eq!(
            ["", "e4", "e4 e5"].map(longest),
            [LONGEST_FIRST, LONGEST_FIRST, LONGEST_WITHOUT_CLOCK].map(Some)
        );
    }

    #[test]
    fn only_a_player_that_may_flag_takes_its_last_second() {
        let game = crate::chess::Game::from_moves("e4 e5 Nf3 Nc6 Bb5 a6 Ba4 Nf6 O-O b5").unwrap();
        let blitz = crate::model::Condition::new().rating(1500).time_control("300+0".parse().ok());
        let model = crate::predict::Model::built_in().unwrap();
        let people = model.predict_with(&game, blitz).unwrap().thinking_time.unwrap();
        let (remaining, mut random) = (Duration::from_secs(1), crate::base::random::stream(0, 0));
        let clock = Clock {
            remaining,
            increment: Duration::ZERO,
            moves_to_go: None,
            overhead: Duration::ZERO,
        };
        let request =
            Request::new(&game.line, StopRules { clock: Some(clock), ..StopRules::default() });
        let longest = [false, true].map(|may_flag| {
            (0..50).map(|_| thinking_time(&people, &request, may_flag, &mut random)).max().unwrap()
        });
        assert_eq!(longest, [Duration::ZERO, remaining]);
    }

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
