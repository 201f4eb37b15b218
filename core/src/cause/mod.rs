//! Why a resource is replaced, and how to avoid it.
//!
//! An engine's diff shows what changed. What forces a replacement is often something else, so each forcing path is
//! looked at in three places: the old inputs, the old outputs and the new inputs.

mod fixes;
mod property;
mod trial;
mod wording;

pub(crate) use fixes::{fixes, index_shift_fix, rename_fix};
pub(crate) use property::{analyse, forcing_paths, is_respelling};
pub use trial::{Trials, run_trials};
pub(crate) use wording::{Speaker, same_object};
