//! Checksums inside JSON and safetensors. A file without one opens unchecked: it is from an early
//! release, or was edited on purpose.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, ensure};
use itertools::Itertools;
use safetensors::{SafeTensors, View};
use serde_json::Value;
use xxhash_rust::xxh3::Xxh3;

const JSON_KEY: &str = "checksum";
/// Another way to compute it would take another key.
const TENSORS_KEY: &str = "plywood_checksum_1";

/// By value, so that a file may be formatted anew.
fn add(value: &Value, hash: &mut Xxh3) {
    match value {
        Value::Object(members) => {
            for (key, member) in members.iter().sorted_by_key(|it| it.0) {
                hash.update(key.as_bytes());
                add(member, hash);
            }
        }
        Value::Array(items) => items.iter().for_each(|item| add(item, hash)),
        Value::Number(number) => hash.update(&number.as_f64().unwrap_or_default().to_le_bytes()),
        other => hash.update(other.to_string().as_bytes()),
    }
    hash.update(b",");
}

fn of_json(value: &Value) -> String {
    let mut hash = Xxh3::new();
    add(value, &mut hash);
    format!("{:016x}", hash.digest())
}

/// It goes first in the object, where deleting its line leaves valid JSON.
pub fn added_to_json(object: &str) -> Result<Vec<u8>> {
    let checksum = of_json(&serde_json::from_str(object)?);
    Ok(format!("{{\n  \"{JSON_KEY}\": \"{checksum}\",{}", &object[1..]).into())
}

pub fn verify_json(json: &[u8]) -> Result<()> {
    let mut value: Value = serde_json::from_slice(json)?;
    let recorded = value.as_object_mut().and_then(|members| members.remove(JSON_KEY));
    ensure!(
        recorded.is_none_or(|recorded| recorded == of_json(&value)),
        "damaged: the checksum does not match. If you changed the file on purpose, delete its line \"{JSON_KEY}\""
    );
    Ok(())
}

/// `numbers` are what else decides the meaning of the tensors.
fn of_tensors<V: View>(
    numbers: &[usize],
    tensors: impl IntoIterator<Item = (impl AsRef<str>, V)>,
) -> String {
    let (mut numbers, mut hash) = (numbers.to_vec(), Xxh3::new());
    for (name, tensor) in tensors.into_iter().sorted_by(|a, b| a.0.as_ref().cmp(b.0.as_ref())) {
        hash.update(name.as_ref().as_bytes());
        hash.update(&tensor.data());
        numbers.extend(tensor.shape());
    }
    numbers.iter().for_each(|&number| hash.update(&(number as u64).to_le_bytes()));
    format!("{:016x}", hash.digest())
}

/// A safetensors file with this metadata and a checksum.
pub fn tensors_file<'a, V: View + Copy>(
    tensors: impl IntoIterator<Item = (&'a str, V)>,
    numbers: &[usize],
    metadata: &[(&str, &str)],
) -> Result<Vec<u8>> {
    let tensors = Vec::from_iter(tensors);
    let checksum = of_tensors(numbers, tensors.clone());
    let sorted: BTreeMap<_, _> =
        metadata.iter().copied().chain([(TENSORS_KEY, &*checksum)]).collect();
    let unsorted: HashMap<_, _> =
        sorted.iter().map(|it| (it.0.to_string(), it.1.to_string())).collect();
    let mut bytes = safetensors::serialize(tensors, Some(unsorted))?;
    // The crate writes the metadata first and in any order, and the same weights must give the same bytes.
    let start = format!("{{\"__metadata__\":{}", serde_json::to_string(&sorted)?);
    bytes[8..][..start.len()].copy_from_slice(start.as_bytes());
    Ok(bytes)
}

pub fn verify_tensors(file: &[u8], numbers: &[usize]) -> Result<()> {
    let (_, header) = SafeTensors::read_metadata(file)?;
    if let Some(recorded) = header.metadata().as_ref().and_then(|fields| fields.get(TENSORS_KEY)) {
        ensure!(
            *recorded == of_tensors(numbers, SafeTensors::deserialize(file)?.iter()),
            "damaged: the checksum does not match. If you changed the tensors or their shape on purpose, \
             save them again without the metadata {TENSORS_KEY}, as docs/formats.md shows"
        );
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use safetensors::Dtype;
    use safetensors::tensor::TensorView;

    use super::*;

    #[test]
    fn no_flipped_bit_changes_what_json_says_unnoticed() {
        let object = r#"{"format_version":1,"name":"Ann","levels":[{"lambda":0.25},{"nodes":7}]}"#;
        let (meant, file) =
            (serde_json::from_str::<Value>(object).unwrap(), added_to_json(object).unwrap());
        let anew =
            serde_json::to_vec_pretty(&serde_json::from_slice::<Value>(&file).unwrap()).unwrap();
        assert!(verify_json(&file).is_ok() && verify_json(&anew).is_ok());
        for bit in 0..8 * file.len() {
            let mut damaged = file.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            if verify_json(&damaged).is_ok() {
                let read: Value = serde_json::from_slice(&damaged).unwrap();
                assert!(meant.as_object().unwrap().iter().all(|it| read[it.0] == *it.1), "{read}");
            }
        }
    }

    #[test]
    fn the_same_tensors_give_the_same_file_and_any_change_to_them_shows() {
        let view = TensorView::new(Dtype::U8, vec![3], &[1, 2, 3]).unwrap();
        let file = || tensors_file([("a", &view)], &[4], &[("z", "1"), ("b", "2")]).unwrap();
        let mut first = file();
        assert!((0..20).all(|_| file() == first));
        assert!(verify_tensors(&first, &[4]).is_ok() && verify_tensors(&first, &[5]).is_err());
        *first.last_mut().unwrap() ^= 1;
        assert!(verify_tensors(&first, &[4]).is_err());
    }
}
