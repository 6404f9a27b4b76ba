//! A model's shape, and the rest of its `config.json`.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::inputs::{InputSizes, Inputs, InputsVersion};
use crate::base::files::parse_versioned;
use crate::base::lanes::LANES;
use crate::chess::{Tiers, TimeControl};

pub const FORMAT_VERSION: u32 = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Architecture {
    #[serde(default, skip_serializing_if = "InputsVersion::is_first")]
    pub inputs_version: InputsVersion,
    pub width: usize,
    pub layers: usize,
    /// Zero leaves attention out.
    pub heads: usize,
    pub mlp_width: usize,
    /// How many plies back one attention layer sees. Games may be longer.
    pub context: usize,
    /// Without it the model sees move tokens alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sight: Option<Sight>,
}

/// The two passes of a model that sees the board and facts about each legal move.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sight {
    /// Scores every legal move.
    #[serde(rename = "glance")]
    pub scorer: Stack,
    /// How many of the best moves go on to the second pass. Zero leaves it out.
    pub shortlist: usize,
    /// Corrects their scores. Its attention runs among the moves of one position.
    #[serde(rename = "study")]
    pub reranker: Stack,
    /// Whether it also predicts how long the move takes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub thinking_time: bool,
}

/// The shape of a stack of transformer blocks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stack {
    pub width: usize,
    pub layers: usize,
    pub heads: usize,
    pub mlp_width: usize,
}

impl Stack {
    fn grows_into(self, larger: Self) -> bool {
        (self.width, self.heads) == (larger.width, larger.heads)
            && self.layers <= larger.layers
            && self.mlp_width <= larger.mlp_width
    }

    fn check(self, table: &str) -> Result<()> {
        let Self { width, layers, heads, mlp_width } = self;
        for (key, width, limit) in [("width", width, 4096), ("mlp_width", mlp_width, 16384)] {
            ensure!(
                width.is_multiple_of(LANES) && (LANES..=limit).contains(&width),
                "{table}.{key} is {width}; it must be a multiple of {LANES} from {LANES} to {limit}"
            );
        }
        ensure!(layers <= 64, "{table}.layers is {layers}; the limit is 64");
        ensure!(
            heads == 0 || width.is_multiple_of(heads),
            "{table}.heads ({heads}) must divide {table}.width ({width})"
        );
        Ok(())
    }
}

impl Architecture {
    pub fn empty_inputs(&self) -> Inputs {
        Inputs::new(self.inputs_version, self.sight.is_some())
    }

    pub fn input_sizes(&self) -> InputSizes {
        self.inputs_version.sizes(self.sight.is_some())
    }

    pub fn reads_counts(&self) -> bool {
        self.sight.is_some() && self.inputs_version.reads_counts()
    }

    pub fn reads_nnue(&self) -> bool {
        self.sight.is_some() && self.inputs_version.reads_nnue()
    }

    /// Those that decide predictions and show in no tensor's shape.
    pub fn unshaped_numbers(&self) -> Vec<usize> {
        let heads = self.sight.iter().flat_map(|sight| [sight.scorer.heads, sight.reranker.heads]);
        [u32::from(self.inputs_version) as usize, self.heads, self.context]
            .into_iter()
            .chain(heads)
            .collect()
    }

    pub fn trunk(&self) -> Stack {
        Stack {
            width: self.width,
            layers: self.layers,
            heads: self.heads,
            mlp_width: self.mlp_width,
        }
    }

    /// Whether every weight has its place in `larger`, which may have more blocks, wider MLPs,
    /// later inputs and a head for thinking time.
    pub fn grows_into(&self, larger: &Self) -> bool {
        let heads_fit = match (&self.sight, &larger.sight) {
            (Some(own), Some(other)) => {
                own.shortlist == other.shortlist
                    && own.thinking_time <= other.thinking_time
                    && own.scorer.grows_into(other.scorer)
                    && own.reranker.grows_into(other.reranker)
            }
            (own, other) => own == other,
        };
        heads_fit
            && self.trunk().grows_into(larger.trunk())
            && self.context == larger.context
            && u32::from(self.inputs_version) <= u32::from(larger.inputs_version)
    }

    pub fn check(&self) -> Result<()> {
        self.trunk().check("model")?;
        let context = self.context;
        ensure!(
            (1..=4096).contains(&context),
            "model.context is {context}; it must be from 1 to 4096"
        );
        if let Some(Sight { scorer, shortlist, reranker, .. }) = self.sight {
            scorer.check("model.sight.glance")?;
            reranker.check("model.sight.study")?;
            ensure!(shortlist <= 256, "model.sight.shortlist is {shortlist}; the limit is 256");
        }
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelConfig {
    pub format_version: u32,
    /// Decides, whatever `model` says.
    inputs_version: InputsVersion,
    pub model: Architecture,
    pub tiers: Tiers,
    /// P(A) among the training games of either tier, for the mixture.
    pub tier_a_share: f32,
    /// Whom the model was fitted to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub player: Option<FittedPlayer>,
}

/// The person to whom a model was fitted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FittedPlayer {
    /// As their games have it.
    pub name: String,
    /// The median of their latest games.
    pub rating: Option<u16>,
    /// Likewise.
    pub time_control: Option<TimeControl>,
}

impl ModelConfig {
    pub fn new(model: Architecture, tiers: Tiers, tier_a_share: f32) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            inputs_version: model.inputs_version,
            model,
            tiers,
            tier_a_share,
            player: None,
        }
    }

    /// As it is written today, whatever version it was read from.
    pub fn renewed(&self) -> Self {
        Self { format_version: FORMAT_VERSION, ..self.clone() }
    }

    pub fn parse(json: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            inputs_version: u32,
        }
        // First, since newer inputs may well come with keys that are unknown here.
        let Versioned { inputs_version } = parse_versioned(json, FORMAT_VERSION)?;
        let inputs_version = inputs_version.try_into()?;
        let mut config: Self = parse_versioned(json, FORMAT_VERSION)?;
        config.model.inputs_version = inputs_version;
        ensure!((0.0..=1.0).contains(&config.tier_a_share), "tier_a_share must be from 0 to 1");
        config.model.check()?;
        Ok(config)
    }
}
