//! Recreates the children that die when their owner is replaced under its old name, since no diff shows their loss.

use std::collections::HashMap;
use std::time::Duration;

use replaceguard_core::Result;
use replaceguard_core::model::{Action, Plan, Route};
use replaceguard_core::order::{Identity, identity};
use replaceguard_core::policy::owner_among;
use replaceguard_core::settings::Mode;

use super::Session;
use super::run::Registration;
use crate::engine::History;

const PATIENCE: Duration = Duration::from_secs(5);

impl Session {
    /// The owners of each resource of the old state.
    pub(super) fn owners(&self, history: &History) -> &HashMap<String, Vec<String>> {
        self.owners.get_or_init(|| {
            let plan = Plan::new(self.language, history.entries.iter().map(|stored| stored.resource.clone()).collect());
            let live = (0..plan.resources.len()).filter(|&at| !history.entries[at].state.delete);
            let mut owners: HashMap<String, Vec<String>> = HashMap::new();
            for (child, owner) in owner_among(&plan, live, &self.policy.catalog) {
                owners
                    .entry(plan.resources[child].address.to_string())
                    .or_default()
                    .push(plan.resources[owner].address.to_string());
            }
            owners
        })
    }

    /// The URN of an owner that this run has replaced, and that took this child with it.
    pub(super) fn replaced_owner(&self, child: &Registration) -> Result<Option<String>> {
        let is_any_replaced = self.run.lock().steps.values().any(|step| step.action == Action::Replace);
        if self.policy.mode != Mode::Enforce
            || (self.is_preview() && !is_any_replaced && self.policy.approvals.is_empty())
        {
            return Ok(None);
        }
        let history = self.history()?;
        let owners = self.owners(history).get(child.key()).into_iter().flatten();
        Ok(owners.into_iter().find_map(|owner| self.once_replaced(owner, child, history)))
    }

    fn once_replaced(&self, old_owner: &str, child: &Registration, history: &History) -> Option<String> {
        let stored = history.live(old_owner)?;
        let is_expected = self.policy.approvals.may_cover(&stored.resource, &self.policy.catalog)
            || self.process().is_some_and(|process| process.asks_to_replace(old_owner))
            || self.run.lock().is_replaced(old_owner);
        // A child that names its owner by a literal can arrive before the owner is done.
        let settled_owner = || {
            let owner = self.run.lock().registration_of_old(old_owner).cloned();
            let is_requested = self.process().is_some_and(|process| process.asks_to_replace(old_owner));
            owner.filter(|owner| {
                owner.prepared
                    && (!is_requested || self.run.lock().is_replaced(old_owner))
                    && self.is_settled(&owner.urn)
            })
        };
        let owner = is_expected.then(|| self.wait_for(&child.urn, PATIENCE, settled_owner))??;
        let run = self.run.lock();
        let resource = self.resource(Some(stored), Some(&owner), &run, history);
        let goes_ahead =
            resource.action == Action::Replace && (!owner.standing.is_guarded() || run.approved.contains(old_owner));
        let is_deleted = !resource.facts().retained && !matches!(resource.facts().route, Some(Route::Import(_)));
        let keeps_name = matches!(
            identity(&resource, &resource, self.language, &self.policy.catalog),
            Identity::Same | Identity::Namesake
        );
        (goes_ahead && is_deleted && keeps_name).then(|| owner.urn.clone())
    }
}
