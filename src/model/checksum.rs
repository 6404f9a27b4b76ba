//! The checksum in the metadata of `model.safetensors`. Older files have none, nor does a file that
//! another program has saved anew.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use safetensors::{SafeTensors, View};
use xxhash_rust::xxh3::Xxh3;

use super::Architecture;

/// Another way to compute it would take another key.
const KEY: &str = "plywood_checksum_1";

/// It also covers the numbers of the config that decide predictions and show in no tensor's shape.
fn checksum<V: View>(
    model: &Architecture,
    tensors: impl IntoIterator<Item = (impl AsRef<str>, V)>,
) -> String {
    let mut numbers = vec![u32::from(model.inputs_version) as usize, model.heads, model.context];
    numbers.extend(model.sight.iter().flat_map(|sight| [sight.scorer.heads, sight.reranker.heads]));
    let mut tensors: Vec<_> = tensors.into_iter().collect();
    tensors.sort_by(|one, other| one.0.as_ref().cmp(other.0.as_ref()));
    let mut hash = Xxh3::new();
    for (name, tensor) in &tensors {
        hash.update(name.as_ref().as_bytes());
        hash.update(&tensor.data());
        numbers.extend(tensor.shape());
    }
    numbers.iter().for_each(|&number| hash.update(&(number as u64).to_le_bytes()));
    format!("{:016x}", hash.digest())
}

pub fn serialize<V: View + Copy>(model: &Architecture, tensors: Vec<(&str, V)>) -> Result<Vec<u8>> {
    let metadata = HashMap::from([(KEY.to_owned(), checksum(model, tensors.clone()))]);
    Ok(safetensors::serialize(tensors, Some(metadata))?)
}

pub fn verify(model: &Architecture, weights: &[u8]) -> Result<()> {
    let (_, header) = SafeTensors::read_metadata(weights)?;
    if let Some(recorded) = header.metadata().as_ref().and_then(|fields| fields.get(KEY)) {
        ensure!(
            *recorded == checksum(model, SafeTensors::deserialize(weights)?.iter()),
            "damaged: the checksum does not match these weights and config.json's model. If you \
             changed either on purpose, save the tensors again without their metadata, as \
             docs/formats.md shows"
        );
    }
    Ok(())
}
