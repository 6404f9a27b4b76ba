//! Temperature by ply.

use std::str::FromStr;

use crate::base::{Error, ErrorKind};

/// Temperature by ply: 1 draws moves as people would, and 0 always takes the likeliest.
///
/// Parsed from one number, or from `T:LAST_PLY,...,T`, where each temperature holds up to its ply
/// and the last to the end. The default has the name `t78`: it is `1:10,0.25:20,0.1:40,0.025`, which
/// varies the opening and then plays better than any rating that was asked for.
#[derive(Clone, Debug, PartialEq)]
pub struct Temperatures {
    stages: Vec<(f64, usize)>,
    last: f64,
}

impl Temperatures {
    const REFERENCE: &str = "1:10,0.25:20,0.1:40,0.025";

    /// Where none is given: the moves of people, if they are of some rating or one person.
    pub(crate) fn usual(is_of_people: bool) -> Self {
        if is_of_people { Self { stages: vec![], last: 1.0 } } else { Self::default() }
    }

    /// For the move made after `plies_played` plies, in a position seen `occurrences` times.
    pub(crate) fn at(&self, plies_played: usize, occurrences: usize) -> f64 {
        let stage = self.stages.iter().find(|&&(_, last_ply)| plies_played < last_ply);
        let floor = match occurrences {
            ..=1 => 0.0,
            2 => 0.5,
            _ => 1.0,
        };
        stage.map_or(self.last, |&(temperature, _)| temperature).max(floor)
    }
}

impl Default for Temperatures {
    fn default() -> Self {
        Self { stages: vec![(1.0, 10), (0.25, 20), (0.1, 40)], last: 0.025 }
    }
}

impl FromStr for Temperatures {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.trim().eq_ignore_ascii_case("t78") {
            return Ok(Self::default());
        }
        let parse = || {
            let temperature =
                |text: &str| text.trim().parse().ok().filter(|t| (0.0..=1e6).contains(t));
            let mut parts: Vec<&str> = text.split(',').collect();
            let last = temperature(parts.pop()?)?;
            let stage = |part: &str| {
                let (value, last_ply) = part.split_once(':')?;
                Some((temperature(value)?, last_ply.trim().parse().ok()?))
            };
            let stages: Vec<(f64, usize)> = parts.into_iter().map(stage).collect::<Option<_>>()?;
            stages.is_sorted_by(|a, b| a.1 < b.1).then_some(Self { stages, last })
        };
        parse().ok_or_else(|| {
            ErrorKind::InvalidInput.because(format_args!("write t78, one temperature, or TEMPERATURE:LAST_PLY stages and a last temperature, as in {}", Self::REFERENCE))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reference_schedule_cools_and_repetition_warms_it() {
        let schedule: Temperatures = Temperatures::REFERENCE.parse().unwrap();
        assert_eq!(schedule, "t78".parse().unwrap());
        let by_ply = [0, 9, 10, 19, 20, 39, 40, 900].map(|played| schedule.at(played, 1));
        assert_eq!(by_ply, [1.0, 1.0, 0.25, 0.25, 0.1, 0.1, 0.025, 0.025]);
        assert_eq!([schedule.at(50, 2), schedule.at(50, 3), schedule.at(4, 2)], [0.5, 1.0, 1.0]);
    }

    #[test]
    fn malformed_schedules_are_refused() {
        for text in ["", "-1", "nan", "1:10", "1:20,1:10,1", "1,1"] {
            assert!(text.parse::<Temperatures>().is_err(), "{text}");
        }
    }
}
