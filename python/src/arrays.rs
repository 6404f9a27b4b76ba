//! Numbers as numpy's arrays.

use bytemuck::Pod;
use plywood::Array;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

pub trait Number: Pod {
    const DTYPE: &str;
}

impl Number for f32 {
    const DTYPE: &str = "float32";
}

impl Number for u16 {
    const DTYPE: &str = "uint16";
}

impl Number for i64 {
    const DTYPE: &str = "int64";
}

pub fn flat<'py, T: Number>(py: Python<'py>, values: &[T]) -> PyResult<Bound<'py, PyAny>> {
    let bytes = PyByteArray::new(py, bytemuck::cast_slice(values));
    py.import("numpy")?.call_method1("frombuffer", (bytes, T::DTYPE))
}

pub fn shaped<'py, T: Number>(py: Python<'py>, array: &Array<T>) -> PyResult<Bound<'py, PyAny>> {
    flat(py, &array.values)?.call_method1("reshape", (&array.shape,))
}
