//! The small network that turns a puzzle's features into a rating.

use std::collections::HashMap;
use std::sync::OnceLock;

use anyhow::{Context, Result};
use candle_core::{Device, Tensor};

use super::features::features;
use crate::base::Mark;
use crate::chess::Line;
use crate::predict::Model;

const BUILT_IN: &[u8] = include_bytes!("../../../models/puzzles/difficulty.safetensors");
/// The network's output is in these units, around this rating.
const SPREAD: f64 = 500.0;
const MIDDLE: f64 = 1500.0;
/// The ends of Lichess's scale.
const RATINGS: [f32; 2] = [400.0, 3200.0];
/// The root of its mean square error, rounded.
pub const ERROR: u16 = 230;

/// `mean` and `scale` standardise the features. `hidden` and `out` are layers, each with a `_bias`.
pub struct Difficulty(pub HashMap<String, Tensor>);

impl Difficulty {
    pub const MARK: Mark = Mark::Holds("\"plywood_difficulty\"");

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        Ok(safetensors::serialize(
            &self.0,
            Some([("plywood_difficulty".into(), "1".into())].into()),
        )?)
    }

    /// A rating for each row of features. `noise` may change the hidden layer, for training.
    pub fn forward(
        &self,
        rows: &Tensor,
        noise: impl Fn(Tensor) -> candle_core::Result<Tensor>,
    ) -> Result<Tensor> {
        let get =
            |name: &str| self.0.get(name).with_context(|| format!("there is no tensor {name}"));
        let layer = |input: &Tensor, name: &str| {
            anyhow::Ok(input.matmul(get(name)?)?.broadcast_add(get(&format!("{name}_bias"))?)?)
        };
        let standard = rows.broadcast_sub(get("mean")?)?.broadcast_mul(get("scale")?)?;
        let hidden = noise(layer(&standard, "hidden")?.silu()?)?;
        Ok(layer(&hidden, "out")?.squeeze(1)?.affine(SPREAD, MIDDLE)?)
    }
}

/// Of a line that begins with the opponent's move, by the built-in network and the model that it was fitted to.
pub fn difficulty(line: &Line) -> Result<u16> {
    static READ: OnceLock<(Difficulty, Model)> = OnceLock::new();
    let (network, model) = match READ.get() {
        Some(read) => read,
        None => {
            let read = (
                Difficulty(candle_core::safetensors::load_buffer(BUILT_IN, &Device::Cpu)?),
                Model::built_in()?,
            );
            READ.get_or_init(|| read)
        }
    };
    let row = Tensor::new(features(model, line)?, &Device::Cpu)?.unsqueeze(0)?;
    Ok(network.forward(&row, Ok)?.to_vec1::<f32>()?[0].clamp(RATINGS[0], RATINGS[1]).round() as u16)
}
