//! Replacements that a plan shows as something else: a rename, a shifted list, one variable behind several edits.

use foldhash::HashMap;

use super::cascade::Link;
use crate::catalog::Catalog;
use crate::cause::forcing_paths;
use crate::model::{Action, Language, Path, Plan, Resource, Role, Urn, family, same_key};
use crate::order::{Identity, fixed_name, identity};

/// What a root really is.
#[derive(Debug)]
pub(super) enum Disguise {
    /// A delete and the create at `twin` are one resource. Without `certain`, they only look alike.
    Rename { twin: usize, certain: bool },
    /// The items of a list moved. `kept` has each item that stays, and the resource that holds it now.
    IndexShift { family: String, members: Vec<usize>, kept: Vec<(usize, String)> },
}

impl Disguise {
    pub(super) fn twin(&self) -> Option<usize> {
        match self {
            Self::Rename { twin, .. } => Some(*twin),
            Self::IndexShift { .. } => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Disguises {
    pub(super) roots: HashMap<usize, Disguise>,
    pub(super) links: HashMap<usize, Link>,
}

pub(super) fn find(plan: &Plan<'_>, affected: &[usize], catalog: &Catalog) -> Disguises {
    let mut found = Disguises::default();
    index_shifts(plan, affected, catalog, &mut found);
    let is_free = |at: &usize| {
        plan.resources[*at].action == Action::Delete && !found.links.contains_key(at) && !found.roots.contains_key(at)
    };
    let deleted: Vec<usize> = affected.iter().copied().filter(is_free).collect();
    if !deleted.is_empty() {
        found.roots.extend(renames(plan, deleted, catalog));
    }
    found
}

/// Whether creating `new` would make the very object that `old` has.
pub fn takes_its_place(old: &Resource<'_>, new: &Resource<'_>, language: Language, catalog: &Catalog) -> bool {
    let is_listed = catalog.type_spec(&new.type_name).identity.is_some();
    let rest_is_equal = || {
        let differences = old.old().differences(new.declared());
        differences.iter().all(|path| catalog.properties().is_label(path) || new.declared().at(path).is_unset())
    };
    identity(old, new, language, catalog) == Identity::Same && (is_listed || rest_is_equal())
}

/// The fixed name that a create would take, or that an existing object has.
pub fn name_in_cloud(resource: &Resource<'_>, catalog: &Catalog) -> Option<String> {
    let read = |path: &Path| {
        if resource.action == Action::Create { resource.declared().at(path) } else { resource.old_value(path) }
    };
    fixed_name(&catalog.type_spec(&resource.type_name), read).or_else(|| read(&Path::key("name")).scalar_text())
}

/// Pairs deletes with creates of the same type, by ever weaker evidence. Each pass is a hash join, so time is linear.
fn renames(plan: &Plan<'_>, mut deleted: Vec<usize>, catalog: &Catalog) -> HashMap<usize, Disguise> {
    let resources = &plan.resources;
    let is_new = |resource: &Resource<'_>| {
        resource.action == Action::Create && resource.role == Role::Managed && !resource.facts().vanished
    };
    let mut created: Vec<usize> = (0..resources.len()).filter(|&at| is_new(&resources[at])).collect();
    deleted.sort_by_key(|&at| &resources[at].address);
    created.sort_by_key(|&at| std::cmp::Reverse(&resources[at].address));
    let mut pairs = HashMap::default();
    let mut pass = |key: &dyn Fn(&Resource<'_>) -> Option<String>,
                    judge: &dyn Fn(&Resource<'_>, &Resource<'_>) -> Option<bool>| {
        let keyed = |at: usize| Some((catalog.type_spec(&resources[at].type_name).token.clone(), key(&resources[at])?));
        let mut candidates: HashMap<_, Vec<usize>> = HashMap::default();
        let unpaired = created.iter().filter(|_| !deleted.is_empty());
        unpaired.for_each(|&at| keyed(at).into_iter().for_each(|key| candidates.entry(key).or_default().push(at)));
        let mut taken = foldhash::HashSet::default();
        deleted.retain(|&old| {
            let Some(candidates) = keyed(old).and_then(|key| candidates.get_mut(&key)) else { return true };
            let mut nearest = candidates.iter().enumerate().rev().take(8);
            let Some((position, certain)) =
                nearest.find_map(|(position, &new)| Some((position, judge(&resources[old], &resources[new])?)))
            else {
                return true;
            };
            let twin = candidates.remove(position);
            taken.insert(twin);
            pairs.insert(old, Disguise::Rename { twin, certain });
            false
        });
        created.retain(|at| !taken.contains(at));
    };
    let is_same = |old: &Resource<'_>, new: &Resource<'_>| takes_its_place(old, new, plan.language, catalog);
    pass(&|resource| name_in_cloud(resource, catalog), &|old, new| is_same(old, new).then_some(true));
    let is_not_another = |old: &Resource<'_>, new: &Resource<'_>| {
        !matches!(identity(old, new, plan.language, catalog), Identity::Renamed | Identity::Namesake)
    };
    let looks_alike = |old: &Resource<'_>, new: &Resource<'_>| {
        (is_not_another(old, new) && likeness(old, new) > 0.5).then(|| likeness(old, new) == 1.0)
    };
    pass(&|resource| Some(local_name(resource).into()), &|old, new| {
        is_not_another(old, new).then(|| plan.language.is_pulumi() || likeness(old, new) == 1.0)
    });
    pass(&|_| Some(String::new()), &looks_alike);
    pairs
}

/// The name without the components or modules around it.
fn local_name<'r>(resource: &'r Resource<'_>) -> &'r str {
    match Urn::parse(&resource.address) {
        Some(urn) => urn.name,
        None => resource.address.rsplit_once(&*resource.type_name).map_or(&resource.address, |(_, name)| name),
    }
}

/// The share of the new resource's known inputs that the old one has too.
fn likeness(old: &Resource<'_>, new: &Resource<'_>) -> f64 {
    let generated = new.declared().field("__defaults");
    let inputs = new.declared().keys().into_iter().map(|key| (key, new.declared().field(key)));
    let known = inputs.filter(|(key, value)| {
        !value.is_unset() && !value.has_unknown() && !generated.any(&|name| name.as_str() == Some(key))
    });
    let equal: Vec<bool> = known.map(|(key, value)| old.old_value(&Path::key(key)).same_as(&value)).collect();
    if equal.is_empty() { 1.0 } else { equal.iter().filter(|equal| **equal).count() as f64 / equal.len() as f64 }
}

fn index_shifts(plan: &Plan<'_>, affected: &[usize], catalog: &Catalog, found: &mut Disguises) {
    let resources = &plan.resources;
    let mut families: HashMap<&str, (usize, Vec<usize>)> = HashMap::default();
    for &at in
        affected.iter().filter(|&&at| resources[at].action == Action::Replace && resources[at].facts().route.is_none())
    {
        if let Some(family) = family(&resources[at].address) {
            families.entry(family).or_insert((at, Vec::new()));
        }
    }
    for (at, resource) in resources
        .iter()
        .enumerate()
        .filter(|(_, resource)| resource.old().is_present() && resource.action != Action::DeleteLeftover)
    {
        family(&resource.address)
            .and_then(|family| families.get_mut(family))
            .into_iter()
            .for_each(|(_, members)| members.push(at));
    }
    for (name, (sample, mut members)) in families.into_iter().filter(|(_, (_, members))| members.len() > 1) {
        members.sort_by_key(|&at| (resources[at].address.len(), &resources[at].address));
        let (paths, _) = forcing_paths(&resources[sample], catalog);
        let item = |read: &dyn Fn(&Path) -> crate::model::Value| {
            let values = paths.iter().map(read).map(|value| value.scalar_text().filter(|_| !value.has_secret()));
            values.collect::<Option<Vec<_>>>().filter(|parts| !parts.is_empty()).map(|parts| parts.join("-"))
        };
        let old_items: Vec<Option<String>> =
            members.iter().map(|&at| item(&|path| resources[at].old_value(path))).collect();
        let holders: HashMap<&String, usize> =
            old_items.iter().zip(&members).filter_map(|(item, &at)| Some((item.as_ref()?, at))).collect();
        // Items that repeat are settings, such as a zone, and do not tell the members apart.
        if holders.len() < members.len() {
            continue;
        }
        let holder_of = |at: usize| match resources[at].action {
            Action::Delete => None,
            Action::Replace => holders
                .get_key_value(&item(&|path| resources[at].new_inputs.at(path))?)
                .map(|(item, holder)| (*holder, (*item).clone())),
            _ => Some((at, item(&|path| resources[at].old_value(path))?)),
        };
        if !members.iter().any(|&at| holder_of(at).is_some_and(|(holder, _)| holder != at)) {
            continue;
        }
        let mut kept: Vec<(usize, String)> = members.iter().filter_map(|&at| holder_of(at)).collect();
        kept.dedup();
        let destroyed: Vec<usize> = members.iter().copied().filter(|&at| resources[at].is_destroyed()).collect();
        found.links.extend(destroyed[1..].iter().map(|&at| (at, Link { cause: destroyed[0], through: None })));
        let family = Urn::parse(name).map_or(name, |urn| urn.name).into();
        found.roots.insert(destroyed[0], Disguise::IndexShift { family, members, kept });
    }
}

/// Links roots whose forcing values come from one variable, and change in the same way.
pub(super) fn by_variable(plan: &Plan<'_>, roots: &[usize], catalog: &Catalog) -> Vec<(usize, Link)> {
    let mut roots: Vec<usize> =
        roots.iter().copied().filter(|&at| !plan.resources[at].facts().variables.is_empty()).collect();
    roots.sort_by_key(|&at| &plan.resources[at].address);
    let mut first_with = HashMap::default();
    let mut links = Vec::new();
    for at in roots {
        let resource = &plan.resources[at];
        let (paths, _) = forcing_paths(resource, catalog);
        let [path] = paths.as_slice() else { continue };
        let Some((_, variable)) = resource.facts().variables.iter().find(|(key, _)| same_key(key, path.top())) else {
            continue;
        };
        let [old, new] = [resource.old(), &resource.new_inputs].map(|body| body.at(path).revealed_json().to_string());
        let first = *first_with.entry((variable, changed_middle(&old, &new))).or_insert(at);
        links.extend((first != at).then(|| (at, Link { cause: first, through: Some(variable.clone()) })));
    }
    links
}

/// What is left of two texts without their common start and end.
fn changed_middle(old: &str, new: &str) -> [Vec<u8>; 2] {
    let start = old.bytes().zip(new.bytes()).take_while(|(left, right)| left == right).count();
    let [old, new] = [old, new].map(|text| &text.as_bytes()[start..]);
    let end = old.iter().rev().zip(new.iter().rev()).take_while(|(left, right)| left == right).count();
    [old, new].map(|text| text[..text.len() - end].to_vec())
}
