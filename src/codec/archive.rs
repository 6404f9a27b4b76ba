//! The file that `compress` writes: a header, segments with a checksum each, and one for the whole.

use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Serialize;
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::segment::{self, SEGMENT_BYTES};
use crate::base::files;
use crate::model::{Digest, LoadedModel, model_folder};

const MAGIC: [u8; 4] = *b"PLYZ";
const FORMAT_VERSION: u8 = 1;

#[derive(Debug, Default, Serialize)]
pub struct Sizes {
    pub input_bytes: u64,
    pub output_bytes: u64,
    pub games: u64,
    pub plies: u64,
    pub move_bits: f64,
    /// For where each game ends, and its result.
    pub ending_bits: f64,
    /// For spacing, spelling and clocks.
    pub layout_bytes: u64,
    /// For tags, comments and all else that goes through zstd.
    pub text_bytes: u64,
}

/// Before a game's tags where there are any, so that no game is split.
fn cut(full: &[u8]) -> usize {
    let half = full.len() / 2;
    let starts = [&b"\n\n["[..], b"\n\r\n[", b"\n[Event "]
        .map(|it| memchr::memmem::rfind(&full[half..], it));
    starts.into_iter().flatten().max().map_or(full.len(), |at| half + at)
}

/// With the model in a folder, or the frozen one. `progress` hears how many bytes are done.
pub fn compress(
    input: &mut dyn Read,
    out: &mut dyn Write,
    folder: Option<&Path>,
    progress: impl Fn(u64),
) -> Result<Sizes> {
    let (model, digest) = LoadedModel::open_for_codec(folder)?;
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
            return Ok(sizes);
        }
        let coded = segment::encode(&waiting[..length], &model, &mut sizes)?;
        write(
            &[&(coded.len() as u32).to_le_bytes(), &xxh3_64(&coded).to_le_bytes(), &coded],
            &mut sizes,
        )?;
        whole.update(waiting.drain(..length).as_slice());
        sizes.input_bytes += length as u64;
        progress(sizes.input_bytes);
    }
}

fn fill(input: &mut dyn Read, bytes: &mut [u8]) -> Result<()> {
    input.read_exact(bytes).map_err(|error| match error.kind() {
        ErrorKind::UnexpectedEof => anyhow!("the archive is cut off"),
        _ => error.into(),
    })
}

fn field<const N: usize>(input: &mut dyn Read) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    fill(input, &mut bytes).map(|()| bytes)
}

fn model_named(wanted: Digest, folder: Option<&Path>) -> Result<LoadedModel> {
    let (frozen, digest) = LoadedModel::open_for_codec(None)?;
    if digest == wanted {
        return Ok(frozen);
    }
    let need = format!("the archive needs the model with the hash {wanted}");
    let folder =
        model_folder(folder).with_context(|| format!("{need}; give its folder with --model"))?;
    let (model, digest) = LoadedModel::open_for_codec(Some(folder))?;
    ensure!(digest == wanted, "{need}, and {} has {digest}", folder.display());
    Ok(model)
}

/// Returns the bytes written. `folder` is used only by an archive that names its model.
pub fn decompress(
    input: &mut dyn Read,
    out: &mut dyn Write,
    folder: Option<&Path>,
    progress: impl Fn(u64),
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
        progress(written);
    }
    ensure!(
        io::copy(&mut input.take(1), &mut io::sink())? == 0,
        "other bytes follow the archive's end"
    );
    Ok(written)
}
