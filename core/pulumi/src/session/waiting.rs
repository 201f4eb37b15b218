//! Holds a registration back until something else has happened, without ever deadlocking the run.

use std::time::{Duration, Instant};

use replaceguard_core::model::{Action, Route};

use super::Session;

const POLL: Duration = Duration::from_millis(100);
/// A step that failed under `--continue-on-error` never settles, and looks busy for ever.
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

impl Session {
    /// Waits until `ready` has an answer. Gives up once the engine has had nothing else to do for `patience`.
    pub(super) fn wait_for<T>(&self, waiter: &str, patience: Duration, ready: impl Fn() -> Option<T>) -> Option<T> {
        self.run.lock().waiting.insert(waiter.into());
        let (start, mut last_busy) = (Instant::now(), Instant::now());
        let answer = loop {
            let answer = ready();
            if answer.is_some()
                || last_busy.elapsed() > patience
                || start.elapsed() > LONGEST_WAIT
                || self.run.lock().failure.is_some()
            {
                break answer;
            }
            if self.is_busy() {
                last_busy = Instant::now();
            }
            self.progress.wait_for(&mut self.run.lock(), POLL);
        };
        self.run.lock().waiting.remove(waiter);
        answer
    }

    /// Whether the engine has finished the step of a resource.
    pub(super) fn is_settled(&self, urn: &str) -> bool {
        let run = self.run.lock();
        let is_known = run.settled.contains(urn);
        // After a refresh the engine knows every resource from the start, so for a create only its hook tells.
        if run.step(urn).is_some_and(|step| {
            matches!(step.action, Action::Create | Action::Replace)
                && step.route.as_ref().is_none_or(|route| !matches!(route, Route::Import(_)))
        }) {
            return is_known;
        }
        drop(run);
        is_known || self.monitor.settled_id(urn).is_some()
    }

    /// Whether the run began with a refresh, after which the engine claims to have registered everything.
    pub(super) fn refreshes(&self) -> bool {
        self.process().and_then(|process| process.refreshes()).unwrap_or_else(|| self.project().always_refreshes())
    }

    fn is_busy(&self) -> bool {
        let run = self.run.lock();
        let open = run
            .registrations
            .values()
            .filter(|open| open.custom && !run.settled.contains(&open.urn) && !run.waiting.contains(&open.urn));
        let open: Vec<String> = open.map(|open| open.urn.clone()).collect();
        drop(run);
        open.iter().any(|urn| !self.is_settled(urn))
    }
}
