//! The table of plies, held as Arrow.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::types::{Date32Type, Float32Type, Int64Type};
use arrow_array::{
    Array, ArrayRef, BooleanArray, Date32Array, Float32Array, Float64Array, Int64Array,
    LargeStringArray, RecordBatch, RecordBatchIterator,
};
use plywood::Column;
use pyo3::exceptions::{PyKeyError, PyRuntimeError};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict, PyList, PyString};

use crate::arrays::flat;

#[pyclass(frozen, module = "plywood._plywood")]
pub struct Table(RecordBatch);

fn array(column: Column) -> ArrayRef {
    match column {
        Column::Boolean(values) => Arc::new(BooleanArray::from(values)),
        Column::Integer(values) => Arc::new(Int64Array::from(values)),
        Column::Float(values) => Arc::new(Float32Array::from(values)),
        Column::Double(values) => Arc::new(Float64Array::from(values)),
        Column::Text(values) => Arc::new(LargeStringArray::from(values)),
        Column::Date(values) => Arc::new(Date32Array::from(values)),
    }
}

impl Table {
    pub fn new(columns: Vec<(&str, Column)>) -> PyResult<Self> {
        let arrays = columns.into_iter().map(|(name, column)| (name, array(column), true));
        RecordBatch::try_from_iter_with_nullable(arrays)
            .map(Self)
            .map_err(|it| PyRuntimeError::new_err(it.to_string()))
    }
}

#[pymethods]
impl Table {
    fn names(&self) -> Vec<String> {
        self.0.schema().fields().iter().map(|field| field.name().clone()).collect()
    }

    /// Numbers as numpy's, with NaN or NaT where one is not known, and text as a list.
    fn column<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
        let array =
            self.0.column_by_name(name).ok_or_else(|| PyKeyError::new_err(name.to_owned()))?;
        let floats = |values: &mut dyn Iterator<Item = Option<f32>>| {
            flat(py, &values.map(|it| it.unwrap_or(f32::NAN)).collect::<Vec<_>>())
        };
        if let Some(integers) = array.as_primitive_opt::<Int64Type>() {
            return match integers.null_count() {
                0 => flat(py, integers.values()),
                _ => floats(&mut integers.iter().map(|it| Some(it? as f32))),
            };
        } else if let Some(numbers) = array.as_primitive_opt::<Float32Type>() {
            return floats(&mut numbers.iter());
        } else if let Some(days) = array.as_primitive_opt::<Date32Type>() {
            let days: Vec<_> = days.iter().map(|it| it.map_or(i64::MIN, i64::from)).collect();
            return flat(py, &days)?.call_method1("view", ("datetime64[D]",));
        }
        // Equal texts are one object.
        let known = PyDict::new(py);
        let shared = |text: Option<&str>| {
            let text = PyString::new(py, text.unwrap_or_default());
            known.call_method1(pyo3::intern!(py, "setdefault"), (&text, &text))
        };
        let texts = array.as_string::<i64>().iter().map(shared).collect::<PyResult<Vec<_>>>()?;
        PyList::new(py, texts).map(Bound::into_any)
    }

    /// It shares the table's memory.
    fn stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let batches = RecordBatchIterator::new([Ok(self.0.clone())], self.0.schema());
        PyCapsule::new_with_value(
            py,
            FFI_ArrowArrayStream::new(Box::new(batches)),
            c"arrow_array_stream",
        )
    }
}
