//! A training config, as a TOML file gives it. `docs/training.md` describes each key.

use std::collections::BTreeMap;
use std::ops::RangeBounds;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::Budget;
use crate::base::files;
use crate::data::Keep;
use crate::model::{Architecture, Storage};
use crate::predict::Model;

const BUILT_IN: [(&str, &str); 8] = [
    ("tiny", include_str!("../../configs/tiny.toml")),
    ("moves-only", include_str!("../../configs/moves-only.toml")),
    ("sighted", include_str!("../../configs/sighted.toml")),
    ("sighted-clocks", include_str!("../../configs/sighted.toml")),
    ("finetune", include_str!("../../configs/finetune.toml")),
    ("codec", include_str!("../../configs/codec.toml")),
    ("gpu", include_str!("../../configs/gpu.toml")),
    ("t78", include_str!("../../configs/t78.toml")),
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TrainingConfig {
    pub model: Architecture,
    #[serde(default)]
    pub data: DataSettings,
    #[serde(default)]
    pub optimizer: OptimizerSettings,
    #[serde(default)]
    pub schedule: Schedule,
    #[serde(default)]
    pub output: OutputSettings,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub correction: Option<CorrectionSettings>,
}

/// The last stage of a run, which gives its model `--think`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CorrectionSettings {
    /// The plies that are searched, as a share of those that the network learned from.
    pub share: f64,
    pub most_plies: u32,
    pub passes: u16,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DataSettings {
    pub seed: u64,
    pub keep: Keep,
    pub plies_per_step: usize,
    pub plies_per_batch: usize,
    pub games_per_player: Option<u32>,
    /// Past it, a player's games teach only the opponents' moves.
    pub scored_games_per_player: Option<u32>,
    /// The chance that a game from before 2016 is used, at the start of the run and at its end.
    pub early_games: [f64; 2],
    /// The chance that a game is used, for tier A, tier B and neither.
    pub tier_games: [f64; 3],
    /// For each band, its lowest mean rating and the chance that a game is used.
    pub rating_bands: Vec<(u16, f64)>,
    /// For each data folder. Those of the heaviest are always used.
    pub weights: Vec<f64>,
    /// The share of games that are cut into short pieces, each without its past.
    pub without_history: f64,
    /// The share of games whose clocks are hidden, wholly or in part.
    pub without_clocks: f64,
    pub tier_only: f64,
    pub unconditioned: f64,
}

impl Default for DataSettings {
    fn default() -> Self {
        Self {
            seed: 0,
            keep: Keep::All,
            plies_per_step: 4096,
            plies_per_batch: 1024,
            games_per_player: None,
            scored_games_per_player: None,
            early_games: [1.0, 1.0],
            tier_games: [1.0; 3],
            rating_bands: vec![],
            weights: vec![],
            without_history: 0.0,
            without_clocks: 0.15,
            tier_only: 0.1,
            unconditioned: 0.1,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[derive(strum::Display, strum::VariantArray, strum::EnumMessage)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum OptimizerKind {
    /// Muon on the hidden matrices, AdamW on the rest
    Muon,
    /// AdamW on everything
    Adamw,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OptimizerSettings {
    pub kind: OptimizerKind,
    pub learning_rate: f64,
    pub embedding_rate: f64,
    pub muon_rate: f64,
    pub muon_momentum: f64,
    pub betas: [f64; 2],
    pub weight_decay: f64,
    pub clip: f64,
    pub unmasked_loss: f64,
}

impl Default for OptimizerSettings {
    fn default() -> Self {
        Self {
            kind: OptimizerKind::Muon,
            learning_rate: 0.003,
            embedding_rate: 0.03,
            muon_rate: 0.01,
            muon_momentum: 0.95,
            betas: [0.9, 0.99],
            weight_decay: 0.01,
            clip: 1.0,
            unmasked_loss: 0.1,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Schedule {
    pub steps: Option<u64>,
    pub minutes: Option<f64>,
    /// Becomes `steps` once the data is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passes: Option<f64>,
    pub warmup: f64,
    pub decay: f64,
}

impl Default for Schedule {
    fn default() -> Self {
        Self { steps: None, minutes: None, passes: None, warmup: 0.02, decay: 0.7 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OutputSettings {
    pub log_steps: u64,
    pub validation_steps: u64,
    pub validation_games: u64,
    pub checkpoint_steps: u64,
    pub checkpoints_kept: usize,
    pub storage: Storage,
}

impl Default for OutputSettings {
    fn default() -> Self {
        Self {
            log_steps: 100,
            validation_steps: 1000,
            validation_games: 500,
            checkpoint_steps: 1000,
            checkpoints_kept: 2,
            storage: Storage::F32,
        }
    }
}

fn within(key: &str, value: f64, range: impl RangeBounds<f64> + std::fmt::Debug) -> Result<()> {
    ensure!(range.contains(&value), "{key} is {value}, outside {range:?}");
    Ok(())
}

impl TrainingConfig {
    /// From a file, or by the name of a built-in config.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_or(path, || Ok(Model::built_in()?.transformer.config.model.clone()))
    }

    /// `shape` stands in for a `[model]` that is left out.
    pub fn open_or(path: &Path, shape: impl FnOnce() -> Result<Architecture>) -> Result<Self> {
        let name = path.to_string_lossy();
        let bare = name.trim_start_matches("configs/").trim_end_matches(".toml");
        let bytes = match BUILT_IN.iter().find(|(known, _)| *known == bare) {
            _ if path.exists() && !path.is_dir() => files::read(path)?,
            Some((_, text)) => text.as_bytes().to_vec(),
            None => {
                let names = BUILT_IN.map(|(known, _)| known).join(", ");
                bail!("{name}: no such file, and not a built-in config ({names})");
            }
        };
        let mut text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
        if text.parse::<toml::Table>().is_ok_and(|it| !it.is_empty() && !it.contains_key("model")) {
            text += &format!("\n{}", toml::to_string(&BTreeMap::from([("model", shape()?)]))?);
        }
        Self::parse(&text).context(name.into_owned())
    }

    fn parse(text: &str) -> Result<Self> {
        let config: Self = toml::from_str(text)?;
        config.check()?;
        Ok(config)
    }

    pub fn check(&self) -> Result<()> {
        let Self { model, data, optimizer, schedule, output, correction } = self;
        model.check()?;
        if let Some(CorrectionSettings { share, most_plies, passes }) = *correction {
            within("correction.share", share, 0.0..=1.0)?;
            within("correction.most_plies", most_plies.into(), 1.0..)?;
            within("correction.passes", passes.into(), 1.0..)?;
        }
        within("data.plies_per_step", data.plies_per_step as f64, 1.0..=1e7)?;
        within("data.plies_per_batch", data.plies_per_batch as f64, 1.0..=1e6)?;
        within("data.games_per_player", data.games_per_player.unwrap_or(1).into(), 1.0..)?;
        within(
            "data.scored_games_per_player",
            data.scored_games_per_player.unwrap_or(1).into(),
            1.0..,
        )?;
        data.early_games
            .iter()
            .try_for_each(|&chance| within("data.early_games", chance, 0.0..=1.0))?;
        data.tier_games
            .iter()
            .try_for_each(|&chance| within("data.tier_games", chance, 0.0..=1.0))?;
        (data.rating_bands.iter())
            .try_for_each(|&(_, chance)| within("data.rating_bands", chance, 0.0..=1.0))?;
        ensure!(
            data.rating_bands.is_sorted_by(|low, high| low.0 < high.0),
            "the ratings in data.rating_bands must rise"
        );
        (data.weights.iter())
            .try_for_each(|&weight| within("data.weights", weight, 0.0..f64::INFINITY))?;
        for (key, share) in [
            ("data.without_history", data.without_history),
            ("data.without_clocks", data.without_clocks),
            ("data.tier_only", data.tier_only),
            ("data.unconditioned", data.unconditioned),
            ("data.tier_only + data.unconditioned", data.tier_only + data.unconditioned),
            ("optimizer.unmasked_loss", optimizer.unmasked_loss),
            ("schedule.warmup", schedule.warmup),
            ("schedule.decay", schedule.decay),
        ] {
            within(key, share, 0.0..=1.0)?;
        }
        for (key, value) in [
            ("optimizer.learning_rate", optimizer.learning_rate),
            ("optimizer.embedding_rate", optimizer.embedding_rate),
            ("optimizer.muon_rate", optimizer.muon_rate),
            ("optimizer.weight_decay", optimizer.weight_decay),
            ("optimizer.clip", optimizer.clip),
        ] {
            within(key, value, 0.0..f64::INFINITY)?;
        }
        within("optimizer.muon_momentum", optimizer.muon_momentum, 0.0..1.0)?;
        optimizer.betas.iter().try_for_each(|&beta| within("optimizer.betas", beta, 0.0..1.0))?;
        for (key, count) in [
            ("schedule.steps", schedule.steps.unwrap_or(1)),
            ("output.log_steps", output.log_steps),
            ("output.validation_steps", output.validation_steps),
            ("output.checkpoint_steps", output.checkpoint_steps),
            ("output.checkpoints_kept", output.checkpoints_kept as u64),
        ] {
            ensure!(count > 0, "{key} must be at least 1");
        }
        within("schedule.minutes", schedule.minutes.unwrap_or(1.0), 1e-6..=1e7)?;
        within("schedule.passes", schedule.passes.unwrap_or(1.0), 1e-6..=1e7)?;
        let lengths =
            [schedule.steps.is_some(), schedule.minutes.is_some(), schedule.passes.is_some()];
        ensure!(
            lengths.iter().filter(|&&is_given| is_given).count() <= 1,
            "give only one of schedule.steps, schedule.minutes and schedule.passes"
        );
        Ok(())
    }

    pub fn budget(&self) -> Option<Budget> {
        self.schedule.steps.map(Budget::Steps).or(self.schedule.minutes.map(Budget::Minutes))
    }

    /// The keys, outside `[output]` and `[correction]`, in which another config would train differently.
    pub fn differences(&self, other: &Self) -> Result<Vec<String>> {
        let (own, other) = (serde_json::to_value(self)?, serde_json::to_value(other)?);
        let mut differences = vec![];
        for section in ["model", "data", "optimizer", "schedule"] {
            let keys = [&own, &other].into_iter().filter_map(|config| config[section].as_object());
            for key in
                keys.flat_map(|table| table.keys()).collect::<std::collections::BTreeSet<_>>()
            {
                let (was, is) = (&own[section][key], &other[section][key]);
                if was != is && key != "steps" && key != "minutes" {
                    differences.push(format!("{section}.{key} was {was} and is now {is}"));
                }
            }
        }
        Ok(differences)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_recipe_is_valid_and_has_a_length() {
        for (name, _) in BUILT_IN {
            let config = TrainingConfig::open(name.as_ref()).expect(name);
            assert!(config.budget().is_some() || config.schedule.passes.is_some(), "{name}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        let error = |from, to| {
            format!("{:#}", TrainingConfig::parse(&BUILT_IN[0].1.replace(from, to)).unwrap_err())
        };
        assert!(error("layers", "leyers").contains("unknown field `leyers`"));
        assert!(error("[schedule]", "[schedule]\ndecay = nan").contains("schedule.decay is NaN"));
        assert!(error("heads = 2", "heads = 5").contains("must divide"));
    }
}
