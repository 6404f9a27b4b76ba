//! The regression's weights, and their file.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::features::{COUNTS, FLAGS, Features, STARTS};
use crate::base::{checksum, files};
use crate::search::history::HISTORY_LIMIT;

const FORMAT_VERSION: u32 = 1;
/// Weights are whole numbers, this many to a logit.
const UNIT: f32 = 256.0;
/// Keeps every sum of weights far from overflow.
const LARGEST: i16 = 8191;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ordering {
    format_version: u32,
    counts: [i16; COUNTS],
    flags: Vec<i16>,
}

impl Ordering {
    /// The built-in weights without a path, and the classical order for the path `hand-set`.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        match path {
            Some(path) if path == "hand-set" => Ok(Self::hand_set()),
            Some(path) => Self::parse(&files::read_small(path)?)
                .with_context(|| format!("{}: not a move ordering", path.display())),
            None => Self::parse(include_bytes!("../../../models/engine/ordering.json")),
        }
    }

    fn parse(json: &[u8]) -> Result<Self> {
        let ordering: Self = files::parse_versioned(json, FORMAT_VERSION)?;
        ensure!(ordering.flags.len() == FLAGS, "it must have {FLAGS} flags");
        let mut weights = ordering.flags.iter().chain(&ordering.counts);
        let is_small = |weight| (-LARGEST..=LARGEST).contains(weight);
        ensure!(weights.all(is_small), "a weight is beyond ±{LARGEST}");
        Ok(ordering)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        files::write_atomically(
            path,
            &checksum::added_to_json(&(serde_json::to_string(self)? + "\n"))?,
        )
    }

    pub fn from_logits(flags: &[f32], counts: [f32; COUNTS]) -> Self {
        let whole = |logit: f32| ((logit * UNIT).round() as i16).clamp(-LARGEST, LARGEST);
        let flags = flags.iter().copied().map(whole).collect();
        Self { format_version: FORMAT_VERSION, counts: counts.map(whole), flags }
    }

    /// The classical order: captures by victim then attacker, killers, the countermove, quiet
    /// moves by history, and losing captures last.
    pub fn hand_set() -> Self {
        let mut flags = vec![0.0; FLAGS];
        for (value, logit) in flags[..STARTS[1]].iter_mut().enumerate() {
            *logit = [[0.0, 6.0], [8.0, 8.0], [10.0, 10.0]][value / 4][value % 2];
        }
        for (value, logit) in flags[STARTS[4]..STARTS[5]].iter_mut().enumerate() {
            let (piece, victim) = ((value / 6) as f32, value % 6);
            let worth = [0.0, 13.0, 15.0, 15.0, 17.0, 19.0][victim];
            *logit = if victim == 0 { 0.0 } else { worth - piece / 8.0 };
        }
        (0..4).for_each(|losing| flags[STARTS[5] + 2 * losing + 1] = -24.0);
        Self::from_logits(&flags, [1.0; COUNTS])
    }

    #[inline(always)]
    pub(super) fn rank(&self, features: &Features) -> i32 {
        let weights = &self.flags[..FLAGS];
        let flags = features.flags.iter().map(|&flag| i32::from(weights[usize::from(flag)]));
        let counts = features.whole_counts().into_iter().zip(self.counts);
        let weighted: i32 = counts.map(|(count, weight)| count * i32::from(weight)).sum();
        flags.sum::<i32>() + (weighted >> HISTORY_LIMIT.ilog2())
    }
}
