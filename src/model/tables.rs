//! What a model has counted beside its weights. Each table is stored among them as a tensor of bytes.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use candle_core::{Device, Tensor};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Habits;
use super::counted::CountedGames;
use super::inputs::{Counts, MoveCounts};
use super::ops::bridge::read;

const COUNTS: &str = "counts";
const COUNTED: &str = "counted";
const HABITS: &str = "habits";
/// Unpacked. Far above what the most games that are counted can give.
const MOST_BYTES: usize = 1 << 28;
const ZSTD_LEVEL: i32 = 15;

pub fn unpacked<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    Ok(postcard::from_bytes(&zstd::bulk::decompress(bytes, MOST_BYTES)?)?)
}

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
            let value = unpacked(&read::<u8>(tensor)?)?;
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
    /// Only training unpacks it.
    counted: Option<Tensor>,
    habits: Option<Arc<Packed<Habits>>>,
}

impl Tables {
    pub fn from_tensors(tensors: &HashMap<String, Tensor>) -> Result<Self> {
        Ok(Self {
            counts: Packed::find(tensors, COUNTS, MoveCounts::check)?,
            counted: tensors.get(COUNTED).cloned(),
            habits: Packed::find(tensors, HABITS, Habits::check)?,
        })
    }

    pub fn tensors(&self) -> impl Iterator<Item = (String, Tensor)> {
        let counts = self.counts.iter().map(|it| (COUNTS.into(), it.tensor.clone()));
        let counted = self.counted.iter().map(|it| (COUNTED.into(), it.clone()));
        counts.chain(counted).chain(self.habits.iter().map(|it| (HABITS.into(), it.tensor.clone())))
    }

    pub fn counts(&self) -> Counts<'_> {
        Counts { table: self.counts.as_ref().map(|it| &it.value), left_out: &[] }
    }

    /// `None` without counts, and for those of version 2 of the model folder.
    pub fn counted(&self) -> Result<Option<CountedGames>> {
        self.counted
            .as_ref()
            .map(|tensor| unpacked(&read::<u8>(tensor)?))
            .transpose()
            .with_context(|| format!("tensor {COUNTED} is damaged"))
    }

    pub fn habits(&self) -> Option<&Habits> {
        self.habits.as_ref().map(|it| &it.value)
    }

    pub fn with_habits(&self, habits: Option<Habits>) -> Result<Self> {
        Ok(Self { habits: habits.map(Packed::new).transpose()?, ..self.clone() })
    }

    pub fn set_counts(&mut self, (counts, counted): (MoveCounts, CountedGames)) -> Result<()> {
        self.counted = Some(Packed::new(counted)?.tensor.clone());
        Packed::new(counts).map(|packed| self.counts = Some(packed))
    }
}
