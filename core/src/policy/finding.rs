//! Turns one tree of a root and its consequences into a finding.

use std::sync::OnceLock;

use foldhash::HashMap;

use super::approval::{cause_half, describe, object_half};
use super::cascade::{Member, Tree};
use super::danger::Danger;
use super::disguise::Disguise;
use super::{Policy, Standing};
use crate::cause::{Speaker, forcing_paths};
use crate::model::{Action, Language, Order, Path, Plan, Resource, Route, Secrets};
use crate::report::{Approval, CauseKind, Consent, Consequence, Fate, Finding, Verdict};

/// A plan under a policy. What is costly is only worked out once a finding needs it.
pub(super) struct Judge<'a> {
    pub(super) plan: &'a Plan<'a>,
    pub(super) policy: &'a Policy,
    pub(super) secrets: OnceLock<Secrets>,
    pub(super) leftovers: OnceLock<HashMap<&'a str, &'a Resource<'a>>>,
}

impl Judge<'_> {
    pub(super) fn speaker(&self) -> Speaker<'_> {
        let catalog = &self.policy.catalog;
        Speaker { plan: self.plan, catalog, secrets: self.secrets.get_or_init(|| Secrets::of(self.plan, catalog)) }
    }

    pub(super) fn standing(&self, resource: &Resource<'_>) -> Standing {
        resource.facts().standing.unwrap_or_else(|| self.policy.scope.standing(resource, &self.policy.catalog))
    }

    pub(super) fn loss(&self, resource: &Resource<'_>) -> Option<String> {
        self.policy.catalog.type_spec(&resource.type_name).loss(resource).map(Into::into)
    }

    /// Whether the policy forbids what happens to this member.
    fn is_protected(&self, tree: &Tree, member: &Member) -> bool {
        let resource = &self.plan.resources[member.at];
        let standing = self.standing(resource);
        let twin = tree.disguise.as_ref().and_then(Disguise::twin).filter(|_| member.at == tree.members[0].at);
        match (member.fate, twin) {
            (Fate::Deleted | Fate::Released, _) if resource.facts().retained => false,
            (Fate::Deleted, Some(twin))
                if matches!(tree.disguise, Some(Disguise::Rename { certain: true, .. }))
                    || self.loss(resource).is_some() =>
            {
                standing.max(self.standing(&self.plan.resources[twin])).is_guarded()
            }
            (Fate::Deleted | Fate::Released | Fate::Recreated, _) => {
                standing > Standing::Stack || (standing.is_guarded() && self.loss(resource).is_some())
            }
            _ => standing.is_guarded(),
        }
    }

    pub(super) fn finding(&self, tree: &Tree) -> Option<Finding> {
        let (root, fate) = (&self.plan.resources[tree.members[0].at], tree.members[0].fate);
        let protected: Vec<bool> = tree.members.iter().map(|member| self.is_protected(tree, member)).collect();
        let mut guarded = protected.contains(&true);
        let mut leftover_danger = None;
        if root.action == Action::DeleteLeftover && fate == Fate::Deleted {
            leftover_danger = self.leftover_danger(root, self.standing(root).is_guarded());
            guarded = leftover_danger.is_some();
        }
        if !guarded
            && !self.needed_approval_to_reorder(root)
            && self.dangers(tree, false, false).iter().all(|danger| danger.floor == Verdict::Allow)
        {
            return None;
        }
        let (cause, fixes) = self.explain(tree);
        let mut approvals = self.approvals(tree, cause.kind);
        let approved = approvals.iter().any(|approval| approval.given);
        let dangers: Vec<Danger> = self.dangers(tree, guarded, approved).into_iter().chain(leftover_danger).collect();
        let is_certain_rename = matches!(tree.disguise, Some(Disguise::Rename { certain: true, .. }));
        let possible = (cause.kind == CauseKind::UnknownValue && self.plan.language.is_pulumi())
            || (root.facts().may_be_skipped && !is_certain_rename);
        let members = || tree.members.iter().map(|member| &self.plan.resources[member.at]);
        let judged_again = self.plan.judged_again
            || members().zip(&protected).all(|(resource, protected)| !protected || resource.facts().covered_live)
                && root.facts().covered_live;
        let floor = dangers
            .iter()
            .filter(|danger| danger.fatal || !approved)
            .map(|danger| danger.floor)
            .max()
            .unwrap_or_default();
        let verdict = match () {
            () if approved || (self.plan.destroy && fate == Fate::Deleted) => floor,
            () if possible && judged_again => Verdict::Warn,
            () if fate == Fate::Recreated
                || root.facts().retarget.as_ref().is_some_and(|diff| diff.strands_nothing) =>
            {
                Verdict::Warn
            }
            () if guarded => Verdict::Block,
            () => floor,
        };
        let kind_is_import = cause.kind == CauseKind::Import;
        let is_hopeless = dangers.iter().any(|danger| danger.fatal)
            && (root.action != Action::Replace || kind_is_import || self.plan.language == Language::Terraform);
        if !approved && (is_hopeless || (verdict != Verdict::Block && !possible)) {
            approvals.clear();
        }
        let consequences =
            tree.members.iter().zip(&protected).skip(1).map(|(member, protected)| self.consequence(member, *protected));
        Some(Finding {
            resource: root.address.to_string(),
            type_name: root.type_name.to_string(),
            name: root.name().into(),
            verdict,
            fate,
            possible,
            approved,
            cause,
            order: (root.action == Action::Replace).then(|| self.shown_order(root, approved)).flatten(),
            dangers: dangers.into_iter().map(|danger| danger.text).collect(),
            loses: self.loses(root),
            consequences: consequences.collect(),
            fixes,
            approvals,
            source: members().find_map(|resource| resource.facts().source.clone()),
        })
    }

    /// Once a live guard has put the delete first, the danger is gone. The approval that allowed it still has to show.
    fn needed_approval_to_reorder(&self, root: &Resource<'_>) -> bool {
        let facts = root.facts();
        let is_reordered =
            facts.reorderable && facts.order == Some(Order::DeleteFirst) && facts.wanted_order != facts.order;
        is_reordered && !self.policy.approvals.is_empty() && self.loss(root).is_some()
    }

    /// While a live guard pins a replacement create-first, the order to report is the one that approval would give.
    fn shown_order(&self, root: &Resource<'_>, approved: bool) -> Option<Order> {
        let facts = root.facts();
        let chosen =
            || crate::order::choose(root, true, self.plan.language, &self.policy.catalog).map(|(order, _)| order);
        if facts.reorderable && !approved { chosen().or(facts.wanted_order) } else { self.runs(root, approved) }
    }

    fn loses(&self, root: &Resource<'_>) -> Option<String> {
        if root.facts().retained {
            return Some("nothing yet: the old object is retained, but the stack lets go of it".into());
        }
        let notes = self.policy.catalog.properties().loss_notes(root);
        self.loss(root).map(|loss| {
            [loss].into_iter().chain(notes.map(|note| format!(". {}", note.trim_end_matches('.')))).collect()
        })
    }

    fn consequence(&self, member: &Member, guarded: bool) -> Consequence {
        let resource = &self.plan.resources[member.at];
        Consequence {
            resource: resource.address.to_string(),
            type_name: resource.type_name.to_string(),
            name: resource.name().into(),
            fate: member.fate,
            after: member.after.checked_sub(1),
            through: member.through.as_deref().map(|key| self.speaker().key(key)),
            guarded,
            loses: self.loss(resource).filter(|_| member.fate != Fate::Stranded && !resource.facts().retained),
        }
    }

    fn approvals(&self, tree: &Tree, kind: CauseKind) -> Vec<Approval> {
        let root = &self.plan.resources[tree.members[0].at];
        let (given, catalog, secrets) = (&self.policy.approvals, &self.policy.catalog, self.speaker().secrets);
        let start = match &tree.disguise {
            Some(Disguise::IndexShift { family, members, .. }) => {
                object_half(family, &members.iter().map(|&at| &self.plan.resources[at]).collect::<Vec<_>>(), secrets)
            }
            _ => object_half(root.name(), &[root], secrets),
        };
        let approval = |means: Consent, paths: &[Path], words: &str, also: Option<&str>| {
            let code = |words: &str| format!("{start}{}", cause_half(words));
            let by_code = given.has_code(&code(words)) || also.is_some_and(|words| given.has_code(&code(words)));
            Approval {
                code: code(words),
                means,
                given: by_code || given.allows(root, paths, &kind.name(), means, catalog),
            }
        };
        if let Some(diff) = &root.facts().retarget {
            let targets: String =
                diff.targets.iter().map(|change| format!("{}={};", change.target, secrets.hide(&change.new))).collect();
            let same = approval(Consent::SameSystem, &[], &format!("same-system {targets}"), None);
            let moved = approval(Consent::Move, &[], &format!("move {targets}"), None);
            return [Some(same), root.facts().cannot_move.is_none().then_some(moved)].into_iter().flatten().collect();
        }
        let plain = |words: &str| vec![approval(Consent::Proceed, &[], words, None)];
        match (&root.facts().route, root.action) {
            _ if kind == CauseKind::IndexShift => plain("index-shift"),
            (_, Action::Delete | Action::Release | Action::DeleteLeftover) | (Some(Route::Read(_)), _) => {
                plain("removal")
            }
            (Some(Route::Import(id)), _) => plain(&format!("import {}", secrets.hide(id))),
            (Some(Route::Trigger | Route::UnknownTrigger), _) => plain("trigger"),
            (Some(_), _) => plain(&kind.name()),
            (None, _) => {
                let (paths, guessed) = forcing_paths(root, catalog);
                let (loose, precise) = describe(root, &paths, guessed, secrets, catalog);
                let narrowed =
                    root.facts().trials.as_ref().map(|trials| &trials.culprits).filter(|culprits| !culprits.is_empty());
                let mut approval = approval(
                    Consent::Proceed,
                    narrowed.unwrap_or(&paths),
                    precise.as_ref().unwrap_or(&loose),
                    Some(&loose),
                );
                approval.given |= !given.is_empty() && self.resumes_approved_run(root, &paths);
                vec![approval]
            }
        }
    }

    /// A failed run can leave an approved root replaced and its cascade unfinished. Its old copy still answers to the code.
    fn resumes_approved_run(&self, resource: &Resource<'_>, forcing: &[Path]) -> bool {
        let leftovers = self.leftovers.get_or_init(|| {
            let left = self.plan.resources.iter().filter(|resource| resource.action == Action::DeleteLeftover);
            left.map(|resource| (&*resource.address, resource)).collect()
        });
        let is_forcing = |key: &String| forcing.iter().any(|path| path.top() == key);
        let feeding = resource
            .facts()
            .dependencies
            .iter()
            .filter(|dependency| dependency.property.as_ref().is_some_and(is_forcing));
        let mut queue: Vec<&str> = feeding.map(|dependency| dependency.address.as_str()).collect();
        let mut seen = foldhash::HashSet::default();
        while let Some(address) = queue.pop() {
            let Some(leftover) = leftovers.get(address).filter(|_| seen.insert(address)) else { continue };
            if self.policy.approvals.names_object(leftover, self.speaker().secrets, &self.policy.catalog) {
                return true;
            }
            queue.extend(leftover.facts().dependencies.iter().map(|dependency| dependency.address.as_str()));
        }
        false
    }
}
