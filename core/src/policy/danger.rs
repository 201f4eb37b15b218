//! What can go wrong in a finding beyond the loss itself.

use super::cascade::Tree;
use super::disguise::Disguise;
use super::finding::Judge;
use crate::cause::same_object;
use crate::model::{Action, Language, Order, Resource, Route};
use crate::order::{Hazard, Identity, choose, fixed_name, hazard, identity};
use crate::report::{Fate, Verdict};

/// One danger, and how it bears on the verdict.
pub(super) struct Danger {
    pub(super) text: String,
    /// The least verdict that it calls for, guarded or not.
    pub(super) floor: Verdict,
    /// No approval makes it safe.
    pub(super) fatal: bool,
}

impl Danger {
    fn note(text: String) -> Self {
        Self { text, floor: Verdict::Allow, fatal: false }
    }

    pub(super) fn fatal(text: String) -> Self {
        Self { text, floor: Verdict::Block, fatal: true }
    }
}

impl Judge<'_> {
    /// The order that a replacement runs in, or would if it went ahead.
    pub(super) fn runs(&self, resource: &Resource<'_>, approved: bool) -> Option<Order> {
        let facts = resource.facts();
        let chosen =
            || facts.reorderable.then(|| choose(resource, approved, self.plan.language, &self.policy.catalog))?;
        facts.order.or_else(|| Some(chosen()?.0)).or(facts.wanted_order)
    }

    pub(super) fn dangers(&self, tree: &Tree, guarded: bool, approved: bool) -> Vec<Danger> {
        let (language, catalog) = (self.plan.language, &self.policy.catalog);
        let root = &self.plan.resources[tree.members[0].at];
        let mut dangers = Vec::new();
        if let Some(Disguise::Rename { twin, .. }) = tree.disguise {
            let name = || self.cloud_name(root);
            dangers.extend(match hazard(root, &self.plan.resources[twin], language, catalog) {
                Some(Hazard::SelfDelete) if !root.facts().retained => Some(Danger::fatal(format!(
                    "Both have the same identity: the create overwrites {}, which is then deleted.",
                    name()
                ))),
                Some(Hazard::Collision) if guarded && language.is_pulumi() => {
                    Some(Danger::note(format!("The create would collide with {}.", name())))
                }
                _ => None,
            });
        }
        if guarded && matches!(root.facts().route, Some(Route::Import(_))) && !root.facts().retained {
            let is_same = matches!(&root.facts().route, Some(Route::Import(id)) if same_object(id, &root.id().unwrap_or_default()));
            let text = "The engine imports the object again, then deletes what it takes for the old one: it really would be deleted.";
            return if is_same {
                vec![Danger::fatal(text.into())]
            } else {
                vec![Danger::note("The object that it has now is deleted after the import.".into())]
            };
        }
        let deletes_first = self.runs(root, approved) == Some(Order::DeleteFirst);
        for (position, member) in tree.members.iter().enumerate() {
            let resource = &self.plan.resources[member.at];
            let whose = || if position == 0 { "Its".to_owned() } else { format!("For \"{}\", the", resource.name()) };
            if resource.action == Action::Replace && member.fate == Fate::Replaced && !resource.facts().retained {
                // A mere note on each resource of a cascade would bury what matters.
                let danger = self.order_danger(resource, &whose(), guarded, approved);
                dangers.extend(danger.filter(|danger| position == 0 || danger.floor > Verdict::Allow));
            }
            let is_lost = guarded && resource.is_destroyed() && !resource.facts().retained;
            if let Some(path) = is_lost.then(|| catalog.properties().deletion_protection(resource)).flatten() {
                let text = format!(
                    "{} deletion protection is on ({}), so the cloud refuses the delete",
                    whose(),
                    self.speaker().path(path)
                );
                dangers.push(if approved && (deletes_first || self.runs(resource, true) == Some(Order::DeleteFirst)) {
                    Danger::fatal(format!(
                        "{text}, and the run would stop halfway. Switch it off in a run of its own first."
                    ))
                } else {
                    Danger::note(format!("{text}."))
                });
            }
        }
        dangers
    }

    fn order_danger(&self, resource: &Resource<'_>, whose: &str, guarded: bool, approved: bool) -> Option<Danger> {
        let (language, catalog, facts) = (self.plan.language, &self.policy.catalog, resource.facts());
        if facts.held
            && !approved
            && !matches!(identity(resource, resource, language, catalog), Identity::Fresh | Identity::Renamed)
        {
            let text = "Guarded resources may depend on it, and the provider could not be asked whether a delete would take them along. \
                        Check with a preview.";
            return Some(Danger { text: text.into(), floor: Verdict::Block, fatal: false });
        }
        let creates_first = self.runs(resource, approved) == Some(Order::CreateFirst);
        let can_reorder = facts.reorderable && !approved;
        if !creates_first && !can_reorder {
            return None;
        }
        let by_itself = facts.wanted_order != Some(Order::DeleteFirst);
        let remedy = match language {
            _ if can_reorder => " If you approve it, it is deleted first instead.",
            Language::Terraform => " Remove create_before_destroy, or give each generation its own name.",
            _ => " Make it delete first, or give each generation its own name.",
        };
        let start = format!("{whose} name is fixed and the new one is created first");
        Some(match hazard(resource, resource, language, catalog)? {
            Hazard::SelfDelete
                if (creates_first && !can_reorder)
                    || (can_reorder
                        && by_itself
                        && self.runs(resource, false) != Some(Order::DeleteFirst)
                        && (guarded || creates_first)) =>
            {
                let text =
                    format!("{start}: that overwrites {}, which is then deleted.{remedy}", self.cloud_name(resource));
                Danger { fatal: !can_reorder, ..Danger::fatal(text) }
            }
            _ if can_reorder && guarded => Danger::note(format!(
                "{whose} name is fixed, so the old object must be deleted before the new one exists."
            )),
            Hazard::Collision if creates_first => {
                let remedy = if can_reorder { "" } else { remedy };
                Danger {
                    floor: Verdict::Warn,
                    ..Danger::note(format!(
                        "{start}: that collides with {}, and the run fails.{remedy}",
                        self.cloud_name(resource)
                    ))
                }
            }
            _ => return None,
        })
    }

    fn cloud_name(&self, resource: &Resource<'_>) -> String {
        let spec = self.policy.catalog.type_spec(&resource.type_name);
        let name = fixed_name(&spec, |path| resource.old_value(path)).or_else(|| resource.id());
        let is_shown = |name: &String| !self.speaker().secrets.appear_in(name);
        name.filter(is_shown).map_or("the old object".into(), |name| format!("\"{name}\""))
    }
}
