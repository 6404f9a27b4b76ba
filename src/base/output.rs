//! The one rule for outputs: an input, or what plywood did not write, is never replaced, and what it
//! did write only when told.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use same_file::Handle;
use tempfile::NamedTempFile;

use super::{Claim, files, partial, require};

const MARKED_BYTES: u64 = 1 << 20;

/// What each file of a kind has that plywood writes, in every release.
#[derive(Clone, Copy)]
pub enum Mark {
    /// Its first bytes.
    Starts(&'static str),
    /// Text near its start or its end.
    Holds(&'static str),
    /// The names of a table's columns, likewise.
    Columns(&'static [&'static str]),
    /// A tag's line in each game of PGN, to which a user may have added others.
    EveryGame(&'static str),
    /// A table's header, and the start of each of its rows.
    EveryRow(&'static str, &'static str),
}

impl Mark {
    /// For a format with no room for one, where being told must do.
    pub const NONE: Self = Self::Starts("");
    pub const PAGE: Self = Self::Holds("content=\"default-src 'none'; style-src 'unsafe-inline'\"");

    fn is_in(self, mut file: File) -> io::Result<bool> {
        let mut ends = vec![];
        (&file).take(MARKED_BYTES).read_to_end(&mut ends)?;
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(MARKED_BYTES)))?;
        (&file).take(MARKED_BYTES).read_to_end(&mut ends)?;
        let holds = |text: &str| memchr::memmem::find(&ends, text.as_bytes()).is_some();
        match self {
            // An empty file has nothing to lose.
            _ if ends.is_empty() => Ok(true),
            Self::Starts(text) => Ok(ends.starts_with(text.as_bytes())),
            Self::Holds(text) => Ok(holds(text)),
            Self::Columns(names) => Ok(names.iter().all(|name| holds(name))),
            Self::EveryGame(tag) if holds(tag) && ends.starts_with(b"[") => {
                // Our games have no blank line but the one after their tags and the one that ends them.
                let (mut unmarked, mut is_after_blank) = (0i64, true);
                file.rewind()?;
                for line in BufReader::new(file).split(b'\n') {
                    let line = line?;
                    let starts_block =
                        std::mem::replace(&mut is_after_blank, line.trim_ascii().is_empty());
                    unmarked += i64::from(starts_block && !is_after_blank)
                        - 2 * i64::from(line.trim_ascii() == tag.as_bytes());
                }
                Ok(unmarked == 0)
            }
            Self::EveryRow(header, start) if ends.starts_with(header.as_bytes()) => {
                file.rewind()?;
                let mut rows = BufReader::new(file).split(b'\n').skip(1);
                rows.try_fold(true, |all, row| Ok(all && row?.starts_with(start.as_bytes())))
            }
            Self::EveryGame(_) | Self::EveryRow(..) => Ok(false),
        }
    }

    pub fn is_on(self, path: &Path) -> Result<bool> {
        File::open(path)
            .and_then(|file| self.is_in(file))
            .with_context(|| format!("{}: cannot read", path.display()))
    }
}

/// Refuses files that are there without their marks. The first vouches for the rest, damaged or not.
pub fn require_own(files: impl IntoIterator<Item = (PathBuf, Mark)>) -> Result<()> {
    for (index, (path, mark)) in files.into_iter().enumerate().filter(|it| it.1.0.exists()) {
        require!(
            mark.is_on(&path)?,
            AlreadyExists,
            "{} is not a file of this kind that plywood wrote, so it is never replaced; move it, or write elsewhere",
            path.display()
        );
        if index == 0 && path.metadata()?.len() > 0 {
            break;
        }
    }
    Ok(())
}

/// `input` is a file, a folder of which all is read, or `-`.
fn is_read(path: &Path, input: &Path) -> bool {
    if input == "-" {
        return path.is_file()
            && Handle::stdin().is_ok_and(|own| Handle::from_path(path).is_ok_and(|it| it == own));
    }
    let inside = || Some(path.canonicalize().ok()?.starts_with(input.canonicalize().ok()?));
    files::is_same(input, path) || inside() == Some(true)
}

/// Refuses, before any work is done, a file that must not or cannot be written.
pub fn claim_output<'a>(
    (path, mark): (&Path, Mark),
    inputs: impl IntoIterator<Item = &'a PathBuf>,
    overwrite: bool,
) -> Result<Claim> {
    let (name, folder) = (path.display(), files::folder_of(path));
    let inputs = files::expand(&inputs.into_iter().cloned().collect::<Vec<_>>());
    let is_input = inputs.iter().any(|input| is_read(path, input));
    require!(!is_input, InvalidInput, "{name}: the output would replace an input");
    require!(!path.is_dir(), InvalidInput, "{name} is a folder; name a file");
    // Renaming would put a plain file in place of a device or a pipe.
    require!(path.is_file() || !path.exists(), InvalidInput, "{name} is not a plain file");
    let claim = Claim::new(folder, path)?;
    require_own([(path.into(), mark)])?;
    require!(overwrite || !path.exists(), AlreadyExists, "{name} exists; --overwrite replaces it");
    partial::sweep(folder);
    Ok(claim)
}

/// It is refused before any work is done if it must not be written, and appears only once it is whole.
pub struct OutputFile {
    path: PathBuf,
    file: NamedTempFile,
    _claim: Claim,
}

impl OutputFile {
    pub fn create<'a>(
        (path, mark): (&Path, Mark),
        inputs: impl IntoIterator<Item = &'a PathBuf>,
        overwrite: bool,
    ) -> Result<Self> {
        let _claim = claim_output((path, mark), inputs, overwrite)?;
        let path = &partial::target(path);
        Ok(Self { path: path.into(), file: files::temporary_in(files::folder_of(path))?, _claim })
    }

    pub fn finish(self) -> Result<()> {
        files::publish(self.file, &self.path)
    }

    pub fn finish_with(mut self, text: &str) -> Result<()> {
        self.write_all(text.as_bytes())?;
        self.finish()
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.as_file().write(bytes).map_err(|error| {
            io::Error::new(error.kind(), format!("{}: cannot write: {error}", self.path.display()))
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
