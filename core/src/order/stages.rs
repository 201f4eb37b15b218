//! Sorts the operations of a plan into stages.
//!
//! There are three phases: the deletes that must precede a create, the creates and updates, and the other deletes.
//! Creates follow the dependencies and deletes reverse them, so only a cycle of dependencies can prevent an order.

use foldhash::HashMap;
use serde::Serialize;

use super::{Identity, choose, fixed_name, identity};
use crate::catalog::Catalog;
use crate::model::{Action, Order, Plan, Role};
use crate::policy::owned_by;
use crate::{Error, ErrorCode, Result};

/// The safe order of a plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Sequence {
    /// The version of this format.
    pub version: u32,
    /// The order of each replacement, by address.
    pub replacements: Vec<Replacement>,
    /// The stages, first to last. The operations of one stage can run at once.
    pub stages: Vec<Vec<Operation>>,
}

/// The order of one replacement.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Replacement {
    /// The URN or address.
    pub resource: String,
    /// The safe order.
    pub order: Order,
    /// The order that the plan has, if it says.
    pub planned: Option<Order>,
    /// Why that order is the safe one.
    pub reason: String,
}

/// One operation on one resource.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Operation {
    /// The URN or address.
    pub resource: String,
    /// What is done.
    pub action: OperationKind,
}

/// What an operation does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum OperationKind {
    /// Creates the new object.
    Create,
    /// Updates the object in place.
    Update,
    /// Deletes the old object.
    Delete,
}

/// Orders every step of a plan, taking each replacement as approved.
pub fn sequence(plan: &Plan<'_>, catalog: &Catalog) -> Result<Sequence> {
    let resources = &plan.resources;
    let mut actions: Vec<Action> = resources.iter().map(|resource| resource.action).collect();
    let mut needs: Vec<Vec<usize>> = resources
        .iter()
        .map(|resource| {
            let facts = resource.facts();
            let addresses = facts.dependencies.iter().map(|dependency| &dependency.address).chain(&facts.provider);
            addresses.filter_map(|address| plan.position(address)).collect()
        })
        .collect();
    let mut orders = own_orders(plan, catalog);
    for (child, owner) in owned_by(plan, catalog) {
        needs[child].push(owner);
        if actions[owner] == Action::Replace && matches!(actions[child], Action::Keep | Action::Update) {
            actions[child] = Action::Replace;
            let owner_order = orders[owner].map_or(Order::CreateFirst, |(order, _)| order);
            orders[child] = Some((owner_order, "it dies with its owner, so it is created again"));
        }
    }
    let sorted = dependencies_first(plan, &needs)?;

    // What depends on an object that goes early has to go before it.
    let mut early = vec![false; resources.len()];
    for &at in &sorted {
        let follows = needs[at].iter().any(|&needed| early[needed]);
        let goes = matches!(actions[at], Action::Replace | Action::Delete | Action::DeleteLeftover);
        let by_itself = matches!(orders[at], Some((Order::DeleteFirst, _)));
        early[at] = by_itself || (follows && (goes || resources[at].role == Role::Abstract));
        if early[at] && !by_itself {
            orders[at] = Some((Order::DeleteFirst, "it depends on something that is deleted first"));
        }
    }

    let deletes = |at: usize| {
        matches!(actions[at], Action::Replace | Action::Delete | Action::DeleteLeftover)
            .then_some(OperationKind::Delete)
    };
    let writes = |at: usize| match actions[at] {
        Action::Create | Action::Replace => Some(OperationKind::Create),
        Action::Update => Some(OperationKind::Update),
        _ => None,
    };
    let mut needed_by = vec![Vec::new(); resources.len()];
    needs.iter().enumerate().for_each(|(at, needs)| needs.iter().for_each(|&needed| needed_by[needed].push(at)));
    let reversed: Vec<usize> = sorted.iter().rev().copied().collect();
    let stages = [
        phase(plan, &reversed, &needed_by, |at| deletes(at).filter(|_| early[at])),
        phase(plan, &sorted, &needs, writes),
        phase(plan, &reversed, &needed_by, |at| deletes(at).filter(|_| !early[at])),
    ];
    let mut replacements: Vec<Replacement> = (0..resources.len())
        .filter(|&at| actions[at] == Action::Replace)
        .filter_map(|at| {
            let (order, reason) = orders[at]?;
            Some(Replacement {
                resource: resources[at].address.to_string(),
                order,
                planned: resources[at].facts().order,
                reason: reason.into(),
            })
        })
        .collect();
    replacements.sort_by(|left, right| left.resource.cmp(&right.resource));
    Ok(Sequence { version: 1, replacements, stages: stages.concat() })
}

/// The order that each destroyed resource needs for its own sake.
fn own_orders(plan: &Plan<'_>, catalog: &Catalog) -> Vec<Option<(Order, &'static str)>> {
    let mut wanted_names: HashMap<_, Vec<usize>> = HashMap::default();
    for (at, resource) in plan
        .resources
        .iter()
        .enumerate()
        .filter(|(_, resource)| matches!(resource.action, Action::Create | Action::Replace))
    {
        let name = fixed_name(&catalog.type_spec(&resource.type_name), |path| resource.declared().at(path));
        name.into_iter().for_each(|name| wanted_names.entry((&resource.type_name, name)).or_default().push(at));
    }
    let own_order = |(at, resource): (usize, &crate::model::Resource<'_>)| {
        resource.is_destroyed().then_some(())?;
        let name = fixed_name(&catalog.type_spec(&resource.type_name), |path| resource.old_value(path));
        let takers =
            name.and_then(|name| wanted_names.get(&(&plan.resources[at].type_name, name))).into_iter().flatten();
        if takers
            .filter(|&&taker| taker != at)
            .any(|&taker| identity(resource, &plan.resources[taker], plan.language, catalog) == Identity::Same)
        {
            return Some((Order::DeleteFirst, "another resource takes its name"));
        }
        let as_planned =
            (resource.facts().order.unwrap_or(Order::CreateFirst), "nothing says that the planned order is unsafe");
        (resource.action == Action::Replace)
            .then(|| choose(resource, true, plan.language, catalog).unwrap_or(as_planned))
    };
    plan.resources.iter().enumerate().map(own_order).collect()
}

/// Gives each operation the first stage after all that it waits for. A resource with no operation passes the wait on.
fn phase(
    plan: &Plan<'_>,
    sorted: &[usize],
    waits_for: &[Vec<usize>],
    operation: impl Fn(usize) -> Option<OperationKind>,
) -> Vec<Vec<Operation>> {
    let mut done_after = vec![0; sorted.len()];
    let mut stages: Vec<Vec<Operation>> = Vec::new();
    for &at in sorted {
        done_after[at] = waits_for[at].iter().map(|&other| done_after[other]).max().unwrap_or(0);
        if let Some(action) = operation(at).filter(|_| plan.resources[at].role != Role::Abstract) {
            stages.resize(stages.len().max(done_after[at] + 1), Vec::new());
            stages[done_after[at]].push(Operation { resource: plan.resources[at].address.to_string(), action });
            done_after[at] += 1;
        }
    }
    stages.iter_mut().for_each(|stage| stage.sort());
    stages
}

/// A topological order, found without recursion so that a deep chain cannot overflow the stack.
fn dependencies_first(plan: &Plan<'_>, needs: &[Vec<usize>]) -> Result<Vec<usize>> {
    let (mut sorted, mut done, mut open) = (Vec::new(), vec![false; needs.len()], vec![false; needs.len()]);
    for start in 0..needs.len() {
        let mut trail = vec![(start, 0)];
        while let Some((at, next)) = trail.pop().filter(|(at, _)| !done[*at]) {
            open[at] = true;
            let Some(&needed) = needs[at].get(next) else {
                (done[at], open[at]) = (true, false);
                sorted.push(at);
                continue;
            };
            trail.push((at, next + 1));
            if open[needed] && needed != at {
                let cycle = trail.iter().map(|(at, _)| *at).skip_while(|at| *at != needed).chain([needed]);
                let path: Vec<_> = cycle.map(|at| crate::render::plain(&plan.resources[at].address)).collect();
                return Err(Error::new(
                    ErrorCode::Cycle,
                    format!("no order exists, because the dependencies form a cycle: {}", path.join(" -> ")),
                ));
            } else if !done[needed] && needed != at {
                trail.push((needed, 0));
            }
        }
    }
    Ok(sorted)
}
