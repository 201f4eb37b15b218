//! The end of the program, before and after the engine deletes what the program no longer declares.

use replaceguard_core::model::{Action, Role, Route};
use replaceguard_core::render::plain;
use replaceguard_core::settings::Mode;
use replaceguard_core::{ErrorCode, Result};

use super::calls::too_late;
use super::run::Step;
use super::{Session, needs_export};
use crate::engine::{History, Operation};

impl Session {
    /// A `.get()` passes through no transform, yet can take over a managed resource and register a default provider.
    pub(crate) fn reading(&self, type_name: &str, name: &str, parent: &str, provider: &str, id: String) -> Result<()> {
        self.opened()?;
        let urn = self.monitor.urn(parent, type_name, name);
        self.run.lock().read.insert(urn.clone());
        if self.policy.mode == Mode::Off || type_name.starts_with("pulumi:") {
            return Ok(());
        }
        if provider.is_empty() && self.calls.read().active {
            self.default_provider(type_name.split(':').next().unwrap_or_default(), "")?;
        }
        let history = if self.checkpoint()?.live(&urn).is_some() { self.history()? } else { return Ok(()) };
        let Some(stored) = history.live(&urn).filter(|stored| stored.owns_an_object()) else {
            return Ok(());
        };
        if !history.complete {
            // The checkpoint does not say whether it was managed or read. Under its old id, the object stays either way.
            let may_be_deleted = stored.resource.id().is_none_or(|old| old != id)
                && self.standing_of_old(stored, &self.run.lock(), history, true).is_guarded();
            let question = format!("to tell whether this .get() deletes {}", plain(&urn));
            return if may_be_deleted { Err(needs_export(&question)) } else { Ok(()) };
        }
        let step = if stored.state.id == id {
            Step { action: Action::Release, ..Step::default() }
        } else {
            Step { action: Action::Delete, route: Some(Route::Read(id)), ..Step::default() }
        };
        self.run.lock().steps.insert(urn.clone(), Step { observed: true, ..step });
        if self.is_preview() || self.operation() != Operation::Update { Ok(()) } else { self.enforce(&urn).map(drop) }
    }

    /// Returns the block behind a failed registration, if there is one, so that the program can end without a traceback.
    pub(crate) fn registration_failed(&self) -> Result<()> {
        self.run.lock().failure.clone().filter(|failure| failure.code == ErrorCode::Blocked).map_or(Ok(()), Err)
    }

    /// An error here means that the binding must fail the program without telling the engine that it has ended.
    pub(crate) fn program_ended(&self) -> Result<()> {
        let failure = self.opened().err().or_else(|| self.run.lock().failure.clone());
        if self.policy.mode == Mode::Off {
            return failure.map_or(Ok(()), Err);
        }
        // When a step fails, the Node SDK exits with success. What it had yet to declare was not removed.
        let goes_on = failure.is_none() && !self.monitor.has_closed();
        if goes_on {
            self.record_removals()?;
        }
        // This can fail after an early exit, which must not hide a finding.
        let anchored = if goes_on && self.calls.read().active { self.keep_anchor() } else { Ok(()) };
        self.run.lock().ended = true;
        let is_blocked = self.announce(goes_on && self.is_preview())?;
        match failure {
            Some(failure) => Err(failure),
            // A preview goes on, so that it shows the whole plan, and fails at the very end.
            None if is_blocked && (!self.is_preview() || anchored.is_err()) => Err(self.blocked()),
            None => anchored,
        }
    }

    pub(crate) fn engine_finished(&self) -> Result<()> {
        let is_blocked = self.announce(true)?;
        self.run.lock().failure.clone().or(is_blocked.then(|| self.blocked())).map_or(Ok(()), Err)
    }

    /// The program exits with success without ending properly, which the engine takes for "delete the rest".
    pub(crate) fn exited_early(&self) -> Result<()> {
        self.run.lock().exiting = true;
        if self.run.lock().ended { Ok(()) } else { self.program_ended().and_then(|()| self.engine_finished()) }
    }

    fn record_removals(&self) -> Result<()> {
        let checkpoint = self.checkpoint()?;
        let (undeclared, unfinished) = {
            let run = self.run.lock();
            let is_undeclared = |urn: &&str| !run.claimed.contains_key(*urn) && !run.read.contains(*urn);
            let managed = checkpoint.entries.iter().filter(|stored| {
                stored.resource.role == Role::Managed && !stored.resource.type_name.starts_with("pulumi:")
            });
            (
                managed.map(|stored| &*stored.state.urn).filter(is_undeclared).collect::<Vec<_>>(),
                run.unfinished.iter().min().cloned(),
            )
        };
        if let Some(urn) = unfinished.filter(|urn| self.calls.read().active && checkpoint.live(urn).is_some()) {
            return Err(too_late(&urn));
        }
        for urn in undeclared {
            self.record_removal(urn, self.history()?)?;
        }
        Ok(())
    }

    fn record_removal(&self, urn: &str, history: &History) -> Result<()> {
        let Some(stored) = history
            .live(urn)
            .filter(|stored| stored.owns_an_object() && stored.state.view_of.is_empty() && !self.skips(urn))
        else {
            return Ok(());
        };
        let action = match self.monitor.settled_id(urn) {
            None => Action::Delete,
            Some(_)
                if (self.refreshes() || stored.state.refresh_before_update)
                    && !self.calls.read().named.contains_key(urn) =>
            {
                Action::Delete
            }
            // The engine has it, and the guard never saw it: it was registered before the guard started, or read elsewhere.
            Some(_)
                if self.calls.read().named.contains_key(urn)
                    || self.run.lock().missed.contains(urn)
                    || stored.state.standing().is_none() =>
            {
                let is_guarded = self.standing_of_old(stored, &self.run.lock(), history, true).is_guarded();
                return match is_guarded {
                    true if history.complete => Err(too_late(urn)),
                    true => Err(needs_export(&format!("to tell why {} passed the guard unseen", plain(urn)))),
                    false => Ok(()),
                };
            }
            Some(_) => Action::Release,
        };
        let run = &mut *self.run.lock();
        // What an upstream takes along is lost to that, whether or not the program still declares it.
        if !run.steps.get(urn).is_some_and(|step| step.deleted_first) {
            run.steps.insert(urn.into(), Step { action, ..Step::default() });
        }
        Ok(())
    }
}
