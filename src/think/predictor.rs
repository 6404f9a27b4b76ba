//! A model's prediction, with or without the correction.

use std::borrow::Cow;
use std::ops::Deref;

use anyhow::Result;

use super::Correction;
use crate::chess::Line;
use crate::model::{Condition, Distribution, LoadedModel, Predictor};

/// The model's prediction for a ply of a line, under the condition that the model was told.
pub fn corrected<'a>(
    correction: Option<&Correction>,
    at: (&Line, usize),
    condition: &Condition,
    prediction: &'a Distribution,
) -> Result<Cow<'a, Distribution>> {
    Ok(match correction {
        Some(correction) => Cow::Owned(correction.applied(at, condition, prediction)?),
        None => Cow::Borrowed(prediction),
    })
}

/// What comes after the line.
pub fn predict<'a>(
    predictor: &'a mut Predictor<impl Deref<Target = LoadedModel>>,
    correction: Option<&Correction>,
    line: &Line,
) -> Result<Cow<'a, Distribution>> {
    let condition = predictor.condition();
    corrected(correction, (line, line.moves().len()), &condition, predictor.predict(line)?)
}
