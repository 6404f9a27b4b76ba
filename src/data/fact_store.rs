//! What was costly to find out about each game, kept beside its shard.
//!
//! A game's slot lies at a fixed multiple of its record's place in the shard, in a sparse file. So
//! there is no index, and processes need no lock: they can only write the same bytes to the same
//! place. A slot that is empty, damaged or of another version is simply worked out again.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Dataset;
use crate::base::locked;

const FORMAT_VERSION: u8 = 1;
/// A slot's size over its record's, for versions 1 and 2 of the inputs and for later ones.
const SLOT_FACTORS: [u64; 2] = [8, 48];
/// A slot is a checksum of the rest, the version, a length, and that many bytes of zstd.
const CHECKSUM_BYTES: usize = 8;
const HEAD_BYTES: usize = CHECKSUM_BYTES + 5;
/// Far above what any game gives.
const MOST_BYTES: usize = 1 << 26;

/// The name of the shard whose facts a file of this name holds.
pub(super) fn shard_of(name: &str) -> Option<String> {
    let (stem, version) = name.strip_suffix(".facts")?.split_once(".inputs")?;
    version.parse::<u32>().ok().map(|_| format!("{stem}.shard"))
}

struct Part {
    path: PathBuf,
    /// How much of the budget is left for it.
    room: u64,
    file: OnceLock<Option<Mutex<File>>>,
}

pub struct FactStore<'a> {
    dataset: &'a Dataset,
    parts: Vec<Part>,
    slot_factor: u64,
    /// Of whatever else the facts depend on. Those stored with another are worked out again.
    pub salt: u64,
    /// Why nothing more is written.
    failure: OnceLock<String>,
}

pub struct Slot<'a> {
    store: &'a FactStore<'a>,
    path: &'a Path,
    file: &'a Mutex<File>,
    place: Range<u64>,
    seed: u64,
}

impl<'a> FactStore<'a> {
    pub const USUAL_BUDGET: u64 = 2_000_000_000;

    /// With at most `budget` bytes for each of the data's folders: its first games get them. The files
    /// lie in `folder` if one is given.
    pub fn new(
        dataset: &'a Dataset,
        inputs_version: u32,
        budget: u64,
        folder: Option<&Path>,
    ) -> Self {
        let slot_factor = SLOT_FACTORS[usize::from(inputs_version > 2)];
        let mut rooms = vec![budget; dataset.sources];
        let part = |part: &super::dataset::Part| {
            let path = part.path.with_extension(format!("inputs{inputs_version}.facts"));
            let moved = folder.zip(path.file_name()).map(|(folder, name)| folder.join(name));
            let room = rooms[part.source];
            rooms[part.source] = room.saturating_sub(slot_factor * part.shard.index_start);
            Part { path: moved.unwrap_or(path), room, file: OnceLock::new() }
        };
        let parts = dataset.parts.iter().map(part).collect();
        Self { dataset, parts, slot_factor, salt: 0, failure: OnceLock::new() }
    }

    pub fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }

    fn fail(&self, path: &Path, error: &io::Error) {
        self.failure.get_or_init(|| format!("{}: {error}", path.display()));
    }

    /// If the disk was full, empties the store and says so.
    fn make_room_after(&self, error: &io::Error) -> bool {
        if !matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded) {
            return false;
        }
        let emptied = self.parts.iter().filter(|part| {
            let file = File::options().write(true).open(&part.path);
            file.and_then(|file| file.set_len(0)).inspect(|()| self.fail(&part.path, error)).is_ok()
        });
        emptied.count() > 0
    }

    /// For what needs the room more: if it finds the disk full, it gets a second try without the store.
    pub fn giving_way(&self, save: impl Fn() -> anyhow::Result<()>) -> anyhow::Result<()> {
        save().or_else(|error| {
            let causes = error.chain().filter_map(|cause| cause.downcast_ref());
            if causes.last().is_some_and(|cause| self.make_room_after(cause)) {
                save()
            } else {
                Err(error)
            }
        })
    }

    /// `None` for a game past the budget, or where the file cannot be had.
    pub fn slot(&self, game: u64) -> Option<Slot<'_>> {
        let (number, game) = self.dataset.locate(game);
        let (Part { path, room, file }, shard) =
            (&self.parts[number], &self.dataset.parts[number].shard);
        if *room == 0 {
            return None;
        }
        let record =
            shard.place(game).ok().filter(|record| self.slot_factor * record.end <= *room)?;
        let open = || {
            let writable =
                File::options().read(true).write(true).create(true).truncate(false).open(path);
            writable
                .inspect_err(|error| self.fail(path, error))
                .or_else(|_| File::open(path))
                .ok()
                .map(Mutex::new)
        };
        let (file, place) = (
            file.get_or_init(open).as_ref()?,
            self.slot_factor * record.start..self.slot_factor * record.end,
        );
        Some(Slot { store: self, path, file, place, seed: shard.checksum ^ game ^ self.salt })
    }
}

impl Slot<'_> {
    fn size(&self) -> u64 {
        self.place.end - self.place.start
    }

    fn at_start<T>(&self, work: impl FnOnce(&File) -> io::Result<T>) -> io::Result<T> {
        let mut file = locked(self.file);
        file.seek(SeekFrom::Start(self.place.start))?;
        work(&file)
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.size() as usize);
        self.at_start(|file| file.take(self.size()).read_to_end(&mut bytes)).ok()?;
        let (checksum, rest) = bytes.split_first_chunk::<CHECKSUM_BYTES>()?;
        let &[FORMAT_VERSION, a, b, c, d] = rest.first_chunk()? else { return None };
        let checked =
            bytes.get(CHECKSUM_BYTES..HEAD_BYTES + u32::from_le_bytes([a, b, c, d]) as usize)?;
        let packed = (xxh3_64_with_seed(checked, self.seed).to_le_bytes() == *checksum)
            .then(|| &checked[5..])?;
        let size = zstd::zstd_safe::get_frame_content_size(packed).ok()??;
        zstd::bulk::decompress(packed, MOST_BYTES.min(size as usize)).ok()
    }

    /// What does not fit is left out.
    pub fn write(&self, facts: &[u8]) {
        if self.store.failure().is_some() {
            return;
        }
        let written = zstd::bulk::compress(facts, 1).and_then(|packed| {
            let checked =
                [&[FORMAT_VERSION], &(packed.len() as u32).to_le_bytes()[..], &packed].concat();
            let bytes =
                [&xxh3_64_with_seed(&checked, self.seed).to_le_bytes(), &checked[..]].concat();
            if bytes.len() as u64 > self.size() {
                Ok(())
            } else {
                self.at_start(|mut file| file.write_all(&bytes))
            }
        });
        if let Err(error) = written {
            self.store.fail(self.path, &error);
            self.store.make_room_after(&error);
        }
    }
}
