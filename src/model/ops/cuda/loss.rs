//! The loss.

use std::rc::Rc;

use candle_core::{Result, bail};

use super::{Cuda, Groups, Ids, Value, lanes};
use crate::model::kernels::cuda::{Grid, Matrix};
use crate::model::ops::Precision::F32;
use crate::model::ops::{Choice, Lose};

impl<'a> Lose<'a> for Cuda<'a> {
    fn cross_entropy(
        &self,
        logits: &Value,
        groups: &Rc<Groups>,
        choices: &[Choice],
        share: f32,
    ) -> Result<()> {
        let Some(total) = &self.nats else { bail!("this pass does not learn") };
        let (work, slot, logits) = (&self.work, logits.slot, self.work.settled(logits));
        let (nats, slopes) = (Matrix::new(choices.len(), 1, F32), logits.like(F32));
        let (choices, lanes) = (work.queue.upload(choices)?, lanes(groups.spans.longest()));
        work.queue.launch(
            "cross_entropy",
            Grid::threads(nats.rows * lanes),
            &[&logits, groups.starts()?, &choices, &share, &lanes, &nats, &slopes.buffer],
        );
        work.add_rows(&nats, total);
        self.tape.give(slot, work.slopes(slopes))
    }

    fn pick(&self, logits: &Value, columns: &Ids, groups: &Rc<Groups>) -> Result<Value> {
        let (slot, logits) = (logits.slot, self.work.settled(logits));
        let (out, to_logits) = (Matrix::new(columns.rows, 1, F32), logits.like(F32));
        let (columns, starts) = (columns.values.clone(), groups.starts()?.clone());
        self.work.queue.launch(
            "pick",
            Grid::threads(out.rows),
            &[&logits, &columns, groups.owners()?, &out],
        );
        self.result((out, None), move |work, gradient, tape| {
            work.queue.clear(&to_logits);
            let grid = Grid::threads(to_logits.rows);
            work.queue.launch(
                "pick_backward",
                grid,
                &[&gradient.values, &columns, &starts, &to_logits],
            );
            tape.give(slot, work.slopes(to_logits))
        })
    }
}
