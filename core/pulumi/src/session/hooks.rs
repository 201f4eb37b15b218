//! The hooks, which the engine calls right before it creates, updates or deletes.

use std::collections::HashMap;
use std::time::Duration;

use bytes::Bytes;
use prost::Message;
use replaceguard_core::model::{Action, Order, Role, Route, Urn};
use replaceguard_core::policy::{hooks, name_in_cloud, takes_its_place};
use replaceguard_core::settings::Mode;
use replaceguard_core::{Error, ErrorCode, Result};

use super::run::{Registration, Step};
use super::{Session, internal};
use crate::engine::{History, Operation};
use crate::wire::messages::{HookRequest, HookResponse};

/// How long a create waits for the resource whose name it takes to turn up in the program after all.
const TWIN_PATIENCE: Duration = Duration::from_secs(1);

impl Session {
    pub(super) fn hook(&self, name: &str, request: Bytes) -> Result<Bytes> {
        let request = HookRequest::decode(request).map_err(internal)?;
        self.opened()?;
        let registration = self.run.lock().registrations.get(&request.urn).cloned();
        let outcome = match registration {
            _ if self.policy.mode == Mode::Off => Ok(()),
            _ if hooks::delete_hooks().any(|delete| delete == name) => self.before_delete(name, &request),
            None => Err(internal("the engine ran a hook for a resource that it never showed the guard")),
            Some(registration) if self.is_after_create(&registration, &request) => {
                self.run.lock().settled.insert(request.urn);
                Ok(())
            }
            Some(registration) if request.old_options.is_some() => self.before_update(&registration),
            Some(registration) if self.is_imported_over(&registration) => Ok(()),
            Some(registration) => self.before_create(&registration, &request),
        };
        let error = outcome.inspect_err(|error| self.fail(error)).err().map(|error| error.message);
        Ok(HookResponse { error: error.unwrap_or_default() }.encode_to_vec().into())
    }

    /// One name serves before and after a create. Only the second has outputs, unless there are none.
    fn is_after_create(&self, registration: &Registration, request: &HookRequest) -> bool {
        let has_begun = || {
            self.run.lock().steps.get(registration.key()).is_some_and(|step| step.observed && !step.provider.is_empty())
        };
        request.old_options.is_none() && (request.new_outputs.is_some() || has_begun())
    }

    fn before_update(&self, registration: &Registration) -> Result<()> {
        if registration.moving {
            let message = "this move needs an earlier run with the guard. Put the provider's config back, deploy once, then move.";
            return Err(Error::new(ErrorCode::Misuse, message));
        }
        // An import replaces the resource, and can then update it as well.
        if !self.is_imported_over(registration) {
            self.run
                .lock()
                .steps
                .insert(registration.key().into(), Step { action: Action::Update, observed: true, ..Step::default() });
        }
        Ok(())
    }

    fn is_imported_over(&self, registration: &Registration) -> bool {
        self.run.lock().steps.get(registration.key()).is_some_and(|step| matches!(step.route, Some(Route::Import(_))))
    }

    /// A create of something that exists is a replacement, and nothing has been destroyed yet.
    fn before_create(&self, registration: &Registration, request: &HookRequest) -> Result<()> {
        let provider = request.new_options.as_ref().map(|options| options.provider.clone()).unwrap_or_default();
        let history = if registration.old_urn.is_some() { self.history()? } else { self.known()? };
        let Some(stored) = history.live(registration.key()).filter(|stored| stored.owns_an_object()) else {
            self.run.lock().steps.insert(
                registration.key().into(),
                Step { action: Action::Create, observed: true, provider, ..Step::default() },
            );
            return if self.is_preview() || registration.old_urn.is_some() {
                Ok(())
            } else {
                self.check_twin(registration, history)
            };
        };
        let mut step = {
            let run = &mut *self.run.lock();
            // A default provider takes no hook, so its replacement only shows in the new id that its resources get.
            let old_provider = Urn::of_provider(&stored.state.provider);
            if history.complete
                && Urn::of_provider(&provider) == old_provider
                && provider != stored.state.provider
                && !run.claimed.contains_key(old_provider)
            {
                let inputs = self.default_config(stored.package()).into();
                run.steps.entry(old_provider.into()).or_insert_with(|| Step {
                    action: Action::Replace,
                    inputs,
                    consulted: true,
                    ..Step::default()
                });
            }
            let earlier = run.steps.get(registration.key()).cloned().unwrap_or_default();
            let feeds = stored.resource.facts().dependencies.iter().filter(|dependency| dependency.property.is_some());
            let goes_first = |urn: &str| {
                run.registration_of_old(urn).zip(run.steps.get(urn)).is_some_and(|(upstream, step)| {
                    step.action == Action::Replace
                        && step.observed
                        && (step.deleted_first || upstream.order.or(step.provider_order) == Some(Order::DeleteFirst))
                })
            };
            let deleted_first = earlier.deleted_first
                || feeds.map(|dependency| dependency.address.as_str()).chain([old_provider]).any(goes_first);
            Step { action: Action::Replace, observed: true, deleted_first, provider, ..earlier }
        };
        if !step.consulted || step.foreseen || (step.forcing.is_empty() && step.route.is_none()) {
            step = self.consult(registration, stored, step, history);
        }
        let (action, deleted_first) = (step.action, step.deleted_first);
        self.run.lock().steps.insert(registration.key().into(), step);
        if self.is_preview() || action != Action::Replace {
            return Ok(());
        }
        // Once a root is replaced, reverting the edit would replace its dependents again. So they are looked at now.
        let is_gone = deleted_first || registration.order == Some(Order::DeleteFirst);
        if !is_gone
            && (registration.standing.is_guarded()
                || stored.resource.role == Role::Provider
                || self.shields_something(&stored.state.urn, history))
        {
            self.foresee(registration.key(), false, history);
        }
        self.enforce(registration.key()).map(drop)
    }

    /// A create under the fixed name of an object that the program no longer declares is half of a rename.
    fn check_twin(&self, registration: &Registration, history: &History) -> Result<()> {
        let catalog = &self.policy.catalog;
        let by_name = self.by_name.get_or_init(|| {
            let mut index: HashMap<String, Vec<String>> = HashMap::new();
            for stored in history.entries.iter().filter(|stored| {
                stored.resource.role == Role::Managed && stored.owns_an_object() && !stored.state.delete
            }) {
                name_in_cloud(&stored.resource, catalog)
                    .into_iter()
                    .for_each(|name| index.entry(name).or_default().push(stored.state.urn.to_string()));
            }
            index
        });
        let new = self.resource(None, Some(registration), &self.run.lock(), history);
        let token = |type_name: &str| catalog.type_spec(type_name).token.clone();
        let namesakes = name_in_cloud(&new, catalog)
            .and_then(|name| by_name.get(&name))
            .into_iter()
            .flatten()
            .filter_map(|urn| history.live(urn));
        for old in namesakes.filter(|old| {
            token(&old.resource.type_name) == token(&new.type_name)
                && takes_its_place(&old.resource, &new, self.language, catalog)
        }) {
            let urn = &*old.state.urn;
            let is_declared = || {
                let run = self.run.lock();
                (run.claimed.contains_key(urn) || run.read.contains(urn) || self.calls.read().named.contains_key(urn))
                    .then_some(())
            };
            if !self.shares_a_system(old, registration, history) || is_declared().is_some() {
                continue;
            }
            self.run
                .lock()
                .steps
                .insert(urn.into(), Step { action: Action::Delete, foreseen: true, ..Step::default() });
            let is_blocked =
                self.finding(urn)?.is_some_and(|finding| finding.verdict == replaceguard_core::report::Verdict::Block);
            if is_blocked && self.wait_for(&registration.urn, TWIN_PATIENCE, is_declared).is_none() {
                return self.enforce(urn).map(drop);
            }
            self.run.lock().steps.retain(|key, step| key != urn || step.action != Action::Delete);
        }
        Ok(())
    }

    /// The last line. It comes from the old state, so it also guards what the program no longer mentions.
    fn before_delete(&self, name: &str, request: &HookRequest) -> Result<()> {
        let (history, urn) = (self.history()?, request.urn.as_str());
        if self.operation() == Operation::Destroy {
            return Ok(());
        }
        let retained = request.old_options.as_ref().is_some_and(|options| options.retain_on_delete);
        let hook_facts = hooks::standing_in([name]).map(|standing| (standing, retained));
        let is_leftover = history
            .entries
            .iter()
            .any(|stored| stored.state.delete && stored.state.urn == urn && stored.state.id == request.id);
        let (ended, registration, earlier) = {
            let run = self.run.lock();
            (run.ended, run.registration_of_old(urn).cloned(), run.steps.get(urn).cloned().unwrap_or_default())
        };
        let step = match (registration, history.live(urn)) {
            // The gate has judged these, or the create hook has. A destroy that could not be recognised looks the same.
            (Some(_), _)
                if ended && (history.complete || self.process().is_none() || earlier.action == Action::Replace) =>
            {
                return Ok(());
            }
            (Some(_), _) if ended && self.monitor.settled_id(urn).as_ref() != Some(&request.id) => return Ok(()),
            (Some(_), _) if ended => {
                return Err(Error::new(
                    ErrorCode::Engine,
                    "an old copy that waits for deletion has the id of the live object. Take it out of the state: pulumi stack export | replaceguard drop-leftovers | pulumi stack import",
                ));
            }
            _ if is_leftover && !ended => return if self.is_preview() { Ok(()) } else { self.enforce(urn).map(drop) },
            (_, None) => return Ok(()),
            (None, _) if ended && earlier.action == Action::Replace => Step { hook_facts, ..earlier },
            (None, _) if ended => Step { action: Action::Delete, hook_facts, observed: true, ..earlier },
            (Some(registration), Some(stored)) => self.consult(
                &registration,
                stored,
                Step { action: Action::Replace, deleted_first: true, ..earlier },
                history,
            ),
            (None, Some(_)) if earlier.action == Action::Replace => Step { deleted_first: true, ..earlier },
            (None, Some(_)) => Step {
                action: Action::Replace,
                route: Some(Route::Upstream),
                deleted_first: true,
                foreseen: true,
                hook_facts,
                ..Step::default()
            },
        };
        self.run.lock().steps.insert(urn.into(), step);
        if self.is_preview() { Ok(()) } else { self.enforce(urn).map(drop) }
    }
}
