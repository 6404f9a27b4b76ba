//! The file that `compress` writes: a header, segments with a checksum each, and one for the whole.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Serialize;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::segment::{self, SEGMENT_BYTES};
use super::{Digest, open_model};
use crate::base::{Error, ErrorKind, Monitor, OrKind, Progress, files};
use crate::model::Transformer;
use crate::predict::model_folder;

const MAGIC: [u8; 4] = *b"PLYZ";
const FORMAT_VERSION: u8 = 1;

/// Where the bytes of an archive went.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Sizes {
    /// Before.
    pub input_bytes: u64,
    /// After.
    pub output_bytes: u64,
    /// Those that were found.
    pub games: u64,
    /// Of those games.
    pub plies: u64,
    /// For the moves, with the coder's padding.
    pub move_bits: f64,
    /// The same for each.
    pub bits_per_ply: f64,
    /// For where each game ends, and its result.
    pub ending_bits: f64,
    /// The same for each.
    pub ending_bits_per_game: f64,
    /// For spacing, spelling and clocks.
    pub layout_bytes: u64,
    /// For tags, comments and all else that goes through zstd.
    pub text_bytes: u64,
}

/// Packs PGN, or any bytes, with a model of its moves, on all cores. The monitor hears how many bytes are done.
///
/// ```
/// use plywood::{Codec, Monitor};
///
/// let (pgn, mut archive, mut again) = (b"1. e4 e5 2. Nf3 *", vec![], vec![]);
/// let sizes = Codec::default().compress(&mut &pgn[..], &mut archive, &Monitor::new())?;
/// Codec::default().decompress(&mut &archive[..], &mut again, &Monitor::new())?;
/// assert!(sizes.plies == 3 && again == pgn);
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Codec(Option<PathBuf>);

impl Codec {
    /// With the model in a folder, which is then needed to decompress. The default, which `built-in`
    /// names too, is a small one that never changes.
    pub fn with_model(folder: impl AsRef<Path>) -> Self {
        Self(model_folder(folder.as_ref()).map(Into::into))
    }

    /// Writes an archive.
    pub fn compress(
        &self,
        input: &mut dyn Read,
        out: &mut dyn Write,
        monitor: &Monitor,
    ) -> Result<Sizes, Error> {
        compress(input, out, self.0.as_deref(), monitor).or_kind(ErrorKind::Other)
    }

    /// Writes what went into one, byte for byte, and returns its length.
    pub fn decompress(
        &self,
        input: &mut dyn Read,
        out: &mut dyn Write,
        monitor: &Monitor,
    ) -> Result<u64, Error> {
        decompress(input, out, self.0.as_deref(), monitor).or_kind(ErrorKind::InvalidData)
    }
}

/// Before a game's tags where there are any, so that no game is split.
fn cut(full: &[u8]) -> usize {
    let half = full.len() / 2;
    let starts = [&b"\n\n["[..], b"\n\r\n[", b"\n[Event "]
        .map(|it| memchr::memmem::rfind(&full[half..], it));
    starts.into_iter().flatten().max().map_or(full.len(), |at| half + at)
}

fn compress(
    input: &mut dyn Read,
    out: &mut dyn Write,
    folder: Option<&Path>,
    monitor: &Monitor,
) -> Result<Sizes> {
    let (model, digest) = open_model(folder)?;
    let (mut sizes, mut whole, mut waiting) = (Sizes::default(), Xxh3::new(), vec![]);
    let mut write = |parts: &[&[u8]], sizes: &mut Sizes| {
        let bytes = parts.concat();
        sizes.output_bytes += bytes.len() as u64;
        out.write_all(&bytes)
    };
    write(&[&MAGIC, &[FORMAT_VERSION], &digest.0], &mut sizes)?;
    loop {
        input.take((SEGMENT_BYTES - waiting.len()) as u64).read_to_end(&mut waiting)?;
        let length = if waiting.len() == SEGMENT_BYTES { cut(&waiting) } else { waiting.len() };
        if length == 0 {
            write(&[&[0; 4], &whole.digest().to_le_bytes()], &mut sizes)?;
            sizes.bits_per_ply = sizes.move_bits / sizes.plies.max(1) as f64;
            sizes.ending_bits_per_game = sizes.ending_bits / sizes.games.max(1) as f64;
            return Ok(sizes);
        }
        let coded = segment::encode(&waiting[..length], &model, &mut sizes)?;
        write(
            &[&(coded.len() as u32).to_le_bytes(), &xxh3_64(&coded).to_le_bytes(), &coded],
            &mut sizes,
        )?;
        whole.update(waiting.drain(..length).as_slice());
        sizes.input_bytes += length as u64;
        monitor.report(Progress::Done(sizes.input_bytes));
        monitor.check()?;
    }
}

fn fill(input: &mut dyn Read, bytes: &mut [u8]) -> Result<()> {
    input.read_exact(bytes).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => anyhow!("the archive is cut off"),
        _ => error.into(),
    })
}

fn field<const N: usize>(input: &mut dyn Read) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    fill(input, &mut bytes).map(|()| bytes)
}

fn model_named(wanted: Digest, folder: Option<&Path>) -> Result<Arc<Transformer>> {
    let (frozen, digest) = open_model(None)?;
    if digest == wanted {
        return Ok(frozen);
    }
    let need = format!("the archive needs the model with the hash {wanted}");
    let folder = folder.with_context(|| format!("{need}; give its folder with --model"))?;
    let (model, digest) = open_model(Some(folder))?;
    ensure!(digest == wanted, "{need}, and {} has {digest}", folder.display());
    Ok(model)
}

/// `folder` is used only by an archive that names its model.
fn decompress(
    input: &mut dyn Read,
    out: &mut dyn Write,
    folder: Option<&Path>,
    monitor: &Monitor,
) -> Result<u64> {
    let mut magic = vec![];
    input.take(4).read_to_end(&mut magic)?;
    ensure!(magic == MAGIC, "not an archive from `plywood compress`");
    files::check_version(field::<1>(input)?[0], FORMAT_VERSION)?;
    let model = model_named(Digest(field(input)?), folder)?;
    let (mut whole, mut written) = (Xxh3::new(), 0);
    for number in 1.. {
        let length = u32::from_le_bytes(field(input)?) as usize;
        let checksum = u64::from_le_bytes(field(input)?);
        if length == 0 {
            ensure!(
                checksum == whole.digest(),
                "the archive is damaged: its last checksum is wrong"
            );
            break;
        }
        let damaged = || format!("segment {number} of the archive is damaged");
        ensure!(length <= 4 * SEGMENT_BYTES, damaged());
        let mut coded = vec![0; length];
        fill(input, &mut coded)?;
        ensure!(checksum == xxh3_64(&coded), damaged());
        let bytes = segment::decode(&coded, &model).with_context(damaged)?;
        out.write_all(&bytes)?;
        whole.update(&bytes);
        written += bytes.len() as u64;
        monitor.report(Progress::Done(written));
        monitor.check()?;
    }
    ensure!(
        io::copy(&mut input.take(1), &mut io::sink())? == 0,
        "other bytes follow the archive's end"
    );
    Ok(written)
}
