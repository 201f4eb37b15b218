//! The guard's own copies of provider plugins. They are only asked questions: nothing here calls a method that writes.

mod launch;
mod questions;
mod running;

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use replaceguard_core::model::Value;

pub(crate) use launch::Launcher;
pub(crate) use questions::{Answer, Plugin, Question};

/// A provider as the engine would configure it.
#[derive(Clone, PartialEq)]
pub(crate) struct Configured {
    pub(crate) urn: String,
    pub(crate) package: String,
    /// With `version` and `__internal`.
    pub(crate) config: Value,
}

type Slot = Arc<OnceLock<Option<Arc<Plugin>>>>;

/// The running plugins, one per config.
#[derive(Default)]
pub(crate) struct Plugins(Mutex<Vec<(Configured, Slot)>>);

impl Plugins {
    /// Starts the plugin on first use. One that could not be started is not tried again.
    pub(crate) fn get(&self, wanted: &Configured, launcher: &Launcher<'_>) -> Option<Arc<Plugin>> {
        let slot = {
            let mut slots = self.0.lock();
            let known =
                slots.iter().position(|(known, _)| known.package == wanted.package && known.config == wanted.config);
            let at = known.unwrap_or_else(|| {
                slots.push((wanted.clone(), Slot::default()));
                slots.len() - 1
            });
            slots[at].1.clone()
        };
        slot.get_or_init(|| launcher.launch(wanted).map(Arc::new)).clone()
    }

    pub(crate) fn stop(&self) {
        self.0.lock().drain(..).filter_map(|(_, slot)| slot.get().cloned().flatten()).for_each(|plugin| plugin.stop());
    }
}
