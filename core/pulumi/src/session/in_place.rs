//! Stops a plugin that compares configs letter for letter, as Kubernetes' does, from asking for a replacement.
//!
//! It has two switches. A blank key makes it skip the comparison at once, and its pin key does so from the next run on.
//! Neither changes where it connects. Each shows as an update, so each is only added when needed, and then kept.

use replaceguard_core::catalog::ProviderSpec;
use replaceguard_core::model::{Path, Value};
use replaceguard_core::provider::{Memory, ProviderDiff};

use super::Session;
use super::providers::field;
use super::run::Registration;
use crate::engine::Stored;

fn target_keys(spec: &ProviderSpec) -> impl Iterator<Item = &String> {
    spec.targets.values().filter(|target| !target.independent).flat_map(|target| &target.keys)
}

/// Whether the plugin would see a change among the keys for which it asks to be replaced.
pub(super) fn would_replace_itself(spec: Option<&ProviderSpec>, diff: &ProviderDiff) -> bool {
    let spec = spec.filter(|spec| !spec.keep_in_place_by_blanking.is_empty());
    spec.into_iter().flat_map(target_keys).any(|key| diff.changes.iter().any(|change| change.key == *key))
}

/// A key that can be blanked, because the program does not set it.
fn free_key<'a>(spec: &'a ProviderSpec, config: &Value) -> Option<&'a String> {
    spec.keep_in_place_by_blanking.iter().find(|key| field(config, key).is_unset())
}

/// Blanks a free key. Returns whether there was one.
pub(super) fn blank_a_key(spec: &ProviderSpec, config: &mut Value) -> bool {
    free_key(spec, config).inspect(|key| config.set(&Path::key(key).0, "".into())).is_some()
}

impl Session {
    /// Sets the switches of a protected provider. `is_changing` says that the plugin would ask in this very run.
    pub(super) fn steady(
        &self,
        spec: &ProviderSpec,
        provider: &mut Registration,
        old: Option<&Stored>,
        is_changing: bool,
        config: &mut Value,
    ) {
        let Some(pin) = spec.pin.as_ref().filter(|_| !spec.keep_in_place_by_blanking.is_empty()) else { return };
        let stored = |key: &str| old.map(|old| old.resource.old_outputs.field(key)).unwrap_or_default();
        let was_blanked = spec.keep_in_place_by_blanking.iter().any(|key| stored(key).as_str() == Some(""));
        let has_free_key = if (is_changing || was_blanked) && !provider.moving {
            blank_a_key(spec, config)
        } else {
            free_key(spec, config).is_some()
        };

        // When a cluster is deleted first and the plugin asks to be replaced with it, the engine closes that plugin
        // and then fails to delete its resources. With the pin and `replaceOnChanges`, it reaches the same plan and works.
        let run = self.run.lock();
        let sources: Vec<&String> = provider
            .options
            .depends_on
            .iter()
            .filter(|source| run.registrations.get(*source).is_some_and(|source| source.custom))
            .collect();
        let is_calm = sources.iter().all(|source| run.step(source).is_none());
        let follows_a_source = !sources.is_empty() && (old.is_none() || provider.moving || is_calm);
        drop(run);
        if field(config, pin).is_unset()
            && (follows_a_source || !has_free_key || stored(pin).as_str() == Some(Memory::OWN_PIN))
        {
            config.set(&Path::key(pin).0, Memory::OWN_PIN.into());
            let is_steady =
                |key: &&String| old.is_none() || provider.moving || stored(key).same_as(&field(config, key));
            provider.follows_source_by =
                target_keys(spec).filter(|key| !key.contains('.')).filter(is_steady).cloned().collect();
        }
    }
}
