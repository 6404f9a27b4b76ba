//! From paths, folders, archives and standard input to streams of decompressed bytes.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use walkdir::WalkDir;

use super::dataset;

#[derive(Clone, Debug)]
pub enum Source {
    StandardInput,
    File(PathBuf),
    /// A folder that `prepare` wrote.
    Shards(PathBuf),
    BuiltIn {
        name: &'static str,
        bytes: &'static [u8],
    },
}

/// Called with the name and the bytes of each PGN stream.
pub type Visitor<'a> = dyn FnMut(&str, &mut dyn Read) -> Result<()> + 'a;

fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name == "__MACOSX"
}

/// Whether a file that was found, and not asked for by name, should be read.
fn looks_like_games(name: &str) -> bool {
    let name = name.to_lowercase();
    let packed = [".zst", ".gz", ".bz2"].iter().find_map(|suffix| name.strip_suffix(suffix));
    let plain = |stem: &str| stem.ends_with(".pgn") || stem.ends_with(".zip");
    plain(&name) || packed.is_some_and(|stem| plain(stem) || !stem.contains('.'))
}

impl Source {
    /// Expands folders, in the order of their files' names.
    pub fn find(paths: &[PathBuf]) -> Result<Vec<Self>> {
        let mut sources = vec![];
        for path in paths {
            if path.as_os_str() == "-" {
                sources.push(Self::StandardInput);
            } else if !path.metadata().with_context(|| path.display().to_string())?.is_dir() {
                sources.push(Self::File(path.clone()));
            } else if path.join(dataset::MANIFEST).exists() {
                sources.push(Self::Shards(path.clone()));
            } else {
                sources.extend(files_in(path)?.into_iter().map(Self::File));
            }
        }
        Ok(sources)
    }

    pub fn name(&self) -> String {
        match self {
            Self::StandardInput => "standard input".into(),
            Self::File(path) | Self::Shards(path) => path.display().to_string(),
            Self::BuiltIn { name, .. } => (*name).into(),
        }
    }

    pub fn for_each_stream(&self, allow_truncated: bool, visit: &mut Visitor) -> Result<()> {
        let name = self.name();
        let mut unpacker = Unpacker { allow_truncated, visit };
        match self {
            Self::StandardInput => unpacker.unpack(&name, &mut io::stdin().lock(), 0),
            Self::BuiltIn { bytes, .. } => unpacker.unpack(&name, &mut &**bytes, 0),
            Self::Shards(_) => bail!("{name}: this folder holds prepared shards, not PGN"),
            Self::File(path) => {
                let mut file = File::open(path).context(name.clone())?;
                let head = read_head(&name, &mut file)?;
                if head.starts_with(ZIP_MAGIC) && file.rewind().is_ok() {
                    return unpacker.unzip(&name, file, 0);
                }
                unpacker.unpack(&name, &mut Cursor::new(head).chain(file), 0)
            }
        }
    }
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let visible = walk.filter_entry(|entry| {
        entry.depth() == 0 || !is_hidden(&entry.file_name().to_string_lossy())
    });
    let mut files = vec![];
    for entry in visible {
        let entry = entry?;
        if entry.file_type().is_file() && looks_like_games(&entry.file_name().to_string_lossy()) {
            files.push(entry.into_path());
        }
    }
    ensure!(!files.is_empty(), "{}: no PGN file in this folder", folder.display());
    Ok(files)
}

const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
const MAX_NESTING: usize = 4;

fn read_head(name: &str, stream: &mut dyn Read) -> Result<Vec<u8>> {
    let mut head = vec![];
    match stream.take(4).read_to_end(&mut head) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            bail!("{name}: the archive is cut off before its first game")
        }
        outcome => outcome.with_context(|| format!("{name}: cannot read"))?,
    };
    Ok(head)
}

struct Unpacker<'a, 'b> {
    allow_truncated: bool,
    visit: &'a mut Visitor<'b>,
}

impl Unpacker<'_, '_> {
    /// Goes by the first bytes and not by the name, which standard input does not have.
    fn unpack(&mut self, name: &str, stream: &mut dyn Read, depth: usize) -> Result<()> {
        ensure!(depth <= MAX_NESTING, "{name}: archives nested more than {MAX_NESTING} deep");
        let head = read_head(name, stream)?;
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
        let mut read_entry = |entry_name: &[u8], entry: &mut dyn Read| {
            let entry_name = String::from_utf8_lossy(entry_name);
            if !wanted(&entry_name) {
                return Ok(());
            }
            found = true;
            self.unpack(&format!("{name}/{entry_name}"), entry, depth + 1)
        };
        match zip::ZipArchive::new(&mut file) {
            Ok(mut archive) => {
                for index in 0..archive.len() {
                    let mut entry = archive.by_index(index).context(name.to_owned())?;
                    read_entry(&entry.name_raw().to_owned(), &mut entry)?;
                }
            }
            Err(_) if allow_truncated => {
                file.rewind()?;
                while let Ok(Some(mut entry)) = zip::read::read_zipfile_from_stream(&mut file) {
                    read_entry(&entry.name_raw().to_owned(), &mut entry)?;
                }
            }
            Err(cause) => bail!("{name}: the archive is cut off or damaged ({cause}); {SALVAGE}"),
        }
        ensure!(found, "{name}: no PGN file in this archive");
        Ok(())
    }
}

pub const SALVAGE: &str = "--allow-truncated uses the games before the cut";
