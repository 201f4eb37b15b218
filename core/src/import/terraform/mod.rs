//! The JSON of `terraform show -json` and `tofu show -json`.

mod address;
mod configuration;
mod providers;
mod references;

use std::borrow::Cow;

use foldhash::HashMap;
use serde::Deserialize;

pub(super) use configuration::Configuration;

use super::{Context, Document, Imported, unknown_action};
use crate::model::Raw;
use crate::model::{Action, Body, Dependency, Language, Order, Path, Plan, Resource, Role, Route, Step, Value};
use crate::{Error, ErrorCode, Result};

/// An entry of `resource_changes` or `resource_drift`.
#[derive(Deserialize)]
pub(super) struct Change<'a> {
    #[serde(borrow)]
    address: Cow<'a, str>,
    #[serde(borrow, rename = "type")]
    type_name: Cow<'a, str>,
    #[serde(default)]
    mode: &'a str,
    #[serde(default)]
    action_reason: &'a str,
    previous_address: Option<Box<str>>,
    deposed: Option<Raw<'a>>,
    #[serde(borrow)]
    change: Values<'a>,
}

#[derive(Deserialize)]
struct Values<'a> {
    #[serde(borrow)]
    actions: Raw<'a>,
    before: Option<Raw<'a>>,
    after: Option<Raw<'a>>,
    after_unknown: Option<Raw<'a>>,
    before_sensitive: Option<Raw<'a>>,
    after_sensitive: Option<Raw<'a>>,
    replace_paths: Option<Raw<'a>>,
}

impl<'a> Values<'a> {
    fn before(&self) -> Body<'a> {
        Body::marked(self.before, None, self.before_sensitive)
    }

    fn actions(&self) -> Result<Vec<&'a str>> {
        super::parse(self.actions.get())
    }
}

pub(super) fn read<'a>(document: Document<'a>, context: &Context<'a>) -> Result<Imported<'a>> {
    if !document.format_version.is_some_and(|version| version.starts_with("0.") || version.starts_with("1.")) {
        return Err(Error::new(
            ErrorCode::BadInput,
            "this plan's format_version is newer than replaceguard knows. Upgrade replaceguard.",
        ));
    }
    let changes = document.resource_changes.unwrap_or_default();
    let drift = document.resource_drift.unwrap_or_default();
    let drift: HashMap<&str, &Values<'a>> = drift.iter().map(|change| (&*change.address, &change.change)).collect();
    let without_reason = changes.iter().all(|change| change.action_reason.is_empty());
    let mut resources = changes.into_iter().map(|change| resource(change, &drift)).collect::<Result<Vec<_>>>()?;

    let configuration = document.configuration.unwrap_or_default();
    let variables: Value = document.variables.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
    references::link(&mut resources, &configuration, context.whole_graph);
    guess_triggers(&mut resources);
    // No field says that this is a destroy. Only then is everything deleted for no reason, while still configured.
    let destroy = without_reason
        && resources.iter().all(|resource| {
            resource.role == Role::Abstract || matches!(resource.action, Action::Delete | Action::DeleteLeftover)
        })
        && resources.iter().any(|resource| configuration.block(&resource.address).is_some());
    providers::find_moved(&mut resources, &configuration, &variables, context);

    let mut plan = Plan::new(Language::Terraform, resources);
    plan.destroy = destroy;
    plan.secrets = configuration.sensitive_variables().map(|name| configuration::variable(&variables, name)).collect();
    let failure = match document.deferred_changes {
        _ if document.errored => {
            Some("The plan failed, so it is not complete. Mend the error that the engine printed, and plan again.")
        }
        Some(deferred) if !deferred.is_empty() => {
            Some("The plan defers some changes, so it is not complete. Plan again without deferral.")
        }
        _ => None,
    };
    let partial = (document.complete == Some(false) && failure.is_none())
        .then(|| "The plan is targeted: it covers only part of the configuration.".into());
    Ok(Imported { plan, failure: failure.map(Into::into), warnings: partial.into_iter().collect(), live: None })
}

fn resource<'a>(change: Change<'a>, drift: &HashMap<&str, &Values<'a>>) -> Result<Resource<'a>> {
    let values = &change.change;
    let mut resource = Resource { old_outputs: values.before(), ..Resource::new(change.address, change.type_name) };
    if change.mode == "data" {
        resource.role = Role::Abstract;
    }
    // Most of a large plan is unchanged.
    if values.actions.get() == r#"["no-op"]"# {
        return Ok(resource);
    }
    let (action, order, retained) = match values.actions()?.as_slice() {
        ["no-op"] => return Ok(resource),
        ["create"] => (Action::Create, None, false),
        ["update" | "read"] => (Action::Update, None, false),
        ["delete"] if change.deposed.is_some() => (Action::DeleteLeftover, None, false),
        ["delete"] => (Action::Delete, None, false),
        ["forget"] => (Action::Release, None, true),
        ["delete", "create"] => (Action::Replace, Some(Order::DeleteFirst), false),
        ["create", "delete"] => (Action::Replace, Some(Order::CreateFirst), false),
        ["forget", "create"] | ["create", "forget"] => (Action::Replace, Some(Order::CreateFirst), true),
        other => return Err(unknown_action(&other.join(", "))),
    };
    resource.action = action;
    resource.new_inputs = Body::marked(values.after, values.after_unknown, values.after_sensitive);
    let drifted = drift.get(&*resource.address);
    // The state before the refresh is the nearest thing to the inputs of the last run.
    resource.old_inputs = drifted.filter(|_| action == Action::Replace).map(|drift| drift.before()).unwrap_or_default();
    let facts = resource.facts_mut();
    facts.vanished = action == Action::Create && drifted.is_some_and(|drift| drift.after.is_none());
    (facts.order, facts.retained, facts.old_address) = (order, retained, change.previous_address.map(Into::into));
    let paths: Vec<Vec<Step>> =
        values.replace_paths.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
    facts.forcing = paths.into_iter().map(Path).collect();
    facts.route = match change.action_reason {
        "replace_because_tainted" => Some(Route::Taint),
        "replace_by_request" if facts.forcing.is_empty() => Some(Route::Flag),
        "replace_by_triggers" if facts.forcing.is_empty() => Some(Route::Trigger),
        _ => None,
    };
    Ok(resource)
}

/// A plan leaves out `lifecycle`. If one resource that exists only to trigger others changes in the module, it is the suspect.
fn guess_triggers(resources: &mut [Resource<'_>]) {
    let mut triggers: HashMap<String, Vec<String>> = HashMap::default();
    let changing = resources.iter().filter(|resource| matches!(resource.action, Action::Update | Action::Replace));
    for trigger in changing.filter(|resource| matches!(&*resource.type_name, "terraform_data" | "null_resource")) {
        triggers
            .entry(address::Address::parse(&trigger.address).module.into())
            .or_default()
            .push(trigger.address.to_string());
    }
    for resource in resources.iter_mut().filter(|resource| resource.facts().route == Some(Route::Trigger)) {
        let suspects = triggers.get(address::Address::parse(&resource.address).module).map(Vec::as_slice);
        if let Some([address]) = suspects {
            resource
                .facts_mut()
                .dependencies
                .push(Dependency { address: address.clone(), property: Some("replace_triggered_by".into()) });
        }
    }
}
