//! Children that die with their owner, though no step of the plan says so.

use foldhash::HashMap;

use crate::catalog::{Catalog, TypeSpec};
use crate::model::{Action, Plan, Resource, Role, Value};
use crate::order::fixed_name;

/// Objects with one name are told apart by their dependencies; only this many are tried without.
const MOST_NAMESAKES: usize = 32;

/// Pairs of a child and the destroyed owner that it dies with, as positions in the plan.
pub fn owned_by(plan: &Plan<'_>, catalog: &Catalog) -> Vec<(usize, usize)> {
    let destroyed =
        plan.resources.iter().enumerate().filter(|(_, resource)| resource.is_destroyed() && !resource.facts().retained);
    owner_among(plan, destroyed.map(|(at, _)| at), catalog)
}

/// Pairs of a child and its owner, for the given candidate owners.
pub fn owner_among(plan: &Plan<'_>, candidates: impl Iterator<Item = usize>, catalog: &Catalog) -> Vec<(usize, usize)> {
    let mut by_type: HashMap<String, Vec<usize>> = HashMap::default();
    let mut kinds: HashMap<(String, String), usize> = HashMap::default();
    for at in candidates {
        let owner = &plan.resources[at];
        let spec = catalog.type_spec(&owner.type_name);
        let text =
            |path: &str| spec.defines_kind.then(|| owner.old_value(&crate::model::Path::parse(path)).scalar_text())?;
        kinds.extend(text("spec.group").zip(text("spec.names.kind")).map(|kind| (kind, at)));
        by_type.entry(spec.token.clone()).or_default().push(at);
    }
    let mut specs: HashMap<&str, std::sync::Arc<TypeSpec>> = HashMap::default();
    let mut by_handle: HashMap<String, HashMap<String, Vec<usize>>> = HashMap::default();
    let mut pairs = Vec::new();
    let exists = |resource: &Resource<'_>| {
        resource.role == Role::Managed && !matches!(resource.action, Action::Create | Action::DeleteLeftover)
    };
    for (at, child) in plan.resources.iter().enumerate().filter(|(_, child)| !by_type.is_empty() && exists(child)) {
        for (link, owner_type) in
            &specs.entry(&child.type_name).or_insert_with(|| catalog.type_spec(&child.type_name)).owners
        {
            let Some(owners) = by_type.get(owner_type) else { continue };
            let Some(handle) = link.find(|path| child.old_value(path)).and_then(|(_, value)| value.scalar_text())
            else {
                continue;
            };
            let index = by_handle.entry(owner_type.clone()).or_insert_with(|| index_handles(plan, owners, catalog));
            let Some(namesakes) = index.get(&handle.to_lowercase()) else { continue };
            let needed = child.facts().dependencies.iter().filter_map(|dependency| plan.position(&dependency.address));
            let mut likely = needed.filter(|needed| namesakes.binary_search(needed).is_ok());
            let nearby = || {
                namesakes
                    .iter()
                    .copied()
                    .take(MOST_NAMESAKES)
                    .find(|&owner| share_a_place(child, &plan.resources[owner], catalog))
            };
            pairs.extend(likely.next().or_else(nearby).filter(|&owner| owner != at).map(|owner| (at, owner)));
        }
        if !kinds.is_empty() {
            let definition = group_and_kind(&child.type_name).and_then(|kind| kinds.get(&kind));
            pairs.extend(
                definition
                    .filter(|&&owner| share_a_place(child, &plan.resources[owner], catalog))
                    .map(|&owner| (at, owner)),
            );
        }
    }
    pairs
}

fn index_handles(plan: &Plan<'_>, owners: &[usize], catalog: &Catalog) -> HashMap<String, Vec<usize>> {
    let mut index: HashMap<String, Vec<usize>> = HashMap::default();
    for &at in owners {
        let owner = &plan.resources[at];
        let name = fixed_name(&catalog.type_spec(&owner.type_name), |path| owner.old_value(path));
        for handle in owner.handles().into_iter().chain(name).chain(owner.old_outputs.field("name").scalar_text()) {
            index.entry(handle.to_lowercase()).or_default().push(at);
        }
    }
    index
}

/// Whether nothing says that the two are in different accounts, clusters, projects or regions.
fn share_a_place(child: &Resource<'_>, owner: &Resource<'_>, catalog: &Catalog) -> bool {
    let differ = |left: Value, right: Value| {
        !left.is_unset() && !right.is_unset() && !crate::cause::is_respelling(&left, &right)
    };
    child.facts().provider.as_ref().zip(owner.facts().provider.as_ref()).is_none_or(|(left, right)| left == right)
        && !catalog
            .properties()
            .scopes(&child.type_name)
            .any(|path| differ(child.old_value(path), owner.old_value(path)))
}

/// The group and kind in a token such as `kubernetes:example.com/v1:Widget`.
fn group_and_kind(type_name: &str) -> Option<(String, String)> {
    let (api_version, kind) = type_name.strip_prefix("kubernetes:")?.split_once(':')?;
    Some((api_version.split_once('/')?.0.into(), kind.into()))
}
