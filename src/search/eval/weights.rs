//! An evaluation's weights as real numbers, and their file.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use super::clusters::{DIMENSIONS, Point};
use super::terms::TERMS;
use crate::base::files;

pub const INPUTS: usize = 768;
pub const WIDTH: usize = 128;
pub const HEADS: usize = 4;
/// In the first layer and the heads, so that their whole-number sums cannot overflow.
const LARGEST_WEIGHT: f32 = 1.95;
const LARGEST_OTHER: f32 = 30.0;

const VERSION_KEY: &str = "plywood_evaluation";
const FORMAT_VERSION: &str = "1";

#[derive(Clone, Debug, PartialEq)]
pub struct NnueWeights {
    /// A row for each input, then the bias.
    pub first: Vec<[f32; WIDTH]>,
    /// For each head, a row for the mover's units and one for the opponent's.
    pub heads: Vec<[f32; WIDTH]>,
    /// In logits of the expected score.
    pub terms: Vec<[f32; HEADS]>,
    pub centres: [Point; HEADS],
    /// The lead, in logits, at which a win is as likely as not.
    pub draw_margin: f32,
}

impl NnueWeights {
    pub fn zero() -> Self {
        Self {
            first: vec![[0.0; WIDTH]; INPUTS + 1],
            heads: vec![[0.0; WIDTH]; 2 * HEADS],
            terms: vec![[0.0; HEADS]; TERMS],
            centres: [[0.0; DIMENSIONS]; HEADS],
            draw_margin: 0.0,
        }
    }

    /// Each with its name, its columns and the bound on its values.
    fn tensors(&mut self) -> [(&'static str, usize, f32, &mut [f32]); 5] {
        [
            ("first", WIDTH, LARGEST_WEIGHT, self.first.as_flattened_mut()),
            ("heads", WIDTH, LARGEST_WEIGHT, self.heads.as_flattened_mut()),
            ("terms", HEADS, LARGEST_OTHER, self.terms.as_flattened_mut()),
            ("centres", DIMENSIONS, LARGEST_OTHER, self.centres.as_flattened_mut()),
            ("draw_margin", 1, LARGEST_OTHER, std::slice::from_mut(&mut self.draw_margin)),
        ]
    }

    /// What gradients train, each with the bound on its values.
    pub fn learned(&mut self) -> [(&mut [f32], f32); 3] {
        let [first, heads, terms, ..] = self.tensors();
        [first, heads, terms].map(|(_, _, largest, values)| (values, largest))
    }

    /// The built-in weights without a path.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        match path {
            Some(path) => Self::parse(&files::read_small(path)?)
                .with_context(|| format!("{}: not an evaluation", path.display())),
            None => Self::parse(include_bytes!("../../../models/engine/evaluation.safetensors")),
        }
    }

    fn parse(bytes: &[u8]) -> Result<Self> {
        let (_, header) = SafeTensors::read_metadata(bytes)?;
        let version = header.metadata().as_ref().and_then(|keys| keys.get(VERSION_KEY));
        let version = version.with_context(|| format!("its header has no {VERSION_KEY}"))?;
        files::check_version(version.as_str(), FORMAT_VERSION)?;
        let file = SafeTensors::deserialize(bytes)?;
        let mut weights = Self::zero();
        for (name, columns, largest, values) in weights.tensors() {
            let tensor = file.tensor(name)?;
            let shape = [values.len() / columns, columns];
            ensure!(
                tensor.dtype() == Dtype::F32 && tensor.shape() == shape,
                "tensor {name} must be f32 with shape {shape:?}"
            );
            for (value, &bytes) in values.iter_mut().zip(tensor.data().as_chunks().0) {
                *value = f32::from_le_bytes(bytes);
                ensure!(value.abs() <= largest, "tensor {name} holds {value}, beyond ±{largest}");
            }
        }
        Ok(weights)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let stored = self.clone().tensors().map(|(name, columns, _, values)| {
            let bytes: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
            (name, vec![values.len() / columns, columns], bytes)
        });
        let views = stored.iter().map(|(name, shape, bytes)| {
            Ok((*name, TensorView::new(Dtype::F32, shape.clone(), bytes)?))
        });
        let version = HashMap::from([(VERSION_KEY.to_owned(), FORMAT_VERSION.to_owned())]);
        let bytes = safetensors::serialize(views.collect::<Result<Vec<_>>>()?, Some(version))?;
        files::write_atomically(path, &bytes)
    }
}
