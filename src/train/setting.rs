//! One key of a config, given outside its file.

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::TrainingConfig;

/// Each of these takes the place of the others.
const LENGTHS: [&str; 3] = ["schedule.steps", "schedule.minutes", "schedule.passes"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setting {
    /// As in `schedule.steps`.
    pub key: String,
    pub value: Value,
}

impl Setting {
    /// The text is TOML or JSON. A word needs no quotes, and `none` leaves the key out.
    pub fn new(key: &str, text: &str) -> Self {
        let as_toml = || serde_json::to_value(text.parse::<toml::Value>().ok()?).ok();
        let as_number =
            || serde_json::Number::from_f64(text.trim().parse().ok()?).map(Value::Number);
        let value = match text.trim() {
            "none" => Value::Null,
            word => serde_json::from_str(word)
                .ok()
                .or_else(as_toml)
                .or_else(as_number)
                .unwrap_or(word.into()),
        };
        Self { key: key.trim().into(), value }
    }

    /// The result is not checked, since a later setting may be needed to make it sound.
    pub fn applied_to(&self, config: &TrainingConfig) -> Result<TrainingConfig> {
        let mut config = config.clone();
        if LENGTHS.contains(&&*self.key) {
            (config.schedule.steps, config.schedule.minutes, config.schedule.passes) =
                (None, None, None);
        }
        let apply = || {
            let mut all = serde_json::to_value(config)?;
            let mut place = &mut all;
            for (left, part) in (0..self.key.split('.').count()).rev().zip(self.key.split('.')) {
                let Value::Object(table) = place else { bail!("the config has no such key") };
                if left == 0 && self.value.is_null() && table.remove(part).is_some() {
                    return Ok(serde_json::from_value(all)?);
                }
                place = table.entry(part).or_insert(Value::Null);
            }
            *place = self.value.clone();
            Ok(serde_json::from_value(all)?)
        };
        apply().with_context(|| format!("cannot set {} to {}", self.key, self.value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_key_is_set_and_a_wrong_one_is_named() {
        let base = TrainingConfig::open("sighted".as_ref()).unwrap();
        let set = |key: &str, text: &str| {
            Setting::new(key, text).applied_to(&base).map_err(|it| format!("{it:#}"))
        };
        let timed = set("schedule.minutes", "2").unwrap().schedule;
        assert_eq!((timed.steps, timed.minutes), (None, Some(2.0)));
        assert_eq!(set("data.seed", &u64::MAX.to_string()).unwrap().data.seed, u64::MAX);
        assert_eq!(set("data.games_per_player", "none").unwrap().data.games_per_player, None);
        assert_eq!(set("data.seed", "none").unwrap().data.seed, 0);
        assert_eq!(set("optimizer.muon_rate", ".01").unwrap().optimizer.muon_rate, 0.01);
        assert_eq!(set("data.plies_per_step", "1_000").unwrap().data.plies_per_step, 1000);
        assert_eq!(set("optimizer.betas", "[0.5, 0.6]").unwrap().optimizer.betas, [0.5, 0.6]);
        assert_eq!(
            set("optimizer.kind", "adamw").unwrap().optimizer.kind,
            crate::train::OptimizerKind::Adamw
        );
        assert_eq!(
            set("model.sight.study.layers", "5").unwrap().model.sight.unwrap().reranker.layers,
            5
        );
        assert!(set("schedule.step", "5").unwrap_err().contains("unknown field `step`"));
        assert!(set("data.seed.x", "5").unwrap_err().contains("no such key"));
        assert!(
            set("data.seed", "many").unwrap_err().starts_with("cannot set data.seed to \"many\"")
        );
    }
}
