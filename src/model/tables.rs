//! What a model holds beside its weights. Each table is stored among them as a tensor of bytes.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use candle_core::{Device, Tensor};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64;

use super::Habits;
use super::counted::CountedGames;
use super::inputs::nnue::SmallNnue;
use super::inputs::{Counts, Lookups, MoveCounts, Sighting};
use super::ops::bridge::read;
use crate::base::checksum;

const COUNTS: &str = "counts";
const COUNTED: &str = "counted";
const HABITS: &str = "habits";
const NNUE: &str = "nnue";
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
    nnue: Option<Arc<Packed<SmallNnue>>>,
}

impl Tables {
    pub fn from_tensors(tensors: &HashMap<String, Tensor>) -> Result<Self> {
        Ok(Self {
            counts: Packed::find(tensors, COUNTS, MoveCounts::check)?,
            counted: tensors.get(COUNTED).cloned(),
            habits: Packed::find(tensors, HABITS, Habits::check)?,
            nnue: Packed::find(tensors, NNUE, SmallNnue::check)?,
        })
    }

    pub fn tensors(&self) -> impl Iterator<Item = (String, Tensor)> {
        let counts = self.counts.iter().map(|it| (COUNTS.into(), it.tensor.clone()));
        let counted = self.counted.iter().map(|it| (COUNTED.into(), it.clone()));
        let habits = self.habits.iter().map(|it| (HABITS.into(), it.tensor.clone()));
        let nnue = self.nnue.iter().map(|it| (NNUE.into(), it.tensor.clone()));
        counts.chain(counted).chain(habits).chain(nnue)
    }

    pub fn counts(&self) -> Option<&MoveCounts> {
        self.counts.as_ref().map(|it| &it.value)
    }

    /// For a game whose own moves are `left_out` of the counts.
    pub fn lookups<'a>(&'a self, left_out: &'a [Sighting]) -> Lookups<'a> {
        let nnue = self.nnue.as_ref().map(|it| &it.value);
        Lookups { counts: Counts { table: self.counts(), left_out }, nnue }
    }

    /// Of the NNUE, on which stored facts depend. Zero without one.
    pub fn nnue_fingerprint(&self) -> Result<u64> {
        self.nnue.as_ref().map_or(Ok(0), |it| Ok(xxh3_64(&read::<u8>(&it.tensor)?)))
    }

    /// What a new model takes its NNUE from.
    pub fn file_of(nnue: SmallNnue) -> Result<Vec<u8>> {
        checksum::tensors_file(
            [(NNUE, &Packed::new(nnue)?.tensor)],
            &[],
            &[("plywood_small_nnue", "1")],
        )
    }

    /// One that it has already stays.
    pub fn add_nnue(&mut self) -> Result<()> {
        if self.nnue.is_none() {
            let file = include_bytes!("../../models/engine/small.safetensors");
            let tensors = candle_core::safetensors::load_buffer(file, &Device::Cpu)?;
            self.nnue = Packed::find(&tensors, NNUE, SmallNnue::check)?;
        }
        Ok(())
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
