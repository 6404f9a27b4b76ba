//! A model, and what can be asked of it directly.

use std::borrow::Cow;
use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::folder::CORRECTION;
use super::measure::{Figures, ScoredPly, Scoring, scored_plies};
use super::think::Correction;
use super::{Calibration, Candidate, Cursor, Prediction};
use crate::base::{Error, ErrorKind, Monitor, OrKind, Progress, require};
use crate::chess::{Game, Line};
use crate::data::{Filter, Games};
use crate::model::{Condition, Device, Distribution, FittedPlayer, Transformer};

/// A model of how people play. Clones share its weights, and so do threads and players.
///
/// On the CPU, a prediction has the same bits on every machine.
///
/// ```
/// use plywood::{Condition, Game, Model};
///
/// let (model, game) = (Model::built_in()?, Game::from_moves("e4 e5")?);
/// let prediction = model.predict_with(&game, Condition::new().rating(1500))?;
/// assert_eq!(prediction.moves[0].san, "Nf3");
/// assert!(prediction.outcome.unwrap().win > 0.4);
/// # Ok::<(), plywood::Error>(())
/// ```
#[derive(Clone)]
pub struct Model {
    pub(crate) transformer: Arc<Transformer>,
    /// Only a thinking model applies it.
    pub(crate) correction: Option<Arc<Correction>>,
    pub(crate) calibration: Option<Arc<Calibration>>,
    pub(crate) is_thinking: bool,
    /// Where it is stored.
    pub(crate) folder: Option<Arc<Path>>,
}

impl Model {
    pub(crate) fn of(transformer: Transformer) -> Self {
        let transformer = transformer.into();
        Self { transformer, correction: None, calibration: None, is_thinking: false, folder: None }
    }

    /// The same model on another device. Only the CPU's own ops are cached and exact.
    pub fn on(&self, device: &Device) -> Result<Self, Error> {
        let moved = self.transformer.moved_to(&device.open(0)?).or_kind(ErrorKind::Other)?;
        Ok(Self { transformer: moved.into(), ..self.clone() })
    }

    /// The same model, with its likeliest moves corrected by short searches: fewer bits, at about
    /// seven times the cost. Predictions, [`Scoring`], [`Sampling`](crate::Sampling) and
    /// [`Annotating`](crate::Annotating) use the correction. It is an error if the model has none.
    ///
    /// ```
    /// use plywood::{Games, Model, Monitor, Scoring};
    ///
    /// let model = Model::built_in()?;
    /// let scoring = Scoring::new(&model.thinking()?).against(Some(&model));
    /// let scores = scoring.run(&Games::example().games(2), &Monitor::new())?;
    /// assert_ne!(scores.against.unwrap().gain, 0.0);
    /// # Ok::<(), plywood::Error>(())
    /// ```
    pub fn thinking(&self) -> Result<Self, Error> {
        require!(
            self.correction.is_some(),
            NotFound,
            "{} cannot think, since it has no {CORRECTION}; `plywood tune think` trains one",
            self.folder.as_deref().unwrap_or("this model".as_ref()).display()
        );
        Ok(Self { is_thinking: true, ..self.clone() })
    }

    /// For judging people's errors, which are what the correction knows best.
    pub(crate) fn thinking_if_able(&self) -> Self {
        Self { is_thinking: self.correction.is_some(), ..self.clone() }
    }

    /// The network without its correction.
    pub(crate) fn unthinking(&self) -> Self {
        Self { is_thinking: false, ..self.clone() }
    }

    /// What the network has predicted for a ply of a line under this condition, as this model gives it.
    pub(crate) fn corrected<'a>(
        &self,
        at: (&Line, usize),
        told: &Condition,
        prediction: &'a Distribution,
    ) -> Result<Cow<'a, Distribution>> {
        match self.correction.as_ref().filter(|_| self.is_thinking) {
            Some(correction) => correction.applied(at, told, prediction).map(Cow::Owned),
            None => Ok(Cow::Borrowed(prediction)),
        }
    }

    /// Its own calibration, or else the built-in model's.
    pub(crate) fn levels(&self) -> Result<Arc<Calibration>, Error> {
        self.calibration.clone().map_or_else(|| Self::built_in()?.levels(), Ok)
    }

    /// What one core predicts together: a GPU wants many.
    pub(crate) fn games_at_once(&self) -> usize {
        if self.transformer.takes_batches() { 256 } else { 1 }
    }

    /// Whom it was fitted to, if anyone.
    pub fn fitted_player(&self) -> Option<&FittedPlayer> {
        self.transformer.config.player.as_ref()
    }

    /// Every legal move, likeliest first, between two players of this Lichess rating. Short for
    /// [`predict_with`](Self::predict_with) and [`Condition::rating`].
    pub fn predict(&self, game: &Game, rating: Option<u16>) -> Result<Vec<Candidate>, Error> {
        Ok(self.predict_with(game, Condition::new().rating(rating))?.moves)
    }

    /// The moves and the chances of each result. It reads the whole game, so use a
    /// [`cursor`](Self::cursor) to follow one.
    pub fn predict_with(&self, game: &Game, condition: Condition) -> Result<Prediction, Error> {
        self.cursor(condition)?.predict(game)
    }

    /// For many predictions along one game.
    pub fn cursor(&self, condition: Condition) -> Result<Cursor, Error> {
        Ok(Cursor::new(self, condition.checked()?))
    }

    /// A prediction for each game, in order, on all cores. Neighbours that share their first moves
    /// share the work. An error names the index of its game.
    ///
    /// ```
    /// use plywood::{Condition, Game, Model, Monitor};
    ///
    /// let game = Game::from_moves("d4")?;
    /// let positions = [800, 1600, 2400].map(|rating| (&game, Condition::new().rating(rating)));
    /// let predictions = Model::built_in()?.predict_many(positions, &Monitor::new())?;
    /// assert_eq!([0, 2].map(|index| &*predictions[index].moves[0].san), ["d5", "Nf6"]);
    /// # Ok::<(), plywood::Error>(())
    /// ```
    pub fn predict_many<'a>(
        &self,
        games: impl IntoIterator<Item = (&'a Game, Condition)>,
        monitor: &Monitor,
    ) -> Result<Vec<Prediction>, Error> {
        let (games, done) = (games.into_iter().collect::<Vec<_>>(), AtomicU64::new(0));
        let predict = |cursor: &mut Cursor, games: &[(&Game, Condition)]| {
            monitor.check()?;
            let predictions = cursor.predict_each(games);
            monitor.report(Progress::Done(
                done.fetch_add(games.len() as u64, Relaxed) + games.len() as u64,
            ));
            predictions
        };
        let at_once = self.games_at_once();
        let chunks = games
            .par_chunks(at_once)
            .map_init(|| Cursor::new(self, Condition::new()), predict)
            .enumerate();
        let numbered = chunks.flat_map_iter(|(chunk, found)| {
            let found = found.unwrap_or_else(|error| vec![Err(error)]);
            found.into_iter().zip(chunk * at_once..).map(|(prediction, index)| {
                prediction.with_context(|| format!("at index {index}")).or_kind(ErrorKind::Other)
            })
        });
        numbered.collect()
    }

    /// What it makes of each move of a game, told what the game's own tags say.
    ///
    /// ```
    /// let game = plywood::Game::from_moves("e4 e5 Ke2")?;
    /// let plies = plywood::Model::built_in()?.score(&game)?;
    /// assert!(plies[0].bits < 2.0 && plies[2].bits > 6.0);
    /// # Ok::<(), plywood::Error>(())
    /// ```
    pub fn score(&self, game: &Game) -> Result<Vec<ScoredPly>, Error> {
        let records = [game.record()];
        let scores = Scoring::new(self).keep_plies(true).score_all(
            &records,
            &Filter::default(),
            &Monitor::new(),
        );
        Ok(scored_plies((1, &game.tags), &records[0], &scores.or_kind(ErrorKind::Other)?[0], None))
    }

    /// Scores whatever [`Games::open`] takes, by the games' own ratings, on all cores. [`Scoring`]
    /// has options and more figures.
    pub fn entropy(&self, games: impl AsRef<Path>) -> Result<Figures, Error> {
        Ok(Scoring::new(self).run(&Games::open(games)?, &Monitor::new())?.report.overall)
    }

    /// The ids of words, by the model's tokenizer. A word is a move in long algebraic, a result, or
    /// one of the prefixes `A`, `B` and `?`.
    ///
    /// ```
    /// let model = plywood::Model::built_in()?;
    /// let ids = model.encode("A e2e4 e7e5 1-0")?;
    /// assert_eq!((ids.len(), model.decode(&ids)?), (4, "A e2e4 e7e5 1-0".into()));
    /// # Ok::<(), plywood::Error>(())
    /// ```
    pub fn encode(&self, words: &str) -> Result<Vec<u32>, Error> {
        let tokenizer = self.transformer.tokenizer().or_kind(ErrorKind::Other)?;
        for word in words.split_whitespace() {
            require!(tokenizer.token_to_id(word).is_some(), InvalidInput, "{word:?} is no token");
        }
        let encoded =
            tokenizer.encode(words, false).map_err(|cause| ErrorKind::Other.because(cause))?;
        Ok(encoded.get_ids().into())
    }

    /// The words of ids, with spaces between them.
    pub fn decode(&self, ids: &[u32]) -> Result<String, Error> {
        let tokenizer = self.transformer.tokenizer().or_kind(ErrorKind::Other)?;
        for &id in ids {
            require!(tokenizer.id_to_token(id).is_some(), InvalidInput, "no token has the id {id}");
        }
        tokenizer.decode(ids, false).map_err(|cause| ErrorKind::Other.because(cause))
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Model").field("folder", &self.folder).finish_non_exhaustive()
    }
}
