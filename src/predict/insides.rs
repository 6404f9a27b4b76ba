//! A model's weights, inputs and hidden states, for those who study it.

use anyhow::{Context, Result, ensure};
use candle_core::Tensor;

use super::Model;
use crate::base::{Error, ErrorKind, OrKind};
use crate::chess::notation::uci;
use crate::chess::{Game, vocab};
use crate::model::inputs::Ids;
use crate::model::{Condition, Habit, Transformer};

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
        let values = self.transformer.hidden_states(&game.line, condition.checked()?);
        let model = &self.transformer.config.model;
        let shape = vec![model.layers + 1, game.line.moves().len() + 1, model.width];
        Ok(Array { shape, values: values.or_kind(ErrorKind::Other)? })
    }

    /// What it is fed for a game. What the ids stand for depends on the version of its inputs.
    pub fn inputs(&self, game: &Game, condition: Condition) -> Result<Inputs, Error> {
        let inputs = self.transformer.inputs(&game.line, condition.checked()?);
        let (mut moves, mut tokens, mut habits) = (vec![], vec![], vec![]);
        for position in (0..=game.line.moves().len()).map(|ply| game.line.position_at(ply)) {
            let legal = vocab::legal_moves(position);
            let weight = |&legal| {
                Some(self.transformer.tables.habits()?.weight(Habit::new(position, legal)))
            };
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
        let weights = self.transformer.parameters.0.iter().map(|weight| {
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
            let Transformer { config, parameters, tables, .. } = &*self.transformer;
            let mut tensors = parameters.to_tensors()?;
            for (name, values) in changed {
                let old =
                    tensors.get_mut(&name).with_context(|| format!("no weight is named {name}"))?;
                let (count, wanted) = (values.len(), old.elem_count());
                ensure!(count == wanted, "{name} has {wanted} values, and not {count}");
                *old = Tensor::from_vec(values, old.shape(), old.device())?;
            }
            let transformer = Transformer::new(config.clone(), &tensors, tables.clone())?.into();
            Ok(Self { transformer, folder: None, ..self.clone() })
        };
        change().or_kind(ErrorKind::InvalidInput)
    }

    /// The text of its `config.json`.
    pub fn config_json(&self) -> Result<String, Error> {
        serde_json::to_string(&self.transformer.config).or_kind(ErrorKind::Other)
    }
}
