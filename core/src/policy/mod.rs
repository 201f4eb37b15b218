//! The one policy: which planned steps are blocked.
//!
//! Each destroyed resource is linked to whatever causes its end (`cascade`, `disguise`). Each resulting tree is
//! one root cause, and becomes a finding if it holds something guarded (`scope`) or runs in an unsafe order.

mod approval;
mod cascade;
mod danger;
mod disguise;
mod explanation;
mod finding;
pub mod hooks;
mod owners;
mod scope;

use std::sync::OnceLock;

pub use approval::Approvals;
pub use cascade::moves_with;
pub use disguise::{name_in_cloud, takes_its_place};
pub use owners::{owned_by, owner_among};
pub use scope::{Scope, Standing, matches};

use crate::catalog::Catalog;
use crate::model::{Action, Plan};
use crate::parallel::in_runs;
use crate::report::{Counts, Report, Verdict};
use crate::settings::{Mode, Settings};

const FEWEST_TREES: usize = 32;

/// Everything that a judgement depends on, besides the plan.
#[derive(Debug, Default)]
pub struct Policy {
    /// What is guarded.
    pub scope: Scope,
    /// What has been approved.
    pub approvals: Approvals,
    /// What happens to findings.
    pub mode: Mode,
    /// What is known about types and providers.
    pub catalog: Catalog,
}

impl Policy {
    /// The policy that the settings describe for a stack. `today` is `YYYY-MM-DD`.
    pub fn new(settings: &Settings, stack: Option<&str>, codes: &str, today: &str) -> Self {
        Self {
            scope: Scope { patterns: settings.guard.clone(), exclude: settings.exclude.clone(), ..Scope::default() },
            approvals: Approvals::new(codes, &settings.allow, stack, today),
            mode: settings.mode(stack),
            catalog: settings.catalog(),
        }
    }
}

/// Judges a plan.
pub fn judge(plan: &Plan<'_>, policy: &Policy) -> Report {
    let count = |wanted: &[Action]| plan.resources.iter().filter(|resource| wanted.contains(&resource.action)).count();
    let counts =
        Counts { replaced: count(&[Action::Replace]), deleted: count(&[Action::Delete, Action::DeleteLeftover]) };
    let mut report = Report { mode: policy.mode, counts, ..Report::default() };
    if policy.mode != Mode::Off {
        let judge = finding::Judge { plan, policy, secrets: OnceLock::new(), leftovers: OnceLock::new() };
        let trees = cascade::trees(plan, &policy.catalog);
        if trees.len() > FEWEST_TREES {
            // Every finding waits for the secrets, so all threads search for them first.
            judge.speaker();
        }
        let found =
            in_runs(&trees, FEWEST_TREES, |trees| Vec::from_iter(trees.iter().filter_map(|tree| judge.finding(tree))));
        report.findings = found.into_iter().flatten().collect();
        report.warnings = policy.approvals.unused(plan, &report.findings, &policy.catalog);
    }
    if policy.mode == Mode::Warn {
        report.findings.iter_mut().for_each(|finding| finding.verdict = finding.verdict.min(Verdict::Warn));
    }
    report.conclude();
    report
}
