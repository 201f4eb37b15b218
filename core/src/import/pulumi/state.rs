//! One resource as Pulumi stores it, in exports and in the steps of a preview.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::cause::same_object;
use crate::model::Raw;
use crate::model::{Action, Body, Dependency, Resource, Role, Urn, Value};
use crate::policy::{Standing, hooks};
use crate::report::Source;
use crate::{Error, ErrorCode, Result};

/// The stored state of a resource. The fields are Pulumi's own.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[expect(missing_docs, reason = "Pulumi documents them")]
pub struct State<'a> {
    #[serde(borrow)]
    pub urn: Cow<'a, str>,
    pub custom: bool,
    pub delete: bool,
    pub external: bool,
    pub taint: bool,
    pub pending_replacement: bool,
    pub retain_on_delete: bool,
    pub refresh_before_update: bool,
    #[serde(borrow)]
    pub id: Cow<'a, str>,
    #[serde(borrow, rename = "importID")]
    pub import_id: Cow<'a, str>,
    #[serde(borrow)]
    pub inputs: Option<Raw<'a>>,
    #[serde(borrow)]
    pub outputs: Option<Raw<'a>>,
    #[serde(borrow)]
    pub parent: Cow<'a, str>,
    #[serde(borrow)]
    pub provider: Cow<'a, str>,
    #[serde(borrow)]
    pub created: Cow<'a, str>,
    #[serde(borrow)]
    pub modified: Cow<'a, str>,
    #[serde(borrow)]
    pub source_position: Cow<'a, str>,
    #[serde(borrow)]
    pub view_of: Cow<'a, str>,
    #[serde(borrow)]
    pub deleted_with: Cow<'a, str>,
    pub dependencies: Option<Vec<String>>,
    pub property_dependencies: Option<BTreeMap<String, Option<Vec<String>>>>,
    pub replace_with: Option<Vec<String>>,
    pub replace_on_changes: Option<Vec<String>>,
    pub ignore_changes: Option<Vec<String>>,
    pub replacement_trigger: Value,
    pub resource_hooks: Option<BTreeMap<String, Vec<String>>>,
}

impl<'a> State<'a> {
    /// The resource with this as its old state, and nothing planned.
    pub fn to_resource(&self) -> Resource<'a> {
        let type_name = Urn::parse(&self.urn).map_or("", |urn| urn.type_name()).to_owned();
        let mut resource = Resource {
            old_inputs: Body::json(self.inputs),
            old_outputs: Body::json(self.outputs),
            ..Resource::new(self.urn.clone(), type_name)
        };
        if !self.custom || self.external {
            resource.role = Role::Abstract;
        }
        if self.delete {
            resource.action = Action::DeleteLeftover;
        }
        let given = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        let facts = resource.facts_mut();
        (facts.id, facts.created, facts.retained) = (given(&self.id), given(&self.created), self.retain_on_delete);
        facts.touched = facts.created.as_ref().map(|created| *created != self.modified);
        facts.provider = given(Urn::of_provider(&self.provider));
        facts.provider_versions[0] = self.default_provider_version();
        facts.imported = !self.import_id.is_empty();
        facts.dependencies = self.all_dependencies();
        facts.dependencies_by_property = self.property_dependencies.is_some();
        facts.source = self.source();
        resource
    }

    /// A copy that outlives the text it was read from, without its inputs and outputs.
    pub fn detached(self) -> State<'static> {
        let own = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
        State {
            urn: own(self.urn),
            custom: self.custom,
            delete: self.delete,
            external: self.external,
            taint: self.taint,
            pending_replacement: self.pending_replacement,
            retain_on_delete: self.retain_on_delete,
            refresh_before_update: self.refresh_before_update,
            id: own(self.id),
            import_id: own(self.import_id),
            inputs: None,
            outputs: None,
            parent: own(self.parent),
            provider: own(self.provider),
            created: own(self.created),
            modified: own(self.modified),
            source_position: own(self.source_position),
            view_of: own(self.view_of),
            deleted_with: own(self.deleted_with),
            dependencies: self.dependencies,
            property_dependencies: self.property_dependencies,
            replace_with: self.replace_with,
            replace_on_changes: self.replace_on_changes,
            ignore_changes: self.ignore_changes,
            replacement_trigger: self.replacement_trigger,
            resource_hooks: self.resource_hooks,
        }
    }

    pub(super) fn default_provider_version(&self) -> Option<String> {
        Urn::parse(Urn::of_provider(&self.provider))?.default_provider_version()
    }

    pub(super) fn all_dependencies(&self) -> Vec<Dependency> {
        let by_property = self.property_dependencies.iter().flatten().flat_map(|(property, addresses)| {
            addresses
                .iter()
                .flatten()
                .map(move |address| Dependency { address: address.clone(), property: Some(property.clone()) })
        });
        by_property
            .chain(
                self.dependencies
                    .iter()
                    .flatten()
                    .map(|address| Dependency { address: address.clone(), property: None }),
            )
            .collect()
    }

    /// Reads a position such as `project:///index.ts#35,12`. One inside an SDK is of no use.
    pub(super) fn source(&self) -> Option<Source> {
        let (file, place) = self.source_position.strip_prefix("project:///")?.rsplit_once('#')?;
        let is_library = file.contains("node_modules/") || file.contains("site-packages/");
        (!is_library).then_some(Source { file: file.replace("%20", " "), line: place.split(',').next()?.parse().ok()? })
    }

    /// How the guard's hooks in this state say that the resource stands.
    pub fn standing(&self) -> Option<Standing> {
        hooks::standing_in(self.resource_hooks.iter().flatten().flat_map(|(_, names)| names).map(String::as_str))
    }
}

#[derive(Deserialize)]
struct Export<'a> {
    #[serde(borrow, alias = "latest", deserialize_with = "Option::deserialize")]
    deployment: Option<Deployment<'a>>,
}

#[derive(Deserialize)]
struct Deployment<'a> {
    #[serde(borrow)]
    resources: Option<Vec<State<'a>>>,
}

/// The resources in the output of `pulumi stack export`.
pub fn read_export(text: &str) -> Result<Vec<State<'_>>> {
    let export: Export<'_> = serde_json::from_str(text).map_err(|error| {
        let error = Error::from_json("the state", &error);
        Error { message: format!("{} It must be the output of `pulumi stack export`.", error.message), ..error }
    })?;
    Ok(export.deployment.and_then(|deployment| deployment.resources).unwrap_or_default())
}

/// Adds what a plan leaves out: unchanged resources, dependencies, creation times and old values.
pub(super) fn merge<'a>(resources: &mut Vec<Resource<'a>>, states: Vec<State<'a>>) -> Result<()> {
    let stack_of = |address: &str| Urn::parse(address).map(|urn| (urn.project.to_owned(), urn.stack.to_owned()));
    if resources
        .first()
        .zip(states.first())
        .is_some_and(|(resource, state)| stack_of(&resource.address) != stack_of(&state.urn))
    {
        return Err(Error::new(ErrorCode::BadInput, "the state is of another stack than the plan."));
    }
    let key = |resource: &Resource<'_>| {
        (
            resource.facts().old_address.clone().unwrap_or_else(|| resource.address.to_string()),
            resource.action == Action::DeleteLeftover,
        )
    };
    let planned: HashMap<_, usize> = resources.iter().enumerate().map(|(at, resource)| (key(resource), at)).collect();
    for state in states {
        let mut stored = state.to_resource();
        let Some(resource) = planned.get(&key(&stored)).map(|&at| &mut resources[at]) else {
            resources.push(stored);
            continue;
        };
        if state.pending_replacement || stored.role == Role::Abstract {
            resource.role = Role::Abstract;
        }
        if !resource.old_outputs.is_present() {
            (resource.old_inputs, resource.old_outputs) = (stored.old_inputs.clone(), stored.old_outputs.clone());
        }
        let (facts, stored) = (resource.facts_mut(), std::mem::take(stored.facts_mut()));
        facts.id = facts.id.take().or(stored.id);
        facts.created = facts.created.take().or(stored.created);
        facts.touched = facts.touched.or(stored.touched);
        facts.source = facts.source.take().or(stored.source);
        facts.provider = facts.provider.take().or(stored.provider);
        facts.retained |= stored.retained;
        if facts.dependencies.is_empty() {
            (facts.dependencies, facts.dependencies_by_property) =
                (stored.dependencies, stored.dependencies_by_property);
        }
    }
    Ok(())
}

/// An export without the old copies that are the same object as their live resource, and how many those were.
pub fn drop_leftovers(text: &str) -> Result<(String, usize)> {
    let states = read_export(text)?;
    let live: HashMap<&str, &State<'_>> =
        states.iter().filter(|state| !state.delete).map(|state| (&*state.urn, state)).collect();
    let provider_of = |state: &State<'_>| {
        states.iter().find(|provider| state.provider == format!("{}::{}", provider.urn, provider.id))
    };
    let is_live = |state: &State<'_>| {
        let has_moved = provider_of(state).is_some_and(|provider| provider.delete);
        state.delete && !has_moved && live.get(&*state.urn).is_some_and(|live| same_object(&live.id, &state.id))
    };
    let dropped: Vec<bool> = states.iter().map(|state| state.delete && is_live(state)).collect();
    // Raw values, so that everything else is written back byte for byte.
    let mut export: BTreeMap<&str, &RawValue> = crate::import::parse(text)?;
    let mut deployment: BTreeMap<&str, &RawValue> =
        crate::import::parse(export.get("deployment").map_or("{}", |raw| raw.get()))?;
    let all: Vec<&RawValue> = crate::import::parse(deployment.get("resources").map_or("[]", |raw| raw.get()))?;
    let kept: Vec<&RawValue> =
        all.into_iter().zip(&dropped).filter(|(_, dropped)| !**dropped).map(|(raw, _)| raw).collect();
    let written = |error: serde_json::Error| Error::from_json("the state", &error);
    let kept = serde_json::value::to_raw_value(&kept).map_err(written)?;
    deployment.insert("resources", &kept);
    let deployment = serde_json::value::to_raw_value(&deployment).map_err(written)?;
    export.insert("deployment", &deployment);
    Ok((serde_json::to_string(&export).map_err(written)?, dropped.iter().filter(|dropped| **dropped).count()))
}
