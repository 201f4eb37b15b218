//! What can be learnt from the engine: through its monitor, from its process, and from the stack's state.

mod history;
mod monitor;
mod process;
mod project;

pub(crate) use history::{History, Stored};
pub(crate) use monitor::{Monitor, Severity};
pub(crate) use process::{Operation, Process};
pub(crate) use project::Project;
