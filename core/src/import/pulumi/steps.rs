//! Gathers the engine's steps, up to three for one replacement, into resources.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Deserialize;

use super::State;
use crate::Result;
use crate::import::unknown_action;
use crate::model::{Action, Body, Order, Path, Resource, Role, Route, Urn, Value};
use crate::parallel::in_runs;
use crate::policy::Standing;

const FEWEST_RESOURCES: usize = 256;

/// A step of a preview, or the metadata of an event, which has other names for the same things.
#[derive(Default, Deserialize)]
pub(super) struct Step<'a> {
    #[serde(borrow)]
    pub(super) op: Cow<'a, str>,
    #[serde(borrow)]
    pub(super) urn: Cow<'a, str>,
    #[serde(borrow, alias = "oldState")]
    pub(super) old: Option<Box<State<'a>>>,
    #[serde(borrow, alias = "newState")]
    pub(super) new: Option<Box<State<'a>>>,
    #[serde(alias = "replaceReasons")]
    pub(super) keys: Option<Vec<String>>,
    #[serde(rename = "detailedDiff")]
    pub(super) detailed_diff: Option<BTreeMap<String, PropertyDiff>>,
}

#[derive(Deserialize)]
pub(super) struct PropertyDiff {
    #[serde(alias = "diffKind")]
    kind: String,
}

/// The most precise of the replace keys and the detailed paths.
pub fn forcing_from(told: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Path> {
    let mut paths: Vec<Path> = told.into_iter().map(|text| Path::parse(text.as_ref())).collect();
    paths.sort();
    paths.dedup();
    // Sorted, a path comes right before those below it.
    let is_precise = |at: &usize| paths.get(at + 1).is_none_or(|next| !paths[*at].covers(next));
    (0..paths.len()).filter(is_precise).map(|at| paths[at].clone()).collect()
}

pub(super) fn assemble(steps: Vec<Step<'_>>) -> Result<Vec<Resource<'_>>> {
    // A delete-replaced carries the old URN, which differs under an alias, and its id tells it from an older copy.
    let replaced: HashMap<(String, String), String> = steps
        .iter()
        .filter(|step| is_replacement(&step.op))
        .map(|step| (old_object(step), step.urn.to_string()))
        .collect();
    let shows_halves = steps.iter().any(|step| step.op == "create-replacement");
    let mut groups: Vec<Vec<Step<'_>>> = Vec::new();
    let mut positions: HashMap<String, usize> = HashMap::default();
    let (mut deleted_ahead, mut roots, mut taken_along) = (Vec::new(), HashMap::<usize, usize>::default(), Vec::new());
    for step in steps {
        let owner = match &*step.op {
            "discard" | "discard-replaced" | "remove-pending-replace" | "extend-parameterize" | "diff" | "refresh" => {
                continue;
            }
            "delete-replaced" => replaced.get(&old_object(&step)).cloned(),
            "delete" if step.old.as_ref().is_some_and(|old| old.delete) => None,
            "same" | "create" | "update" | "delete" | "read" | "import" => Some(step.urn.to_string()),
            op if is_replacement(op) => Some(step.urn.to_string()),
            op => return Err(unknown_action(op)),
        };
        let at = owner.map_or(groups.len(), |urn| *positions.entry(urn).or_insert(groups.len()));
        groups.resize_with(groups.len().max(at + 1), Vec::new);
        // Events have no dependencies. But dependents are deleted ahead of their root, and replaced later with no keys.
        if step.op == "delete-replaced" && groups[at].is_empty() {
            deleted_ahead.push(at);
        } else if step.op == "replace" && deleted_ahead.last() == Some(&at) {
            deleted_ahead.pop();
            roots.extend(deleted_ahead.drain(..).map(|dependent| (dependent, at)));
        } else if step.op == "replace" && step.keys.as_ref().is_none_or(Vec::is_empty) && step.detailed_diff.is_none() {
            taken_along.extend(roots.get(&at).map(|&root| (at, root)));
        }
        groups[at].push(step);
    }
    let gathered = in_runs(&groups, FEWEST_RESOURCES, |groups| {
        Vec::from_iter(groups.iter().map(|steps| resource(steps, shows_halves)))
    });
    let mut resources: Vec<Resource<'_>> = gathered.into_iter().flatten().collect();
    for (at, root) in taken_along {
        let address = resources[root].address.to_string();
        let facts = resources[at].facts_mut();
        if facts.dependencies.is_empty() && facts.route.is_none() {
            facts.route = Some(Route::With(address));
        }
    }
    Ok(resources)
}

/// A resource whose only step leaves it as it is.
pub(super) fn unchanged(step: Step<'_>) -> Resource<'_> {
    resource(&[step], false)
}

fn is_replacement(op: &str) -> bool {
    matches!(op, "replace" | "create-replacement" | "import-replacement" | "read-replacement")
}

fn old_object(step: &Step<'_>) -> (String, String) {
    let old = step.old.as_deref();
    (
        old.map_or(&step.urn, |old| if old.urn.is_empty() { &step.urn } else { &old.urn }).to_string(),
        old.map(|old| old.id.to_string()).unwrap_or_default(),
    )
}

fn resource<'a>(steps: &[Step<'a>], shows_halves: bool) -> Resource<'a> {
    let has = |op: &str| steps.iter().any(|step| step.op == op);
    let main = steps
        .iter()
        .find(|step| step.op == "replace")
        .or_else(|| steps.iter().find(|step| is_replacement(&step.op)))
        .unwrap_or(&steps[0]);
    let (old, new) = (main.old.as_deref(), main.new.as_deref());
    let type_name = Urn::parse(&main.urn).map_or("", |urn| urn.type_name()).to_owned();
    let mut resource = Resource::new(main.urn.clone(), type_name);
    if let Some(old) = old {
        let stored = old.to_resource();
        (resource.old_inputs, resource.old_outputs, resource.extra) =
            (stored.old_inputs, stored.old_outputs, stored.extra);
        resource.facts_mut().old_address = (old.urn != main.urn && !old.urn.is_empty()).then(|| old.urn.to_string());
    }
    // A state without `custom` is a component, unless its id or provider shows that the flag was trimmed.
    let is_abstract = |state: &State<'_>| {
        state.external
            || !(state.custom || !state.id.is_empty() || !state.provider.is_empty() || !state.urn.starts_with("urn:"))
    };
    if old.or(new).is_some_and(is_abstract) || (main.op == "read" && old.is_none()) {
        resource.role = Role::Abstract;
    }
    resource.action = match &*main.op {
        op if is_replacement(op) => Action::Replace,
        "delete" | "delete-replaced" if old.is_some_and(|old| old.delete) => Action::DeleteLeftover,
        _ if has("delete") || has("delete-replaced") => Action::Delete,
        "create" | "import" => Action::Create,
        "read" if resource.role == Role::Managed => Action::Release,
        _ if has("update") => Action::Update,
        _ => Action::Keep,
    };
    if let Some(new) = new {
        resource.new_inputs = Body::json(new.inputs);
        let facts = resource.facts_mut();
        facts.provider_versions[1] = new.default_provider_version();
        facts.source = new.source().or(facts.source.take());
        facts.imported |= !new.import_id.is_empty();
        if new.dependencies.is_some() || new.property_dependencies.is_some() || old.is_none() {
            (facts.dependencies, facts.dependencies_by_property) =
                (new.all_dependencies(), new.property_dependencies.is_some());
        }
        if old.is_none() {
            facts.provider = (!new.provider.is_empty()).then(|| Urn::of_provider(&new.provider).into());
        }
    }
    if let Some(standing) = new.or(old).and_then(State::standing).filter(|standing| *standing != Standing::Unguarded) {
        let facts = resource.facts_mut();
        (facts.standing, facts.covered_live) = (Some(standing), standing.is_guarded());
    }
    if resource.action == Action::Replace {
        describe_replacement(&mut resource, steps, main);
        // The old object went in an earlier run.
        if shows_halves
            && has("create-replacement")
            && !has("delete-replaced")
            && steps[0].op == "replace"
            && old.is_some_and(|old| !old.delete)
        {
            resource.role = Role::Abstract;
        }
    }
    resource
}

fn describe_replacement(resource: &mut Resource<'_>, steps: &[Step<'_>], main: &Step<'_>) {
    let none = State::default();
    let (old, new) = (main.old.as_deref().unwrap_or(&none), main.new.as_deref().unwrap_or(&none));
    let has = |op: &str| steps.iter().any(|step| step.op == op);
    let detailed = steps
        .iter()
        .flat_map(|step| step.detailed_diff.iter().flatten())
        .filter(|(_, diff)| diff.kind.ends_with("-replace"));
    let forcing =
        forcing_from(steps.iter().flat_map(|step| step.keys.iter().flatten()).chain(detailed.map(|(path, _)| path)));
    // The engine's made-up keys can also be real properties.
    let made_up = match forcing.as_slice() {
        [only] if resource.old_inputs.at(only).same_as(&resource.new_inputs.at(only)) => only.to_string(),
        _ => String::new(),
    };
    let old_import = if old.import_id.is_empty() { &old.id } else { &old.import_id };
    let triggers = [&old.replacement_trigger, &new.replacement_trigger];
    let is_triggered = forcing.is_empty()
        && triggers.iter().all(|trigger| **trigger != Value::Null)
        && !triggers[0].same_as(triggers[1]);
    let route = match made_up.as_str() {
        _ if has("read-replacement") || new.external => Some(Route::Read(new.id.to_string())),
        _ if has("import-replacement") || (!new.import_id.is_empty() && new.import_id != *old_import) => {
            Some(Route::Import(if new.import_id.is_empty() { &new.id } else { &new.import_id }.to_string()))
        }
        "id" if old.taint => Some(Route::Taint),
        "id" => Some(Route::Flag),
        "provider" => Some(Route::Provider),
        "deletedWith" if !new.deleted_with.is_empty() => Some(Route::With(new.deleted_with.to_string())),
        "replaceWith" | "deletedWith" => Some(
            new.replace_with.iter().flatten().next().map_or(Route::Upstream, |address| Route::With(address.clone())),
        ),
        _ if is_triggered => Some(if triggers[1].has_unknown() { Route::UnknownTrigger } else { Route::Trigger }),
        _ => None,
    };
    let facts = resource.facts_mut();
    if matches!(made_up.as_str(), "replaceWith") {
        let others = new
            .replace_with
            .iter()
            .flatten()
            .map(|address| crate::model::Dependency { address: address.clone(), property: None });
        facts.dependencies.extend(others);
    }
    facts.forcing = if route.is_some() { Vec::new() } else { forcing };
    facts.route = route;
    facts.order = match &*steps[0].op {
        "delete-replaced" => Some(Order::DeleteFirst),
        _ if old.delete => Some(Order::CreateFirst),
        _ if old.pending_replacement => Some(Order::DeleteFirst),
        "replace" => None,
        _ => Some(Order::CreateFirst),
    };
}
