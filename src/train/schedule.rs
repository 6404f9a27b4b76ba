//! How long a run is, and the learning rate along it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::config::Schedule;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Budget {
    Steps(u64),
    Minutes(f64),
}

impl Budget {
    /// The share of the run that is done.
    pub fn progress(self, steps: f64, seconds: f64) -> f64 {
        match self {
            Self::Steps(total) => steps / total as f64,
            Self::Minutes(total) => seconds / 60.0 / total,
        }
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Steps(steps) => write!(out, "{steps} steps"),
            Self::Minutes(minutes) => write!(out, "{minutes} minutes"),
        }
    }
}

impl Schedule {
    /// The share of the full rate: up from zero, level, then down to zero.
    pub fn rate_at(&self, progress: f64) -> f64 {
        let ramp =
            |distance: f64, length: f64| if distance < length { distance / length } else { 1.0 };
        ramp(progress, self.warmup).min(ramp(1.0 - progress, self.decay)).max(0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_rises_holds_and_falls() {
        let schedule = Schedule { warmup: 0.25, decay: 0.5, ..Schedule::default() };
        let rates = [0.0, 0.125, 0.25, 0.5, 0.75, 1.0].map(|progress| schedule.rate_at(progress));
        assert_eq!(rates, [0.0, 0.5, 1.0, 1.0, 0.5, 0.0]);
        assert_eq!(Schedule { warmup: 0.0, decay: 0.0, ..schedule }.rate_at(0.0), 1.0);
    }
}
