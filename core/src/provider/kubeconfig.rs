//! Finds the server and the default namespace that a Kubernetes provider would use.

use serde::Deserialize;

use super::target::{Reading, field, of_value};
use super::{Surroundings, spelling};
use crate::catalog::{Comparison, TargetSpec};
use crate::model::Value;

/// Typed, so that YAML's `no` and `0123` stay names, and users with their credentials are never read.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Kubeconfig {
    current_context: Option<String>,
    clusters: Option<Vec<Entry>>,
    contexts: Option<Vec<Entry>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    name: String,
    #[serde(alias = "cluster", alias = "context")]
    body: EntryBody,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct EntryBody {
    server: Option<String>,
    cluster: Option<String>,
    namespace: Option<String>,
}

pub(super) fn read(spec: &TargetSpec, config: &Value, surroundings: &dyn Surroundings) -> Reading {
    let wants_namespace = spec.compare == Comparison::KubeNamespace;
    let namespace = field(config, "namespace");
    if wants_namespace && !namespace.is_unset() {
        return of_value(spec, &namespace);
    }
    let [source, context, cluster] = ["kubeconfig", "context", "cluster"].map(|key| field(config, key));
    if [&source, &context, &cluster].iter().any(|value| value.has_unknown()) {
        return Reading::Unknown;
    }
    let (files, ambient) = match load(spec, &source, surroundings) {
        Ok((files, _)) if files.is_empty() => return Reading::Absent,
        Ok(loaded) => loaded,
        Err(why) => return Reading::Unreadable(why),
    };
    let chosen = |value: &Value| value.scalar_text().filter(|name| !name.is_empty());
    let context_name = chosen(&context)
        .or_else(|| files.iter().find_map(|file| file.current_context.clone().filter(|name| !name.is_empty())));
    let active = find(files.iter().map(|file| &file.contexts), context_name);
    if wants_namespace {
        let namespace = active.and_then(|context| context.namespace.clone()).filter(|name| !name.is_empty());
        return Reading::Known { value: namespace.unwrap_or_else(|| "default".into()), secret: false, ambient };
    }
    let cluster_name = chosen(&cluster).or_else(|| active?.cluster.clone());
    let server =
        find(files.iter().map(|file| &file.clusters), cluster_name).and_then(|cluster| cluster.server.as_deref());
    match server.and_then(|server| spelling::canonical(spec.compare, server)) {
        Some(value) => Reading::known(spec, value, source.has_secret(), ambient),
        None if source.is_unset() && context.is_unset() => Reading::Absent,
        None => Reading::Unreadable("The kubeconfig has no server for the chosen context.".into()),
    }
}

fn find<'a>(lists: impl Iterator<Item = &'a Option<Vec<Entry>>>, name: Option<String>) -> Option<&'a EntryBody> {
    lists.flatten().flatten().find(|entry| Some(&entry.name) == name.as_ref()).map(|entry| &entry.body)
}

/// The kubeconfigs in force, of which the first to name something wins, and whether they came from files.
fn load(spec: &TargetSpec, source: &Value, surroundings: &dyn Surroundings) -> Result<(Vec<Kubeconfig>, bool), String> {
    let given = match source.revealed() {
        Value::Masked => return Err("The kubeconfig is an encrypted or masked secret.".into()),
        Value::Map(_) => return Ok((vec![parse(&source.revealed_json().to_string())?], false)),
        _ => source.as_str().filter(|text| !text.is_empty()),
    };
    if let Some(contents) =
        given.filter(|text| text.trim_end().contains('\n') || text.contains(": ") || text.starts_with('{'))
    {
        return Ok((vec![parse(contents)?], false));
    }
    let from_env = || spec.env.iter().find_map(|name| surroundings.variable(name)).filter(|paths| !paths.is_empty());
    let paths = given.map(str::to_owned).or_else(from_env).unwrap_or_else(|| "~/.kube/config".into());
    let texts: Vec<String> =
        std::env::split_paths(&paths).filter_map(|path| surroundings.file(path.to_str()?)).collect();
    if texts.is_empty() && given.is_some() {
        return Err("The kubeconfig is neither a file that exists nor the contents of one.".into());
    }
    Ok((texts.iter().filter(|text| !text.trim().is_empty()).map(|text| parse(text)).collect::<Result<_, _>>()?, true))
}

fn parse(text: &str) -> Result<Kubeconfig, String> {
    serde_saphyr::from_str(text).map_err(|error| format!("The kubeconfig cannot be parsed at {}.", place(&error)))
}

/// The parser's own message can quote a token, so only its position is used.
pub(super) fn place(error: &serde_saphyr::Error) -> String {
    let (line, column) = error.location().map_or((1, 1), |place| (place.line(), place.column()));
    format!("line {line}, column {column}")
}
