//! `replaceguard._native`: JSON in, JSON out, with the GIL released.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use replaceguard_core::Error;
use replaceguard_host::{Input, api};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pyo3::create_exception!(_native, NativeError, pyo3::exceptions::PyException, "An error, as JSON.");

fn raise(error: Error) -> PyErr {
    NativeError::new_err(error.to_json())
}

#[derive(FromPyObject)]
enum Plan {
    Text(PyBackedStr),
    Bytes(PyBackedBytes),
    Path(PathBuf),
}

#[pyfunction]
fn ask(python: Python<'_>, question: &str, plan: Plan, options: &str) -> PyResult<String> {
    let input = match &plan {
        Plan::Text(text) => Input::text_or_path(text),
        Plan::Bytes(bytes) => Input::Bytes(bytes),
        Plan::Path(path) => Input::File(path),
    };
    python.detach(|| api::ask(question, input, options)).map_err(raise)
}

#[pyfunction]
fn diff_provider(python: Python<'_>, package: &str, old: &str, new: &str, options: &str) -> PyResult<String> {
    python.detach(|| api::ask_diff_provider(package, old.as_bytes(), new.as_bytes(), options)).map_err(raise)
}

#[pyfunction]
fn run(python: Python<'_>, arguments: Vec<std::ffi::OsString>) -> u8 {
    python.detach(|| replaceguard_cli::run(arguments))
}

#[pyclass(frozen)]
struct Guard(replaceguard_pulumi::Guard);

#[pymethods]
impl Guard {
    #[new]
    fn new(python: Python<'_>, options: &str) -> PyResult<Self> {
        python.detach(|| replaceguard_pulumi::Guard::start(options)).map(Self).map_err(raise)
    }

    fn send(&self, python: Python<'_>, message: &str) -> PyResult<()> {
        python.detach(|| self.0.send(message)).map_err(raise)
    }

    fn stop(&self, python: Python<'_>) {
        python.detach(|| self.0.stop());
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Guard, NativeError, ask, diff_provider, run};
}
