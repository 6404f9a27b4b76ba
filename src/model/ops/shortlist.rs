//! The best few rows of each span.

use candle_core::{Result, Tensor};

use super::bridge::read;
use super::plain::with_backward;
use super::{Backend, Spans};

pub struct Shortlist {
    /// Those with the highest scores in each span, best first.
    pub rows: Tensor,
    pub spans: Spans,
    /// For the plain ops: the rows' places in their spans, as a rectangle.
    places: Option<Tensor>,
}

impl Shortlist {
    pub fn new(backend: Backend, scores: &Tensor, all: &Spans, limit: usize) -> Result<Self> {
        let (device, spans) = (scores.device(), all.shortened(limit));
        if backend != Backend::Fused {
            let order = all.pad_logits(&scores.detach())?.arg_sort_last_dim(false)?;
            let places = order.narrow(1, 0, spans.longest())?.contiguous()?;
            let starts = Tensor::from_iter(all.iter().map(|span| span.start as u32), device)?;
            let rows = spans.unpad(&places.broadcast_add(&starts.unsqueeze(1)?)?.flatten_all()?)?;
            return Ok(Self { rows, spans, places: Some(places) });
        }
        let (scores, mut rows, mut keys) = (read::<f32>(scores)?, vec![], vec![]);
        for span in all.iter() {
            // Ascending keys are descending scores, and equal scores keep their order.
            let key = |(score, row): (&f32, usize)| {
                let bits = score.to_bits();
                u64::from(if score.is_sign_negative() { bits } else { bits ^ (u32::MAX >> 1) })
                    << 32
                    | row as u64
            };
            keys.clear();
            keys.extend(scores[span.clone()].iter().zip(span).map(key));
            keys.sort_unstable();
            rows.extend(keys.iter().take(limit).map(|&key| key as u32));
        }
        Ok(Self { rows: Tensor::new(rows, device)?, spans, places: None })
    }

    /// Adds one of `corrections` to the score of each row on the list.
    pub fn correct(&self, scores: &Tensor, all: &Spans, corrections: &Tensor) -> Result<Tensor> {
        let Some(places) = &self.places else {
            return scores.index_add(&self.rows, corrections, 0);
        };
        // On a GPU, `index_add` would be one thread's work.
        let zeros = Tensor::zeros((all.count(), all.longest()), scores.dtype(), scores.device())?;
        let corrections = self.spans.pad(corrections)?.reshape(places.shape())?;
        let kept_places = places.clone();
        // candle's own backward pass of `scatter_add` fails when the shapes differ.
        let placed = with_backward(
            &corrections,
            |corrections| zeros.scatter_add(places, corrections, 1),
            move |gradient| gradient.gather(&kept_places, 1),
        )?;
        scores + all.unpad(&placed.flatten_all()?)?
    }
}
