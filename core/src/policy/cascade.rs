//! Folds everything that one root cause takes along into one tree.

use foldhash::HashMap;

use super::disguise::{self, Disguise};
use super::owners::owned_by;
use crate::catalog::Catalog;
use crate::cause::forcing_paths;
use crate::model::{Action, Plan, Resource, Role, Route, Urn, Value, same_key};
use crate::report::Fate;

/// A value can pass through this many resources that are not replaced themselves and still be traced.
const MOST_RELAYS: usize = 16;

/// Says what causes a resource's end.
#[derive(Clone, Debug)]
pub(super) struct Link {
    pub(super) cause: usize,
    pub(super) through: Option<String>,
}

/// A resource in a tree.
#[derive(Debug)]
pub(super) struct Member {
    /// Its position in the plan.
    pub(super) at: usize,
    /// The position in the tree of what takes it along. The root has 0.
    pub(super) after: usize,
    pub(super) through: Option<String>,
    pub(super) fate: Fate,
}

/// A root cause and its consequences, breadth first.
#[derive(Debug)]
pub(super) struct Tree {
    pub(super) members: Vec<Member>,
    pub(super) disguise: Option<Disguise>,
}

/// Whether replacing `source` moves `provider` to another system: its target comes from there, not only its login.
pub fn moves_with(provider: &Resource<'_>, source: &Resource<'_>, catalog: &Catalog) -> bool {
    let source_spec = catalog.type_spec(&source.type_name);
    let spec = catalog.provider(provider.type_name.trim_start_matches(Urn::PROVIDER_PREFIX));
    let is_target = |key: &str| {
        spec.is_some_and(|spec| spec.targets.values().any(|target| !target.independent && target.reads(key)))
    };
    let facts = provider.facts();
    let mut uses = facts.dependencies.iter().filter(|dependency| {
        dependency.address == source.address || Some(&dependency.address) == source.facts().old_address.as_ref()
    });
    let feeds_target = uses.any(|dependency| match &dependency.property {
        Some(key) => is_target(key) || (spec.is_none() && source_spec.loses.is_some()),
        None => !facts.dependencies_by_property && source_spec.loses.is_some(),
    });
    feeds_target
        && source.role == Role::Managed
        && source_spec.credential != Some(true)
        && source_spec.disposable != Some(true)
}

fn own_fate(resource: &Resource<'_>) -> Option<Fate> {
    match resource.action {
        _ if resource.role == Role::Abstract => None,
        _ if resource.facts().retarget.is_some() => Some(Fate::Retargeted),
        Action::Replace => Some(Fate::Replaced),
        Action::Delete | Action::DeleteLeftover if resource.role == Role::Managed => Some(Fate::Deleted),
        Action::Release => Some(Fate::Released),
        Action::Create if resource.facts().vanished => Some(Fate::Recreated),
        _ => None,
    }
}

pub(super) fn trees(plan: &Plan<'_>, catalog: &Catalog) -> Vec<Tree> {
    let resources = &plan.resources;
    let mut fates: Vec<Option<Fate>> = resources.iter().map(own_fate).collect();
    let affected: Vec<usize> = (0..resources.len()).filter(|&at| fates[at].is_some()).collect();
    if affected.is_empty() {
        return Vec::new();
    }
    let mut disguises = disguise::find(plan, &affected, catalog);
    let twins = disguises
        .roots
        .iter()
        .filter_map(|(&old, disguise)| Some([(disguise.twin()?, old), (old, old)]))
        .flatten()
        .collect();
    let tracer = Tracer { plan, catalog, twins, by_handle: std::cell::OnceCell::new() };
    let mut links = std::mem::take(&mut disguises.links);
    for &at in affected.iter().filter(|at| !disguises.roots.contains_key(at)) {
        if let Some(link) = tracer.trace(at) {
            links.entry(at).or_insert(link);
        }
    }
    let unexplained: Vec<usize> =
        affected.iter().copied().filter(|at| !links.contains_key(at) && !disguises.roots.contains_key(at)).collect();
    links.extend(disguise::by_variable(plan, &unexplained, catalog));

    let retargeted: HashMap<&str, usize> = affected
        .iter()
        .filter(|&&at| fates[at] == Some(Fate::Retargeted))
        .map(|&at| (&*resources[at].address, at))
        .collect();
    for (at, resource) in
        resources.iter().enumerate().filter(|(_, resource)| resource.role == Role::Managed && !retargeted.is_empty())
    {
        let provider = resource.facts().provider.as_deref().and_then(|address| retargeted.get(address));
        if let Some(&provider) =
            provider.filter(|_| !matches!(resource.action, Action::Create | Action::DeleteLeftover))
        {
            fates[at].get_or_insert(Fate::Stranded);
            links.insert(at, Link { cause: provider, through: None });
        }
    }
    for (child, owner) in owned_by(plan, catalog) {
        if fates[child].is_none()
            || (resources[child].action == Action::Delete && !disguises.roots.contains_key(&child))
        {
            fates[child].get_or_insert(Fate::DiesUnseen);
            links.entry(child).or_insert(Link { cause: owner, through: None });
        }
    }
    grow(plan, &fates, &links, disguises.roots)
}

fn grow(
    plan: &Plan<'_>,
    fates: &[Option<Fate>],
    links: &HashMap<usize, Link>,
    mut disguises: HashMap<usize, Disguise>,
) -> Vec<Tree> {
    let mut sorted: Vec<usize> = (0..fates.len()).filter(|&at| fates[at].is_some()).collect();
    sorted.sort_by_key(|&at| &plan.resources[at].address);
    let mut taken: HashMap<usize, Vec<usize>> = HashMap::default();
    for &at in &sorted {
        links.get(&at).into_iter().for_each(|link| taken.entry(link.cause).or_default().push(at));
    }
    // Links that form a cycle have no root, so the first of them becomes one and nothing is left out.
    let (roots, linked): (Vec<usize>, Vec<usize>) = sorted.iter().partition(|at| !links.contains_key(at));
    let mut placed = vec![false; fates.len()];
    let mut place = |at: usize, after: usize| {
        let through = links.get(&at).and_then(|link| link.through.clone());
        fates[at].filter(|_| !std::mem::replace(&mut placed[at], true)).map(|fate| Member { at, after, through, fate })
    };
    let mut trees = Vec::new();
    for root in roots.into_iter().chain(linked) {
        let mut members: Vec<Member> = place(root, 0).into_iter().collect();
        let mut next = 0;
        while let Some(at) = members.get(next).map(|member| member.at) {
            members.extend(taken.get(&at).into_iter().flatten().filter_map(|&child| place(child, next)));
            next += 1;
        }
        if !members.is_empty() {
            trees.push(Tree { members, disguise: disguises.remove(&root) });
        }
    }
    trees
}

/// Finds the replacement upstream that forces another.
struct Tracer<'a> {
    plan: &'a Plan<'a>,
    catalog: &'a Catalog,
    /// From either half of a rename to the old one.
    twins: HashMap<usize, usize>,
    by_handle: std::cell::OnceCell<HashMap<String, Option<usize>>>,
}

impl Tracer<'_> {
    fn trace(&self, at: usize) -> Option<Link> {
        let resource = &self.plan.resources[at];
        let facts = resource.facts();
        let link = |cause: usize, through: Option<&str>| {
            (cause != at).then(|| Link { cause, through: through.map(Into::into) })
        };
        if resource.role == Role::Provider {
            let mut sources = facts.dependencies.iter().filter_map(|dependency| self.replaced(&dependency.address, 0));
            let source = sources.find(|&source| {
                resource.action == Action::Replace || moves_with(resource, &self.plan.resources[source], self.catalog)
            });
            return link(source?, None);
        }
        let any_dependency = || {
            facts
                .dependencies
                .iter()
                .find_map(|dependency| link(self.replaced(&dependency.address, 0)?, dependency.property.as_deref()))
        };
        let provider = || link(self.replaced(facts.provider.as_ref()?, 0)?, None);
        match &facts.route {
            _ if resource.action != Action::Replace => None,
            Some(Route::Provider) => provider(),
            Some(Route::With(address)) => link(self.replaced(address, 0)?, None),
            Some(Route::Upstream) => {
                provider().or_else(any_dependency).or_else(|| self.by_value(resource, &resource.old().keys(), at))
            }
            Some(Route::Trigger | Route::UnknownTrigger) => any_dependency(),
            Some(_) => None,
            None => {
                let (paths, guessed) = forcing_paths(resource, self.catalog);
                let mut keys: Vec<&str> = paths.iter().map(|path| path.top()).collect();
                keys.sort_unstable();
                let by_dependency = keys.iter().find_map(|key| link(self.feeding(resource, key)?, Some(key)));
                let unexplained = || (guessed && keys.is_empty()).then(|| provider().or_else(any_dependency))?;
                by_dependency.or_else(|| self.by_value(resource, &keys, at)).or_else(unexplained)
            }
        }
    }

    /// The replaced resource that the new value of a property comes from.
    fn feeding(&self, resource: &Resource<'_>, key: &str) -> Option<usize> {
        let facts = resource.facts();
        let is_unknown = || resource.new_inputs.field(key).has_unknown();
        let feeds = |property: &Option<String>| match property {
            Some(property) => same_key(property, key),
            None => !facts.dependencies_by_property && is_unknown(),
        };
        let mut dependencies = facts.dependencies.iter().filter(|dependency| feeds(&dependency.property));
        dependencies.find_map(|dependency| self.replaced(&dependency.address, MOST_RELAYS))
    }

    /// The resource at `address` if it is replaced, else a replaced one whose value it passes on.
    fn replaced(&self, address: &str, relays: usize) -> Option<usize> {
        let mut queue = vec![self.plan.position(address)?];
        for next in 0..=relays {
            let at = *queue.get(next)?;
            let resource = &self.plan.resources[at];
            if (resource.action == Action::Replace && resource.role != Role::Abstract)
                || resource.facts().retarget.is_some()
            {
                return Some(at);
            } else if let Some(&old) = self.twins.get(&at) {
                return Some(old);
            } else if resource.action == Action::Update {
                queue.extend(
                    resource
                        .facts()
                        .dependencies
                        .iter()
                        .take(relays)
                        .filter_map(|dependency| self.plan.position(&dependency.address)),
                );
            }
        }
        None
    }

    /// Where the input has no dependencies, a property that held the id of a replaced resource stands for one.
    fn by_value(&self, resource: &Resource<'_>, keys: &[&str], at: usize) -> Option<Link> {
        if resource.facts().dependencies_by_property {
            return None;
        }
        let by_handle = self.by_handle.get_or_init(|| {
            let mut index: HashMap<String, Option<usize>> = HashMap::default();
            for (at, resource) in
                self.plan.resources.iter().enumerate().filter(|(_, resource)| resource.action == Action::Replace)
            {
                for handle in resource.handles() {
                    index
                        .entry(handle)
                        .and_modify(|known| *known = known.filter(|&known| known == at))
                        .or_insert(Some(at));
                }
            }
            index
        });
        let found = std::cell::Cell::new(None);
        let refers = |value: &Value| {
            found.set(value.as_str().and_then(|text| *by_handle.get(text)?).filter(|&cause| cause != at));
            found.get().is_some()
        };
        let key = keys.iter().find(|key| resource.old().field(key).any(&refers))?;
        Some(Link { cause: found.get()?, through: Some((*key).into()) })
    }
}
