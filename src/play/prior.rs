//! What the model expects of a person of some rating.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use shakmaty::Position;

use crate::chess::TimeControl;
use crate::model::{Condition, Distribution, FittedPlayer, Predictor, Transformer};
use crate::predict::Model;
use crate::search::Request;

/// Real games with a wider gap mostly have a rating that is wrong, and the model has learned that.
const WIDEST_GAP: u16 = 300;
/// Several times what the model takes.
const TIME_FOR_A_PLY: Duration = Duration::from_millis(1);
const PLIES_IN_A_HURRY: usize = 2;
/// Several times what the correction takes.
const TIME_TO_THINK: Duration = Duration::from_millis(20);

pub struct Prior {
    pub model: Model,
    predictor: Predictor<Arc<Transformer>>,
    /// Without one, the model's default holds.
    pub time_control: Option<TimeControl>,
}

impl Prior {
    pub fn new(model: &Model) -> Self {
        let predictor = Predictor::new(model.transformer.clone(), Some(Condition::new()));
        Self { model: model.thinking_if_able(), predictor, time_control: None }
    }

    pub fn fitted(&self) -> Option<&FittedPlayer> {
        self.model.fitted_player()
    }

    /// An opponent of unknown rating is taken for an equal. With no time to read the whole game, it
    /// reads the end.
    pub fn predict(
        &mut self,
        request: &Request,
        rating: Option<u16>,
        opponent: Option<u16>,
    ) -> Result<&Distribution> {
        let (line, mover) = (request.line, request.line.position().turn());
        let rating = rating.map(|it| self.fitted().map_or(it, |player| player.told_for(it)));
        let other = rating.map(|own| {
            opponent
                .unwrap_or(own)
                .clamp(own.saturating_sub(WIDEST_GAP), own.saturating_add(WIDEST_GAP))
        });
        let (white, black) = mover.fold_wb((rating, other), (other, rating));
        let condition = Condition::new().white_rating(white).black_rating(black);
        self.predictor.set_condition(condition.time_control(self.time_control));
        let unread = (line.moves().len() + 1 - self.predictor.rows_known(line)) as u32;
        match request.limits.deadline().is_some_and(|time| time < TIME_FOR_A_PLY * unread) {
            true => self.predictor.predict(&line.tail(PLIES_IN_A_HURRY)),
            false => self.predictor.predict(line),
        }
    }

    /// The latest prediction as `--think` gives it, if the model can think and there is time.
    pub fn corrected<'a>(
        &self,
        request: &Request,
        prediction: &'a Distribution,
    ) -> Result<Cow<'a, Distribution>> {
        if request.limits.deadline().is_some_and(|time| time < TIME_TO_THINK) {
            return Ok(Cow::Borrowed(prediction));
        }
        let at = (request.line, request.line.moves().len());
        self.model.corrected(at, &self.predictor.condition(), prediction)
    }
}
