//! The best few rows of each group.

use std::rc::Rc;

use candle_core::Result;

use super::{Fused, Ids, Value};
use crate::model::kernels::Buffer;
use crate::model::ops::{Rerank, Shortlist, Spans};

impl<'a> Rerank<'a> for Fused<'a> {
    fn shortlist(
        &self,
        scores: &Value,
        (ids, all): (&Ids<'a>, &Rc<Spans>),
        limit: usize,
        first_place: usize,
    ) -> Result<Shortlist<'a, Self>> {
        let (groups, per_row) = (all.shortened(limit), ids.per_row + 1);
        let (mut rows, mut keys) = (Vec::with_capacity(groups.rows()), vec![]);
        let mut chosen = Vec::with_capacity(groups.rows() * per_row);
        for span in all.iter() {
            // Ascending keys are descending scores, and equal scores keep their order.
            let key = |(score, row): (&f32, usize)| {
                let bits = score.to_bits();
                u64::from(if score.is_sign_negative() { bits } else { bits ^ (u32::MAX >> 1) })
                    << 32
                    | row as u64
            };
            keys.clear();
            keys.extend(scores.values[span.clone()].iter().zip(span).map(key));
            keys.sort_unstable();
            for (place, row) in keys.iter().take(limit).map(|&key| key as u32).enumerate() {
                rows.push(row);
                chosen.extend_from_slice(&ids.values[row as usize * ids.per_row..][..ids.per_row]);
                chosen.push((first_place + place) as u16);
            }
        }
        let ids = Ids { values: Rc::new(chosen.into()), per_row };
        Ok(Shortlist { ids, groups: groups.into(), places: rows.into() })
    }

    fn correct(
        &self,
        scores: &Value,
        _: &Rc<Spans>,
        shortlist: &Shortlist<'a, Self>,
        corrections: &Value,
    ) -> Result<Value> {
        let (rows, slots) = (shortlist.places.clone(), [scores.slot, corrections.slot]);
        let mut out = Buffer::copy_of(&scores.values);
        for (&row, correction) in rows.iter().zip(corrections.values.iter()) {
            out[row as usize] += correction;
        }
        self.result(out, move |gradient, tape| {
            let mut to_corrections = Buffer::stale(rows.len());
            to_corrections
                .iter_mut()
                .zip(&*rows)
                .for_each(|(to, &row)| *to = gradient[row as usize]);
            tape.give(slots[1], to_corrections)?;
            tape.give(slots[0], gradient)
        })
    }
}
