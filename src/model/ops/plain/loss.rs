//! The loss.

use std::rc::Rc;

use candle_core::{Result, Tensor};
use candle_nn::ops::log_softmax;

use super::grid::Grid;
use super::{Plain, Value};
use crate::model::ops::{Choice, Lose};

impl<'a> Lose<'a> for Plain<'a> {
    fn cross_entropy(
        &self,
        logits: &Value,
        groups: &Rc<Grid>,
        choices: &[Choice],
        share: f32,
    ) -> Result<()> {
        let chosen =
            Tensor::from_iter(choices.iter().map(|it| it.chosen), self.device)?.unsqueeze(1)?;
        let weights = Tensor::from_iter(choices.iter().map(|it| it.weight * share), self.device)?
            .unsqueeze(1)?;
        let (logs, negated) =
            (log_softmax(&groups.pad_logits(&logits.tensor)?, 1)?, weights.neg()?);
        self.losses.borrow_mut().push((logs.gather(&chosen, 1)? * &negated)?.sum_all()?);
        let slopes = logs.exp()?.broadcast_mul(&weights)?;
        slopes.scatter_add_set(&chosen, &negated, 1)?;
        self.tape.give(logits.slot, groups.unpad(&slopes)?.reshape(logits.tensor.shape())?)
    }

    fn pick(&self, logits: &Value, columns: &Tensor, groups: &Rc<Grid>) -> Result<Value> {
        let (slot, width, groups) = (logits.slot, logits.tensor.dim(1)?, groups.clone());
        let (picked, columns) = groups.pick(&logits.tensor, columns)?;
        self.result(picked, move |gradient, tape| {
            tape.give(slot, groups.unpick(&gradient, &columns, width)?)
        })
    }
}
