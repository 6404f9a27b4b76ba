//! What a model has counted beside its weights. Each table is stored among them as a tensor of bytes.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use candle_core::{Device, Tensor};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Habits;
use super::inputs::{Counts, MoveCounts};
use super::ops::bridge::read;

const COUNTS: &str = "counts";
const HABITS: &str = "habits";
/// Unpacked. Far above what the most games that are counted can give.
const MOST_BYTES: usize = 1 << 28;
const ZSTD_LEVEL: i32 = 15;

/// A value, and the tensor that holds it as postcard in zstd.
struct Packed<T> {
    value: T,
    tensor: Tensor,
}

impl<T: Serialize + DeserializeOwned> Packed<T> {
    fn new(value: T) -> Result<Arc<Self>> {
        let bytes = zstd::bulk::compress(&postcard::to_allocvec(&value)?, ZSTD_LEVEL)?;
        Ok(Self { value, tensor: Tensor::new(bytes, &Device::Cpu)? }.into())
    }

    fn find(
        tensors: &HashMap<String, Tensor>,
        name: &str,
        check: fn(&T) -> Result<()>,
    ) -> Result<Option<Arc<Self>>> {
        let unpack = |tensor: &Tensor| {
            let bytes = zstd::bulk::decompress(&read::<u8>(tensor)?, MOST_BYTES)?;
            let value = postcard::from_bytes(&bytes)?;
            check(&value).map(|()| Self { value, tensor: tensor.clone() }.into())
        };
        tensors
            .get(name)
            .map(unpack)
            .transpose()
            .with_context(|| format!("tensor {name} is damaged"))
    }
}

/// Clones share their contents.
#[derive(Clone, Default)]
pub struct Tables {
    counts: Option<Arc<Packed<MoveCounts>>>,
    habits: Option<Arc<Packed<Habits>>>,
}

impl Tables {
    pub fn from_tensors(tensors: &HashMap<String, Tensor>) -> Result<Self> {
        Ok(Self {
            counts: Packed::find(tensors, COUNTS, MoveCounts::check)?,
            habits: Packed::find(tensors, HABITS, Habits::check)?,
        })
    }

    pub fn tensors(&self) -> impl Iterator<Item = (String, Tensor)> {
        let counts = self.counts.iter().map(|it| (COUNTS.into(), it.tensor.clone()));
        counts.chain(self.habits.iter().map(|it| (HABITS.into(), it.tensor.clone())))
    }

    pub fn counts(&self) -> Counts<'_> {
        Counts { table: self.counts.as_ref().map(|it| &it.value), left_out: &[] }
    }

    pub fn habits(&self) -> Option<&Habits> {
        self.habits.as_ref().map(|it| &it.value)
    }

    pub fn with_habits(&self, habits: Option<Habits>) -> Result<Self> {
        Ok(Self { habits: habits.map(Packed::new).transpose()?, ..self.clone() })
    }

    pub fn set_counts(&mut self, counts: MoveCounts) -> Result<()> {
        Packed::new(counts).map(|packed| self.counts = Some(packed))
    }
}
