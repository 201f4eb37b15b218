//! What the catalogue says about one resource type.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::model::{Body, Path, Resource, Value};

/// A property under one or more names: `name|alarmName`. A trailing `?` says that it may be left out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(from = "String")]
pub struct Property {
    /// Its names, where Pulumi and Terraform differ.
    pub paths: Vec<Path>,
    /// Leaving it out means a default, not a generated value.
    pub optional: bool,
}

impl From<String> for Property {
    fn from(text: String) -> Self {
        Self { paths: text.trim_end_matches('?').split('|').map(Path::parse).collect(), optional: text.ends_with('?') }
    }
}

impl Property {
    /// The first of its names that `read` gives a value for.
    pub fn find(&self, read: impl Fn(&Path) -> Value) -> Option<(&Path, Value)> {
        self.paths.iter().map(|path| (path, read(path))).find(|(_, value)| !value.is_unset())
    }
}

/// A catalogue entry. A field that is left out keeps what a more general entry says.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TypeSpec {
    /// The name that it is listed under.
    #[serde(skip)]
    pub token: String,
    /// Its Terraform names.
    pub terraform: Vec<String>,
    /// Its former Pulumi tokens.
    pub aliases: Vec<String>,
    /// What is lost with it. A type that has this is stateful.
    pub loses: Option<String>,
    /// The values that an object must have to be stateful.
    pub loses_when: BTreeMap<Path, String>,
    /// It is built to be replaced.
    pub disposable: Option<bool>,
    /// It is a way to log in, so replacing it does not move a provider that uses it.
    pub credential: Option<bool>,
    /// The properties that name the object. An empty list says that the cloud assigns the id.
    pub identity: Option<Vec<Property>>,
    /// The cloud ignores case in those properties.
    pub caseless: bool,
    /// Creating it over an existing object succeeds.
    pub overwrites: Option<bool>,
    /// The same, if this property of the resource is true.
    pub overwrites_when: Option<String>,
    /// The same, below this version of the provider.
    pub overwrites_before: Option<String>,
    /// The same, if this key of the provider's config is true.
    pub overwrites_with: Option<String>,
    /// It dies with the object of the given type that the given property names.
    pub owners: BTreeMap<Property, String>,
    /// It is a Kubernetes CRD: objects of the kind that it defines die with it.
    pub defines_kind: bool,
    /// Properties that are secret even where they are not marked.
    pub secrets: Vec<String>,
}

impl TypeSpec {
    pub(super) fn overlay(&mut self, other: &Self) {
        macro_rules! take_if_set {
            ($($field:ident),*) => { $(if other.$field.is_some() { self.$field.clone_from(&other.$field); })* };
        }
        take_if_set!(
            loses,
            disposable,
            credential,
            identity,
            overwrites,
            overwrites_when,
            overwrites_before,
            overwrites_with
        );
        if other.disposable == Some(true) && other.loses.is_none() {
            self.loses = None;
        }
        self.terraform.extend_from_slice(&other.terraform);
        self.secrets.extend_from_slice(&other.secrets);
        self.loses_when.extend(other.loses_when.clone());
        self.owners.extend(other.owners.clone());
        self.caseless |= other.caseless;
        self.defines_kind |= other.defines_kind;
    }

    /// What is lost with this object, if it is stateful.
    pub fn loss(&self, resource: &Resource<'_>) -> Option<&str> {
        let holds = |body: &Body<'_>| {
            self.loses_when.iter().all(|(path, wanted)| match body.at(path) {
                Value::Unknown | Value::Masked => true,
                value => value.scalar_text().as_ref() == Some(wanted),
            })
        };
        let bodies = [&resource.old_outputs, &resource.old_inputs, resource.declared()];
        let mut known = bodies.into_iter().filter(|body| body.is_present()).peekable();
        self.loses.as_deref().filter(|_| known.peek().is_none() || known.any(holds))
    }

    /// Whether this object is built to be replaced.
    pub fn is_disposable(&self, resource: &Resource<'_>) -> bool {
        self.disposable == Some(true) && self.loss(resource).is_none()
    }

    /// Whether creating this object over an existing one succeeds. An unknown provider version may.
    pub fn create_overwrites(&self, resource: &Resource<'_>) -> bool {
        let facts = resource.facts();
        let version = facts.provider_versions[1].as_deref();
        self.overwrites.unwrap_or_else(|| {
            self.overwrites_when.as_ref().is_some_and(|key| resource.declared().field(key).is_true())
                || self.overwrites_with.as_ref().is_some_and(|key| facts.provider_config.field(key).is_true())
                || self.overwrites_before.as_ref().is_some_and(|fixed| {
                    version.is_none_or(|version| version_numbers(version) < version_numbers(fixed))
                })
        })
    }
}

/// A version as numbers, for comparing.
pub fn version_numbers(version: &str) -> Vec<u32> {
    version.trim_start_matches('v').split(['.', '-', '+']).map_while(|number| number.parse().ok()).collect()
}
