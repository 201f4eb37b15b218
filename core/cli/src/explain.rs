//! `replaceguard explain`: what the catalogue knows.

use replaceguard_core::catalog::{Catalog, Property, ProviderSpec, TypeSpec, causes};
use replaceguard_core::pattern::nearest;
use replaceguard_core::render::plain;
use replaceguard_core::{Error, ErrorCode, Result};
use replaceguard_host::{Machine, load_policy};

pub(crate) fn explain(topic: Option<&str>) -> Result<String> {
    let mut kinds = causes().iter().map(|(kind, text)| (kind.name(), format!("{}\n  {text}\n", kind.name())));
    let Some(topic) = topic else { return Ok(kinds.map(|(_, text)| text).collect()) };
    if let Some((_, text)) = kinds.find(|(name, _)| *name == topic.replace(['_', ' '], "-")) {
        return Ok(text);
    }
    let catalog = load_policy(&Machine::current(), None)?.settings.catalog();
    let lines = match catalog.provider(topic) {
        Some(spec) => provider(spec),
        None => Some(resource_type(&catalog.type_spec(topic)))
            .filter(|lines| !lines.is_empty())
            .ok_or_else(|| unknown(topic, &catalog))?,
    };
    Ok([topic.to_owned()]
        .into_iter()
        .chain(lines.into_iter().map(|line| format!("  {line}")))
        .map(|line| plain(&line) + "\n")
        .collect())
}

fn unknown(topic: &str, catalog: &Catalog) -> Error {
    let kinds: Vec<String> = causes().keys().map(|kind| kind.name()).collect();
    let types = catalog.types().flat_map(|(token, spec)| spec.terraform.iter().chain([token]));
    let nearest = nearest(topic, types.chain(&kinds).map(String::as_str)).unwrap_or_default();
    let message = format!(
        "the catalogue does not know \"{}\". An unknown type is guarded. The nearest entry is {nearest}.",
        plain(topic)
    );
    Error::new(ErrorCode::Misuse, message)
}

fn names(property: &Property) -> String {
    property.paths.iter().map(ToString::to_string).collect::<Vec<_>>().join(" or ")
}

fn resource_type(spec: &TypeSpec) -> Vec<String> {
    let condition: String = spec.loses_when.iter().map(|(path, value)| format!(", if {path} is {value}")).collect();
    let identity = spec.identity.as_ref().map(|properties| match properties.as_slice() {
        [] => "The cloud assigns its id, so a new one can be created first.".to_owned(),
        properties => format!("Identified by {}.", properties.iter().map(names).collect::<Vec<_>>().join(", ")),
    });
    let overwrites = match (spec.overwrites, &spec.overwrites_when, &spec.overwrites_before) {
        (Some(true), ..) => Some(String::new()),
        (None, Some(property), _) => Some(format!(" if {property} is true")),
        (None, _, Some(version)) => Some(format!(" before provider version {version}")),
        _ => None,
    };
    let facts = [
        (!spec.terraform.is_empty()).then(|| format!("Known as {} and {}.", spec.token, spec.terraform.join(", "))),
        spec.loses.as_ref().map(|loss| format!("Stateful{condition}: a replacement loses {loss}.")),
        (spec.disposable == Some(true)).then(|| "Built to be replaced, so only guarded by name or pattern.".into()),
        identity,
        overwrites.map(|condition| format!("A create overwrites an object of the same identity{condition}.")),
    ];
    let owners = spec.owners.iter().map(|(link, owner)| format!("Dies with the {owner} that {} names.", names(link)));
    facts.into_iter().flatten().chain(owners).collect()
}

fn provider(spec: &ProviderSpec) -> Vec<String> {
    let targets = spec.targets.iter().map(|(name, target)| {
        let sources = target.keys.iter().cloned().chain(target.env.iter().map(|variable| format!("${variable}")));
        format!("target {name}: {}", sources.collect::<Vec<_>>().join(", "))
    });
    let lists = [("credentials", &spec.credentials), ("selectors", &spec.selectors)];
    let lists = lists
        .into_iter()
        .filter(|(_, keys)| !keys.is_empty())
        .map(|(label, keys)| format!("{label}: {}", keys.join(", ")));
    targets.chain(lists).chain(["Every other key is behaviour.".into()]).collect()
}
