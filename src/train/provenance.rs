//! `run.json`: what a run was made from, so that it can be repeated and resumed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{Budget, ProcessGroup, Run, Setting, Start, TrainingConfig};
use crate::base::{Mark, files};
use crate::data::{Dataset, Split};

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Launch {
    /// Of plywood.
    version: String,
    command: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct DataFolder {
    path: String,
    games: u64,
    checksum: String,
    validation_checksum: String,
}

#[derive(Serialize, Deserialize)]
pub struct Provenance {
    format_version: u32,
    #[serde(flatten)]
    first: Launch,
    resumes: Vec<Launch>,
    /// With every default and setting filled in.
    pub config: TrainingConfig,
    pub settings: Vec<Setting>,
    /// It may differ from the config's.
    pub length: Budget,
    pub from: Option<String>,
    data: Vec<DataFolder>,
}

/// So that a run resumes from any working folder.
fn absolute(path: &Path) -> Result<String> {
    let path = if path.exists() { std::path::absolute(path)? } else { path.into() };
    Ok(path.to_string_lossy().into())
}

impl Provenance {
    pub const FILE: (&str, Mark) = ("run.json", Mark::Holds("\"resumes\""));

    /// The leader's, since the others need no run folder. The first release wrote none.
    pub fn read(folder: &Path, group: &ProcessGroup) -> Result<Option<Self>> {
        let path = folder.join(Self::FILE.0);
        let own =
            if group.is_leader() && path.exists() { files::read_small(&path)? } else { vec![] };
        let json = group.broadcast(own);
        let parse = || files::parse_versioned(&json, FORMAT_VERSION);
        (!json.is_empty()).then(parse).transpose().with_context(|| path.display().to_string())
    }

    pub fn data(&self) -> Vec<PathBuf> {
        self.data.iter().map(|folder| folder.path.clone().into()).collect()
    }

    pub(super) fn write(run: &Run, length: Budget) -> Result<()> {
        let describe = |path: &PathBuf| {
            let open = |split| Dataset::open(std::slice::from_ref(path), split);
            let (train, validation) = (open(Split::Train)?, open(Split::Validation)?);
            let [checksum, validation_checksum] =
                [&train, &validation].map(|it| format!("{:016x}", it.fingerprint()));
            Ok(DataFolder {
                path: absolute(path)?,
                games: train.len(),
                checksum,
                validation_checksum,
            })
        };
        let launch = Launch {
            version: env!("CARGO_PKG_VERSION").into(),
            command: std::env::args_os().map(|word| word.to_string_lossy().into()).collect(),
        };
        let earlier = match run.start {
            Start::Resume => Self::read(&run.folder, &ProcessGroup::alone())?,
            _ => None,
        };
        let (first, resumes) = match earlier {
            Some(it) => (it.first, it.resumes.into_iter().chain([launch]).collect()),
            None => (launch, vec![]),
        };
        let provenance = Self {
            format_version: FORMAT_VERSION,
            first,
            resumes,
            config: run.config.clone(),
            settings: run.settings.clone(),
            length,
            from: run.from.as_deref().map(absolute).transpose()?,
            data: run.data.iter().map(describe).collect::<Result<_>>()?,
        };
        files::write_json(&run.folder.join(Self::FILE.0), &provenance)
    }
}
