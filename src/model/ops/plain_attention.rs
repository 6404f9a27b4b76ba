//! Attention from plain ops. The rows of `qkv` are a query, a key and a value, split into heads.

use candle_core::{DType, Device, Result, Tensor};

use super::Spans;
use super::padding::mask_where;
use super::plain::softmax;
use crate::kernels::attention::Attention;

pub fn attend(shape: Attention, qkv: &Tensor, spans: &Spans) -> Result<Tensor> {
    match shape.window {
        Some(window) => within_window(shape, qkv, spans, window.min(spans.longest())),
        None => within_sets(shape, qkv, spans),
    }
}

/// Each is `[groups, heads, length, head width]`.
fn split(shape: Attention, qkv: &Tensor, length: usize) -> Result<[Tensor; 3]> {
    let parts = qkv.reshape(((), length, 3, shape.heads, shape.head_width()))?;
    let parts = parts.permute((2, 0, 3, 1, 4))?.contiguous()?;
    Ok([parts.get(0)?, parts.get(1)?, parts.get(2)?])
}

fn mix(shape: Attention, [queries, keys, values]: [Tensor; 3], bias: &Tensor) -> Result<Tensor> {
    let scores = queries.matmul(&keys.t()?)?.to_dtype(DType::F32)?;
    let scores = (scores * f64::from(shape.scale()))?.broadcast_add(bias)?;
    let weights = softmax(&scores)?;
    weights.to_dtype(values.dtype())?.matmul(&values)?.transpose(1, 2)?.reshape(((), shape.width))
}

fn within_sets(shape: Attention, qkv: &Tensor, spans: &Spans) -> Result<Tensor> {
    let length = spans.longest();
    let bias = spans.padding_mask(qkv.device())?.reshape((spans.count(), 1, 1, length))?;
    spans.unpad(&mix(shape, split(shape, &spans.pad(qkv)?, length)?, &bias)?)
}

/// The packed rows are cut into blocks as long as the window, and each looks at itself and the
/// one before. Padding every game to the longest would cost many times as much.
fn within_window(shape: Attention, qkv: &Tensor, spans: &Spans, window: usize) -> Result<Tensor> {
    let (rows, blocks) = (spans.rows(), spans.rows().div_ceil(window));
    let padded = qkv.pad_with_zeros(0, window, blocks * window - rows)?;
    let [queries, keys, values] = split(shape, &padded, window)?;
    let in_pairs = |all: Tensor| {
        Tensor::cat(&[all.narrow(0, 0, blocks)?, all.narrow(0, 1, blocks)?], 2)?.contiguous()
    };
    let parts = [queries.narrow(0, 1, blocks)?, in_pairs(keys)?, in_pairs(values)?];
    mix(shape, parts, &window_bias(shape, spans, window, qkv.device())?)?.narrow(0, 0, rows)
}

/// `[blocks, heads, window, 2 * window]`
fn window_bias(shape: Attention, spans: &Spans, window: usize, device: &Device) -> Result<Tensor> {
    // How many rows each row sees, itself included.
    let mut reaches: Vec<f32> = spans
        .iter()
        .flat_map(|span| (1..=span.len()).map(|seen| seen.min(window) as f32))
        .collect();
    reaches.resize(reaches.len().next_multiple_of(window), 1.0);
    let reaches = Tensor::new(reaches, device)?.reshape(((), 1, window, 1))?;
    let places = Tensor::arange(0.0, 2.0 * window as f32, device)?;
    let distances = places.narrow(0, window, window)?.unsqueeze(1)?.broadcast_sub(&places)?;
    let slopes = Tensor::from_iter((0..shape.heads).map(|head| shape.alibi_slope(head)), device)?;
    let fading = slopes.reshape(((), 1, 1))?.broadcast_mul(&distances)?;
    let by_distance = mask_where(&distances.lt(0f32)?)?.broadcast_sub(&fading)?;
    mask_where(&distances.broadcast_ge(&reaches)?)?.broadcast_add(&by_distance)
}
