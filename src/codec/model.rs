//! The model that codes the moves, and the name by which an archive knows it.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use crate::base::files;
use crate::model::Transformer;
use crate::predict::ModelFiles;

/// Names a model by all that decides its predictions.
#[derive(Clone, Copy, PartialEq)]
pub struct Digest(pub [u8; 8]);

impl std::fmt::Display for Digest {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{:016x}", u64::from_be_bytes(self.0))
    }
}

/// The one in `folder`, or the small frozen one.
pub fn open_model(folder: Option<&Path>) -> Result<(Arc<Transformer>, Digest)> {
    let stored = folder.map_or(Ok(ModelFiles::of_codec()), ModelFiles::read)?;
    // White space does not count, since a copy of the config may have other line ends.
    let mut config = files::without_bom(&stored.config).to_vec();
    config.retain(|byte| !byte.is_ascii_whitespace());
    let hash = blake3::Hasher::new().update(&config).update(&stored.weights).finalize();
    Ok((
        stored.parse(folder)?.transformer,
        Digest(std::array::from_fn(|index| hash.as_bytes()[index])),
    ))
}
