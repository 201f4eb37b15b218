//! What the program's calls select.

use std::collections::HashMap;

use replaceguard_core::model::{Resource, Role, Urn, Value};
use replaceguard_core::pattern::{Pattern, nearest};
use replaceguard_core::policy::{Scope, Standing, hooks, matches};
use replaceguard_core::render::plain;
use replaceguard_core::{Error, ErrorCode, Result, catalog::short_type};

use super::Session;
use super::run::{Registration, Run};
use crate::Named;
use crate::engine::{History, Stored};

pub(super) struct Calls {
    /// Whether any call was made. Without one, the guard only answers the hooks of earlier runs.
    pub(super) active: bool,
    scope: Scope,
    /// The part of the scope that has `guard_deletes`.
    deletes: Scope,
    /// The URNs that were named, and whether their deletes are guarded.
    pub(super) named: HashMap<String, bool>,
    /// The URNs that `safe_provider` got, with the number of their target. The empty URN is the whole stack.
    pub(super) wrapped: HashMap<String, Option<u64>>,
}

impl Calls {
    pub(super) fn new(from_file: &Scope) -> Self {
        let active = !from_file.patterns.is_empty();
        Self {
            active,
            scope: from_file.clone(),
            deletes: from_file.clone(),
            named: HashMap::new(),
            wrapped: HashMap::new(),
        }
    }
}

/// A URN and those of its parents, innermost first, in the new program or else in the old state.
fn lineage<'a>(
    urn: &'a str,
    parent: &'a str,
    run: &'a Run,
    history: Option<&'a History>,
) -> impl Iterator<Item = &'a str> {
    let parent_of = move |urn: &&'a str| match run.registrations.get(*urn).or_else(|| run.registration_of_old(urn)) {
        Some(registration) => Some(registration.parent.as_str()),
        None => Some(&*history?.live(urn)?.state.parent),
    };
    std::iter::once(urn)
        .chain(std::iter::successors(Some(parent), parent_of).take_while(|urn| !urn.is_empty()).take(256))
}

impl Session {
    fn urn_of(&self, named: &Named) -> String {
        let types: Vec<&str> = named.types.iter().map(String::as_str).collect();
        let own = if types.len() > 1 && types[0] == Urn::STACK_TYPE { &types[1..] } else { &types };
        self.monitor.urn("", &own.join("$"), &named.name)
    }

    pub(crate) fn assert_no_replace(
        &self,
        named: Option<&Named>,
        pattern: Option<Pattern>,
        stateful: bool,
        exclude: Vec<Pattern>,
        guard_deletes: bool,
    ) -> Result<()> {
        let urn = named.map(|named| self.urn_of(named));
        {
            let calls = &mut *self.calls.write();
            calls.active = true;
            for (scope, selects) in [(&mut calls.scope, true), (&mut calls.deletes, guard_deletes)] {
                scope.exclude.extend(
                    exclude.iter().filter(|pattern| !scope.exclude.contains(pattern)).cloned().collect::<Vec<_>>(),
                );
                scope.patterns.extend(pattern.clone().filter(|_| selects));
                scope.stateful |= selects && stateful;
                scope.everything |= selects && urn.is_none() && pattern.is_none() && !stateful;
            }
            urn.iter().for_each(|urn| *calls.named.entry(urn.clone()).or_default() |= guard_deletes);
        }
        let run = self.run.lock();
        // A parent is registered before its children, so nothing in a component is if the component is not.
        if urn.is_some_and(|urn| !run.registrations.contains_key(&urn) && run.missed.is_empty()) {
            return Ok(());
        }
        let unguarded = run
            .registrations
            .values()
            .filter(|registration| registration.custom && !registration.standing.is_guarded());
        let newly_guarded = unguarded
            .filter(|registration| self.standing_of_new(registration, &run).0.is_guarded())
            .map(|registration| &registration.urn);
        newly_guarded.chain(self.selected_but_missed(&run)).min().map_or(Ok(()), |urn| Err(too_late(urn)))
    }

    /// What the calls select, of all that was registered before the guard started.
    pub(super) fn selected_but_missed<'r>(&'r self, run: &'r Run) -> impl Iterator<Item = &'r String> {
        let is_guarded = move |urn: &str, history: &History| {
            history.live(urn).is_some_and(|stored| self.standing_by_calls(stored, run, history).0.is_guarded())
        };
        run.missed.iter().filter(move |urn| {
            self.known().is_ok_and(|history| is_guarded(urn, history)) || self.calls.read().wrapped.contains_key(*urn)
        })
    }

    pub(crate) fn safe_provider(&self, named: Option<&Named>, target_id: Option<u64>) -> Result<()> {
        let urn = named.map(|named| self.urn_of(named)).unwrap_or_default();
        let run = self.run.lock();
        let is_affected = |registration: &&std::sync::Arc<Registration>| {
            let uses_default = urn.is_empty() && registration.custom && registration.options.provider.is_empty();
            let is_inside = || {
                urn.is_empty()
                    || lineage(&registration.urn, &registration.parent, &run, None).any(|ancestor| ancestor == urn)
            };
            let is_provider = registration.type_name.starts_with(Urn::PROVIDER_PREFIX);
            (uses_default || (is_provider && is_inside()))
                && (target_id.is_some() || self.wrapping(&registration.urn, &registration.parent, &run).is_none())
        };
        let late = run
            .registrations
            .values()
            .filter(is_affected)
            .map(|registration| &registration.urn)
            .chain(run.missed.get(&urn))
            .min();
        let outcome = late.map_or(Ok(()), |urn| Err(too_late(urn)));
        let calls = &mut *self.calls.write();
        calls.active = true;
        let target = calls.wrapped.entry(urn).or_default();
        *target = target_id.or(*target);
        outcome
    }

    pub(crate) fn set_target(&self, id: u64, value: Value) -> Result<()> {
        if value.is_unset() {
            return Err(Error::new(
                ErrorCode::Misuse,
                "the target given to safe_provider is empty, so it cannot tell one system from another.",
            ));
        }
        self.run.lock().targets.insert(id, value);
        self.progress.notify_all();
        Ok(())
    }

    /// Whether `safe_provider` covers a provider, and the number of the nearest target.
    pub(super) fn wrapping(&self, urn: &str, parent: &str, run: &Run) -> Option<Option<u64>> {
        let calls = self.calls.read();
        let history = self.history.get().and_then(Option::as_ref);
        let found: Vec<Option<u64>> =
            lineage(urn, parent, run, history).chain([""]).filter_map(|urn| calls.wrapped.get(urn).copied()).collect();
        (!found.is_empty()).then(|| found.into_iter().flatten().next())
    }

    /// How a resource stands under the calls, and whether its deletes are guarded.
    fn standing(
        &self,
        resource: &Resource<'_>,
        parent: &str,
        run: &Run,
        history: Option<&History>,
    ) -> (Standing, bool) {
        let calls = self.calls.read();
        if let Some(&guard_deletes) =
            lineage(&resource.address, parent, run, history).find_map(|urn| calls.named.get(urn))
        {
            // A provider holds nothing. It is guarded through the resources that it manages, unless it is named itself.
            let applies = resource.role == Role::Managed
                || (resource.role == Role::Provider && calls.named.contains_key(&*resource.address));
            return (
                if applies { Standing::Named } else { Standing::Unguarded },
                guard_deletes && resource.role == Role::Managed,
            );
        }
        let standing = calls.scope.standing(resource, &self.policy.catalog);
        (standing, standing.is_guarded() && calls.deletes.standing(resource, &self.policy.catalog) == standing)
    }

    pub(super) fn standing_of_new(&self, registration: &Registration, run: &Run) -> (Standing, bool) {
        let mut resource = Resource::new(registration.urn.as_str(), registration.type_name.as_str());
        // Decoding the properties is only worth it where they decide whether the type is stateful.
        if !self.policy.catalog.type_spec(&registration.type_name).loses_when.is_empty() {
            resource.new_inputs = registration.declared().clone();
            let old = self
                .checkpoint
                .get()
                .and_then(|checkpoint| checkpoint.as_ref().ok()?.live(registration.old_urn.as_ref()?));
            resource.old_outputs = old.map(|old| old.resource.old_outputs.clone()).unwrap_or_default();
        }
        self.standing(&resource, &registration.parent, run, None)
    }

    fn standing_by_calls(&self, stored: &Stored, run: &Run, history: &History) -> (Standing, bool) {
        self.standing(&stored.resource, &stored.state.parent, run, Some(history))
    }

    /// How a resource of the old state stands. Until the program declares it again, the hook that it carries counts too.
    pub(super) fn standing_of_old(&self, stored: &Stored, run: &Run, history: &History, is_removed: bool) -> Standing {
        if let Some(registration) = run.registration_of_old(&stored.state.urn) {
            return registration.standing;
        }
        let (standing, guard_deletes) = self.standing_by_calls(stored, run, history);
        let stored_hooks =
            stored.state.resource_hooks.iter().flatten().filter(|(kind, _)| !is_removed || *kind == "BeforeDelete");
        let by_hook = run.steps.get(&*stored.state.urn).and_then(|step| step.hook_facts).map(|(standing, _)| standing);
        let armed = hooks::standing_in(stored_hooks.flat_map(|(_, names)| names).map(String::as_str))
            .max(by_hook)
            .unwrap_or_default();
        match standing {
            Standing::Excluded if armed != Standing::Named => standing,
            _ if is_removed && !guard_deletes => armed,
            // A resource that is named under a new URN may turn out to be this one, through an alias.
            Standing::Unguarded
                if !is_removed && !armed.is_guarded() && self.has_named_newcomer(stored, run, history) =>
            {
                Standing::Named
            }
            _ => standing.max(armed),
        }
    }

    fn has_named_newcomer(&self, stored: &Stored, run: &Run, history: &History) -> bool {
        let is_newcomer = |urn: &&String| history.live(urn).is_none() && !run.registrations.contains_key(*urn);
        let is_cascading =
            run.steps.get(&*stored.state.urn).is_none_or(|step| step.foreseen) && stored.state.standing().is_none();
        is_cascading
            && !stored.resource.facts().dependencies.is_empty()
            && self
                .calls
                .read()
                .named
                .keys()
                .filter(is_newcomer)
                .any(|urn| Urn::parse(urn).is_some_and(|urn| urn.type_name() == stored.resource.type_name))
    }

    /// A warning for each pattern that matches nothing, old or new.
    pub(super) fn unmatched_patterns(&self, run: &Run, history: &History) -> Vec<String> {
        let patterns = self.calls.read().scope.patterns.clone();
        let declared = run
            .registrations
            .values()
            .map(|registration| Resource::new(registration.urn.as_str(), registration.type_name.as_str()));
        let resources: Vec<Resource<'_>> = if patterns.is_empty() {
            Vec::new()
        } else {
            declared.chain(history.entries.iter().map(|stored| stored.resource.clone())).collect()
        };
        let unmatched = patterns
            .iter()
            .filter(|pattern| !resources.iter().any(|resource| matches(pattern, resource, &self.policy.catalog)));
        let warning = |pattern: &Pattern| {
            let types = resources
                .iter()
                .map(|resource| &*resource.type_name)
                .filter(|type_name| !type_name.starts_with("pulumi:"));
            let hint = nearest(pattern.as_str(), types)
                .map(|nearest| format!(" The nearest type in this stack is {nearest} ({}).", short_type(nearest)));
            format!(
                "The pattern \"{}\" matches nothing, so it guards nothing.{}",
                pattern.as_str(),
                hint.unwrap_or_default()
            )
        };
        unmatched.map(warning).collect()
    }
}

pub(super) fn too_late(urn: &str) -> Error {
    let message = format!(
        "replaceguard was called too late: {} is already registered with the engine, unguarded. Make the call right where the resource \
         is created, before any await, apply or blocking invoke. For a pattern or the whole stack, make it at the top of the program; \
         for a component that makes invokes, make it first thing in its constructor.",
        plain(urn)
    );
    Error::new(ErrorCode::Misuse, message)
}
