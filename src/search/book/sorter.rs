//! Sorting more moves than memory holds: sorted runs go to one temporary file, and are merged.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};
use bytemuck::{Pod, Zeroable};
use itertools::Itertools;
use rayon::prelude::*;

use super::clustered;
use super::entry::{BookCounts, Entry, squeezed};
use crate::base::files;

/// One move of one game.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub struct Sighting {
    pub key: u64,
    /// 0 to 2 for the mover's win, draw and loss, or one of the constants.
    pub outcome: u8,
}

impl Sighting {
    pub const NO_RESULT: u8 = 3;
    pub const LINK: u8 = 4;

    fn entry(self) -> Entry {
        let [wins, draws, losses] = [0, 1, 2].map(|outcome| u32::from(self.outcome == outcome));
        let counts = BookCounts { games: 1, wins, draws, losses };
        Entry { key: self.key, counts, is_link: self.outcome == Self::LINK }
    }
}

pub struct Sorter<'a> {
    out: &'a Path,
    held: Vec<Sighting>,
    capacity: usize,
    spill: File,
    /// Counted in sightings.
    runs: Vec<Range<u64>>,
}

impl<'a> Sorter<'a> {
    /// Spills beside `out`, since the usual temporary folder is often in memory.
    pub fn new(megabytes: u32, out: &'a Path) -> Result<Self> {
        let folder = files::folder_of(out);
        let spill = tempfile::tempfile_in(folder)
            .with_context(|| format!("{}: cannot create a file there", folder.display()))?;
        let capacity = ((megabytes as usize) << 20) / size_of::<Sighting>();
        Ok(Self { out, held: vec![], capacity, spill, runs: vec![] })
    }

    pub fn add(&mut self, sightings: &[Sighting]) -> Result<()> {
        if self.held.len() + sightings.len() > self.capacity {
            self.spill_run()?;
        }
        // Doubling could overshoot the cap.
        if self.held.len() + sightings.len() > self.held.capacity() {
            self.held.reserve_exact(
                (self.capacity - self.held.len()).min(self.held.len().max(64 << 20)),
            );
        }
        self.held.extend_from_slice(sightings);
        Ok(())
    }

    fn spill_run(&mut self) -> Result<()> {
        self.held.par_sort_unstable_by_key(|sighting| sighting.key);
        let written = self.spill.write_all(bytemuck::cast_slice(&self.held));
        written.with_context(|| format!("{}: cannot sort beside it", self.out.display()))?;
        let start = self.runs.last().map_or(0, |run| run.end);
        self.runs.push(start..start + self.held.len() as u64);
        self.held.clear();
        Ok(())
    }

    /// Returns the number of entries.
    pub fn write_book(mut self, min_count: u32) -> Result<u64> {
        let is_common = |entry: &Entry| entry.counts.games >= min_count;
        if self.runs.is_empty() {
            self.held.par_sort_unstable_by_key(|sighting| sighting.key);
            let entries = squeezed(self.held.into_iter().map(Sighting::entry));
            return clustered::write(entries.filter(is_common).map(Ok), min_count, self.out);
        }
        self.spill_run()?;
        self.held = vec![];
        let piece = (self.capacity / self.runs.len()).clamp(256, 1 << 16);
        let failure = RefCell::new(None);
        let runs = self.runs.iter().map(|run| {
            let pieces =
                run.clone().step_by(piece).map(|start| start..run.end.min(start + piece as u64));
            pieces
                .map_while(|piece| {
                    read(&self.spill, piece).map_err(|error| failure.replace(Some(error))).ok()
                })
                .flatten()
        });
        let merged = runs.kmerge_by(|one, other| { one.key } < { other.key });
        let entries = squeezed(merged.map(Sighting::entry)).filter(is_common).map(Ok);
        let failed = std::iter::from_fn(|| failure.take()).map(|error| {
            Err(error).with_context(|| format!("{}: cannot sort beside it", self.out.display()))
        });
        clustered::write(entries.chain(failed), min_count, self.out)
    }
}

fn read(mut spill: &File, piece: Range<u64>) -> io::Result<Vec<Sighting>> {
    let mut sightings = vec![Sighting::zeroed(); (piece.end - piece.start) as usize];
    spill.seek(SeekFrom::Start(piece.start * size_of::<Sighting>() as u64))?;
    spill.read_exact(bytemuck::cast_slice_mut(&mut sightings))?;
    Ok(sightings)
}
