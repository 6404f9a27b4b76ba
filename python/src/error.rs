//! The library's errors as Python's.

use std::fmt::Display;

use plywood::ErrorKind;
use pyo3::exceptions::{
    PyFileExistsError, PyFileNotFoundError, PyKeyboardInterrupt, PyOSError, PyRuntimeError,
    PyValueError,
};
use pyo3::prelude::*;
use strum::VariantArray;

pub fn raised(error: plywood::Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::NotFound => PyFileNotFoundError::new_err(message),
        ErrorKind::AlreadyExists => PyFileExistsError::new_err(message),
        ErrorKind::Io => PyOSError::new_err(message),
        ErrorKind::Cancelled => PyKeyboardInterrupt::new_err(message),
        ErrorKind::Other => PyRuntimeError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

/// The value that `name` stands for, as the argument `what`.
pub fn one_of<T: VariantArray + Display + Copy>(argument: &str, name: &str) -> PyResult<T> {
    let names: Vec<_> = T::VARIANTS.iter().map(|it| it.to_string()).collect();
    let found =
        names.iter().position(|it| it.eq_ignore_ascii_case(name)).map(|index| T::VARIANTS[index]);
    found.ok_or_else(|| {
        PyValueError::new_err(format!(
            "{argument} is {name:?}, and not one of {}",
            names.join(", ")
        ))
    })
}
