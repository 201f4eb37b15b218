//! The file of `pulumi preview --save-plan`. It has steps and changed inputs, but no old values and no reasons.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;

use super::steps::{self, Step};
use super::{State, conclude};
use crate::Result;
use crate::import::{Context, Imported, parse};
use crate::model::Raw;
use crate::model::{Action, Map, Role, Value};

#[derive(Deserialize)]
struct ResourcePlan<'a> {
    #[serde(borrow)]
    goal: Option<Raw<'a>>,
    steps: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Goal {
    input_diff: InputDiff,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct InputDiff {
    adds: Map,
    updates: Map,
    deletes: Vec<String>,
}

pub(in crate::import) fn from_saved_plan<'a>(plans: Raw<'a>, context: &Context<'a>) -> Result<Imported<'a>> {
    let plans: BTreeMap<String, ResourcePlan<'a>> = parse(plans.get())?;
    let mut all_steps = Vec::new();
    for (urn, plan) in &plans {
        let goal: Option<State<'a>> = plan.goal.map(|raw| parse(raw.get())).transpose()?;
        let new = goal.map(|goal| Box::new(State { urn: urn.clone().into(), import_id: goal.id.clone(), ..goal }));
        let step = |op: &String| Step {
            op: Cow::Owned(op.clone()),
            urn: urn.clone().into(),
            new: new.clone(),
            ..Step::default()
        };
        all_steps.extend(plan.steps.iter().flatten().map(step));
    }
    let mut imported = conclude(steps::assemble(all_steps)?, None, context)?;
    for resource in &mut imported.plan.resources {
        let Some(goal) = plans.get(&*resource.address).and_then(|plan| plan.goal) else { continue };
        let diff = parse::<Goal>(goal.get())?.input_diff;
        let mut inputs = resource.old_inputs.to_value().as_map().cloned().unwrap_or_default();
        inputs.retain(|key, _| !diff.deletes.contains(key));
        inputs.extend(diff.adds.into_iter().chain(diff.updates));
        resource.new_inputs = Value::Map(inputs).into();
    }
    let destroys = |resource: &crate::model::Resource<'_>| {
        resource.role == Role::Managed && matches!(resource.action, Action::Replace | Action::Delete)
    };
    if context.state.is_none() && imported.plan.resources.iter().any(destroys) {
        imported.warnings.push("A saved plan has no old values. Add --state with the output of `pulumi stack export` for causes and dangers.".into());
    }
    Ok(imported)
}
