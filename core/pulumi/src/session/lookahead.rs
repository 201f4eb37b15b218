//! Works out ahead of the engine whether a resource is replaced, and what it would take along.

use std::collections::{HashMap, HashSet};

use replaceguard_core::Result;
use replaceguard_core::model::{Action, Order, Path, Role, Route, Urn, Value};
use replaceguard_core::order::{Identity, choose, identity};
use replaceguard_core::policy::moves_with;
use replaceguard_core::report::Verdict;
use replaceguard_core::settings::Mode;

use super::providers::moved_with_source;
use super::run::{Registration, Retarget, Step};
use super::{Session, needs_export};
use crate::engine::{History, Stored};

/// For each URN of the old state, the positions of the entries that its end could reach directly.
pub(super) type Links = HashMap<String, Vec<usize>>;

impl Session {
    /// Decides in the transform, where an approval needs another order or a hook would come too late.
    pub(super) fn look_ahead(&self, registration: &mut Registration, is_pinned: bool) -> Result<()> {
        let may_be_approved = self.may_be_approved(registration)?;
        if self.policy.mode != Mode::Enforce || (self.is_preview() && !may_be_approved) || self.skips(&registration.urn)
        {
            return Ok(());
        }
        let history = self.history()?;
        let Some(stored) = history.live(registration.key()).filter(|stored| stored.owns_an_object()) else {
            return Ok(());
        };
        // Naming without a random part makes the engine delete first, whatever the option says.
        let ignores_order = self.monitor.info.config.keys().any(|key| key == "pulumi:autonaming");
        let may_delete_first = !self.is_preview() && (ignores_order || registration.order != Some(Order::CreateFirst));
        let is_risky = may_delete_first && (is_pinned || self.shields_something(&stored.state.urn, history));
        if !may_be_approved && !is_risky {
            return Ok(());
        }
        if ignores_order && is_risky && !history.complete {
            return Err(needs_export("when pulumi:autonaming is set"));
        }
        let earlier = self.run.lock().steps.get(registration.key()).cloned();
        let mut step = self.consult(registration, stored, earlier.clone().unwrap_or_default(), history);
        let is_answered = step.provider_order.is_some();
        let is_certain = !step.forcing.is_empty() || step.route.is_some();
        if step.action == Action::Create || (is_answered && !is_certain && self.process().is_some()) {
            return Ok(());
        }
        // Otherwise suppose that it is replaced. If the engine then does not, the order that this settles does no harm.
        step.action = Action::Replace;
        let deletes_first = ignores_order || registration.order.or(step.provider_order) != Some(Order::CreateFirst);
        self.run.lock().steps.insert(registration.key().into(), step);
        let foreseen = if self.is_preview() {
            Vec::new()
        } else {
            self.foresee(registration.key(), deletes_first || may_be_approved, history)
        };
        let finding = self.finding(registration.key())?;
        let is_blocked = finding.as_ref().is_some_and(|finding| finding.verdict == Verdict::Block);
        let is_suspect = finding.as_ref().is_some_and(|finding| {
            !finding.cause.changes.is_empty() && finding.cause.kind == replaceguard_core::report::CauseKind::Edit
        });
        let is_refused = finding.as_ref().is_some_and(|finding| finding.approved) && is_blocked && is_certain;
        if is_refused {
            // A preview goes on, and has to show the order that is refused.
            self.order_as_approved(registration, stored, history);
        }
        if is_refused || (is_blocked && is_risky && deletes_first && (is_certain || (ignores_order && is_suspect))) {
            return self.enforce(registration.key()).map(drop);
        }
        if finding.is_some_and(|finding| finding.approved) && !is_blocked {
            self.order_as_approved(registration, stored, history);
        } else if is_risky && (is_blocked && !is_certain || !history.complete) {
            (registration.order, registration.held) =
                (Some(Order::CreateFirst), registration.given_order() != Some(Order::CreateFirst) && !is_pinned);
        }
        // The hook records the step again if it comes. What was foreseen stays only if the engine is about to delete it.
        let run = &mut *self.run.lock();
        let goes_ahead = is_certain && !is_blocked;
        let will_delete_first = goes_ahead
            && (ignores_order
                || registration.order.or(run.steps.get(registration.key()).and_then(|step| step.provider_order))
                    == Some(Order::DeleteFirst));
        if !will_delete_first {
            foreseen.iter().for_each(|urn| {
                drop((run.steps.remove(urn), run.retargets.retain(|reference, _| Urn::of_provider(reference) != urn)))
            });
        }
        if !goes_ahead
            && (is_blocked || registration.order != Some(Order::DeleteFirst) || !self.is_preview() && !is_suspect)
        {
            match earlier {
                Some(earlier) => run.steps.insert(registration.key().into(), earlier),
                None => run.steps.remove(registration.key()),
            };
        }
        Ok(())
    }

    fn may_be_approved(&self, registration: &Registration) -> Result<bool> {
        if self.policy.approvals.is_empty() {
            return Ok(false);
        }
        let history = self.history()?;
        let run = self.run.lock();
        let follows_a_replacement = registration.options.depends_on.iter().any(|urn| {
            run.is_replaced(urn) || history.entries.iter().any(|old| old.state.delete && old.state.urn == *urn)
        });
        let is_named = history
            .live(registration.key())
            .is_some_and(|stored| self.policy.approvals.may_cover(&stored.resource, &self.policy.catalog));
        let resource =
            replaceguard_core::model::Resource::new(registration.urn.as_str(), registration.type_name.as_str());
        Ok(is_named
            || follows_a_replacement
            || !run.approved.is_empty()
            || self.policy.approvals.may_cover(&resource, &self.policy.catalog))
    }

    fn order_as_approved(&self, registration: &mut Registration, stored: &Stored, history: &History) {
        let resource = self.resource(Some(stored), Some(registration), &self.run.lock(), history);
        if registration.owner.is_none() && !registration.shares_address {
            let chosen = choose(&resource, true, self.language, &self.policy.catalog);
            registration.order = chosen.map(|(order, _)| order).or(registration.given_order());
            registration.order_reason = chosen.map(|(_, reason)| reason);
        }
    }

    fn links(&self, history: &History) -> &Links {
        self.links.get_or_init(|| {
            let mut links = Links::new();
            for (at, stored) in
                history.entries.iter().enumerate().filter(|(_, stored)| stored.owns_an_object() && !stored.state.delete)
            {
                let facts = stored.resource.facts();
                let by_property = facts
                    .dependencies
                    .iter()
                    .filter(|dependency| dependency.property.is_some())
                    .map(|dependency| dependency.address.as_str());
                let by_option =
                    stored.state.replace_with.iter().flatten().map(String::as_str).chain([&*stored.state.deleted_with]);
                let owners = self.owners(history).get(&*stored.state.urn).into_iter().flatten().map(String::as_str);
                for upstream in
                    by_property.chain(by_option).chain(owners).chain(facts.provider.as_deref()).collect::<HashSet<_>>()
                {
                    links.entry(upstream.into()).or_default().push(at);
                }
            }
            links
        })
    }

    /// The entries that the end of a resource could reach, in the state's order.
    fn downstream<'h>(&self, urn: &str, history: &'h History) -> Vec<&'h Stored> {
        let links = self.links(history);
        let mut found = std::collections::BTreeSet::new();
        let mut queue = vec![urn];
        while let Some(next) = queue.pop() {
            queue.extend(
                links
                    .get(next)
                    .into_iter()
                    .flatten()
                    .filter(|at| found.insert(**at))
                    .map(|&at| &*history.entries[at].state.urn),
            );
        }
        found.into_iter().map(|at| &history.entries[at]).collect()
    }

    /// Whether anything guarded may depend on a resource. Without an export, anything that is still to come may.
    pub(super) fn shields_something(&self, urn: &str, history: &History) -> bool {
        let downstream =
            if history.complete { self.downstream(urn, history) } else { history.entries.iter().collect() };
        let run = self.run.lock();
        let mut still_to_come =
            downstream.into_iter().filter(|stored| history.complete || !run.claimed.contains_key(&*stored.state.urn));
        still_to_come.any(|stored| {
            self.standing_of_old(stored, &run, history, false).is_guarded()
                || (stored.resource.role == Role::Provider
                    && self.wrapping(&stored.state.urn, &stored.state.parent, &run).is_some())
        })
    }

    /// Records what a replaced resource takes along, as the engine would work it out. Returns their URNs.
    pub(super) fn foresee(&self, root: &str, deletes_first: bool, history: &History) -> Vec<String> {
        let mut replaced = HashSet::from([root.to_owned()]);
        let mut recorded = Vec::new();
        for stored in self.downstream(root, history) {
            let urn = stored.state.urn.to_string();
            let is_past = self.run.lock().registration_of_old(&urn).is_some_and(|registration| registration.prepared);
            if is_past || self.run.lock().is_replaced(&urn) {
                replaced.extend(self.run.lock().is_replaced(&urn).then_some(urn));
            } else if let Some(step) = self.foreseen_step(stored, &replaced, deletes_first, history) {
                self.run
                    .lock()
                    .steps
                    .insert(urn.clone(), Step { action: Action::Replace, foreseen: true, consulted: true, ..step });
                replaced.insert(urn.clone());
                recorded.push(urn);
            }
        }
        recorded
    }

    fn foreseen_step(
        &self,
        stored: &Stored,
        replaced: &HashSet<String>,
        deletes_first: bool,
        history: &History,
    ) -> Option<Step> {
        let facts = stored.resource.facts();
        let by_route = |route| Some(Step { route: Some(route), ..Step::default() });
        if facts.provider.as_ref().is_some_and(|provider| replaced.contains(provider)) {
            return by_route(Route::Provider);
        }
        let tied = stored
            .state
            .replace_with
            .iter()
            .flatten()
            .map(String::as_str)
            .filter(|_| deletes_first)
            .chain([&*stored.state.deleted_with]);
        if let Some(other) = tied.into_iter().find(|other| replaced.contains(*other)) {
            return by_route(Route::With(other.into()));
        }
        let mut inputs = stored.resource.old_inputs.to_value().into_owned();
        for dependency in facts.dependencies.iter().filter(|dependency| replaced.contains(&dependency.address)) {
            let source = history.live(&dependency.address)?;
            if stored.resource.role == Role::Provider
                && moves_with(&stored.resource, &source.resource, &self.policy.catalog)
            {
                let run = &mut *self.run.lock();
                let wrapped = self.wrapping(&stored.state.urn, &stored.state.parent, run).is_some();
                let diff = moved_with_source(source.resource.name(), Default::default());
                run.retargets.insert(
                    stored.reference(),
                    Retarget { diff, whole: true, wrapped, same_address: false, cannot_move: None, consent: None },
                );
                return Some(Step::default());
            }
            // For a delete-first replacement the engine takes every such value as unknown. Otherwise it gets the real one.
            let changing = dependency.property.as_ref().filter(|key| {
                deletes_first || self.changes_value(source, &stored.resource.old_inputs.field(key), history)
            });
            changing.into_iter().for_each(|key| inputs.set(&Path::key(key).0, Value::Unknown));
        }
        if !inputs.has_unknown() {
            return None;
        }
        let question = self.question(stored, None);
        let plugin = self.old_provider_of(stored, history).and_then(|provider| self.plugin(&provider));
        if stored.resource.role == Role::Provider {
            let is_replaced = deletes_first
                && plugin.and_then(|plugin| plugin.replaces_provider(&question, Some(&inputs))) == Some(true);
            return is_replaced.then(|| Step { inputs: inputs.into(), ..Step::default() });
        }
        match plugin.and_then(|plugin| plugin.diff(&question, inputs)) {
            Some(answer) => (!answer.forcing.is_empty()).then(|| Step {
                forcing: answer.forcing,
                inputs: answer.inputs.into(),
                ..Step::default()
            }),
            None => by_route(Route::Upstream).filter(|_| deletes_first),
        }
    }

    /// Whether a value that came from a replaced resource surely differs in its successor. Doubts are left to the dependent's hook.
    fn changes_value(&self, source: &Stored, value: &Value, history: &History) -> bool {
        let run = self.run.lock();
        let successor = self.resource(
            Some(source),
            run.registration_of_old(&source.state.urn).map(|known| &**known),
            &run,
            history,
        );
        let (old, new) = (&source.resource.old_inputs, successor.declared());
        let holds = |part: &Value| value.any(&|inner| !part.is_unset() && inner.same_as(part));
        let from_inputs: Vec<&str> = old.keys().into_iter().filter(|key| holds(&old.field(key))).collect();
        if !from_inputs.is_empty() {
            return new.is_present() && from_inputs.iter().all(|key| !new.field(key).same_as(&old.field(key)));
        }
        let keeps_name = matches!(
            identity(&successor, &successor, self.language, &self.policy.catalog),
            Identity::Same | Identity::Namesake
        );
        !keeps_name && source.resource.handles().into_iter().any(|handle| holds(&Value::String(handle)))
    }
}
