//! The properties of one resource. JSON stays unparsed until a rule asks for a property, since most never are.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use super::fields::{Fields, Offsets, has_mark};
use super::{Map, Path, Step, Value, is_bookkeeping};
use crate::model::Raw;
use crate::{Error, Result};

/// A resource's inputs or outputs.
#[derive(Clone, Debug, Default)]
pub struct Body<'a>(Source<'a>);

#[derive(Clone, Debug, Default)]
enum Source<'a> {
    #[default]
    Absent,
    Parsed(Arc<Value>),
    Json(Json<'a>),
}

/// A JSON object, with Terraform's two shadow objects that say which parts are unknown or sensitive.
#[derive(Clone, Debug)]
struct Json<'a> {
    text: &'a str,
    unknown: &'a str,
    sensitive: &'a str,
    split: OnceLock<Arc<[Offsets; 3]>>,
}

impl<'a> Json<'a> {
    fn split(&self) -> [Fields<'_>; 3] {
        let [values, unknown, sensitive] = &**self.split.get_or_init(|| {
            Arc::new([Offsets::of(self.text), Offsets::of_marks(self.unknown), Offsets::of_marks(self.sensitive)])
        });
        [values.within(self.text), unknown.within(self.unknown), sensitive.within(self.sensitive)]
    }

    fn field(&self, key: &str) -> Value {
        let [values, unknown, sensitive] = self.split();
        // What cannot be parsed counts as changed and is never shown.
        let parse = |json: &str| serde_json::from_str(json).unwrap_or(Value::Masked);
        let mut value = values.get(key).map(parse).unwrap_or_default();
        if let Some(marks) = unknown.get(key) {
            apply_marks(&mut value, &parse(marks), &|_| Value::Unknown);
        }
        if let Some(marks) = sensitive.get(key).or((self.sensitive == "true").then_some("true")) {
            apply_marks(&mut value, &parse(marks), &Value::into_secret);
        }
        value
    }
}

fn apply_marks(value: &mut Value, marks: &Value, mark: &dyn Fn(Value) -> Value) {
    match (marks, &mut *value) {
        (Value::Bool(true), _) => *value = mark(std::mem::take(value)),
        (Value::Map(marks), Value::Map(map)) => {
            marks.iter().for_each(|(key, marks)| apply_marks(map.entry(key.clone()).or_default(), marks, mark));
        }
        (Value::List(marks), Value::List(items)) => {
            marks.iter().zip(items).for_each(|(marks, item)| apply_marks(item, marks, mark));
        }
        // The shapes disagree, so the mark is put on the whole.
        _ if marks.any(&|inner| *inner == Value::Bool(true)) => *value = mark(std::mem::take(value)),
        _ => {}
    }
}

impl From<Value> for Body<'_> {
    fn from(value: Value) -> Self {
        Self(Source::Parsed(Arc::new(value)))
    }
}

impl<'a> Body<'a> {
    /// Wraps a JSON object.
    pub fn json(text: Option<Raw<'a>>) -> Self {
        Self::marked(text, None, None)
    }

    /// Wraps a JSON object and the shadow objects that mark its unknown and sensitive parts.
    pub fn marked(text: Option<Raw<'a>>, unknown: Option<Raw<'a>>, sensitive: Option<Raw<'a>>) -> Self {
        let or_empty = |raw: Option<Raw<'a>>| raw.map_or("", Raw::get);
        Self(text.map_or(Source::Absent, |text| {
            Source::Json(Json {
                text: text.get(),
                unknown: or_empty(unknown),
                sensitive: or_empty(sensitive),
                split: OnceLock::new(),
            })
        }))
    }

    /// Whether the input gave these properties at all.
    pub fn is_present(&self) -> bool {
        !matches!(self.0, Source::Absent)
    }

    /// The JSON text, for a quick search before anything is parsed. Empty if the body is not JSON.
    pub(crate) fn unparsed(&self) -> &'a str {
        match &self.0 {
            Source::Json(json) => json.text,
            _ => "",
        }
    }

    /// This body, or `fallback` if it is absent.
    pub fn or<'s>(&'s self, fallback: &'s Self) -> &'s Self {
        if self.is_present() { self } else { fallback }
    }

    /// One top-level property, in camel or snake case.
    pub fn field(&self, key: &str) -> Value {
        match &self.0 {
            Source::Absent => Value::Null,
            Source::Parsed(value) => value.child(&Step::Key(key.into())),
            Source::Json(json) => json.field(key),
        }
    }

    /// The value at a path.
    pub fn at(&self, path: &Path) -> Value {
        self.field(path.top()).at(path.0.get(1..).unwrap_or_default())
    }

    /// The top-level property names, without bookkeeping keys.
    pub fn keys(&self) -> Vec<&str> {
        let mut keys: Vec<&str> = match &self.0 {
            Source::Absent => Vec::new(),
            Source::Parsed(value) => value.as_map().into_iter().flat_map(Map::keys).map(String::as_str).collect(),
            Source::Json(json) => json.split().into_iter().take(2).flat_map(Fields::keys).collect(),
        };
        keys.retain(|key| !is_bookkeeping(key));
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    /// All properties, bookkeeping included.
    pub fn to_value(&self) -> Cow<'_, Value> {
        match &self.0 {
            Source::Parsed(value) => Cow::Borrowed(value),
            _ => Cow::Owned(Value::Map(self.keys().into_iter().map(|key| (key.into(), self.field(key))).collect())),
        }
    }

    /// The deepest paths at which `other` differs.
    pub fn differences(&self, other: &Self) -> Vec<Path> {
        let mut keys = [self.keys(), other.keys()].concat();
        keys.sort_unstable();
        keys.dedup();
        if let (Source::Json(left), Source::Json(right)) = (&self.0, &other.0) {
            let ([left, ..], [right, unknown, _]) = (left.split(), right.split());
            keys.retain(|key| left.get(key) != right.get(key) || unknown.get(key).is_some());
        }
        keys.into_iter().flat_map(|key| self.field(key).differences(&other.field(key), &Path::key(key))).collect()
    }

    /// The properties that hold a marked secret. Unparsed JSON is only split if it can hold one.
    pub(crate) fn marked_secrets(&self) -> Vec<Value> {
        let Source::Json(json) = &self.0 else { return vec![self.to_value().into_owned()] };
        let is_terraform = !json.sensitive.is_empty();
        if !(if is_terraform { has_mark(json.sensitive) } else { json.text.contains(super::SECRET_SIGNATURE) }) {
            return Vec::new();
        }
        // A copy, so that the split of an unchanged resource is not kept.
        let json = json.clone();
        let [values, _, sensitive] = json.split();
        let fields = if sensitive.keys().next().is_none() { values } else { sensitive };
        fields.keys().map(|key| json.field(key)).collect()
    }

    /// Finds the top-level properties now, instead of on first use.
    pub(crate) fn index(&self) {
        if let Source::Json(json) = &self.0 {
            json.split();
        }
    }

    /// Refuses JSON that nests too deeply to be parsed later.
    pub(crate) fn check_depth(&self) -> Result<()> {
        let Source::Json(json) = &self.0 else { return Ok(()) };
        let may_be_deep = memchr::memchr2_iter(b'[', b'{', json.text.as_bytes()).nth(120).is_some();
        match may_be_deep.then(|| serde_json::from_str::<Value>(json.text)) {
            Some(Err(error)) => Err(Error::from_json("a resource's properties", &error)),
            _ => Ok(()),
        }
    }
}
