//! The decisions of replaceguard, with no I/O.
//!
//! Every front end builds a [`model::Plan`] and passes it to [`policy::judge`], which returns a [`report::Report`].
//! [`import`] builds plans from files, [`provider`] compares provider configs, and [`order`] sequences replacements.
#![forbid(unsafe_code)]

pub mod catalog;
pub mod cause;
mod error;
pub mod import;
pub mod model;
pub mod order;
pub mod parallel;
pub mod pattern;
pub mod policy;
pub mod provider;
pub mod render;
pub mod report;
pub mod settings;

pub use error::{Error, ErrorCode, Result};
