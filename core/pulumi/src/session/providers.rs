//! Explicit providers, and resources that switch from one provider to another.

use std::time::Duration;

use replaceguard_core::model::{Order, Path, Resource, Step, Urn, Value};
use replaceguard_core::policy::moves_with;
use replaceguard_core::provider::{Configs, KeyClass, Memory, ProviderDiff, TargetChange, TargetVerdict, diff};
use replaceguard_core::render::plain;
use replaceguard_core::report::Consent;
use replaceguard_core::{Error, ErrorCode, Result};

use super::anchor::stored_with;
use super::in_place::would_replace_itself;
use super::run::{Registration, Retarget};
use super::{Session, needs_export};
use crate::engine::{History, Stored};
use crate::plugin::Configured;

const TARGET_PATIENCE: Duration = Duration::from_secs(20);

/// The new side of a comparison.
pub(super) struct Successor<'a> {
    pub(super) config: &'a Value,
    pub(super) target: Option<&'a Value>,
    /// `safe_provider` covers it.
    pub(super) wrapped: bool,
}

pub(super) fn field(config: &Value, key: &str) -> Value {
    config.child(&Step::Key(key.into()))
}

impl Session {
    /// Judges a provider's new config, and returns it with the guard's additions, if there are any.
    pub(super) fn prepare_provider(&self, registration: &mut Registration) -> Result<Option<Value>> {
        let package = registration.type_name.trim_start_matches(Urn::PROVIDER_PREFIX).to_owned();
        let spec = self.policy.catalog.provider(&package);
        let declared = registration.declared().to_value().into_owned();
        let wrapping = self.wrapping(&registration.urn, &registration.parent, &self.run.lock());
        let target = wrapping.flatten().map(|id| self.await_target(id, registration)).transpose()?;
        let history = self.history()?;
        let old = history.live(registration.key()).filter(|old| old.owns_an_object());
        if old.is_some() && target.is_some() && !history.complete {
            return Err(needs_export("to compare a provider's target="));
        }
        let memory = old.map_or(Ok(Memory::default()), |old| self.memory_of(old, history))?;
        let mut config = declared.clone();
        let successor = Successor { config: &declared, target: target.as_ref(), wrapped: wrapping.is_some() };
        let is_protected = successor.wrapped
            || registration.standing.is_guarded()
            || old.is_some_and(|old| self.has_guarded_users(old, history));
        let mut keeps_place = false;
        match old {
            Some(old) if is_protected => {
                keeps_place = self.judge_provider(registration, old, &successor, &mut config, history)?
            }
            // Resources may be about to switch to it from another provider with the same target.
            None => {
                let mut others = history.providers().filter(|other| {
                    other.package() == package && (successor.wrapped || self.has_guarded_users(other, history))
                });
                keeps_place = others.any(|other| {
                    self.compare(other, &successor, history)
                        .is_ok_and(|diff| diff.verdict == TargetVerdict::Same && would_replace_itself(spec, &diff))
                });
            }
            Some(_) => {}
        }
        if let Some(spec) = spec.filter(|_| is_protected || keeps_place) {
            self.steady(spec, registration, old, keeps_place, &mut config);
        }
        let remembered = memory.next(spec, &declared, target.as_ref(), &self.machine).to_stored();
        if remembered != Value::Null {
            config.set(&Path::parse("__internal.replaceguard").0, remembered);
        }
        let configured =
            Self::configured(&registration.urn, &package, config.clone(), &registration.options.version, old);
        self.run.lock().providers.insert(registration.urn.clone(), (configured, target));
        Ok((config != declared).then_some(config))
    }

    fn await_target(&self, id: u64, provider: &Registration) -> Result<Value> {
        self.wait_for(&provider.urn, TARGET_PATIENCE, || self.run.lock().targets.get(&id).cloned()).ok_or_else(|| {
            let message = format!("the target of {} never resolved. It cannot depend on that provider, or on anything that the provider manages or looks up.", plain(&provider.urn));
            Error::new(ErrorCode::Misuse, message)
        })
    }

    /// A config as the engine completes it. How a parameterized plugin is started is only known from the old state.
    pub(super) fn configured(
        urn: &str,
        package: &str,
        mut config: Value,
        version: &str,
        old: Option<&Stored>,
    ) -> Configured {
        let inputs = old.map(|old| old.resource.old()).cloned().unwrap_or_default();
        let version = [version.into(), field(&config, "version"), inputs.field("version")]
            .into_iter()
            .find(|version| !version.is_unset());
        let mut internal = inputs.field("__internal");
        internal.set(&Path::key("replaceguard").0, Value::Null);
        config.set(&Path::key("version").0, version.unwrap_or_default());
        config.set(&Path::key("__internal").0, if internal.is_unset() { Value::Null } else { internal });
        Configured { urn: urn.into(), package: package.into(), config }
    }

    /// Returns whether the plugin has to be stopped from replacing the provider.
    fn judge_provider(
        &self,
        registration: &mut Registration,
        old: &Stored,
        successor: &Successor<'_>,
        config: &mut Value,
        history: &History,
    ) -> Result<bool> {
        let spec = self.policy.catalog.provider(old.package());
        let mut diff = self.compare(old, successor, history)?;
        let same_address = diff.verdict == TargetVerdict::Same;
        if let Some(source) = self.replaced_source(registration, old, history) {
            diff = moved_with_source(&source, diff);
        } else if diff.verdict == TargetVerdict::Unknown || (spec.is_none() && same_address) {
            // The real run decides. Until then the old values stand in, so that the preview shows no phantom cascade.
            let unknown = successor.config.as_map().into_iter().flatten().filter(|(_, value)| value.has_unknown());
            unknown.for_each(|(key, _)| config.set(&Path::key(key).0, old.resource.old_outputs.field(key)));
            diff.changes.retain(|change| !field(successor.config, &change.key).has_unknown());
        }
        if self.policy.mode == replaceguard_core::settings::Mode::Enforce {
            registration.order = Some(Order::CreateFirst);
        }
        if diff.verdict <= TargetVerdict::Unknown {
            return Ok(would_replace_itself(spec, &diff));
        }
        let would_replace = would_replace_itself(spec, &diff);
        let consent = self.retarget(old, diff, true, successor.wrapped, same_address, history)?;
        registration.moving = consent == Some(Consent::Move);
        Ok(would_replace && consent == Some(Consent::SameSystem))
    }

    /// The name of a replaced resource that the provider's target comes from.
    fn replaced_source(&self, registration: &Registration, old: &Stored, history: &History) -> Option<String> {
        let run = self.run.lock();
        let provider = self.resource(Some(old), Some(registration), &run, history);
        let replaced = registration
            .options
            .depends_on
            .iter()
            .filter(|urn| run.is_replaced(urn))
            .filter_map(|urn| run.registrations.get(urn));
        let mut sources = replaced.map(|source| self.resource(history.live(source.key()), Some(source), &run, history));
        // A replacement that only an unknown value suggests may not happen.
        let is_real = |source: &Resource<'_>| {
            source.facts().forcing.is_empty()
                || !source.facts().forcing.iter().all(|path| source.new_inputs.at(path).has_unknown())
                || source.facts().dependencies.iter().any(|dependency| run.is_replaced(&dependency.address))
        };
        sources
            .find(|source| moves_with(&provider, source, &self.policy.catalog) && is_real(source))
            .map(|source| source.name().into())
    }

    pub(super) fn has_guarded_users(&self, provider: &Stored, history: &History) -> bool {
        let run = self.run.lock();
        history.users(provider).any(|user| self.standing_of_old(user, &run, history, false).is_guarded())
    }

    pub(super) fn memory_of(&self, provider: &Stored, history: &History) -> Result<Memory> {
        let of_default = || {
            self.old_anchor(history).map(|anchor| field(&stored_with(anchor), provider.package())).unwrap_or_default()
        };
        Memory::from_stored(&if provider.is_default_provider() && !provider.state.delete {
            of_default()
        } else {
            stored_with(provider)
        })
    }

    pub(super) fn compare(&self, old: &Stored, new: &Successor<'_>, history: &History) -> Result<ProviderDiff> {
        let users: Vec<Resource<'_>> = history.users(old).map(|user| user.resource.clone()).collect();
        let mut diff = diff(&Configs {
            spec: self.policy.catalog.provider(old.package()),
            old: &old.resource.old_outputs.to_value(),
            new: new.config,
            memory: &self.memory_of(old, history)?,
            target: new.target,
            users: &users,
            surroundings: &self.machine,
        });
        diff.changes.retain(|change| change.key != "version");
        Ok(diff)
    }

    /// Records that an old provider's resources would point elsewhere, and enforces it. Returns what was approved.
    pub(super) fn retarget(
        &self,
        old: &Stored,
        diff: ProviderDiff,
        whole: bool,
        wrapped: bool,
        same_address: bool,
        history: &History,
    ) -> Result<Option<Consent>> {
        let cannot_move = self.why_no_move(old, same_address, history)?;
        let retarget = Retarget { diff, whole, wrapped, same_address, cannot_move, consent: None };
        self.run.lock().retargets.insert(old.reference(), retarget);
        let finding = self
            .enforce(&old.state.urn)?
            .filter(|finding| finding.approved && finding.verdict != replaceguard_core::report::Verdict::Block);
        let consent = finding.map(|finding| {
            if finding.consent() == Some(Consent::SameSystem) { Consent::SameSystem } else { Consent::Move }
        });
        self.run.lock().retargets.entry(old.reference()).and_modify(|retarget| retarget.consent = consent);
        Ok(consent)
    }

    fn why_no_move(&self, old: &Stored, same_address: bool, history: &History) -> Result<Option<String>> {
        let spec = self.policy.catalog.provider(old.package());
        let memory = self.memory_of(old, history)?;
        let today = memory.next(spec, &old.resource.old_outputs.to_value(), None, &self.machine);
        let replaces_itself = spec.is_some_and(|spec| !spec.keep_in_place_by_blanking.is_empty());
        Ok(
            if !same_address
                && memory
                    .ambient
                    .iter()
                    .any(|(name, value)| !today.ambient.get(name).is_some_and(|now| now.same_as(value)))
            {
                Some("to really move, first write the old target into the provider's config and deploy: its stored config now leads to the new system, so the deletes would go there".into())
            } else if self.old_epoch(history).is_none() && !replaces_itself {
                Some("to really move, first deploy once with the guard and the old config".into())
            } else {
                None
            },
        )
    }

    /// Follows a resource to its provider. Returns a provider to use instead of the default one, if it needs one.
    pub(super) fn choose_provider(&self, registration: &mut Registration) -> Result<Option<String>> {
        let package = registration.type_name.split(':').next().unwrap_or_default().to_owned();
        let is_default = registration.options.provider.is_empty();
        let stand_in = if is_default { self.default_provider(&package, &registration.options.version)? } else { None };
        let has_others = || {
            Ok::<_, Error>(
                self.known()?
                    .providers()
                    .any(|old| old.package() == package && (!old.is_default_provider() || old.state.delete)),
            )
        };
        if registration.old_urn.is_none() || (is_default && !has_others()? && self.run.lock().retargets.is_empty()) {
            return Ok(stand_in);
        }
        let history = self.history()?;
        let stored = history.live(registration.key()).filter(|stored| stored.owns_an_object());
        let Some(old) = stored.and_then(|stored| history.provider(&stored.state.provider)) else { return Ok(stand_in) };
        let new_urn = Urn::of_provider(&registration.options.provider).to_owned();
        let new_old_urn = self.run.lock().registrations.get(&new_urn).and_then(|provider| provider.old_urn.clone());
        let is_successor = !old.state.delete
            && if is_default { old.is_default_provider() } else { new_old_urn.as_deref() == Some(&old.state.urn) };
        if !is_successor {
            self.switch_provider(registration, old, &new_urn, history)?;
        }
        if let Some(retarget) = self
            .run
            .lock()
            .retargets
            .get(&old.reference())
            .filter(|retarget| if is_successor { retarget.whole } else { registration.switched })
        {
            registration.moving = retarget.consent == Some(Consent::Move);
            registration.shares_address = registration.moving && retarget.same_address;
        }
        Ok(stand_in)
    }

    /// A switch to another provider, or the rest of a move that failed halfway.
    fn switch_provider(
        &self,
        registration: &mut Registration,
        old: &Stored,
        new_urn: &str,
        history: &History,
    ) -> Result<()> {
        let pair = (old.reference(), new_urn.to_owned());
        let run = self.run.lock();
        let wraps = |urn: &str, parent: &str| self.wrapping(urn, parent, &run).is_some();
        let wrapped = wraps(&old.state.urn, &old.state.parent)
            || run.registrations.get(new_urn).is_some_and(|new| wraps(new_urn, &new.parent));
        let explicit = run.providers.get(new_urn).map(|(provider, target)| (provider.config.clone(), target.clone()));
        let is_known = run.retargets.contains_key(&pair.0);
        if run.equivalent.contains(&pair) {
            return Ok(());
        }
        drop(run);
        let (config, target) = explicit.unwrap_or_else(|| (self.default_config(old.package()), None));
        let mut diff = self.compare(old, &Successor { config: &config, target: target.as_ref(), wrapped }, history)?;
        // An earlier run replaced this provider and stopped. The engine has forgotten why, and would just re-point the rest.
        if old.state.delete && diff.changes.iter().any(|change| change.kind == KeyClass::Unclassified) {
            diff.verdict = diff.verdict.max(TargetVerdict::CannotTell);
        }
        if diff.verdict <= TargetVerdict::Unknown {
            self.run.lock().equivalent.insert(pair);
            return Ok(());
        }
        registration.switched = true;
        self.run.lock().record(registration.clone());
        let is_approved =
            is_known && self.run.lock().retargets.get(&pair.0).is_some_and(|retarget| retarget.consent.is_some());
        if is_approved { Ok(()) } else { self.retarget(old, diff, old.state.delete, wrapped, false, history).map(drop) }
    }
}

/// A cluster or server that is created again is empty, even at its old address.
pub(super) fn moved_with_source(source: &str, diff: ProviderDiff) -> ProviderDiff {
    let note = Some(format!("Its config comes from \"{source}\", which is replaced."));
    let change = TargetChange {
        target: "source".into(),
        verdict: TargetVerdict::Different,
        old: "the old one".into(),
        new: "a new one".into(),
        note,
    };
    ProviderDiff { verdict: change.verdict, targets: vec![change], strands_nothing: false, ..diff }
}
