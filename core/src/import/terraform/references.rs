//! Follows the references in the configuration, through module inputs and outputs, to the resources that they name.

use foldhash::HashMap;

use super::address::{Address, calls, segments};
use super::configuration::{Configuration, expressions};
use crate::model::{Action, Dependency, Resource};

/// Inputs and outputs are followed this far. Only a malformed plan, which refers in a circle, goes further.
const MOST_STEPS: usize = 256;
/// A cascade needs only one changed instance of a block. Without a limit, two large blocks would link all to all.
const MOST_INSTANCES: usize = 4;

/// Gives the resources their dependencies.
pub(super) fn link(resources: &mut [Resource<'_>], configuration: &Configuration<'_>, whole_graph: bool) {
    let wanted: Vec<usize> =
        (0..resources.len()).filter(|&at| whole_graph || resources[at].action != Action::Keep).collect();
    let mut instances: HashMap<(&str, &str), Instances<'_>> = HashMap::default();
    let mut modules: HashMap<&str, Vec<&str>> = HashMap::default();
    for &at in &wanted {
        let (whole, address) = (&*resources[at].address, Address::parse(&resources[at].address));
        instances.entry((address.module, address.block)).or_default().push((address.key, whole));
        for call in calls(address.module).filter(|call| !call.key.is_empty()) {
            let siblings = modules.entry(&whole[..call.end - call.key.len()]).or_default();
            siblings.extend((siblings.last() != Some(&call.key)).then_some(call.key));
        }
    }
    instances.values_mut().for_each(|instances| instances.sort_unstable());
    let graph = Graph {
        configuration,
        instances,
        modules,
        most_instances: if whole_graph { usize::MAX } else { MOST_INSTANCES },
    };
    let found: Vec<(usize, Found)> =
        wanted.iter().filter_map(|&at| Some((at, graph.of(&resources[at].address)?))).collect();
    for (at, found) in found {
        let facts = resources[at].facts_mut();
        (facts.dependencies, facts.variables, facts.block) = (found.dependencies, found.variables, found.block);
        facts.dependencies_by_property = !found.opaque;
    }
}

/// The key and the whole address of each instance of a block, sorted.
type Instances<'a> = Vec<(&'a str, &'a str)>;

struct Graph<'g, 'a> {
    configuration: &'g Configuration<'a>,
    instances: HashMap<(&'g str, &'g str), Instances<'g>>,
    /// The instance keys of each module call that has `count` or `for_each`.
    modules: HashMap<&'g str, Vec<&'g str>>,
    most_instances: usize,
}

#[derive(Default)]
struct Found {
    dependencies: Vec<Dependency>,
    variables: Vec<(String, String)>,
    block: Option<(String, String)>,
    /// A local value is in the way, and the plan does not say what it refers to.
    opaque: bool,
}

impl Graph<'_, '_> {
    fn of(&self, whole: &str) -> Option<Found> {
        let (address, block) = (Address::parse(whole), self.configuration.block(whole)?);
        let mut found = Found {
            block: self.configuration.folder(address.module).map(|folder| (folder, address.block.into())),
            ..Found::default()
        };
        for (property, references) in block.expressions.iter().filter(|(_, references)| !references.0.is_empty()) {
            let uses_each = references.0.iter().any(|reference| reference.starts_with("each.value"));
            let through_each = block.for_each_expression.0.iter().filter(|_| uses_each);
            self.follow(address, references.0.iter().chain(through_each), Some(property), &mut found);
        }
        self.follow(address, block.depends_on.iter(), None, &mut found);
        Some(found)
    }

    fn follow<'r>(
        &self,
        from: Address<'_>,
        references: impl Iterator<Item = &'r String>,
        property: Option<&String>,
        found: &mut Found,
    ) {
        let mut pending: Vec<(String, String)> =
            specific(references).into_iter().rev().map(|reference| (from.module.into(), reference)).collect();
        for _ in 0..MOST_STEPS {
            let Some((module, reference)) = pending.pop() else { return };
            let parts: Vec<_> = segments(&reference).take(3).collect();
            let name = |position: usize| parts.get(position).map_or("", |part| part.name);
            let mut queue = |module: String, mut arguments: super::configuration::Expressions, argument: &str| {
                let references = match argument {
                    "" => arguments.into_values().flat_map(|references| references.0).collect(),
                    _ => arguments.remove(argument).unwrap_or_default().0,
                };
                pending.extend(specific(references.iter()).into_iter().map(|reference| (module.clone(), reference)));
            };
            match name(0) {
                "local" => found.opaque = true,
                "each" | "count" | "path" | "terraform" | "self" => {}
                "var" => match calls(&module).last() {
                    None => {
                        found.variables.extend(property.map(|property| (property.clone(), format!("var.{}", name(1)))))
                    }
                    Some(call) => {
                        let parent = module
                            .get(..call.end.saturating_sub(call.key.len() + call.name.len() + "module.".len()))
                            .unwrap_or_default();
                        let call =
                            self.configuration.module(parent).and_then(|module| module.module_calls.get(call.name));
                        queue(parent.into(), expressions(call.and_then(|call| call.expressions)), name(1));
                    }
                },
                "module" => {
                    let call = format!("{module}module.{}", name(1));
                    let given = parts.get(1).map_or("", |part| part.key);
                    let all = self.modules.get(call.as_str()).filter(|_| given.is_empty());
                    for key in all.map_or(&[given][..], Vec::as_slice).iter().take(self.most_instances) {
                        let child = format!("{call}{key}.");
                        let outputs = expressions(self.configuration.module(&child).and_then(|module| module.outputs));
                        queue(child, outputs, name(2));
                    }
                }
                first => {
                    let Some(last) = parts.get(if first == "data" { 2 } else { 1 }) else { continue };
                    let Some(all) = self.instances.get(&(module.as_str(), &reference[..last.end - last.key.len()]))
                    else {
                        continue;
                    };
                    let with_key =
                        |key: &str| all.binary_search_by_key(&key, |(key, _)| key).ok().map(|at| &all[at..=at]);
                    let chosen = match last.key {
                        "" => with_key(from.key)
                            .filter(|_| self.most_instances == MOST_INSTANCES || all.len() > 64)
                            .unwrap_or(all),
                        key => with_key(key).unwrap_or_default(),
                    };
                    let dependency = |(_, address): &(&str, &str)| Dependency {
                        address: (*address).into(),
                        property: property.cloned(),
                    };
                    found.dependencies.extend(chosen.iter().take(self.most_instances).map(dependency));
                }
            }
        }
    }
}

/// A plan lists each reference and then all its prefixes. Only the longest says which instance or output is meant.
fn specific<'r>(references: impl Iterator<Item = &'r String>) -> Vec<String> {
    let mut kept: Vec<String> = Vec::new();
    for reference in references {
        let is_prefix = kept
            .last()
            .and_then(|last| last.strip_prefix(reference.as_str()))
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']));
        kept.extend((!is_prefix).then(|| reference.clone()));
    }
    kept
}
