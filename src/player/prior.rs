//! What the model expects of a person of some rating.

use std::sync::Arc;

use anyhow::Result;
use shakmaty::{ByColor, Position};

use crate::chess::{Line, TimeControl};
use crate::model::{Condition, FittedPlayer, Model, Prediction, Predictor};

pub struct Prior {
    model: Arc<Model>,
    condition: Condition,
    predictor: Predictor<Arc<Model>>,
}

impl Prior {
    pub fn new(model: Arc<Model>) -> Self {
        let condition = Condition::default();
        Self { predictor: Predictor::new(model.clone(), Some(condition)), model, condition }
    }

    pub fn fitted(&self) -> Option<&FittedPlayer> {
        self.model.config.player.as_ref()
    }

    /// An opponent of unknown rating is taken for an equal. The real clock plays no part.
    pub fn predict(
        &mut self,
        line: &Line,
        rating: Option<u16>,
        opponent: Option<u16>,
    ) -> Result<&Prediction> {
        let mover = line.position().turn();
        let ratings =
            ByColor::new_with(
                |side| if side == mover { rating } else { rating.and(opponent.or(rating)) },
            );
        let time_control = (self.fitted().and_then(|player| player.time_control))
            .or(rating.and(Some(TimeControl::RAPID)));
        let tier = self.model.config.tiers.classify(ratings, time_control);
        let condition = Condition { tier, ratings, time_control, early: false };
        if condition != self.condition {
            (self.condition, self.predictor) =
                (condition, Predictor::new(self.model.clone(), Some(condition)));
        }
        self.predictor.predict(line)
    }
}
