//! From compressed bytes to streams of games.

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Cursor, ErrorKind, Read, Seek};

use anyhow::{Context, Result, bail, ensure};
use zip::result::ZipError;

use super::budget::Budget;

/// Called with the name and the bytes of each stream.
pub type Visitor<'a> = dyn FnMut(&str, &mut dyn Read) -> Result<()> + 'a;

/// The error for a file that is sound but holds no game.
#[derive(Debug)]
pub struct NoGames(pub String);

impl fmt::Display for NoGames {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

pub fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name == "__MACOSX"
}

/// Whether a file that was found, and not asked for by name, should be read.
pub fn looks_like_games(name: &str) -> bool {
    let name = name.to_lowercase();
    let packed = [".zst", ".gz", ".bz2"].iter().find_map(|suffix| name.strip_suffix(suffix));
    let plain = |stem: &str| {
        [".pgn", ".zip", ".csv", ".tsv", ".ndjson", ".jsonl", ".json", ".parquet", ".pq"]
            .iter()
            .any(|it| stem.ends_with(it))
    };
    plain(&name) || packed.is_some_and(|stem| plain(stem) || !stem.contains('.'))
}

const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
const MAX_NESTING: usize = 4;

pub fn read_head(stream: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut head = vec![];
    stream.take(4).read_to_end(&mut head)?;
    Ok(head)
}

/// An archive that ends before it has given a byte.
struct CutOff;

impl Read for CutOff {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(ErrorKind::UnexpectedEof.into())
    }
}

/// An entry of a cut-off zip. If it is not compressed, only its checksum shows the cut.
struct Salvaged<R>(R);

impl<R: Read> Read for Salvaged<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match error.kind() {
            ErrorKind::InvalidData => ErrorKind::UnexpectedEof.into(),
            _ => error,
        })
    }
}

pub struct Unpacker<'a, 'b> {
    pub allow_truncated: bool,
    pub budget: &'a Budget,
    pub visit: &'a mut Visitor<'b>,
    pub warn: &'a mut dyn FnMut(String) -> Result<()>,
}

impl Unpacker<'_, '_> {
    pub fn unpack_file(&mut self, name: &str, mut file: File) -> Result<()> {
        let head = read_head(&mut file).with_context(|| format!("{name}: cannot read"))?;
        if head.starts_with(ZIP_MAGIC) && file.rewind().is_ok() {
            return self.unzip(name, file, 0);
        }
        self.unpack(name, &mut Cursor::new(head).chain(file), 0)
    }

    /// Goes by the first bytes and not by the name, which standard input does not have.
    pub fn unpack(&mut self, name: &str, stream: &mut dyn Read, depth: usize) -> Result<()> {
        ensure!(depth <= MAX_NESTING, "{name}: archives nested more than {MAX_NESTING} deep");
        let stream: &mut dyn Read =
            if depth > 0 { &mut self.budget.metered(stream) } else { stream };
        let head = match read_head(stream) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                return (self.visit)(name, &mut CutOff);
            }
            head => head.with_context(|| format!("{name}: cannot read"))?,
        };
        let mut whole = Cursor::new(head.clone()).chain(stream);
        match head[..] {
            [0x28, 0xB5, 0x2F, 0xFD] | [0x50..=0x5F, 0x2A, 0x4D, 0x18] => {
                let mut decoder = zstd::Decoder::new(whole)?;
                decoder.window_log_max(if usize::BITS == 64 { 31 } else { 30 })?;
                self.unpack(name, &mut decoder, depth + 1)
            }
            [0x1F, 0x8B, ..] => {
                self.unpack(name, &mut flate2::read::MultiGzDecoder::new(whole), depth + 1)
            }
            [b'B', b'Z', b'h', b'1'..=b'9'] => {
                self.unpack(name, &mut bzip2::read::MultiBzDecoder::new(whole), depth + 1)
            }
            [b'P', b'K', 3, 4] => {
                // A zip file keeps its index at the end.
                let mut copy = tempfile::tempfile()?;
                io::copy(&mut whole, &mut copy).with_context(|| format!("{name}: cannot read"))?;
                self.unzip(name, copy, depth)
            }
            [0xFD, b'7', b'z', b'X'] | [b'7', b'z', 0xBC, 0xAF] | [b'R', b'a', b'r', b'!'] => {
                bail!("{name}: xz, 7z and rar are not read; unpack it, or use zst, gz, bz2 or zip")
            }
            _ => (self.visit)(name, &mut whole),
        }
    }

    fn unzip(&mut self, name: &str, file: File, depth: usize) -> Result<()> {
        let wanted = |entry: &str| {
            !entry.split('/').any(|part| part != "." && is_hidden(part)) && looks_like_games(entry)
        };
        let mut file = BufReader::new(file);
        let mut found = false;
        let allow_truncated = self.allow_truncated;
        let mut read_entry = |entry_name: Vec<u8>, entry: &mut dyn Read| {
            let entry_name = String::from_utf8_lossy(&entry_name);
            if !wanted(&entry_name) {
                return Ok(());
            }
            match self.unpack(&format!("{name}/{entry_name}"), entry, depth + 1) {
                // A table beside the games may hold anything.
                Err(error)
                    if error.is::<NoGames>() && !entry_name.to_lowercase().contains(".pgn") =>
                {
                    (self.warn)(format!("passed over {error:#}"))
                }
                outcome => outcome.map(|()| found = true),
            }
        };
        match zip::ZipArchive::new(&mut file) {
            Ok(mut archive) => {
                for index in 0..archive.len() {
                    let mut entry = archive.by_index(index).context(name.to_owned())?;
                    read_entry(entry.name_raw().into(), &mut entry)?;
                }
            }
            Err(_) if allow_truncated => {
                file.rewind()?;
                loop {
                    match zip::read::read_zipfile_from_stream(&mut file) {
                        Ok(Some(entry)) => {
                            read_entry(entry.name_raw().into(), &mut Salvaged(entry))?
                        }
                        Err(ZipError::UnsupportedArchive(cause)) => {
                            bail!("{name}: the archive is cut off and cannot be salvaged ({cause})")
                        }
                        _ => break,
                    }
                }
            }
            Err(cause) => bail!("{name}: the archive is cut off or damaged ({cause}); {SALVAGE}"),
        }
        ensure!(found, NoGames(format!("{name}: no PGN file or table of games in this archive")));
        Ok(())
    }
}

pub const SALVAGE: &str = "--allow-truncated uses the games before the cut";
