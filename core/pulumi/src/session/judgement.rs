//! Asks the core for its verdict, and tells the user.

use replaceguard_core::import::pulumi::LIVE_REPORT_MARKER;
use replaceguard_core::model::{Action, Order};
use replaceguard_core::policy::judge;
use replaceguard_core::provider::Surroundings;
use replaceguard_core::render::{Style, finding_text, headline, plain};
use replaceguard_core::report::{Finding, Report, Verdict};
use replaceguard_core::settings::Mode;
use replaceguard_core::{Error, ErrorCode, Result};

use super::Session;
use crate::engine::Severity;

/// Each root costs a few questions to its provider. Beyond this many, fixes are offered unchecked.
const MOST_TRIED: usize = 50;
/// More findings than this would bury each other. The report file has them all.
const MOST_SHOWN: usize = 25;

impl Session {
    fn verdict(&self) -> Result<Report> {
        let has_something_to_judge = {
            let run = self.run.lock();
            let is_calm = run.steps.values().all(|step| matches!(step.action, Action::Create | Action::Update));
            !is_calm || !run.retargets.is_empty() || !self.policy.approvals.is_silent()
        };
        let history = if self.policy.mode == Mode::Off { None } else { Some(self.known()?) };
        let history = history
            .filter(|history| has_something_to_judge || history.entries.iter().any(|stored| stored.state.delete));
        Ok(judge(&history.map(|history| self.plan(history)).unwrap_or_default(), &self.policy))
    }

    /// The finding that a resource of the old state is part of.
    pub(super) fn finding(&self, old_urn: &str) -> Result<Option<Finding>> {
        let urn = self.run.lock().claimed.get(old_urn).cloned().unwrap_or_else(|| old_urn.into());
        let finding =
            self.verdict()?.findings.into_iter().find(|finding| finding.involves(&urn) || finding.involves(old_urn));
        if let Some(finding) = finding.as_ref().filter(|finding| finding.approved && finding.verdict != Verdict::Block)
        {
            let run = &mut *self.run.lock();
            let members =
                finding.consequences.iter().map(|consequence| &consequence.resource).chain([&finding.resource]);
            let old_urns: Vec<String> = members
                .map(|urn| run.registrations.get(urn).map_or(urn.as_str(), |known| known.key()).to_owned())
                .collect();
            run.approved.extend(old_urns);
        }
        Ok(finding)
    }

    /// In a real run, fails if the resource is part of a blocked finding. A preview only records, and fails at its end.
    pub(super) fn enforce(&self, old_urn: &str) -> Result<Option<Finding>> {
        let finding = self.finding(old_urn)?;
        if !self.is_preview() && finding.as_ref().is_some_and(|finding| finding.verdict == Verdict::Block) {
            self.announce(false)?;
            return Err(self.blocked());
        }
        Ok(finding)
    }

    pub(super) fn blocked(&self) -> Error {
        Error::new(ErrorCode::Blocked, "stopped by replaceguard: see its finding")
    }

    /// Logs the blocks that are new, and with `is_final` all the rest. Returns whether anything is blocked.
    pub(super) fn announce(&self, is_final: bool) -> Result<bool> {
        let mut report = self.verdict()?;
        let unexplained = report
            .findings
            .iter()
            .filter(|finding| !finding.approved && finding.fixes.iter().any(|fix| fix.checked == Some(false)));
        if unexplained
            .take(MOST_TRIED)
            .filter_map(|finding| self.try_fixes(&finding.resource, self.known().ok()?))
            .count()
            > 0
        {
            report = self.verdict()?;
        }
        let reordered = if is_final && self.is_preview() { self.reordered(&report) } else { Vec::new() };
        if self.policy.mode != Mode::Off {
            let run = self.run.lock();
            let guarded = run.registrations.values().filter(|known| {
                known.standing.is_guarded()
                    || (run.providers.contains_key(&known.urn)
                        && self.wrapping(&known.urn, &known.parent, &run).is_some())
            });
            report.guarded = guarded.map(|known| known.urn.clone()).collect();
            report.guarded.sort();
            report.warnings.extend(self.unmatched_patterns(&run, self.known()?));
        }
        if !is_final {
            report.warnings.clear();
        }
        report.conclude();
        self.write_report(&report)?;

        let is_new = |key: String| self.run.lock().logged.insert(key);
        for (verdict, severity) in
            [(Verdict::Block, Severity::Error), (Verdict::Warn, Severity::Warning), (Verdict::Allow, Severity::Info)]
        {
            let due = report
                .findings
                .iter()
                .filter(|finding| finding.verdict == verdict && (is_final || verdict == Verdict::Block));
            let findings: Vec<&Finding> =
                due.filter(|finding| is_new(format!("{verdict:?} {}", finding.resource))).collect();
            if !findings.is_empty() {
                self.monitor.log(severity, &self.message(&findings, verdict));
            }
        }
        let warnings =
            report.warnings.iter().map(|warning| (Severity::Warning, format!("replaceguard: {}", plain(warning))));
        for (severity, text) in warnings.chain(reordered.into_iter().map(|text| (Severity::Info, text))) {
            is_new(text.clone()).then(|| self.monitor.log(severity, &text));
        }
        let wants_json = || {
            self.process().is_some_and(|process| process.prints_json())
                || self.machine.variable("PULUMI_ENABLE_STREAMING_JSON_PREVIEW").is_some()
        };
        if !report.findings.is_empty()
            && (is_final || report.verdict == Verdict::Block)
            && wants_json()
            && is_new(LIVE_REPORT_MARKER.into())
        {
            let json =
                serde_json::to_string(&Report { guarded: Vec::new(), ..report.clone() }).map_err(super::internal)?;
            self.monitor.log(Severity::Info, &format!("{LIVE_REPORT_MARKER}{}", json.replace('<', "\\u003c")));
        }
        Ok(report.verdict == Verdict::Block)
    }

    fn message(&self, findings: &[&Finding], verdict: Verdict) -> String {
        let style = Style { colour: false, command: if self.inline { "" } else { "pulumi up" } };
        let mut parts = vec![headline(findings, verdict, self.policy.mode) + "\n"];
        parts.extend(findings.iter().take(MOST_SHOWN).map(|finding| finding_text(finding, style)));
        if findings.len() > MOST_SHOWN {
            parts.push(format!(
                "And {} more. Set REPLACEGUARD_REPORT=FILE to get them all.\n",
                findings.len() - MOST_SHOWN
            ));
        }
        parts.extend(match verdict {
            Verdict::Block if self.is_preview() => Some("This was a preview: nothing has been changed.\n".into()),
            Verdict::Block => Some("The run stops here. Steps that came before this one have been applied.\n".into()),
            Verdict::Warn if findings.iter().any(|finding| finding.possible) => {
                Some("The real run decides, and blocks it if it is so.\n".into())
            }
            _ => None,
        });
        parts.join("\n")
    }

    /// A line for each replacement that runs in another order than it would without the guard.
    fn reordered(&self, report: &Report) -> Vec<String> {
        let run = self.run.lock();
        let line = |registration: &std::sync::Arc<super::run::Registration>| {
            let step =
                run.steps.get(registration.key()).filter(|step| step.action == Action::Replace && step.observed)?;
            let (order, reason) = registration.order.zip(registration.order_reason)?;
            let is_reported = report.findings.iter().any(|finding| {
                finding.resource == registration.urn
                    || (finding.verdict == Verdict::Block && finding.involves(&registration.urn))
            });
            let is_changed = registration.owner.is_some()
                || (!step.deleted_first && registration.given_order().or(step.provider_order) != Some(order));
            let how = if order == Order::DeleteFirst { "delete-first" } else { "create-first" };
            let name = replaceguard_core::model::Urn::parse(&registration.urn)?.name;
            (is_changed && !is_reported).then(|| plain(&format!("replaceguard replaces \"{name}\" {how}: {reason}.")))
        };
        let mut lines: Vec<String> = run.registrations.values().filter_map(line).collect();
        lines.sort();
        lines
    }

    fn write_report(&self, report: &Report) -> Result<()> {
        let Some(path) = self.machine.variable("REPLACEGUARD_REPORT") else { return Ok(()) };
        let json = serde_json::to_string_pretty(report).map_err(super::internal)? + "\n";
        // Callbacks run at once, and each may write.
        let _one_at_a_time = self.run.lock();
        std::fs::write(self.machine.directory.join(&path), json).map_err(|error| {
            Error::new(
                ErrorCode::BadSettings,
                format!("cannot write REPLACEGUARD_REPORT to {}: {error}.", plain(&path)),
            )
        })
    }
}
