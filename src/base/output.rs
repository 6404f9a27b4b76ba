//! A file that a job was asked to write.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use tempfile::NamedTempFile;

use super::files::{self, Claim};

/// It is refused before any work is done if it must not be written, and appears only once it is whole.
pub struct OutputFile {
    path: PathBuf,
    file: NamedTempFile,
    _claim: Claim,
}

impl OutputFile {
    pub fn create<'a>(
        path: &Path,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
        overwrite: bool,
    ) -> Result<Self> {
        let _claim = files::claim_output(path, inputs, overwrite)?;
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
