//! Whether the new object of a replacement is, to the cloud, the same as the old one.

use crate::catalog::{Catalog, Property, TypeSpec};
use crate::model::{Language, Path, Resource, Value};

/// How the identity of a new object compares with that of an old one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    /// Both have the same fixed name, so they cannot exist side by side.
    Same,
    /// The program gives the new one another fixed name.
    Renamed,
    /// The name stays, but may not be what makes it unique: it moves to another region or parent, or the type is unknown.
    Namesake,
    /// The new one gets a generated name or id, or lives in another system.
    Fresh,
    /// The name is not known yet.
    Pending,
    /// Nothing says what identifies this type.
    Unclear,
}

/// The properties that identify the old object: from the catalogue, else the inputs that its id is made of.
pub(crate) fn identifying(old: &Resource<'_>, spec: &TypeSpec) -> Option<Vec<Property>> {
    // A version of the provider may name the property otherwise than the catalogue does.
    if spec
        .identity
        .iter()
        .flatten()
        .any(|property| !property.optional && property.find(|path| old.old_value(path)).is_some())
    {
        return spec.identity.clone();
    }
    let id = old.id().unwrap_or_default();
    let names_it = |key: &&str| {
        let value = old.old().field(key);
        *key != "id"
            && value
                .as_str()
                .is_some_and(|text| !text.is_empty() && (id == text || id.rsplit(['/', ':']).next() == Some(text)))
    };
    let found: Vec<Property> = old
        .old()
        .keys()
        .into_iter()
        .filter(names_it)
        .map(|key| Property { paths: vec![Path::key(key)], optional: false })
        .collect();
    (!found.is_empty()).then_some(found).or_else(|| spec.identity.clone())
}

/// Compares the object that `new` would create with the one that `old` has. They are one resource in a replacement.
pub fn identity(old: &Resource<'_>, new: &Resource<'_>, language: Language, catalog: &Catalog) -> Identity {
    let spec = catalog.type_spec(&new.type_name);
    if new.facts().changes_system {
        return Identity::Fresh;
    }
    let Some(required) = identifying(old, &spec) else {
        let name = new.declared().field("name");
        return if !name.is_unset() && old.old_value(&Path::key("name")).same_as(&name) {
            Identity::Namesake
        } else {
            Identity::Unclear
        };
    };
    if required.is_empty() || !new.declared().is_present() {
        return if required.is_empty() { Identity::Fresh } else { Identity::Unclear };
    }
    let scopes =
        catalog.properties().scopes(&new.type_name).map(|path| Property { paths: vec![path.clone()], optional: true });
    let owners = spec.owners.keys().map(|link| Property { optional: true, ..link.clone() });
    let mut outcomes = Vec::new();
    let named = required.len();
    for (position, property) in required.into_iter().chain(scopes).chain(owners).enumerate() {
        // In Terraform an unknown that refers to nothing is a value that the provider will choose.
        let is_chosen = |path: &Path, value: &Value| {
            language == Language::Terraform
                && value.has_unknown()
                && !new.facts().dependencies.iter().any(|dependency| {
                    dependency.property.as_deref().is_some_and(|key| crate::model::same_key(key, path.top()))
                })
        };
        outcomes.push(
            match property.find(|path| new.declared().at(path)).filter(|(path, value)| !is_chosen(path, value)) {
                None if property.optional => continue,
                None => Identity::Fresh,
                Some((_, value)) if value.any(&|part| matches!(part, Value::Unknown | Value::Masked)) => {
                    Identity::Pending
                }
                Some((path, value)) => match old.old_value(path) {
                    was if was.is_unset() && property.optional => continue,
                    was if crate::cause::is_respelling(&was, &value) && (property.optional || spec.caseless) => {
                        Identity::Same
                    }
                    was if was.same_as(&value) => Identity::Same,
                    _ if position >= named => Identity::Namesake,
                    _ => Identity::Renamed,
                },
            },
        );
    }
    [Identity::Fresh, Identity::Renamed, Identity::Pending, Identity::Namesake]
        .into_iter()
        .find(|outcome| outcomes.contains(outcome))
        .unwrap_or(Identity::Same)
}

/// The values of the required identifying properties, as one key. `None` if one is missing or unknown.
pub(crate) fn fixed_name(spec: &TypeSpec, read: impl Fn(&Path) -> Value) -> Option<String> {
    let required = spec.identity.iter().flatten().filter(|property| !property.optional);
    let parts = required.map(|property| property.find(&read)?.1.scalar_text()).collect::<Option<Vec<_>>>()?;
    (!parts.is_empty()).then(|| parts.join("/"))
}
