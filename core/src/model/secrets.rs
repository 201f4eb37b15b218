//! Every secret string of a plan, so that one which reappears inside another value is hidden there too.

use std::borrow::Cow;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use foldhash::{HashMap, HashSet};

use super::{Plan, Resource, Role, Urn, Value};
use crate::catalog::Catalog;
use crate::parallel::in_runs;

/// A shorter secret is only hidden where it is the whole value: inside others it matches by chance.
const SHORTEST_EMBEDDED: usize = 4;
const FEWEST_RESOURCES: usize = 256;

/// The secrets of a plan.
#[derive(Debug, Default)]
pub struct Secrets {
    whole: HashSet<String>,
    embedded: Option<AhoCorasick>,
}

impl Secrets {
    /// Collects what is marked secret anywhere, and what is named like a secret in resources that change.
    pub fn of(plan: &Plan<'_>, catalog: &Catalog) -> Self {
        let mut whole = HashSet::default();
        plan.secrets.iter().for_each(|value| collect(value, true, catalog, &mut whole));
        whole.extend(
            in_runs(&plan.resources, FEWEST_RESOURCES, |resources| held_by(resources, catalog)).into_iter().flatten(),
        );
        let long = whole.iter().filter(|secret| secret.len() >= SHORTEST_EMBEDDED);
        let embedded = AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(long).ok();
        Self { whole, embedded }
    }

    /// Whether any part of `text` is a secret. If the secrets were too many to index, everything is.
    pub fn appear_in(&self, text: &str) -> bool {
        !self.whole.is_empty()
            && (self.whole.contains(text) || self.embedded.as_ref().is_none_or(|finder| finder.is_match(text)))
    }

    /// Whether any part of a value is secret, marked or not.
    pub fn taint(&self, value: &Value) -> bool {
        value.has_secret() || value.any(&|inner| matches!(inner, Value::String(text) if self.appear_in(text)))
    }

    /// The text, or a placeholder if any part of it is a secret.
    pub fn hide<'t>(&self, text: &'t str) -> Cow<'t, str> {
        Cow::Borrowed(if self.appear_in(text) { "[secret]" } else { text })
    }
}

fn held_by(resources: &[Resource<'_>], catalog: &Catalog) -> HashSet<String> {
    let mut found = HashSet::default();
    let mut is_secret_name: HashMap<&str, bool> = HashMap::default();
    for resource in resources {
        let mut secret_keys: Vec<String> = Vec::new();
        if resource.role == Role::Provider {
            let package = resource.type_name.trim_start_matches(Urn::PROVIDER_PREFIX);
            secret_keys.extend(catalog.provider(package).iter().flat_map(|spec| spec.credentials.clone()));
        } else if resource.is_destroyed() {
            secret_keys.extend(catalog.type_spec(&resource.type_name).secrets.iter().cloned());
        }
        for body in [&resource.old_inputs, &resource.old_outputs, &resource.new_inputs, &resource.facts().declared] {
            body.marked_secrets().iter().for_each(|value| collect(value, false, catalog, &mut found));
            if resource.is_destroyed() || resource.role == Role::Provider {
                let named = body.keys().into_iter().filter(|key| {
                    *is_secret_name.entry(key).or_insert_with(|| catalog.properties().names_a_secret(key))
                });
                let values = named.map(|key| body.field(key)).chain(secret_keys.iter().map(|key| body.field(key)));
                values.for_each(|value| collect(&value, true, catalog, &mut found));
            }
        }
    }
    found
}

fn collect(value: &Value, secret: bool, catalog: &Catalog, found: &mut HashSet<String>) {
    match value {
        Value::Secret(inner) => collect(inner, true, catalog, found),
        Value::String(text) if secret && !text.is_empty() => drop(found.insert(text.clone())),
        Value::List(items) => items.iter().for_each(|item| collect(item, secret, catalog, found)),
        Value::Map(map) => {
            for (key, item) in map {
                let named = item.as_str().is_some() && catalog.properties().names_a_secret(key);
                collect(item, secret || named, catalog, found);
            }
        }
        _ => {}
    }
}
