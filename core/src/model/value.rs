//! Property values, with secrets and unknowns as values of their own.

use std::collections::BTreeMap;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use super::{Path, Step};

/// The key that marks a map as one of Pulumi's special values.
pub const SIGNATURE_KEY: &str = "4dabf18193072939515e22adb298388d";
/// The signature of a secret.
pub const SECRET_SIGNATURE: &str = "1b47061264138c4ac30d75fd1eb44270";
/// The string that stands for an unknown value.
pub const UNKNOWN_MARKER: &str = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
/// The signature of a value that carries its dependencies.
pub const OUTPUT_SIGNATURE: &str = "d0e6a833031e9bbcd3f4e8bde6ca49a4";
/// Over gRPC, each type has an unknown marker of its own.
const TYPED_UNKNOWN_MARKERS: [&str; 6] = [
    "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
    "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
    "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
    "030794c1-ac77-496b-92df-f27374a8bd58",
    "e48ece36-62e2-4504-bad9-02848725956a",
    "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
];

/// The properties of an object.
pub type Map = BTreeMap<String, Value>;

/// A property value.
#[derive(Clone, Default, PartialEq)]
pub enum Value {
    /// Null, or not set.
    #[default]
    Null,
    /// A boolean.
    Bool(bool),
    /// A number.
    Number(f64),
    /// A string.
    String(String),
    /// A list.
    List(Vec<Value>),
    /// An object.
    Map(Map),
    /// A value that must never be shown.
    Secret(Box<Value>),
    /// A secret that the input masks or encrypts.
    Masked,
    /// Not known until the real run.
    Unknown,
}

impl std::fmt::Debug for Value {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Value(..)")
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::String(text.into())
    }
}

impl Value {
    /// A string, or the unknown or masked value that it stands for.
    pub fn from_marked_string(text: String) -> Self {
        match text.as_str() {
            "[secret]" => Self::Masked,
            marker if marker == UNKNOWN_MARKER || TYPED_UNKNOWN_MARKERS.contains(&marker) => Self::Unknown,
            _ => Self::String(text),
        }
    }

    /// A map, or the secret or output value that it wraps.
    pub fn from_marked_map(mut map: Map) -> Self {
        match map.get(SIGNATURE_KEY).and_then(Self::as_str) {
            Some(SECRET_SIGNATURE) => {
                let plaintext =
                    map.get("plaintext").and_then(Self::as_str).and_then(|json| serde_json::from_str(json).ok());
                plaintext.or_else(|| map.remove("value")).map_or(Self::Masked, Self::into_secret)
            }
            Some(OUTPUT_SIGNATURE) => {
                let value = map.remove("value").unwrap_or(Self::Unknown);
                if map.get("secret") == Some(&Self::Bool(true)) { value.into_secret() } else { value }
            }
            _ => Self::Map(map),
        }
    }

    /// The same value, marked secret.
    pub fn into_secret(self) -> Self {
        match self {
            Self::Secret(_) | Self::Masked => self,
            plain => Self::Secret(Box::new(plain)),
        }
    }

    /// The value inside a secret, or the value itself.
    pub fn revealed(&self) -> &Self {
        match self {
            Self::Secret(inner) => inner.revealed(),
            plain => plain,
        }
    }

    /// The string, secret or not.
    pub fn as_str(&self) -> Option<&str> {
        match self.revealed() {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    /// The object, secret or not.
    pub fn as_map(&self) -> Option<&Map> {
        match self.revealed() {
            Self::Map(map) => Some(map),
            _ => None,
        }
    }

    /// A string, number or boolean as text, secret or not.
    pub fn scalar_text(&self) -> Option<String> {
        match self.revealed() {
            Self::String(text) => Some(text.clone()),
            Self::Number(number) => Some(number.to_string()),
            Self::Bool(flag) => Some(flag.to_string()),
            _ => None,
        }
    }

    /// The value as JSON, with its secrets in clear. Callers must not let it reach any output.
    pub(crate) fn revealed_json(&self) -> serde_json::Value {
        match self.revealed() {
            Self::Bool(flag) => (*flag).into(),
            Self::Number(number) if number.fract() == 0.0 && number.abs() < 9e15 => (*number as i64).into(),
            Self::Number(number) => (*number).into(),
            Self::String(text) => text.as_str().into(),
            Self::List(items) => items.iter().map(Self::revealed_json).collect(),
            Self::Map(map) => {
                let set = map.iter().filter(|(key, value)| !is_bookkeeping(key) && **value != Self::Null);
                set.map(|(key, value)| (key.clone(), value.revealed_json())).collect()
            }
            _ => serde_json::Value::Null,
        }
    }

    /// Whether this is `true`, which provider configs spell as a string.
    pub fn is_true(&self) -> bool {
        self.scalar_text().is_some_and(|text| text == "true")
    }

    /// Whether `test` holds for this value or any inside it.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self)
            || match self {
                Self::List(items) => items.iter().any(|item| item.any(test)),
                Self::Map(map) => map.values().any(|item| item.any(test)),
                Self::Secret(inner) => inner.any(test),
                _ => false,
            }
    }

    /// Whether any part is unknown.
    pub fn has_unknown(&self) -> bool {
        self.any(&|value| matches!(value, Self::Unknown))
    }

    /// Whether any part is secret.
    pub fn has_secret(&self) -> bool {
        self.any(&|value| matches!(value, Self::Secret(_) | Self::Masked))
    }

    /// Whether it is null, or an empty string, list or object. Providers use these for "not set" interchangeably.
    pub fn is_unset(&self) -> bool {
        match self.revealed() {
            Self::Null => true,
            Self::String(text) => text.is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Map(map) => map.iter().all(|(key, value)| is_bookkeeping(key) || value.is_unset()),
            _ => false,
        }
    }

    /// The value one step down. What lies inside a secret is secret, and what lies inside an unknown is unknown.
    pub fn child(&self, step: &Step) -> Self {
        match (self, step) {
            (Self::Secret(inner), _) => match inner.child(step) {
                Self::Null => Self::Null,
                found => found.into_secret(),
            },
            (Self::Masked | Self::Unknown, _) => self.clone(),
            (Self::List(items), Step::Index(index)) => items.get(*index).cloned().unwrap_or_default(),
            // Terraform writes a single block as a list, and of chained AWS roles the last one counts.
            (Self::List(items), Step::Key(_)) => items.last().map(|item| item.child(step)).unwrap_or_default(),
            (Self::Map(map), Step::Key(key)) => {
                map.get(key).or_else(|| map.get(&super::path::snake_case(key))).cloned().unwrap_or_default()
            }
            _ => Self::Null,
        }
    }

    /// The value at the end of `steps`.
    pub fn at(self, steps: &[Step]) -> Self {
        steps.iter().fold(self, |value, step| value.child(step))
    }

    /// Puts `value` at the end of `steps`. Null removes what is there.
    pub fn set(&mut self, steps: &[Step], value: Self) {
        let Some((step, rest)) = steps.split_first() else { return *self = value };
        let removing = rest.is_empty() && value == Self::Null;
        match (&mut *self, step) {
            (Self::Secret(inner), _) => inner.set(steps, value),
            (Self::Map(map), Step::Key(key)) if removing => drop(map.remove(key)),
            (Self::Map(map), Step::Key(key)) => map.entry(key.clone()).or_default().set(rest, value),
            (Self::List(items), Step::Index(index)) => {
                items.get_mut(*index).into_iter().for_each(|item| item.set(rest, value.clone()))
            }
            (Self::Null, Step::Key(_)) if value != Self::Null => {
                *self = Self::Map(Map::new());
                self.set(steps, value);
            }
            _ => {}
        }
    }

    /// Whether both mean the same, whatever their secretness, bookkeeping keys and ways of saying "not set".
    pub fn same_as(&self, other: &Self) -> bool {
        self.differences(other, &Path::default()).is_empty()
    }

    /// The deepest paths below `base` at which the two differ. A list that grew, shrank or was reordered differs as a whole.
    pub fn differences(&self, other: &Self, base: &Path) -> Vec<Path> {
        let mut found = Vec::new();
        collect_differences(self, other, &mut base.clone(), &mut found);
        found
    }
}

/// Whether a key is an engine's or a provider's own note, such as `__defaults`.
pub(crate) fn is_bookkeeping(key: &str) -> bool {
    key.starts_with("__")
}

fn collect_differences(old: &Value, new: &Value, path: &mut Path, found: &mut Vec<Path>) {
    let mut descend = |step: Step, old: &Value, new: &Value| {
        path.0.push(step);
        collect_differences(old, new, path, found);
        path.0.pop();
    };
    match (old.revealed(), new.revealed()) {
        (left, right) if left == right && !left.has_unknown() => {}
        (left, right) if left.is_unset() && right.is_unset() => {}
        (Value::Map(left), Value::Map(right)) if left.contains_key(SIGNATURE_KEY) => {
            // Assets are compared by content, wherever they are stored.
            let hash = |map: &Map| map.get("hash").cloned();
            if hash(left).is_none() || hash(left) != hash(right) {
                found.push(path.clone());
            }
        }
        (Value::Map(left), Value::Map(right)) => {
            let added = right.keys().filter(|key| !left.contains_key(*key));
            for key in left.keys().chain(added).filter(|key| !is_bookkeeping(key)) {
                descend(
                    Step::Key(key.clone()),
                    left.get(key).unwrap_or(&Value::Null),
                    right.get(key).unwrap_or(&Value::Null),
                );
            }
        }
        (Value::List(left), Value::List(right)) if left.len() == right.len() && !is_reordering(left, right) => {
            for (index, (old, new)) in left.iter().zip(right).enumerate() {
                descend(Step::Index(index), old, new);
            }
        }
        _ => found.push(path.clone()),
    }
}

fn is_reordering(old: &[Value], new: &[Value]) -> bool {
    let texts = |items: &[Value]| items.iter().map(|item| item.revealed_json().to_string()).collect::<Vec<_>>();
    if old.len() < 2 {
        return false;
    }
    let (mut old, mut new) = (texts(old), texts(new));
    let in_other_order = old != new;
    old.sort();
    new.sort();
    in_other_order && old == new
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a property value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(Value::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(Value::Number(number as f64))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(Value::Number(number as f64))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(Value::Number(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::from_marked_string(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| access.next_element().transpose()).collect::<Result<_, _>>().map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| access.next_entry().transpose()).collect::<Result<_, _>>().map(Value::from_marked_map)
    }
}
