//! Sums of embeddings.

use candle_core::{Result, Tensor};

use super::bridge::{attach, read};
use super::{Backend, Weight};
use crate::model::kernels::sparse;

/// For each row of `ids`, the sum of those rows of the table.
pub fn embed(backend: Backend, table: &Weight, ids: &Tensor) -> Result<Tensor> {
    let ((rows, per_row), width) = (ids.dims2()?, table.value.dim(1)?);
    if backend == Backend::Plain {
        let chosen = table.value.index_select(&ids.flatten_all()?, 0)?;
        return chosen.reshape((rows, per_row, width))?.sum(1);
    }
    let out = sparse::sum_rows(&read(&table.value)?, width, &read(ids)?, per_row);
    let (kept_table, kept_ids) = (table.clone(), ids.clone());
    attach([&table.value, ids], out, (rows, width), move |gradient| {
        let ids = read(&kept_ids)?;
        kept_table
            .add_gradient(|sum| sparse::sum_rows_backward(sum, width, &ids, per_row, gradient))?;
        Ok([None, None])
    })
}
