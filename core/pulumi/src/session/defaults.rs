//! Default providers, which pass through no transform and take no hook.
//!
//! The engine registers one, with the new stack config, for the first resource or invoke that needs it. So the
//! comparison is made before that. Where the engine must not touch the old provider, the guard registers a hidden
//! stand-in with the new config and sends the resource or invoke there. The next run goes back to the default one.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use parking_lot::Mutex;
use prost::Message;
use replaceguard_core::Result;
use replaceguard_core::model::{Action, Path, Value};
use replaceguard_core::provider::{Memory, ProviderDiff, TargetVerdict};
use replaceguard_core::report::Consent;

use super::anchor::OWN_PREFIX;
use super::in_place::{blank_a_key, would_replace_itself};
use super::providers::Successor;
use super::run::Step;
use super::{Session, internal};
use crate::engine::{History, Stored};
use crate::plugin::Configured;
use crate::wire::messages::{InvokeOptions, InvokeTransformRequest, TransformResponse};
use crate::wire::patch::patch;

/// Something that is worked out once per package, while other callbacks wait for it.
struct PerPackage<T>(Mutex<HashMap<String, Arc<OnceLock<Result<T>>>>>);

impl<T> Default for PerPackage<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> PerPackage<T> {
    fn get(&self, package: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let slot = self.0.lock().entry(package.into()).or_default().clone();
        slot.get_or_init(work).clone()
    }
}

#[derive(Default)]
pub(super) struct Defaults {
    needs_stand_in: PerPackage<bool>,
    stand_ins: PerPackage<String>,
    spared: PerPackage<bool>,
}

fn old_defaults<'h>(package: &'h str, history: &'h History) -> impl Iterator<Item = &'h Stored> {
    history.providers().filter(move |old| old.package() == package && old.is_default_provider() && !old.state.delete)
}

impl Session {
    /// The stack config of a package.
    pub(super) fn default_config(&self, package: &str) -> Value {
        let info = &self.monitor.info;
        let own = info.config.iter().filter_map(|(key, text)| {
            let name = key.strip_prefix(package)?.strip_prefix(':')?.trim_start_matches("config:");
            let value = Value::String(text.clone());
            Some((name.to_owned(), if info.config_secret_keys.contains(key) { value.into_secret() } else { value }))
        });
        Value::Map(own.collect())
    }

    pub(super) fn default_configured(&self, package: &str, version: &str, history: &History) -> Configured {
        let urn = self.monitor.urn("", &format!("pulumi:providers:{package}"), "default");
        Self::configured(&urn, package, self.default_config(package), version, old_defaults(package, history).last())
    }

    /// How the stack config differs from an old default provider, if in any way that could matter.
    fn default_change(&self, old: &Stored, history: &History) -> Result<Option<ProviderDiff>> {
        let (spec, config) = (self.policy.catalog.provider(old.package()), self.default_config(old.package()));
        let diff = self.compare(old, &Successor { config: &config, target: None, wrapped: false }, history)?;
        // A key that is only on the old side is most often a default that the plugin filled in.
        let sets = |key: &String| config.as_map().is_some_and(|config| config.contains_key(key));
        let is_unclassified = spec.is_none() && diff.changes.iter().any(|change| sets(&change.key));
        Ok((diff.verdict != TargetVerdict::Same || is_unclassified || would_replace_itself(spec, &diff))
            .then_some(diff))
    }

    /// Judges the default provider of a package. Returns the reference to a stand-in, if one must be used.
    pub(super) fn default_provider(&self, package: &str, version: &str) -> Result<Option<String>> {
        let needs_stand_in = self.defaults.needs_stand_in.get(package, || self.judge_default(package, version))?;
        needs_stand_in.then(|| self.stand_in(package, version)).transpose()
    }

    fn judge_default(&self, package: &str, version: &str) -> Result<bool> {
        let (spec, config) = (self.policy.catalog.provider(package), self.default_config(package));
        let known = self.known()?;
        let reads_surroundings = Memory::default().next(spec, &config, None, &self.machine) != Memory::default();
        let mut may_differ = false;
        for old in old_defaults(package, known) {
            may_differ |= reads_surroundings || self.default_change(old, known)?.is_some();
        }
        let history = if may_differ { self.history()? } else { known };
        let wrapped = self.calls.read().wrapped.contains_key("");
        let (mut needs_stand_in, mut memory) = (false, Memory::default());
        for old in old_defaults(package, history).filter(|_| may_differ) {
            memory = self.memory_of(old, history)?;
            let is_protected = || wrapped || self.has_guarded_users(old, history);
            let Some(diff) = self.default_change(old, history)?.filter(|_| is_protected()) else { continue };
            let would_replace = would_replace_itself(spec, &diff);
            if spec.is_none() {
                self.ask_about_default(old, version, history)?;
            } else if diff.verdict == TargetVerdict::Same {
                needs_stand_in = true;
            } else {
                needs_stand_in |= match self.retarget(old, diff, true, wrapped, false, history)? {
                    Some(Consent::Move) => self.old_epoch(history).is_some(),
                    consent => would_replace && consent.is_some(),
                };
            }
        }
        self.run
            .lock()
            .default_memories
            .insert(package.into(), memory.next(spec, &config, None, &self.machine).to_stored());
        Ok(needs_stand_in)
    }

    /// Of a provider that the catalogue does not know, only the plugin can say whether it would be replaced.
    fn ask_about_default(&self, old: &Stored, version: &str, history: &History) -> Result<()> {
        let new = self.default_configured(old.package(), version, history);
        let plugin = self
            .plugin(&new)
            .filter(|_| new.config.clone().at(&Path::key("version").0) == old.resource.old().field("version"));
        if plugin.and_then(|plugin| plugin.replaces_provider(&self.question(old, None), None)) == Some(true) {
            let step = Step { action: Action::Replace, inputs: new.config.into(), consulted: true, ..Step::default() };
            self.run.lock().steps.insert(old.state.urn.to_string(), step);
            self.foresee(&old.state.urn, false, history);
            self.enforce(&old.state.urn)?;
        }
        Ok(())
    }

    fn stand_in(&self, package: &str, version: &str) -> Result<String> {
        self.defaults.stand_ins.get(package, || {
            let history = self.history()?;
            let mut config = self.default_configured(package, version, history).config;
            if let Some(spec) = self.policy.catalog.provider(package) {
                blank_a_key(spec, &mut config);
            }
            // The name must differ from that of every old provider, or the engine would update that one in place.
            let name = |number: usize| format!("{OWN_PREFIX}_{number}");
            let is_free =
                |number: &usize| old_defaults(package, history).all(|old| old.resource.name() != name(*number));
            self.register_own_provider(package, &name((1..).find(is_free).unwrap_or_default()), &config, None)
        })
    }

    /// An invoke can come before any call says what is guarded, so it must not be what updates a default provider.
    ///
    /// The engine starts no other invoke while this runs, so it cannot wait for `opened`, which makes some.
    pub(super) fn divert_invoke(&self, request: Bytes) -> Result<Bytes> {
        let request = InvokeTransformRequest::decode(request).map_err(internal)?;
        let options = InvokeOptions::decode(request.options.clone()).map_err(internal)?;
        let package = request.token.split(':').next().unwrap_or_default();
        if package == "pulumi" || !options.provider.is_empty() || !self.spares_default(package)? {
            return Ok(Bytes::new());
        }
        let diverted =
            InvokeOptions { provider: self.stand_in(package, &options.version)?, ..InvokeOptions::default() };
        Ok(TransformResponse { properties: None, options: patch(&request.options, &[], &diverted) }
            .encode_to_vec()
            .into())
    }

    fn spares_default(&self, package: &str) -> Result<bool> {
        self.defaults.spared.get(package, || {
            let (history, mut is_spared) = (self.history()?, false);
            for old in old_defaults(package, history) {
                // Were the invoke to register a freshly updated one, the guard would seem to have started too late.
                is_spared |= self.is_freshly_updated(old) || self.default_change(old, history)?.is_some();
            }
            Ok(is_spared)
        })
    }
}
