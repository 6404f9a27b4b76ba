//! The best few rows of each span.

use candle_core::{Result, Tensor};

use super::bridge::read;
use super::{Backend, Spans};

/// The rows with the highest scores in each span, best first, grouped as `spans.shortened(limit)`.
pub fn shortlist(backend: Backend, scores: &Tensor, spans: &Spans, limit: usize) -> Result<Tensor> {
    let device = scores.device();
    if backend == Backend::Plain {
        let shortened = spans.shortened(limit);
        let order = spans.pad_logits(&scores.detach())?.arg_sort_last_dim(false)?;
        let starts = Tensor::from_iter(spans.iter().map(|span| span.start as u32), device)?;
        let rows = order.narrow(1, 0, shortened.longest())?.broadcast_add(&starts.unsqueeze(1)?)?;
        return shortened.unpad(&rows.flatten_all()?);
    }
    let (scores, mut rows, mut keys) = (read::<f32>(scores)?, vec![], vec![]);
    for span in spans.iter() {
        // Ascending keys are descending scores, and equal scores keep their order.
        let key = |(score, row): (&f32, usize)| {
            let bits = score.to_bits();
            u64::from(if score.is_sign_negative() { bits } else { bits ^ (u32::MAX >> 1) }) << 32
                | row as u64
        };
        keys.clear();
        keys.extend(scores[span.clone()].iter().zip(span).map(key));
        keys.sort_unstable();
        rows.extend(keys.iter().take(limit).map(|&key| key as u32));
    }
    Tensor::new(rows, device)
}
