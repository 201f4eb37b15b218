//! Finds out why a resource is replaced: from the run's own facts, and from its provider.

use replaceguard_core::cause::run_trials;
use replaceguard_core::model::{Action, Order, Path, Route, Urn, Value};

use super::Session;
use super::run::{Registration, Step};
use crate::engine::{History, Stored};
use crate::plugin::{Answer, Configured, Question};

impl Session {
    pub(super) fn question<'q>(&self, stored: &'q Stored, registration: Option<&'q Registration>) -> Question<'q> {
        let state = &stored.state;
        Question {
            urn: registration.map_or(&state.urn, |registration| &registration.urn),
            id: &state.id,
            old_inputs: stored.resource.old_inputs.to_value().into_owned(),
            old_outputs: stored.resource.old_outputs.to_value().into_owned(),
            ignore_changes: registration.map_or_else(
                || state.ignore_changes.clone().unwrap_or_default(),
                |new| new.options.ignore_changes.clone(),
            ),
            replace_on_changes: registration
                .map_or(state.replace_on_changes.as_deref().unwrap_or_default(), |new| &new.options.replace_on_changes),
        }
    }

    /// The provider that made an old resource, or that the resource is.
    pub(super) fn old_provider_of(&self, stored: &Stored, history: &History) -> Option<Configured> {
        let provider =
            if stored.state.provider.is_empty() { stored } else { history.provider(&stored.state.provider)? };
        Some(Self::configured(
            &provider.state.urn,
            provider.package(),
            provider.resource.old().to_value().into_owned(),
            "",
            Some(provider),
        ))
    }

    pub(super) fn new_provider_of(
        &self,
        registration: &Registration,
        run: &super::run::Run,
        history: &History,
    ) -> Option<Configured> {
        match registration.options.provider.as_str() {
            "" => Some(self.default_configured(
                registration.type_name.split(':').next()?,
                &registration.options.version,
                history,
            )),
            reference => run.providers.get(Urn::of_provider(reference)).map(|(provider, _)| provider.clone()),
        }
    }

    /// Fills in why a resource is or would be replaced. The action becomes a create if a refresh finds it gone.
    pub(super) fn consult(
        &self,
        registration: &Registration,
        stored: &Stored,
        mut step: Step,
        history: &History,
    ) -> Step {
        (step.consulted, step.foreseen, step.forcing) = (true, false, Vec::new());
        step.route = self.route(registration, stored, &step, history);
        let provider = self.new_provider_of(registration, &self.run.lock(), history);
        let is_worth_asking =
            history.complete && !stored.state.provider.is_empty() && step.route != Some(Route::Provider);
        if let Some(plugin) = provider.filter(|_| is_worth_asking).and_then(|provider| self.plugin(&provider)) {
            let mut question = self.question(stored, Some(registration));
            if self.refreshes() || stored.state.refresh_before_update {
                if plugin.refresh(&mut question) == Some(false) {
                    return Step { action: Action::Create, ..step };
                }
                step.refreshed = Some([question.old_inputs.clone().into(), question.old_outputs.clone().into()]);
            }
            if let Some(Answer { forcing, deletes_first, inputs }) =
                plugin.plan(&question, &registration.declared().to_value())
            {
                step.inputs = inputs.into();
                step.provider_order = Some(if deletes_first { Order::DeleteFirst } else { Order::CreateFirst });
                step.forcing = if step.route.is_none() { forcing } else { Vec::new() };
            }
        }
        if step.route.is_some() {
            // The engine skips the provider's diff, and with it the provider's order.
            step.provider_order = Some(Order::CreateFirst);
        } else if step.forcing.is_empty() && (step.observed || step.deleted_first) {
            step.route = self.remaining_route(registration, stored, &step);
        }
        step
    }

    /// A reason that the engine acts on before it asks the provider.
    fn route(&self, registration: &Registration, stored: &Stored, step: &Step, history: &History) -> Option<Route> {
        let run = self.run.lock();
        let options = &registration.options;
        let (old_trigger, new_trigger) = (&stored.state.replacement_trigger, registration.user_trigger());
        let mut tied = registration.owner.iter().chain(&options.replace_with).chain([&options.deleted_with]);
        let old_provider = Urn::of_provider(&stored.state.provider);
        let provider_is_replaced = history.complete
            && (run.is_replaced(old_provider)
                || (Urn::of_provider(&step.provider) == old_provider && step.provider != stored.state.provider));
        if new_trigger.has_unknown() {
            Some(Route::UnknownTrigger)
        } else if ![&Value::Null, &Value::Masked].contains(&old_trigger)
            && new_trigger != Value::Null
            && !old_trigger.same_as(&new_trigger)
        {
            Some(Route::Trigger)
        } else if stored.state.taint {
            Some(Route::Taint)
        } else if self.process().is_some_and(|process| process.asks_to_replace(&registration.urn)) {
            Some(Route::Flag)
        } else if let Some(other) = tied.find(|other| run.is_replaced(other)) {
            Some(Route::With(other.clone()))
        } else {
            ((registration.moving || provider_is_replaced) && !old_provider.is_empty()).then_some(Route::Provider)
        }
    }

    /// Why the engine replaces a resource that its provider would leave alone, or gave no answer on.
    fn remaining_route(&self, registration: &Registration, stored: &Stored, step: &Step) -> Option<Route> {
        let is_answered = step.provider_order.is_some();
        let follows = registration.options.depends_on.iter().any(|urn| self.run.lock().is_replaced(urn));
        match () {
            () if !is_answered => None,
            () if follows => Some(Route::Upstream),
            () if !step.provider.is_empty() && step.provider != stored.state.provider => Some(Route::Provider),
            () => self.process().is_none().then_some(Route::Flag),
        }
    }

    /// Narrows a blocked replacement down to its true cause, and tries the fixes.
    pub(super) fn try_fixes(&self, urn: &str, history: &History) -> Option<()> {
        let run = self.run.lock();
        let registration = run.registrations.get(urn)?.clone();
        let stored = history.live(registration.key())?;
        run.steps.get(registration.key()).filter(|step| step.trials.is_none() && !step.forcing.is_empty())?;
        let (resource, provider) = (
            self.resource(Some(stored), Some(&registration), &run, history),
            self.new_provider_of(&registration, &run, history)?,
        );
        drop(run);
        let plugin = self.plugin(&provider)?;
        let (old_inputs, old_outputs) =
            (resource.old_inputs.to_value().into_owned(), resource.old_outputs.to_value().into_owned());
        let question = Question { old_inputs, old_outputs, ..self.question(stored, Some(&registration)) };
        let replaces = |inputs: &Value, ignored: &[Path]| {
            let mut question = question.clone();
            question.ignore_changes.extend(ignored.iter().map(ToString::to_string));
            Some(!plugin.plan(&question, inputs)?.forcing.is_empty())
        };
        let trials = run_trials(&resource, self.language, &self.policy.catalog, &replaces);
        self.run.lock().steps.get_mut(registration.key()).map(|step| step.trials = Some(trials))
    }
}
