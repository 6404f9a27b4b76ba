//! A model's weights, inputs and hidden states, for those who study it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use candle_core::Tensor;
use serde::{Deserialize, Serialize};

use super::{Condition, Error, ErrorKind, Game, Model};
use crate::base::{OrKind, files, require};
use crate::chess::notation::uci;
use crate::model::inputs::Ids;
use crate::model::{Habit, LoadedModel, Storage, THINK, holds_model, save_model};
use crate::think::Correction;
use crate::vocab;

const BYTES_VERSION: u32 = 1;

/// Numbers in several dimensions, of which the last varies fastest.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Array<T> {
    /// The length of each dimension.
    pub shape: Vec<usize>,
    /// As many as the product of those.
    pub values: Vec<T>,
}

impl<T> Array<T> {
    fn of_rows(rows: usize, values: Vec<T>) -> Self {
        Self { shape: vec![rows, values.len() / rows], values }
    }
}

/// What only a sighted model is fed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Features {
    /// For each position: the ratings, the time control and the clocks, as numbers.
    pub conditions: Array<f32>,
    /// For each move: rows of the tensors `glance.facts` and `study.facts`.
    pub facts: Array<u16>,
    /// For each move: rows of the tensor `squares`.
    pub squares: Array<u16>,
}

/// What the network is fed for the positions of one game: before each move, and after the last.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Inputs {
    /// For each position: rows of the tensor `embeddings`.
    pub ids: Array<u16>,
    /// For each position: its legal moves in UCI. Whatever is "for each move" runs through all of these.
    pub moves: Vec<Vec<String>>,
    /// For each move: its token.
    pub tokens: Vec<u16>,
    /// For each move: how often a fitted model's player has played it there, where the network's
    /// prediction counts as one.
    pub habits: Vec<f32>,
    /// `None` for a moves-only model.
    pub features: Option<Features>,
}

#[derive(Serialize, Deserialize)]
struct Packed<'a> {
    config: &'a [u8],
    weights: &'a [u8],
    correction: Option<&'a [u8]>,
    is_thinking: bool,
    /// Where its calibration may be.
    folder: Option<&'a str>,
}

impl Model {
    /// The trunk's residual stream, by layer, position and unit: first the embeddings, then the output
    /// of each block. There is a position before each move, and one after the last.
    ///
    /// ```
    /// use plywood::{Condition, Game, Model};
    ///
    /// let states = Model::built_in()?.hidden_states(&Game::from_moves("e4 e5")?, Condition::new())?;
    /// assert_eq!(states.shape[1], 3);
    /// # Ok::<(), plywood::Error>(())
    /// ```
    pub fn hidden_states(&self, game: &Game, condition: Condition) -> Result<Array<f32>, Error> {
        let values = self.loaded.hidden_states(&game.line, condition.checked()?);
        let model = &self.loaded.config.model;
        let shape = vec![model.layers + 1, game.line.moves().len() + 1, model.width];
        Ok(Array { shape, values: values.or_kind(ErrorKind::Other)? })
    }

    /// What it is fed for a game. What the ids stand for depends on the version of its inputs.
    pub fn inputs(&self, game: &Game, condition: Condition) -> Result<Inputs, Error> {
        let inputs = self.loaded.inputs(&game.line, condition.checked()?);
        let (mut moves, mut tokens, mut habits) = (vec![], vec![], vec![]);
        for position in (0..=game.line.moves().len()).map(|ply| game.line.position_at(ply)) {
            let legal = vocab::legal_moves(position);
            let weight =
                |&legal| Some(self.loaded.tables.habits()?.weight(Habit::new(position, legal)));
            tokens.extend(legal.iter().map(|&legal| vocab::move_token(legal)));
            habits.extend(legal.iter().map(|legal| weight(legal).unwrap_or(0.0)));
            moves.push(legal.into_iter().map(uci).collect());
        }
        // A finished game ends with a blank move, which is left out.
        let first = |ids: Ids, rows: usize| Array {
            shape: vec![rows, ids.table.per_row],
            values: ids.rows(0..rows).into(),
        };
        let features = inputs.sighted.map(|sighted| Features {
            conditions: Array::of_rows(moves.len(), sighted.conditions),
            facts: first(sighted.facts, tokens.len()),
            squares: first(sighted.squares, tokens.len()),
        });
        Ok(Inputs { ids: first(inputs.rows, moves.len()), moves, tokens, habits, features })
    }

    /// Each by the name that it has in `model.safetensors`. A matrix is inputs by outputs.
    pub fn weights(&self) -> Result<Vec<(String, Array<f32>)>, Error> {
        let weights = self.loaded.parameters.0.iter().map(|weight| {
            let values = weight.value.flatten_all()?.to_vec1()?;
            Ok((weight.name.clone(), Array { shape: weight.value.dims().into(), values }))
        });
        weights.collect::<Result<_>>().or_kind(ErrorKind::Other)
    }

    /// The same model with other values for some of its [`weights`](Self::weights), on the CPU.
    pub fn with_weights(
        &self,
        changed: impl IntoIterator<Item = (String, Vec<f32>)>,
    ) -> Result<Self, Error> {
        let change = || -> Result<_> {
            let LoadedModel { config, parameters, tables, .. } = &*self.loaded;
            let mut tensors = parameters.to_tensors()?;
            for (name, values) in changed {
                let old =
                    tensors.get_mut(&name).with_context(|| format!("no weight is named {name}"))?;
                let (count, wanted) = (values.len(), old.elem_count());
                ensure!(count == wanted, "{name} has {wanted} values, and not {count}");
                *old = Tensor::from_vec(values, old.shape(), old.device())?;
            }
            let loaded = LoadedModel::new(config.clone(), &tensors, tables.clone())?.into();
            Ok(Self { loaded, folder: None, ..self.clone() })
        };
        change().or_kind(ErrorKind::InvalidInput)
    }

    /// Writes a model folder, which must not hold a model yet.
    pub fn save(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        let folder = folder.as_ref();
        let _lock = files::lock(folder).or_kind(ErrorKind::Io)?;
        require!(!holds_model(folder), AlreadyExists, "{} holds a model already", folder.display());
        self.write(folder).or_kind(ErrorKind::Other)
    }

    pub(super) fn write(&self, folder: &Path) -> Result<()> {
        save_model(&self.loaded, Storage::F32, folder)?;
        self.own_correction.as_ref().map_or(Ok(()), |it| it.save(&folder.join(THINK)))
    }

    /// The text of its `config.json`.
    pub fn config_json(&self) -> Result<String, Error> {
        serde_json::to_string(&self.loaded.config).or_kind(ErrorKind::Other)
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
            let correction = self.own_correction.as_ref().map(|it| it.to_bytes()).transpose()?;
            let folder = self.folder.as_deref().map(std::path::absolute).transpose()?;
            let packed = Packed {
                config: &files::json(&self.loaded.config)?,
                weights: &self.loaded.weights_file(Storage::F32)?,
                correction: correction.as_deref(),
                is_thinking: self.is_thinking,
                folder: folder.as_deref().and_then(Path::to_str),
            };
            Ok(postcard::to_allocvec(&(BYTES_VERSION, packed))?)
        };
        pack().or_kind(ErrorKind::Other)
    }

    /// What [`to_bytes`](Self::to_bytes) gave, on the CPU.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let unpack = || -> Result<_> {
            let (version, rest) = postcard::take_from_bytes::<u32>(bytes)?;
            files::check_version(version, BYTES_VERSION)?;
            let Packed { config, weights, correction, is_thinking, folder } =
                postcard::from_bytes(rest)?;
            Ok(Self {
                loaded: LoadedModel::parse(Path::new(""), config, weights)?.into(),
                folder: folder.map(|folder| Path::new(folder).into()),
                own_correction: correction.map(Correction::parse).transpose()?.map(Into::into),
                is_thinking,
            })
        };
        unpack().context("these are not the bytes of a model").or_kind(ErrorKind::InvalidData)
    }
}
