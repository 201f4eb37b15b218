//! The start of a real run, which overwrites the state as it goes.
//!
//! The whole state is read first. That takes a while, so the program goes on and only its requests are held back.

use replaceguard_core::{Error, ErrorCode, Result};

use super::Session;
use super::calls::too_late;
use crate::engine::{History, Stored};

/// Clocks and start times are only good to the second.
const CLOCK_SLACK_SECONDS: i64 = 1;

impl Session {
    /// Waits until the state is read. Fails if the run had changed it by then.
    pub(super) fn opened(&self) -> Result<()> {
        if !self.is_real_run() {
            return Ok(());
        }
        let open = || self.check_start_was_in_time(self.history()?);
        self.opening.get_or_init(|| open().inspect_err(|error| self.fail(error))).clone()
    }

    /// Whether the time of a provider's last update leaves open that this run made it.
    pub(super) fn is_freshly_updated(&self, provider: &Stored) -> bool {
        let started = self.process().map(|process| process.started as i64 - CLOCK_SLACK_SECONDS);
        let modified = provider.state.modified.parse::<jiff::Timestamp>().ok().map(|moment| moment.as_second());
        modified
            .zip(started)
            .is_none_or(|(modified, started)| modified >= started && provider.state.modified != provider.state.created)
    }

    /// If the engine has registered providers before the guard started, the state may already hold their new config.
    fn check_start_was_in_time(&self, history: &History) -> Result<()> {
        let registered: Vec<&Stored> =
            history.providers().filter(|old| !old.state.delete && self.is_settled(&old.state.urn)).collect();
        // Nobody but the guard registers the anchor, so if the engine knows it already, there was a refresh.
        let is_refreshed = || {
            self.refreshes()
                || history.entries.iter().any(|old| old.state.refresh_before_update)
                || self.old_anchor(history).is_some_and(|anchor| self.is_settled(&anchor.state.urn))
        };
        if registered.is_empty() || is_refreshed() {
            return Ok(());
        }
        if let Some(old) = registered.into_iter().find(|old| self.is_freshly_updated(old)) {
            let message = format!(
                "replaceguard started too late: this run has already registered the {} provider, so a change of its target cannot be seen. \
                 Check its config yourself. Then import replaceguard, or in an inline program make the first call, before any invoke.",
                old.package()
            );
            return Err(Error::new(ErrorCode::Misuse, message));
        }
        let missed = history.entries.iter().filter(|old| old.owns_an_object() && self.is_settled(&old.state.urn));
        let missed: Vec<String> = missed.map(|old| old.state.urn.to_string()).collect();
        let run = &mut *self.run.lock();
        run.missed.extend(missed);
        self.selected_but_missed(run).min().map_or(Ok(()), |urn| Err(too_late(urn)))
    }
}
