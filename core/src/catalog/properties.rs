//! What property names mean across all types.

use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use serde::Deserialize;

use crate::model::{Path, Resource, same_key};

/// The contents of `data/properties.toml`, which explains each field.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Properties {
    free_form: Vec<String>,
    labels: Vec<String>,
    namespaces: Vec<Path>,
    places: std::collections::BTreeMap<String, Vec<Path>>,
    secret_words: Vec<String>,
    #[serde(skip)]
    secret_finder: OnceLock<Option<AhoCorasick>>,
    secret_names: Vec<String>,
    deletion_protection: Vec<Path>,
    loss_notes: Vec<LossNote>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct LossNote {
    property: String,
    equals: String,
    says: String,
}

impl Properties {
    /// Whether the keys below this one are the user's own.
    pub fn is_free_form(&self, key: &str) -> bool {
        self.free_form.iter().chain(&self.labels).any(|known| same_key(known, key))
    }

    /// Whether the path leads through tags or labels.
    pub fn is_label(&self, path: &Path) -> bool {
        path.keys().any(|key| self.labels.iter().any(|known| same_key(known, key)))
    }

    /// The properties within which a name of this type is unique.
    pub fn scopes(&self, type_name: &str) -> impl Iterator<Item = &Path> {
        let places = self.places.iter().find(|(prefix, _)| type_name.starts_with(*prefix));
        self.namespaces.iter().chain(places.into_iter().flat_map(|(_, places)| places))
    }

    /// Whether a property is named like a secret.
    pub fn names_a_secret(&self, key: &str) -> bool {
        let folded: Vec<u8> =
            key.bytes().filter(|byte| !b"_-".contains(byte)).map(|byte| byte.to_ascii_lowercase()).collect();
        let words = self.secret_finder.get_or_init(|| AhoCorasick::new(&self.secret_words).ok());
        self.secret_names.iter().any(|name| name.as_bytes() == folded)
            || words.as_ref().is_none_or(|words| words.is_match(&folded))
    }

    /// The property that makes the cloud refuse to delete the old object.
    pub fn deletion_protection(&self, resource: &Resource<'_>) -> Option<&Path> {
        self.deletion_protection.iter().find(|path| resource.old_outputs.or(&resource.old_inputs).at(path).is_true())
    }

    /// Sentences on settings of the old object that change what is lost.
    pub fn loss_notes<'s>(&'s self, resource: &'s Resource<'_>) -> impl Iterator<Item = &'s str> {
        let old = resource.old_outputs.or(&resource.old_inputs);
        let applying = self
            .loss_notes
            .iter()
            .filter(|note| old.field(&note.property).scalar_text().as_ref() == Some(&note.equals));
        applying.map(|note| note.says.as_str())
    }
}
