//! The format for engines that have no reader of their own. `docs/embedding.md` describes it.

use std::borrow::Cow;

use serde::Deserialize;

use super::{Imported, parse, unknown_action};
use crate::model::Raw;
use crate::model::{Action, Body, Dependency, Language, Order, Path, Plan, Resource};
use crate::{Error, ErrorCode, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document<'a> {
    replaceguard_plan: u32,
    #[serde(default)]
    destroy: bool,
    #[serde(borrow)]
    resources: Vec<Entry<'a>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry<'a> {
    #[serde(borrow)]
    address: Cow<'a, str>,
    #[serde(borrow, rename = "type")]
    type_name: Cow<'a, str>,
    action: String,
    id: Option<String>,
    before: Option<Raw<'a>>,
    actual: Option<Raw<'a>>,
    after: Option<Raw<'a>>,
    unknown: Option<Raw<'a>>,
    sensitive: Option<Raw<'a>>,
    #[serde(default)]
    forces: Vec<Path>,
    order: Option<Order>,
    #[serde(default)]
    depends_on: Vec<String>,
}

pub(super) fn read(text: &str) -> Result<Imported<'_>> {
    let document: Document<'_> = parse(text)?;
    if document.replaceguard_plan != 1 {
        return Err(Error::new(
            ErrorCode::BadInput,
            "this release reads only \"replaceguard_plan\": 1. Upgrade replaceguard.",
        ));
    }
    let mut plan = Plan::new(Language::Other, document.resources.into_iter().map(resource).collect::<Result<_>>()?);
    plan.destroy = document.destroy;
    let repeated =
        plan.resources.iter().enumerate().find(|(at, resource)| plan.position(&resource.address) != Some(*at));
    match repeated {
        Some((_, resource)) => Err(Error::new(
            ErrorCode::BadInput,
            format!("the address {} is in the plan twice.", crate::render::plain(&resource.address)),
        )),
        None => Ok(Imported { plan, ..Imported::default() }),
    }
}

fn resource(entry: Entry<'_>) -> Result<Resource<'_>> {
    let action = match entry.action.as_str() {
        "keep" => Action::Keep,
        "create" => Action::Create,
        "update" => Action::Update,
        "replace" => Action::Replace,
        "delete" => Action::Delete,
        other => return Err(unknown_action(other)),
    };
    let mut resource = Resource {
        action,
        old_inputs: Body::marked(entry.before, None, entry.sensitive),
        old_outputs: Body::marked(entry.actual.or(entry.before), None, entry.sensitive),
        new_inputs: Body::marked(entry.after, entry.unknown, entry.sensitive),
        ..Resource::new(entry.address, entry.type_name)
    };
    let facts = resource.facts_mut();
    (facts.id, facts.forcing, facts.order) = (entry.id, entry.forces, entry.order);
    facts.dependencies = entry.depends_on.into_iter().map(|address| Dependency { address, property: None }).collect();
    Ok(resource)
}
