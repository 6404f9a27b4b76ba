//! Our book's file: a header, the size of each cluster, and the clusters. A cluster has all its keys
//! first and then their counts, so that a search touches few cache lines.

use std::io::{BufWriter, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use arrayvec::ArrayVec;
use bytemuck::{Pod, Zeroable};
use shakmaty::{Chess, Position};
use xxhash_rust::xxh3::Xxh3;

use super::entry::{BookCounts, Bytes, Entry, KnownMove};
use super::key::{CHILD_BITS, CHILD_MASK, child_hash, hash};
use crate::base::Mark;
use crate::base::files;

pub const MARK: Mark = Mark::Starts("plywbook");
pub const MAGIC: [u8; 8] = *b"plywbook";
const FORMAT_VERSION: u32 = 1;
const CLUSTERS: usize = 1 << (64 - CHILD_BITS);
const KEY_BYTES: usize = 8;
const ENTRY_BYTES: usize = KEY_BYTES + BookCounts::BYTES;
const CLUSTERS_START: usize = size_of::<Header>() + 4 * CLUSTERS;
/// The cluster implies a key's top bits, which leaves them for flags.
const LINK_FLAG: u64 = 1 << CHILD_BITS;

/// Numbers are little-endian.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Header {
    magic: [u8; 8],
    version: [u8; 4],
    min_count: [u8; 4],
    entries: [u8; 8],
    /// Of the clusters, then of all before them, with this field zero.
    checksum: [u8; 8],
}

impl Header {
    pub fn entries(&self) -> u64 {
        u64::from_le_bytes(self.entries)
    }

    /// Moves of fewer games were left out, here or in a book that went into this one.
    pub fn min_count(&self) -> u32 {
        u32::from_le_bytes(self.min_count)
    }

    fn sealed(self, mut of_clusters: Xxh3, sizes: &[u8]) -> Self {
        of_clusters.update(bytemuck::bytes_of(&Self { checksum: [0; 8], ..self }));
        of_clusters.update(sizes);
        Self { checksum: of_clusters.digest().to_le_bytes(), ..self }
    }
}

pub struct Clustered {
    bytes: Bytes,
    pub header: Header,
    /// The number of each cluster's first entry, then the number of entries.
    starts: Vec<usize>,
}

impl Clustered {
    pub fn parse(bytes: Bytes) -> Result<Self> {
        let header = bytes.get(..size_of::<Header>()).context("the book is cut off")?;
        let header: Header = bytemuck::pod_read_unaligned(header);
        let version = u32::from_le_bytes(header.version);
        files::check_version(version, FORMAT_VERSION)?;
        let due = u128::from(header.entries()) * ENTRY_BYTES as u128 + CLUSTERS_START as u128;
        let length = bytes.len();
        ensure!(
            length as u128 == due,
            "the book is cut off or damaged: it has {length} bytes, not {due}"
        );
        let sizes = &bytes[size_of::<Header>()..CLUSTERS_START];
        let mut checksum = Xxh3::new();
        checksum.update(&bytes[CLUSTERS_START..]);
        let is_whole = header.sealed(checksum, sizes).checksum == header.checksum;
        ensure!(is_whole, "the book is damaged: its checksum is wrong");
        let mut starts = vec![0usize];
        for (cluster, &size) in sizes.as_chunks().0.iter().enumerate() {
            starts.push(starts[cluster].saturating_add(u32::from_le_bytes(size) as usize));
        }
        ensure!(starts[CLUSTERS] as u64 == header.entries(), "the book's index is damaged");
        Ok(Self { bytes, header, starts })
    }

    fn cluster(&self, cluster: usize) -> (&[[u8; KEY_BYTES]], &[[u8; BookCounts::BYTES]]) {
        let (start, end) = (self.starts[cluster], self.starts[cluster + 1]);
        let bytes = &self.bytes[CLUSTERS_START..][start * ENTRY_BYTES..end * ENTRY_BYTES];
        let (keys, counts) = bytes.split_at((end - start) * KEY_BYTES);
        (keys.as_chunks().0, counts.as_chunks().0)
    }

    pub fn probe(&self, position: &Chess) -> Vec<KnownMove> {
        let own = hash(position);
        let cluster = (own >> CHILD_BITS) as usize;
        let (keys, counts) = self.cluster(cluster);
        if keys.is_empty() {
            return vec![];
        }
        let stored = |index: usize| u64::from_le_bytes(keys[index]);
        let moves = position.legal_moves();
        let mut searches: ArrayVec<_, 512> = moves
            .iter()
            .map(|&played| (child_hash(position, own, played) & CHILD_MASK, 0))
            .collect();
        // The binary searches go in step, so that they wait for memory together.
        let mut size = keys.len();
        while size > 1 {
            let half = size / 2;
            for (wanted, base) in &mut searches {
                *base += half * usize::from(stored(*base + half) & CHILD_MASK <= *wanted);
            }
            size -= half;
        }
        let found = moves.iter().zip(&searches).filter(|(_, at)| stored(at.1) & CHILD_MASK == at.0);
        found
            .map(|(&played, &(_, index))| {
                let counts = BookCounts::from_bytes(counts[index]);
                let (is_link, entry) =
                    (stored(index) & LINK_FLAG != 0, self.starts[cluster] + index);
                KnownMove { played, counts, weight: counts.games, is_link, entry: Some(entry) }
            })
            .collect()
    }

    /// In the order of their keys.
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        (0..CLUSTERS).flat_map(move |cluster| {
            let (keys, counts) = self.cluster(cluster);
            keys.iter().map(|&key| u64::from_le_bytes(key)).zip(counts).map(
                move |(key, &counts)| Entry {
                    key: (cluster as u64) << CHILD_BITS | key & CHILD_MASK,
                    counts: BookCounts::from_bytes(counts),
                    is_link: key & LINK_FLAG != 0,
                },
            )
        })
    }
}

/// The keys must rise. Returns the number of entries.
pub fn write(
    entries: impl Iterator<Item = Result<Entry>>,
    min_count: u32,
    path: &Path,
) -> Result<u64> {
    let failure = || format!("{}: cannot write", path.display());
    let mut file = files::temporary_in(files::folder_of(path))?;
    let mut out = BufWriter::with_capacity(1 << 20, file.as_file_mut());
    out.write_all(&vec![0; CLUSTERS_START]).with_context(failure)?;
    let (mut entries, mut checksum) = (entries.peekable(), Xxh3::new());
    let (mut sizes, mut keys, mut counts, mut total) = (vec![], vec![], vec![], 0u64);
    for cluster in 0..CLUSTERS as u64 {
        let is_due =
            |next: &Result<Entry>| next.as_ref().map_or(true, |it| it.key >> CHILD_BITS == cluster);
        while let Some(entry) = entries.next_if(is_due).transpose()? {
            keys.extend(
                (entry.key & CHILD_MASK | if entry.is_link { LINK_FLAG } else { 0 }).to_le_bytes(),
            );
            counts.extend(entry.counts.to_bytes());
        }
        let size = u32::try_from(keys.len() / KEY_BYTES)?;
        sizes.extend(size.to_le_bytes());
        total += u64::from(size);
        keys.append(&mut counts);
        checksum.update(&keys);
        out.write_all(&keys).with_context(failure)?;
        keys.clear();
    }
    ensure!(total > 0, "{}: not written, since the book would have no moves", path.display());
    let header = Header {
        magic: MAGIC,
        version: FORMAT_VERSION.to_le_bytes(),
        min_count: min_count.to_le_bytes(),
        entries: total.to_le_bytes(),
        checksum: [0; 8],
    };
    let front = [bytemuck::bytes_of(&header.sealed(checksum, &sizes)), &sizes].concat();
    out.rewind()
        .and_then(|()| out.write_all(&front))
        .and_then(|()| out.flush())
        .with_context(failure)?;
    drop(out);
    files::publish(file, path)?;
    Ok(total)
}
