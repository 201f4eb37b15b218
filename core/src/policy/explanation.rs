//! The cause and the fixes of a root, whatever kind of step it is.

use super::cascade::Tree;
use super::danger::Danger;
use super::disguise::Disguise;
use super::finding::Judge;
use crate::cause::{Speaker, analyse, fixes, index_shift_fix, rename_fix, same_object};
use crate::model::{Action, Language, Resource, Role, Route};
use crate::order::{Hazard, hazard};
use crate::provider::{ProviderDiff, TargetVerdict};
use crate::report::{Cause, CauseKind, Change, Fix, Verdict};

impl Judge<'_> {
    pub(super) fn explain(&self, tree: &Tree) -> (Cause, Vec<Fix>) {
        let (speaker, resources) = (self.speaker(), &self.plan.resources);
        let root = &resources[tree.members[0].at];
        let plain = |kind, summary: &str| Speaker::plain_cause(kind, summary);
        match (&tree.disguise, root.action) {
            (Some(Disguise::Rename { twin, certain }), _) => {
                let twin = &resources[*twin];
                let how = if twin.name() == root.name() {
                    "moved to another parent".into()
                } else {
                    format!("renamed to \"{}\"", twin.name())
                };
                let summary = format!(
                    "It {} {how}. To the engine, that is a delete and an unrelated create.",
                    if *certain { "was" } else { "seems to have been" }
                );
                (plain(CauseKind::Rename, &summary), vec![rename_fix(&speaker, root, twin)])
            }
            (Some(Disguise::IndexShift { family, kept, .. }), _) => {
                let summary = format!(
                    "This is an index shift: the items of \"{family}\" changed position, so resources that should stay take each other's places."
                );
                let kept: Vec<_> = kept.iter().map(|(at, item)| (&resources[*at], item.clone())).collect();
                let changes = speaker.changes(&analyse(root, self.plan.language, speaker.catalog));
                (
                    Cause { changes, ..plain(CauseKind::IndexShift, &summary) },
                    vec![index_shift_fix(&speaker, family, &kept)],
                )
            }
            _ if root.role == Role::Provider => self.explain_provider(root),
            (_, Action::DeleteLeftover) => self.explain_leftover(root),
            (_, Action::Create) => {
                let cause = plain(CauseKind::Drift, "It was deleted outside the engine, and comes back empty.");
                (cause, vec![Fix::advice("restore it from a backup, and import that")])
            }
            (_, Action::Delete) if self.plan.destroy => {
                (plain(CauseKind::Request, "This is a destroy, as requested."), Vec::new())
            }
            (_, Action::Delete | Action::Release) => self.explain_removal(root),
            _ => {
                let analysis = analyse(root, self.plan.language, speaker.catalog);
                let mut cause = speaker.cause(root, &analysis);
                if let Some(variable) = tree
                    .members
                    .iter()
                    .filter_map(|member| member.through.as_ref())
                    .find(|through| through.starts_with("var."))
                {
                    cause.summary.push_str(&format!(" The value comes from {variable}, which changed."));
                }
                let mut fixes = fixes(&speaker, root, &analysis);
                if tree.members.iter().skip(1).any(|member| resources[member.at].facts().foreseen) {
                    fixes.push(Fix::advice(
                        "if this run also detaches what it takes along, deploy that change by itself first",
                    ));
                }
                (cause, fixes)
            }
        }
    }

    fn explain_removal(&self, root: &Resource<'_>) -> (Cause, Vec<Fix>) {
        let summary = match root.action {
            Action::Release => "It was turned into a .get(), so the stack would stop managing it.",
            _ if root.facts().may_be_skipped => {
                "This preview did not reach it: it was removed from the program, or is declared in an apply that has not run yet."
            }
            _ => "It was removed from the program.",
        };
        let keep = match self.plan.language {
            Language::Python => Fix::paste(
                "to keep the object but not manage it, put it back and deploy once with",
                "retain_on_delete=True",
            ),
            Language::TypeScript => Fix::paste(
                "to keep the object but not manage it, put it back and deploy once with",
                "retainOnDelete: true",
            ),
            Language::Go => Fix::paste(
                "to keep the object but not manage it, put it back and deploy once with",
                "pulumi.RetainOnDelete(true)",
            ),
            Language::Terraform => {
                let address = root
                    .address
                    .rsplit_once('[')
                    .filter(|_| root.address.ends_with(']'))
                    .map_or(&*root.address, |(block, _)| block);
                Fix::paste(
                    "to keep the object but not manage it",
                    format!("removed {{\n  from = {address}\n  lifecycle {{ destroy = false }}\n}}"),
                )
            }
            Language::Other => Fix::advice("put it back"),
        };
        (Speaker::plain_cause(CauseKind::Removal, summary), vec![keep])
    }

    fn explain_provider(&self, root: &Resource<'_>) -> (Cause, Vec<Fix>) {
        let speaker = self.speaker();
        let Some(diff) = &root.facts().retarget else {
            let changed = root.old().differences(&root.new_inputs);
            let mut keys: Vec<String> = changed.iter().map(|path| speaker.key(path.top())).collect();
            keys.dedup();
            let is_unknown = !changed.is_empty() && changed.iter().all(|path| root.new_inputs.at(path).has_unknown());
            let summary = match &root.facts().route {
                Some(Route::Flag) => {
                    "The command line asks for the provider to be replaced, and with it all that it manages.".into()
                }
                _ => format!(
                    "The provider asks to be replaced, and with it all that it manages. What changed: {}.",
                    keys.join(", ")
                ),
            };
            let kind = if is_unknown { CauseKind::UnknownValue } else { CauseKind::Provider };
            let call = if self.plan.language == Language::Python { "safe_provider" } else { "safeProvider" };
            let wrap = (!root.facts().reorderable)
                .then(|| Fix::advice(format!("if it is still the same system, wrap the provider in {call}()")));
            return (
                Speaker::plain_cause(kind, summary),
                wrap.into_iter().chain([Fix::advice("put the provider's config back")]).collect(),
            );
        };
        let change = |target: &crate::provider::TargetChange| Change {
            path: target.target.clone(),
            old: speaker.secrets.hide(&target.old).into(),
            new: speaker.secrets.hide(&target.new).into(),
        };
        let cause = Cause {
            changes: diff.targets.iter().map(change).collect(),
            ..Speaker::plain_cause(CauseKind::Provider, retarget_summary(diff))
        };
        let mut fixes = vec![Fix::advice("put the provider's config back")];
        if diff.verdict == TargetVerdict::CannotTell && self.plan.language.is_pulumi() {
            let call = if self.plan.language == Language::Python {
                "safe_provider(provider, target=...)"
            } else {
                "safeProvider(provider, { target: ... })"
            };
            fixes.push(Fix::paste("or say which system it is; once that is deployed, it is what gets compared", call));
        }
        fixes.extend(root.facts().cannot_move.clone().map(Fix::advice));
        (cause, fixes)
    }

    /// Why deleting an old copy is unsafe, if it is.
    pub(super) fn leftover_danger(&self, leftover: &Resource<'_>, guarded: bool) -> Option<Danger> {
        if leftover.facts().retained
            || leftover.facts().changes_system
            || leftover.role != Role::Managed
            || self.plan.destroy
        {
            return None;
        }
        let Some(live) = self.plan.position(&leftover.address).map(|at| &self.plan.resources[at]) else {
            let text =
                "The plan does not show the live object, so the two cannot be compared. Add --show-sames or --state.";
            return (guarded && !self.plan.judged_again).then(|| Danger {
                text: text.into(),
                floor: Verdict::Block,
                fatal: false,
            });
        };
        let as_created = Resource { new_inputs: live.old().clone(), extra: None, ..live.clone() };
        // Generated passwords all have the id "none".
        let has_same_id =
            leftover.id().zip(live.id()).is_some_and(|(left, right)| same_object(&left, &right) && left != "none");
        let is_live = has_same_id
            || hazard(leftover, &as_created, self.plan.language, &self.policy.catalog) == Some(Hazard::SelfDelete);
        (is_live && !live.is_destroyed()).then(|| {
            Danger::fatal(
                "The old copy and the live resource are the same object, so it really would be deleted.".into(),
            )
        })
    }

    fn explain_leftover(&self, root: &Resource<'_>) -> (Cause, Vec<Fix>) {
        let live = self.plan.position(&root.address).map(|at| &self.plan.resources[at]);
        let imported = live.is_some_and(|live| live.facts().imported);
        let how = if imported { "by its import option" } else { "and failed before the end" };
        let upgrade = match root.facts().provider_versions.each_ref() {
            [Some(old), Some(new)] if old != new => format!(" during the provider upgrade ({old} -> {new})"),
            _ => String::new(),
        };
        let summary = format!("An earlier run replaced it{upgrade} {how}, and left the old copy waiting for deletion.");
        let fix = match self.plan.language {
            Language::Terraform | Language::Other => {
                Fix::advice("take the old copy out of the state without deleting it")
            }
            _ => Fix::paste(
                "take the old copy out of the state without deleting it",
                "pulumi stack export | replaceguard drop-leftovers | pulumi stack import",
            ),
        };
        let fixes = [
            Some(fix),
            imported.then(|| Fix::advice("then remove the import option: the object is already in the stack")),
        ];
        (Speaker::plain_cause(CauseKind::Leftover, summary), fixes.into_iter().flatten().collect())
    }
}

fn retarget_summary(diff: &ProviderDiff) -> String {
    let verdict = match diff.verdict {
        _ if diff.strands_nothing => {
            "The provider points at another target. Each resource records its own, so all stay where they are."
        }
        TargetVerdict::CannotTell => "replaceguard cannot tell whether the provider still points at the same system.",
        _ => "The provider points at another target.",
    };
    [verdict]
        .into_iter()
        .chain(diff.targets.iter().filter_map(|target| target.note.as_deref()))
        .collect::<Vec<_>>()
        .join(" ")
}
