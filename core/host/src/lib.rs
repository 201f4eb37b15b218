//! Connects the core to the machine: files, the environment, the clock and other programs.
//!
//! [`api`] is the one entry point that the command and all bindings share.

pub mod api;
mod input;
mod machine;
mod policy;
mod sources;

pub use input::{Input, Text};
pub use machine::Machine;
pub use policy::{Loaded, load_policy};
