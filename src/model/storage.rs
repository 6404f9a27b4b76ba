//! How weights are written. They are always computed with in f32.

use std::collections::HashMap;

use anyhow::{Context, Result};
use candle_core::{DType, Device, Tensor};
use serde::{Deserialize, Serialize};

use super::ops::bridge::read;

const SCALE: &str = ".scale";
/// The byte that stands for zero.
const MIDDLE: f32 = 128.0;
/// Shorter rows would save nothing.
const SHORTEST_ROW: usize = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Storage {
    #[default]
    F32,
    F16,
    /// A byte for each weight of a matrix, and a scale for each row.
    U8,
}

impl Storage {
    /// The tensors that stand for one.
    pub(super) fn stored(self, name: &str, value: &Tensor) -> Result<Vec<(String, Tensor)>> {
        let columns = match (self, value.dims()) {
            (Self::U8, &[_, columns]) if columns >= SHORTEST_ROW => columns,
            (Self::F16, _) => return Ok(vec![(name.into(), value.to_dtype(DType::F16)?)]),
            _ => return Ok(vec![(name.into(), value.clone())]),
        };
        let (mut bytes, mut scales) = (vec![], vec![]);
        for row in read::<f32>(value)?.chunks(columns) {
            let largest = row.iter().fold(1e-30, |largest, weight| weight.abs().max(largest));
            let scale = largest / (MIDDLE - 1.0);
            bytes.extend(row.iter().map(|weight| (weight / scale + MIDDLE).round() as u8));
            scales.push(scale);
        }
        Ok(vec![
            (name.into(), Tensor::from_vec(bytes, value.shape(), &Device::Cpu)?),
            (format!("{name}{SCALE}"), Tensor::new(scales, &Device::Cpu)?),
        ])
    }
}

/// Puts floats in place of each matrix of bytes and its scales.
pub(super) fn widen(tensors: &mut HashMap<String, Tensor>) -> Result<()> {
    let matrices = tensors.iter().filter(|it| it.1.dtype() == DType::U8 && it.1.rank() == 2);
    for (name, bytes) in matrices.map(|it| (it.0.clone(), it.1.clone())).collect::<Vec<_>>() {
        let scales = tensors.remove(&format!("{name}{SCALE}"));
        let scales = scales.filter(|it| it.dims() == &bytes.dims()[..1] && bytes.elem_count() > 0);
        let scales = scales.with_context(|| format!("tensor {name} needs a scale for each row"))?;
        let (mut weights, columns) = (Vec::with_capacity(bytes.elem_count()), bytes.dim(1)?);
        for (row, scale) in read::<u8>(&bytes)?.chunks(columns).zip(read::<f32>(&scales)?.iter()) {
            weights.extend(row.iter().map(|&byte| (f32::from(byte) - MIDDLE) * scale));
        }
        tensors.insert(name, Tensor::from_vec(weights, bytes.shape(), &Device::Cpu)?);
    }
    Ok(())
}
