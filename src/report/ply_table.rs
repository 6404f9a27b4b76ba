//! A row of CSV for each scored ply.

use std::path::Path;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use crate::base::files;
use crate::measure::ScoredPly;

/// A spreadsheet would run a cell that starts like a formula.
fn inert(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    if text.trim_start().starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text }
}

/// The file appears only once it is finished.
pub struct PlyTable<'a> {
    path: &'a Path,
    rows: csv::Writer<NamedTempFile>,
}

impl<'a> PlyTable<'a> {
    pub fn create(path: &'a Path) -> Result<Self> {
        Ok(Self {
            path,
            rows: csv::Writer::from_writer(files::temporary_in(files::folder_of(path))?),
        })
    }

    pub fn add(&mut self, ply: &ScoredPly) -> Result<()> {
        let written = self.rows.serialize(ScoredPly { player: inert(&ply.player), ..ply.clone() });
        written.with_context(|| format!("{}: cannot write", self.path.display()))
    }

    pub fn finish(self) -> Result<()> {
        let file = self.rows.into_inner().map_err(|error| error.into_error());
        files::publish(
            file.with_context(|| format!("{}: cannot write", self.path.display()))?,
            self.path,
        )
    }
}
