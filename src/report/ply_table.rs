//! A row of CSV for each scored ply.

use std::path::Path;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use crate::base::files;
use crate::measure::ScoredPly;

/// A spreadsheet would run a cell that starts like a formula.
pub(super) fn inert(text: &str) -> String {
    let shown = text.trim_start_matches(|it: char| it.is_whitespace() || it.is_control());
    if shown.starts_with(['=', '+', '-', '@']) { format!("'{text}") } else { text.into() }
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
        let player = inert(&ply.player.replace(char::is_control, " "));
        let written = self.rows.serialize(ScoredPly { player, ..ply.clone() });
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
