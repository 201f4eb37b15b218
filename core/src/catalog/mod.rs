//! What is known about resource types and providers. The knowledge itself is in `data/`.

mod properties;
mod provider;
mod types;

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use foldhash::HashMap;
use serde::Deserialize;

pub use properties::Properties;
pub use provider::{Comparison, ProviderSpec, TargetSpec};
pub use types::{Property, TypeSpec, version_numbers};

use crate::model::snake_case;
use crate::pattern::wildcard_match;
use crate::report::CauseKind;

/// Each file is parsed only when a type with one of its prefixes is asked for.
const TYPE_FILES: [(&[&str], &str); 8] = [
    (&["aws:", "aws_"], include_str!("../../data/types/aws.toml")),
    (&["aws-native:"], include_str!("../../data/types/aws-native.toml")),
    (&["gcp:", "google_"], include_str!("../../data/types/gcp.toml")),
    (&["azure:", "azurerm_"], include_str!("../../data/types/azure.toml")),
    (&["azure-native:"], include_str!("../../data/types/azure-native.toml")),
    (&["kubernetes", "helm_"], include_str!("../../data/types/kubernetes.toml")),
    (&[""], include_str!("../../data/types/services.toml")),
    (&[""], include_str!("../../data/types/utilities.toml")),
];

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Entries {
    types: BTreeMap<String, TypeSpec>,
    providers: BTreeMap<String, ProviderSpec>,
}

#[expect(clippy::expect_used, reason = "the data is compiled in, and a test parses all of it")]
fn parse_built_in<T: serde::de::DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).expect("the built-in catalogue is valid")
}

fn built_in_types(type_name: Option<&str>) -> impl Iterator<Item = &'static Entries> {
    static PARSED: [std::sync::OnceLock<Entries>; TYPE_FILES.len()] =
        [const { std::sync::OnceLock::new() }; TYPE_FILES.len()];
    let wanted =
        move |prefixes: &[&str]| type_name.is_none_or(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)));
    let files = TYPE_FILES.iter().zip(&PARSED).filter(move |((prefixes, _), _)| wanted(prefixes));
    files.map(|((_, text), parsed)| parsed.get_or_init(|| parse_built_in(text)))
}

static PROVIDERS: LazyLock<Entries> = LazyLock::new(|| parse_built_in(include_str!("../../data/providers.toml")));
static PROPERTIES: LazyLock<Properties> = LazyLock::new(|| parse_built_in(include_str!("../../data/properties.toml")));

/// What each kind of cause means and how to avoid it.
pub fn causes() -> &'static BTreeMap<CauseKind, String> {
    static CAUSES: LazyLock<BTreeMap<CauseKind, String>> =
        LazyLock::new(|| parse_built_in(include_str!("../../data/causes.toml")));
    &CAUSES
}

/// The built-in catalogue and the user's additions.
#[derive(Debug, Default)]
pub struct Catalog {
    user: Entries,
    resolved: RwLock<HashMap<String, Arc<TypeSpec>>>,
}

impl Catalog {
    pub(crate) fn with(types: BTreeMap<String, TypeSpec>, mut providers: BTreeMap<String, ProviderSpec>) -> Self {
        for (package, spec) in &mut providers {
            if let Some(built_in) = PROVIDERS.providers.get(package) {
                spec.inherit(built_in);
            }
        }
        Self { user: Entries { types, providers }, resolved: RwLock::default() }
    }

    /// All that is known about a type, under its Pulumi, Terraform or bridged name.
    pub fn type_spec(&self, type_name: &str) -> Arc<TypeSpec> {
        if let Some(spec) = self.resolved.read().unwrap_or_else(PoisonError::into_inner).get(type_name) {
            return spec.clone();
        }
        let spec = Arc::new(self.resolve(type_name));
        self.resolved.write().unwrap_or_else(PoisonError::into_inner).insert(type_name.into(), spec.clone());
        spec
    }

    /// Lays wildcard entries, then exact ones, then the user's over each other.
    fn resolve(&self, type_name: &str) -> TypeSpec {
        let names = spellings(type_name);
        let mut merged = TypeSpec { token: type_name.into(), ..TypeSpec::default() };
        let built_in: Vec<&Entries> = names.iter().flat_map(|name| built_in_types(Some(name))).collect();
        for layer in [built_in, vec![&self.user]] {
            let entries = || layer.iter().flat_map(|entries| &entries.types);
            for (_, spec) in
                entries().filter(|(key, _)| key.contains('*') && names.iter().any(|name| wildcard_match(key, name)))
            {
                merged.overlay(spec);
            }
            let token = merged.token.clone();
            let exact = entries().find(|(key, spec)| {
                **key == token
                    || short_type(key) == type_name
                    || [*key].into_iter().chain(&spec.terraform).chain(&spec.aliases).any(|known| names.contains(known))
            });
            if let Some((key, spec)) = exact
                .or_else(|| entries().find(|(key, _)| **key == short_type(&token) || merged.terraform.contains(key)))
            {
                merged.overlay(spec);
                if merged.token == type_name {
                    merged.token.clone_from(key);
                }
            }
        }
        merged
    }

    /// Every entry for a type, by its Pulumi token.
    pub fn types(&self) -> impl Iterator<Item = (&String, &TypeSpec)> {
        built_in_types(None).map(|entries| &entries.types).chain([&self.user.types]).flatten()
    }

    /// What the config keys of a provider mean, by its Pulumi or Terraform name.
    pub fn provider(&self, package: &str) -> Option<&ProviderSpec> {
        self.providers()
            .find(|(name, spec)| *name == package || spec.terraform.iter().any(|name| name == package))
            .map(|(_, spec)| spec)
    }

    /// Every provider, the user's first.
    pub fn providers(&self) -> impl Iterator<Item = (&String, &ProviderSpec)> {
        self.user.providers.iter().chain(&PROVIDERS.providers)
    }

    /// What property names mean across types.
    pub fn properties(&self) -> &'static Properties {
        &PROPERTIES
    }
}

/// The names under which a type may be listed.
fn spellings(type_name: &str) -> Vec<String> {
    let mut names = vec![type_name.to_owned()];
    let mut parts = type_name.splitn(3, ':');
    if let (Some(package), Some(module), Some(name)) = (parts.next(), parts.next(), parts.next()) {
        match module.split_once('/') {
            // A bridged Terraform provider: `aws:index/dynamodbTable:DynamodbTable`.
            Some(("index", resource)) => names.push(format!("{package}_{}", snake_case(resource))),
            // A dated API version: `azure-native:storage/v20230101:StorageAccount`.
            Some((module, version)) if version.starts_with("v20") => names.push(format!("{package}:{module}:{name}")),
            _ => {}
        }
    }
    names
}

/// A type as Pulumi's CLI shows it: `aws:rds/instance:Instance` becomes `aws:rds:Instance`.
pub fn short_type(type_name: &str) -> std::borrow::Cow<'_, str> {
    let shortened = type_name.rsplit_once(':').and_then(|(head, name)| {
        let (module, file) = head.rsplit_once('/')?;
        file.eq_ignore_ascii_case(name).then(|| format!("{module}:{name}"))
    });
    shortened.map_or(type_name.into(), Into::into)
}
