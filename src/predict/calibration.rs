//! How a player blends this model with the search, at each rating.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::base::{Mark, files};

const FORMAT_VERSION: u32 = 1;
/// On Lichess's rapid scale.
pub const LEVELS: RangeInclusive<u16> = 600..=2600;
pub const LEVEL_NODES: RangeInclusive<u64> = 1..=100_000_000;
/// At the low end, a weight could otherwise round to zero.
const LAMBDAS: RangeInclusive<f64> = 0.25..=1e6;
const DARINGS: RangeInclusive<f64> = 0.01..=100.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Level {
    pub rating: u16,
    pub nodes: u64,
    #[serde(flatten)]
    pub tilt: Tilt,
}

/// How a level departs from the prior.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tilt {
    /// Points of winning chances that make a move e times less likely.
    pub lambda: f64,
    /// A factor on the moves that hang a piece, since a short search misjudges sacrifices.
    #[serde(default = "no_factor")]
    pub daring: f64,
}

fn no_factor() -> f64 {
    1.0
}

#[derive(Serialize, Deserialize)]
pub struct Calibration {
    format_version: u32,
    /// Weakest first.
    pub levels: Vec<Level>,
}

/// Between the two nearest `points`, or else the nearest end.
pub fn interpolated(points: impl IntoIterator<Item = (u16, f64)>, rating: u16) -> f64 {
    let mut below: Option<(u16, f64)> = None;
    for (at, value) in points {
        if at >= rating {
            return below.map_or(value, |(from, low)| {
                low + (value - low) * f64::from(rating - from) / f64::from(at - from)
            });
        }
        below = Some((at, value));
    }
    below.map_or(0.0, |it| it.1)
}

impl Calibration {
    pub const MARK: Mark = Mark::Holds("\"lambda\"");

    pub fn new(levels: Vec<Level>) -> Self {
        Self { format_version: FORMAT_VERSION, levels }
    }

    pub(super) fn parse(json: &[u8]) -> Result<Self> {
        let calibration: Self = files::parse_versioned(json, FORMAT_VERSION)?;
        let levels = &calibration.levels;
        ensure!(!levels.is_empty(), "there is no level");
        ensure!(levels.is_sorted_by(|a, b| a.rating < b.rating), "the ratings must rise");
        for Level { rating, nodes, tilt: Tilt { lambda, daring } } in levels {
            ensure!(
                LEVEL_NODES.contains(nodes),
                "level {rating}: nodes must be in {LEVEL_NODES:?}"
            );
            ensure!(LAMBDAS.contains(lambda), "level {rating}: lambda must be in {LAMBDAS:?}");
            ensure!(DARINGS.contains(daring), "level {rating}: daring must be in {DARINGS:?}");
        }
        Ok(calibration)
    }

    pub fn level(&self, rating: u16) -> Level {
        let geometric = |of: fn(&Level) -> f64| {
            libm::exp(interpolated(
                self.levels.iter().map(|it| (it.rating, libm::log(of(it)))),
                rating,
            ))
        };
        Level {
            rating,
            nodes: geometric(|it| it.nodes as f64).round() as u64,
            tilt: Tilt {
                lambda: geometric(|it| it.tilt.lambda),
                daring: geometric(|it| it.tilt.daring),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parsed(levels: &[(u16, u64, f64)]) -> Result<Calibration> {
        let level =
            |&(rating, nodes, lambda)| json!({"rating": rating, "nodes": nodes, "lambda": lambda});
        let levels: Vec<_> = levels.iter().map(level).collect();
        Calibration::parse(&serde_json::to_vec(&json!({"format_version": 1, "levels": levels}))?)
    }

    #[test]
    fn levels_between_and_beyond_the_files_are_interpolated() {
        let calibration = parsed(&[(1000, 100, 16.0), (2000, 10_000, 4.0)]).unwrap();
        let level = |rating| calibration.level(rating);
        assert_eq!([800, 1000, 1500, 2400].map(|it| level(it).nodes), [100, 100, 1000, 10_000]);
        assert!((level(1500).tilt.lambda - 8.0).abs() < 1e-9 && level(1500).tilt.daring == 1.0);
    }

    #[test]
    fn impossible_levels_are_refused() {
        for levels in [&[][..], &[(800, 0, 1.0)], &[(800, 1, 0.0)], &[(900, 1, 1.0), (900, 1, 1.0)]]
        {
            assert!(parsed(levels).is_err(), "{levels:?}");
        }
    }
}
