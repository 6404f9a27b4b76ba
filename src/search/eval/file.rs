//! An evaluation's file, in the safetensors format.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use super::nnue::FIRST_UNIT;
use super::{NnueWeights, Tensor, WIDTH};
use crate::base::{checksum, files};

const VERSION_KEY: &str = "plywood_evaluation";
const FORMAT_VERSION: &str = "2";
/// Version 1 was all real numbers, with these tensors alone and a narrower first layer.
const FIRST_TENSORS: [&str; 5] = ["first", "heads", "terms", "centres", "draw_margin"];
const FIRST_WIDTH: usize = 128;

/// The large tensors are kept as the search uses them, in 255ths.
fn dtype(tensor: &Tensor) -> Dtype {
    match tensor.name {
        "king" => Dtype::I8,
        "first" | "attacks" | "pawn_filters" => Dtype::I16,
        _ => Dtype::F32,
    }
}

fn encoded(tensor: &Tensor) -> Vec<u8> {
    let values = tensor.values.iter();
    let whole = values.clone().map(|value| (value * f32::from(FIRST_UNIT)).round() as i16);
    match dtype(tensor) {
        Dtype::I8 => whole.map(|value| value as u8).collect(),
        Dtype::I16 => whole.flat_map(i16::to_le_bytes).collect(),
        _ => values.flat_map(|value| value.to_le_bytes()).collect(),
    }
}

fn decoded(stored: &TensorView) -> Vec<f32> {
    let (bytes, real) = (stored.data(), |whole: i16| f32::from(whole) / f32::from(FIRST_UNIT));
    match stored.dtype() {
        Dtype::I8 => bytes.iter().map(|&byte| real((byte as i8).into())).collect(),
        Dtype::I16 => {
            bytes.as_chunks().0.iter().map(|&bytes| real(i16::from_le_bytes(bytes))).collect()
        }
        _ => bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect(),
    }
}

/// Fills the last `columns` of each row.
fn fill(tensor: Tensor, file: &SafeTensors, dtype: Dtype, columns: usize) -> Result<()> {
    let Tensor { name, largest, .. } = tensor;
    let (stored, shape) = (file.tensor(name)?, [tensor.values.len() / tensor.columns, columns]);
    ensure!(
        stored.dtype() == dtype && stored.shape() == shape,
        "tensor {name} must be {dtype} with shape {shape:?}"
    );
    for (row, stored) in
        tensor.values.chunks_mut(tensor.columns).zip(decoded(&stored).chunks(columns))
    {
        for value in stored {
            // Half of a 255th is lost to rounding.
            ensure!(
                value.abs() <= largest + 0.002,
                "tensor {name} holds {value}, beyond ±{largest}"
            );
        }
        row[tensor.columns - columns..].copy_from_slice(stored);
    }
    Ok(())
}

impl NnueWeights {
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
        let file = SafeTensors::deserialize(bytes)?;
        if version == "1" {
            return Self::widened(&file);
        }
        files::check_version(version.as_str(), FORMAT_VERSION)?;
        checksum::verify_tensors(bytes, &[])?;
        let mut weights = Self::zero(file.names().iter().any(|name| name.starts_with("pawn_")));
        for tensor in weights.tensors().into_iter().filter(|tensor| !tensor.values.is_empty()) {
            let (dtype, columns) = (dtype(&tensor), tensor.columns);
            fill(tensor, &file, dtype, columns)?;
        }
        Ok(weights)
    }

    /// What version 1 lacks is zero, so the scores stay what they were.
    fn widened(file: &SafeTensors) -> Result<Self> {
        let mut weights = Self::zero(false);
        for tensor in weights.tensors().into_iter().filter(|it| FIRST_TENSORS.contains(&it.name)) {
            let columns = if tensor.columns == WIDTH { FIRST_WIDTH } else { tensor.columns };
            fill(tensor, file, Dtype::F32, columns)?;
        }
        Ok(weights)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let mut weights = self.clone();
        let stored = weights.tensors().map(|tensor| (encoded(&tensor), tensor));
        let views = stored.iter().filter(|(bytes, _)| !bytes.is_empty()).map(|(bytes, tensor)| {
            let shape = vec![tensor.values.len() / tensor.columns, tensor.columns];
            Ok((tensor.name, TensorView::new(dtype(tensor), shape, bytes)?))
        });
        let views = views.collect::<Result<Vec<_>>>()?;
        let bytes = checksum::tensors_file(
            views.iter().map(|it| (it.0, &it.1)),
            &[],
            &[(VERSION_KEY, FORMAT_VERSION)],
        )?;
        files::write_atomically(path, &bytes)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use proptest::prelude::*;

    use super::*;

    fn saved(weights: &NnueWeights) -> Vec<u8> {
        let folder = tempfile::tempdir().unwrap();
        weights.save(&folder.path().join("evaluation")).unwrap();
        std::fs::read(folder.path().join("evaluation")).unwrap()
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(6))]

        #[test]
        fn a_file_is_small_and_read_whole_or_refused(seed: u64, has_pawns: bool, kept in 0..1_300_000usize) {
            let mut weights = NnueWeights::random(seed);
            weights.set_pawn_network(has_pawns);
            let bytes = saved(&weights);
            prop_assert!(bytes.len() < 1_500_000);
            prop_assert!(NnueWeights::parse(&bytes).unwrap() == weights);
            prop_assert!(NnueWeights::parse(&bytes[..kept]).is_err());
        }
    }

    #[test]
    fn a_weight_that_could_overflow_is_refused() {
        for value in [2.5, f32::NAN] {
            let mut weights = NnueWeights::random(0);
            weights.heads[3][7] = value;
            let error = NnueWeights::parse(&saved(&weights)).unwrap_err().to_string();
            assert_eq!(error, format!("tensor heads holds {value}, beyond ±1.95"));
        }
    }

    #[test]
    fn the_first_version_fills_the_units_that_attacks_do_not_feed() {
        let shapes = [[769, 128], [8, 128], [6, 4], [4, 4], [1, 1]];
        let bytes = shapes.map(|[rows, columns]| 0.25f32.to_le_bytes().repeat(rows * columns));
        let views = shapes
            .iter()
            .zip(&bytes)
            .map(|(shape, bytes)| TensorView::new(Dtype::F32, shape.to_vec(), bytes).unwrap());
        let version = HashMap::from([(VERSION_KEY.to_owned(), "1".to_owned())]);
        let file =
            safetensors::serialize(FIRST_TENSORS.into_iter().zip(views), Some(version)).unwrap();

        let mut expected = NnueWeights::zero(false);
        for row in expected.first.iter_mut().chain(&mut expected.heads) {
            row[128..].fill(0.25);
        }
        expected.terms.fill([0.25; 4]);
        (expected.centres, expected.draw_margin) = ([[0.25; 4]; 4], 0.25);
        assert!(NnueWeights::parse(&file).unwrap() == expected);
    }
}
