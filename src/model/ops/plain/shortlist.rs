//! The best few rows of each group.

use std::rc::Rc;

use candle_core::{DType, Result, Tensor};

use super::grid::Grid;
use super::{Plain, Value};
use crate::model::ops::{Pass, Rerank, Shortlist};

impl<'a> Rerank<'a> for Plain<'a> {
    fn shortlist(
        &self,
        scores: &Value,
        (ids, all): (&Tensor, &Rc<Grid>),
        limit: usize,
        first_place: usize,
    ) -> Result<Shortlist<'a, Self>> {
        let groups = self.groups(all.spans.shortened(limit));
        let order = all.pad_logits(&scores.tensor)?.arg_sort_last_dim(false)?;
        let places = order.narrow(1, 0, groups.longest)?.contiguous()?;
        let starts =
            Tensor::from_iter(all.spans.iter().map(|span| span.start as u32), self.device)?;
        let rows = groups.unpad(&places.broadcast_add(&starts.unsqueeze(1)?)?)?.flatten_all()?;
        let ranks = groups
            .spans
            .iter()
            .flat_map(|span| first_place as u32..(first_place + span.len()) as u32);
        let ranks = Tensor::from_iter(ranks, self.device)?.unsqueeze(1)?;
        Ok(Shortlist {
            ids: Tensor::cat(&[ids.index_select(&rows, 0)?, ranks], 1)?,
            groups,
            places,
        })
    }

    fn correct(
        &self,
        scores: &Value,
        all: &Rc<Grid>,
        Shortlist { groups, places, .. }: &Shortlist<'a, Self>,
        corrections: &Value,
    ) -> Result<Value> {
        // On a GPU, `index_add` would be one thread's work.
        let placed = Tensor::zeros((all.count, all.longest), DType::F32, self.device)?;
        placed.scatter_add_set(places, &groups.pad_flat(&corrections.tensor)?, 1)?;
        let (slots, all, groups, places) =
            ([scores.slot, corrections.slot], all.clone(), groups.clone(), places.clone());
        self.result((&scores.tensor + all.unpad(&placed)?)?, move |gradient, tape| {
            tape.give(slots[1], groups.unpad(&all.pad_flat(&gradient)?.gather(&places, 1)?)?)?;
            tape.give(slots[0], gradient)
        })
    }
}
