//! A model's predictor, with or without the correction.

use std::borrow::Cow;
use std::ops::Deref;

use anyhow::Result;

use super::Correction;
use crate::chess::Line;
use crate::model::{Distribution, LoadedModel, Predictor};

/// What comes after the line.
pub fn predict<'a>(
    predictor: &'a mut Predictor<impl Deref<Target = LoadedModel>>,
    correction: Option<&Correction>,
    line: &Line,
) -> Result<Cow<'a, Distribution>> {
    let condition = predictor.condition();
    let prediction = predictor.predict(line)?;
    Ok(match correction {
        Some(it) => Cow::Owned(it.applied((line, line.moves().len()), &condition, prediction)?),
        None => Cow::Borrowed(prediction),
    })
}
