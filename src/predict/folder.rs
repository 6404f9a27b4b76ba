//! The one way in which a model is loaded, and the one in which it is saved.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use safetensors::SafeTensors;
use serde::{Deserialize, Serialize};

use super::think::Correction;
use super::{Calibration, Model, checkpoint};
use crate::base::{Error, ErrorKind, Mark, OrKind, files, require, require_own};
use crate::chess::vocab;
use crate::model::{CONFIG, ModelConfig, Storage, Transformer, WEIGHTS};

const TOKENIZER: &str = "tokenizer.json";
pub const CORRECTION: &str = "think.safetensors";
const CALIBRATION: &str = "calibration.json";
const PARTS: [(&str, Mark); 5] = [
    (CONFIG, Mark::Holds("\"tier_a_share\"")),
    (WEIGHTS, Mark::Holds("\"plywood_")),
    (TOKENIZER, Mark::Holds("\"1/2-1/2\"")),
    (CORRECTION, Correction::MARK),
    (CALIBRATION, Calibration::MARK),
];
const BYTES_VERSION: u32 = 2;

/// What a model's folder holds. The config and the weights alone make a model.
#[derive(Default, Serialize, Deserialize)]
pub struct ModelFiles {
    pub config: Cow<'static, [u8]>,
    pub weights: Cow<'static, [u8]>,
    correction: Option<Cow<'static, [u8]>>,
    calibration: Option<Cow<'static, [u8]>>,
    #[serde(skip)]
    tokenizer: Option<Cow<'static, [u8]>>,
}

macro_rules! built_in {
    ($name:literal) => {
        Cow::Borrowed(&include_bytes!(concat!("../../models/", $name))[..])
    };
}

fn optional(path: &Path) -> Result<Option<Cow<'static, [u8]>>> {
    path.exists().then(|| files::read_small(path).map(Into::into)).transpose()
}

impl ModelFiles {
    pub fn built_in() -> Self {
        Self {
            config: built_in!("default/config.json"),
            weights: built_in!("default/model.safetensors"),
            correction: Some(built_in!("default/think.safetensors")),
            calibration: Some(built_in!("default/calibration.json")),
            tokenizer: None,
        }
    }

    /// The small model that never changes.
    pub fn of_codec() -> Self {
        let (config, weights) =
            (built_in!("codec/config.json"), built_in!("codec/model.safetensors"));
        Self { config, weights, ..Self::default() }
    }

    pub fn read(folder: &Path) -> Result<Self> {
        require!(
            folder.join(CONFIG).exists(),
            NotFound,
            "{}: not a model folder (no {CONFIG}); if it is a stopped run, `train --resume` finishes it, and a file in its checkpoints is a model too",
            folder.display()
        );
        Ok(Self {
            config: files::read(&folder.join(CONFIG))?.into(),
            weights: files::read(&folder.join(WEIGHTS))?.into(),
            correction: optional(&folder.join(CORRECTION))?,
            calibration: optional(&folder.join(CALIBRATION))?,
            tokenizer: optional(&folder.join(TOKENIZER))?,
        })
    }

    /// `folder` is where they come from.
    pub fn parse(&self, folder: Option<&Path>) -> Result<Model> {
        let place = folder.unwrap_or("".as_ref());
        let unusable =
            |name: &str, kind: &str| format!("{}: not {kind}", place.join(name).display());
        let mut transformer = Transformer::parse(place, &self.config, &self.weights)?;
        if let Some(json) = &self.tokenizer {
            let tokenizer = vocab::parse_tokenizer(json);
            transformer.tokenizer =
                tokenizer.context(unusable(TOKENIZER, "this model's tokenizer"))?.into();
        }
        let correction = self.correction.as_deref().map(Correction::parse).transpose();
        let calibration = self.calibration.as_deref().map(Calibration::parse).transpose();
        Ok(Model {
            correction: correction.context(unusable(CORRECTION, "a correction"))?.map(Arc::new),
            calibration: calibration.context(unusable(CALIBRATION, "a calibration"))?.map(Arc::new),
            folder: folder.map(Into::into),
            ..Model::of(transformer)
        })
    }
}

/// `None` for the name `built-in`, unless a model folder has that name.
pub fn model_folder(named: &Path) -> Option<&Path> {
    (named != "built-in" || named.join(CONFIG).exists()).then_some(named)
}

pub fn holds_model(folder: &Path) -> bool {
    PARTS.iter().any(|part| folder.join(part.0).exists())
}

/// Refuses a folder in which another program's files have the names of a model's.
pub fn require_own_model(folder: &Path) -> Result<()> {
    require_own(PARTS.map(|(name, mark)| (folder.join(name), mark)))
}

/// Those of a model folder, or the checkpoint.
pub fn model_files(path: &Path) -> Vec<PathBuf> {
    if path.is_file() { vec![path.into()] } else { PARTS.map(|part| path.join(part.0)).into() }
}

fn same_tensors(one: &[u8], other: &[u8]) -> bool {
    let tensors =
        |bytes| Some(HashMap::<_, _>::from_iter(SafeTensors::deserialize(bytes).ok()?.tensors()));
    tensors(one) == tensors(other)
}

impl Model {
    /// The model that the commands use without `--model`.
    pub fn built_in() -> Result<Self, Error> {
        ModelFiles::built_in().parse(None).or_kind(ErrorKind::InvalidData)
    }

    /// A folder that training or fitting wrote, or a checkpoint of a run. `built-in` names the built-in model.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let Some(path) = model_folder(path.as_ref()) else { return Self::built_in() };
        let model = match path.is_file() {
            true => checkpoint::model_in(path),
            false => ModelFiles::read(path).and_then(|files| files.parse(Some(path))),
        };
        model.or_kind(ErrorKind::InvalidData)
    }

    /// Where it was read from, which no job that uses it may replace.
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        self.folder.as_deref().map(model_files).unwrap_or_default()
    }

    fn files(&self, storage: Storage) -> Result<ModelFiles> {
        let tokenizer = self.transformer.tokenizer()?.to_string(false);
        Ok(ModelFiles {
            config: files::json(&self.transformer.config.renewed())?.into(),
            weights: self.transformer.weights_file(storage)?.into(),
            correction: self
                .correction
                .as_ref()
                .map(|it| it.to_bytes())
                .transpose()?
                .map(Into::into),
            calibration: self.calibration.as_deref().map(files::json).transpose()?.map(Into::into),
            tokenizer: Some(tokenizer.map_err(anyhow::Error::from_boxed)?.into_bytes().into()),
        })
    }

    /// Writes a model folder, which must not hold a model yet.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        let folder = folder.as_ref();
        require_own_model(folder).or_kind(ErrorKind::Io)?;
        let _lock = files::lock(folder).or_kind(ErrorKind::Io)?;
        require!(!holds_model(folder), AlreadyExists, "{} holds a model already", folder.display());
        self.write(folder, Storage::F32).or_kind(ErrorKind::Other)
    }

    /// A model that is there already stays until all of the new one is on the disk.
    pub(crate) fn write(&self, folder: &Path, storage: Storage) -> Result<()> {
        let ModelFiles { config, weights, correction, calibration, tokenizer } =
            self.files(storage)?;
        require_own_model(folder)?;
        let had_model = folder.join(WEIGHTS).exists();
        let keeps_weights =
            had_model && same_tensors(&files::read(&folder.join(WEIGHTS))?, &weights);
        // Both are fitted to one model's mistakes.
        let mut parts = vec![(CORRECTION, correction), (CALIBRATION, calibration)];
        let mut stale: Vec<_> =
            parts.iter().filter(|it| it.1.is_none()).map(|it| folder.join(it.0)).collect();
        stale.retain(|path| path.exists() && !keeps_weights);
        // Archives name a model by its bytes, so one that is the same is not written in a newer form.
        let old_config = || ModelConfig::parse(&files::read(&folder.join(CONFIG))?);
        if !keeps_weights
            || !old_config().is_ok_and(|old| old.renewed() == self.transformer.config.renewed())
        {
            parts.extend([
                (TOKENIZER, tokenizer),
                (WEIGHTS, Some(weights)),
                (CONFIG, Some(config)),
            ]);
        }
        let mut staged = vec![];
        for (path, bytes) in parts.into_iter().filter_map(|it| Some((folder.join(it.0), it.1?))) {
            staged.push((files::stage(&path, &bytes)?, path));
        }
        files::publish_together(staged)?;
        stale.iter().try_for_each(|path| {
            std::fs::remove_file(path).with_context(|| path.display().to_string())
        })
    }

    /// The whole model, to pass to another process. Later releases read it too.
    ///
    /// ```
    /// use plywood::{Game, Model};
    ///
    /// let (model, game) = (Model::built_in()?, Game::default());
    /// assert_eq!(Model::from_bytes(&model.to_bytes()?)?.predict(&game, None)?, model.predict(&game, None)?);
    /// # Ok::<(), plywood::Error>(())
    /// ```
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let pack = || -> Result<_> {
            let folder = self.folder.as_deref().map(std::path::absolute).transpose()?;
            let (files, folder) =
                (self.files(Storage::F32)?, folder.as_deref().and_then(Path::to_str));
            Ok(postcard::to_allocvec(&(BYTES_VERSION, files, self.is_thinking, folder))?)
        };
        pack().or_kind(ErrorKind::Other)
    }

    /// What [`to_bytes`](Self::to_bytes) gave, on the CPU.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let unpack = || -> Result<_> {
            let (version, rest) = postcard::take_from_bytes::<u32>(bytes)?;
            files::check_version(version, version.clamp(1, BYTES_VERSION))?;
            let (mut files, is_thinking, folder): (_, _, Option<&Path>);
            if version == 1 {
                files = ModelFiles::default();
                (files.config, files.weights, files.correction, is_thinking, folder) =
                    postcard::from_bytes(rest)?;
                // That version leaves the calibration in the folder.
                files.calibration =
                    folder.map_or(Ok(None), |it| optional(&it.join(CALIBRATION)))?;
            } else {
                (files, is_thinking, folder) = postcard::from_bytes(rest)?;
            }
            Ok(Self { is_thinking, ..files.parse(folder)? })
        };
        unpack().context("these are not the bytes of a model").or_kind(ErrorKind::InvalidData)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::predict::{Level, Tilt};

    #[test]
    fn a_calibration_goes_wherever_its_model_does() {
        let level = Level { rating: 900, nodes: 77, tilt: Tilt { lambda: 3.0, daring: 1.0 } };
        let calibration = Some(Arc::new(Calibration::new(vec![level])));
        let model = Model { calibration, ..Model::built_in().unwrap() }.thinking().unwrap();
        let folder = tempfile::tempdir().unwrap();
        model.save(&folder).unwrap();
        let ModelFiles { config, weights, correction, .. } = model.files(Storage::F32).unwrap();
        let first_version = (1u32, config, weights, correction, true, folder.path().to_str());
        let first_version = postcard::to_allocvec(&first_version).unwrap();
        let unpacked =
            [model.to_bytes().unwrap(), first_version].map(|it| Model::from_bytes(&it).unwrap());
        assert!(unpacked.iter().all(|it| it.is_thinking));
        for copy in unpacked.iter().chain([&Model::open(&folder).unwrap()]) {
            assert_eq!(copy.levels().unwrap().levels, [level]);
        }
    }
}
