//! Puts the old state and the facts of this run into the core's model.

use std::collections::HashSet;

use replaceguard_core::model::{Action, Dependency, Order, Path, Plan, Resource, Role, Urn};
use replaceguard_core::policy::Standing;
use replaceguard_core::provider::TargetVerdict;
use replaceguard_core::report::Consent;

use super::Session;
use super::providers::Successor;
use super::run::{Registration, Run, Step};
use crate::engine::{History, Operation, Stored};

impl Session {
    /// All that is known, as one plan.
    pub(super) fn plan(&self, history: &History) -> Plan<'static> {
        let run = self.run.lock();
        let old = history.entries.iter().map(|stored| {
            let registration = run.registration_of_old(&stored.state.urn).filter(|_| !stored.state.delete);
            self.resource(Some(stored), registration.map(|known| &**known), &run, history)
        });
        let new =
            run.registrations.values().filter(|registration| registration.old_urn.is_none() && registration.custom);
        let mut resources: Vec<Resource<'static>> =
            old.chain(new.map(|registration| self.resource(None, Some(registration), &run, history))).collect();
        if self.is_preview() && resources.iter().any(|resource| resource.action == Action::Delete) {
            // Before the first call there are no hooks, so an update shows only in the inputs.
            let has_unseen_update = history.entries.iter().zip(&resources).any(|(stored, resource)| {
                let is_edited = |key: &str| resource.declared().field(key) != resource.old_inputs.field(key);
                run.registration_of_old(&stored.state.urn).is_some_and(|known| known.custom && !known.watched)
                    && resource.declared().keys().into_iter().any(is_edited)
            });
            mark_skippable(&mut resources, has_unseen_update);
        }
        let info = &self.monitor.info;
        let mut plan = Plan::new(self.language, resources);
        plan.stack = Some(info.stack.clone());
        plan.judged_again = self.is_preview();
        plan.destroy = plan.resources.iter().any(|resource| resource.action == Action::DeleteLeftover)
            && self.operation() == Operation::Refresh;
        let secret_config =
            info.config_secret_keys.iter().filter_map(|key| info.config.get(key)).map(|text| text.as_str().into());
        plan.secrets =
            secret_config.chain(run.targets.values().filter(|target| target.has_secret()).cloned()).collect();
        plan
    }

    /// One resource, from its old state, its registration and its step, as far as each is there.
    pub(super) fn resource(
        &self,
        stored: Option<&Stored>,
        registration: Option<&Registration>,
        run: &Run,
        history: &History,
    ) -> Resource<'static> {
        let mut resource = stored.map(|stored| stored.resource.clone()).unwrap_or_default();
        if let Some(stored) = stored {
            self.add_old_provider(&mut resource, stored, registration, run, history);
        }
        if let Some(registration) = registration {
            self.add_registration(&mut resource, registration, stored.is_some(), run, history);
        }
        let key = stored.map(|stored| &*stored.state.urn).or(registration.map(Registration::key)).unwrap_or_default();
        if let Some(step) = run.steps.get(key).filter(|_| stored.is_none_or(|stored| !stored.state.delete)) {
            add_step(&mut resource, step, registration);
        }
        let is_removed = matches!(resource.action, Action::Delete | Action::Release);
        let standing = stored
            .map(|stored| self.standing_of_old(stored, run, history, is_removed))
            .or(registration.map(|known| known.standing));
        // A wrapped provider is guarded for the sake of what it manages.
        let is_wrapped = stored.filter(|stored| stored.resource.role == Role::Provider).is_some_and(|provider| {
            let (urn, parent) = registration
                .map_or((&*provider.state.urn, &*provider.state.parent), |known| (&known.urn, &known.parent));
            let is_wrapped = self.wrapping(urn, parent, run).is_some()
                || run.retargets.get(&provider.reference()).is_some_and(|retarget| retarget.wrapped);
            is_wrapped && history.users(provider).next().is_some()
        });
        let facts = resource.facts_mut();
        (facts.standing, facts.reorderable) = (if is_wrapped { Some(Standing::Named) } else { standing }, true);
        resource
    }

    fn add_old_provider(
        &self,
        resource: &mut Resource<'static>,
        stored: &Stored,
        registration: Option<&Registration>,
        run: &Run,
        history: &History,
    ) {
        let facts = resource.facts_mut();
        if stored.resource.role == Role::Provider {
            let retarget = run.retargets.get(&stored.reference());
            (facts.retarget, facts.cannot_move) = retarget
                .map(|retarget| (Some(retarget.diff.clone()), retarget.cannot_move.clone()))
                .unwrap_or_default();
            return;
        }
        let version =
            |stored: &Stored| history.provider(&stored.state.provider)?.resource.old().field("version").scalar_text();
        facts.provider_versions = [version(stored), version(stored)];
        if let Some(live) = history.live(&stored.state.urn).filter(|_| stored.state.delete) {
            facts.provider_versions[1] = version(live);
            let providers = history.provider(&stored.state.provider).zip(history.provider(&live.state.provider));
            facts.changes_system = providers.is_some_and(|(old, new)| {
                let successor =
                    Successor { config: &new.resource.old_outputs.to_value(), target: None, wrapped: false };
                old.reference() != new.reference()
                    && self.compare(old, &successor, history).is_ok_and(|diff| diff.verdict > TargetVerdict::Unknown)
            });
        }
        let retarget = match history.complete {
            true => run.retargets.get_key_value(&*stored.state.provider),
            false => run.retargets.iter().find(|(reference, _)| {
                history.provider(reference).is_some_and(|provider| provider.package() == stored.package())
            }),
        };
        match retarget.filter(|(_, retarget)| retarget.whole || registration.is_some_and(|known| known.switched)) {
            Some((reference, retarget)) => {
                facts.provider = Some(Urn::of_provider(reference).into());
                facts.changes_system |=
                    !retarget.same_address && retarget.consent != Some(Consent::SameSystem) && !stored.state.delete;
            }
            // Its provider has the address of a retargeted one, but it is not affected.
            None if run
                .retargets
                .keys()
                .any(|reference| Some(Urn::of_provider(reference)) == facts.provider.as_deref()) =>
            {
                facts.provider = None
            }
            None => {}
        }
        let renamed = facts.provider.as_deref().and_then(|provider| run.claimed.get(provider));
        facts.provider = renamed.cloned().or(facts.provider.take());
    }

    fn add_registration(
        &self,
        resource: &mut Resource<'static>,
        registration: &Registration,
        existed: bool,
        run: &Run,
        history: &History,
    ) {
        let role = if existed { resource.role } else { Resource::new("", registration.type_name.as_str()).role };
        (resource.address, resource.type_name, resource.role) =
            (registration.urn.clone().into(), registration.type_name.clone().into(), role);
        resource.new_inputs = registration.declared().clone();
        let facts = resource.facts_mut();
        facts.old_address = registration.old_urn.clone().filter(|old| *old != registration.urn);
        facts.declared = registration.declared().clone();
        (facts.user_order, facts.wanted_order, facts.held) =
            (self.user_order(registration, run), registration.given_order(), registration.held);
        facts.imported = !registration.options.import.is_empty();
        if let Some(provider) = self.new_provider_of(registration, run, history).filter(|_| role == Role::Managed) {
            facts.provider_versions[1] = provider.config.clone().at(&Path::key("version").0).scalar_text();
            facts.provider_config = provider.config.into();
        }
        // A transform sees dependencies only as a whole. The old state says which property used each.
        let current = |address: &String| run.claimed.get(address).unwrap_or(address).clone();
        let needed: HashSet<&String> = registration.options.depends_on.iter().collect();
        let mut kept: Vec<Dependency> = facts
            .dependencies
            .iter()
            .map(|old| Dependency { address: current(&old.address), property: old.property.clone() })
            .collect();
        kept.retain(|dependency| needed.contains(&dependency.address));
        let added: Vec<&String> = registration
            .options
            .depends_on
            .iter()
            .filter(|urn| !kept.iter().any(|known| known.address == **urn))
            .collect();
        facts.dependencies_by_property = history.complete && added.is_empty();
        facts.dependencies = kept
            .iter()
            .cloned()
            .chain(added.into_iter().map(|urn| Dependency { address: urn.clone(), property: None }))
            .collect();
    }

    /// Whether a new resource would be created in the system that an old one is in.
    pub(super) fn shares_a_system(&self, old: &Stored, new: &Registration, history: &History) -> bool {
        let new_provider = self.new_provider_of(new, &self.run.lock(), history);
        history.provider(&old.state.provider).zip(new_provider).is_none_or(|(old, new)| {
            let successor = Successor { config: &new.config, target: None, wrapped: false };
            self.compare(old, &successor, history).is_ok_and(|diff| {
                diff.verdict == TargetVerdict::Same
                    && (self.policy.catalog.provider(old.package()).is_some() || diff.changes.is_empty())
            })
        })
    }
}

fn add_step(resource: &mut Resource<'static>, step: &Step, registration: Option<&Registration>) {
    resource.action = step.action;
    if step.inputs.is_present() {
        resource.new_inputs = step.inputs.clone();
    }
    let mut was_refreshed = false;
    if let Some([inputs, outputs]) = step.refreshed.clone() {
        was_refreshed = !outputs.differences(&resource.old_outputs).is_empty();
        // Some providers rewrite the inputs on a refresh. The ones that the program last gave tell drift from an edit.
        (resource.old_inputs, resource.old_outputs) =
            (if was_refreshed { resource.old_inputs.clone() } else { inputs }, outputs);
    }
    let facts = resource.facts_mut();
    facts.touched = if was_refreshed { Some(true) } else { facts.touched };
    (facts.forcing, facts.route, facts.trials, facts.foreseen) =
        (step.forcing.clone(), step.route.clone(), step.trials.clone(), step.foreseen && !step.deleted_first);
    facts.retained |= step.hook_facts.is_some_and(|(_, retained)| retained);
    facts.wanted_order = facts.wanted_order.or(step.provider_order);
    facts.order = match registration {
        _ if step.deleted_first => Some(Order::DeleteFirst),
        Some(registration) if step.observed => registration.order.or(step.provider_order),
        _ => None,
    };
}

/// An apply does not run in a preview if its value is unknown, and what it declares then looks removed.
fn mark_skippable(resources: &mut [Resource<'static>], has_unseen_update: bool) {
    let changing = resources
        .iter()
        .filter(|resource| matches!(resource.action, Action::Create | Action::Update | Action::Replace));
    // A create of the same type is more likely the other half of a rename.
    let sources: HashSet<Option<String>> =
        changing.map(|resource| (resource.action == Action::Create).then(|| resource.type_name.to_string())).collect();
    for resource in
        resources.iter_mut().filter(|resource| resource.action == Action::Delete && resource.facts().route.is_none())
    {
        let may_be_skipped =
            has_unseen_update || sources.iter().any(|created| created.as_deref() != Some(&resource.type_name));
        resource.facts_mut().may_be_skipped = may_be_skipped;
    }
}
