//! The loss.

use std::rc::Rc;

use candle_core::Result;

use super::{Fused, Ids, Value};
use crate::model::kernels::{Buffer, math};
use crate::model::ops::{Choice, Lose, Spans};

impl<'a> Lose<'a> for Fused<'a> {
    fn cross_entropy(
        &self,
        logits: &Value,
        groups: &Rc<Spans>,
        choices: &[Choice],
        share: f32,
    ) -> Result<()> {
        let mut slopes = Buffer::stale(logits.values.len());
        for (span, &Choice { chosen, weight }) in groups.iter().zip(choices) {
            let (group, chosen, weight) =
                (&mut slopes[span.clone()], chosen as usize, weight * share);
            group.copy_from_slice(&logits.values[span]);
            let logit = group[chosen];
            let (largest, sum) = math::softmax(group, weight);
            self.nats.update(|nats| nats + f64::from(weight * (sum.ln() + largest - logit)));
            group[chosen] -= weight;
        }
        self.tape.give(logits.slot, slopes)
    }

    fn pick(&self, logits: &Value, columns: &Ids<'a>, groups: &Rc<Spans>) -> Result<Value> {
        let (slot, width) = (logits.slot, logits.values.len() / groups.count());
        let of_row = |(row, span): (usize, _)| {
            let columns: &[u16] = &columns.values[span];
            columns.iter().map(move |&column| row * width + usize::from(column))
        };
        let places: Vec<usize> = groups.iter().enumerate().flat_map(of_row).collect();
        let mut out = Buffer::stale(places.len());
        out.iter_mut().zip(&places).for_each(|(out, &place)| *out = logits.values[place]);
        let length = logits.values.len();
        self.result(out, move |gradient, tape| {
            tape.change(
                slot,
                || Buffer::zeros(length),
                |sum| {
                    places.iter().zip(&*gradient).for_each(|(&place, slope)| sum[place] += slope);
                },
            );
            Ok(())
        })
    }
}
