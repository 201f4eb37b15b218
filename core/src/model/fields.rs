//! Finds the top-level fields of a JSON object without parsing their values.

use std::ops::Range;

use serde::de::{Deserializer, MapAccess, Visitor};

use super::same_key;
use crate::model::Raw;

/// Where each key and value lies in the text. Offsets, unlike slices, can be cached without a lifetime.
#[derive(Debug, Default)]
pub(super) struct Offsets(Vec<[Range<u32>; 2]>);

/// The fields of one object.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    json: &'a str,
    offsets: &'a Offsets,
}

/// Whether one of Terraform's shadow objects can mark anything.
pub(super) fn has_mark(json: &str) -> bool {
    json.contains("true")
}

impl Offsets {
    /// Anything but an object has no fields.
    pub(super) fn of(json: &str) -> Self {
        let is_object = json.starts_with('{') && u32::try_from(json.len()).is_ok();
        is_object
            .then(|| serde_json::Deserializer::from_str(json).deserialize_map(Splitter(json)).ok())
            .flatten()
            .unwrap_or_default()
    }

    /// The fields of a shadow object that mark something.
    pub(super) fn of_marks(json: &str) -> Self {
        let all = if has_mark(json) { Self::of(json) } else { Self::default() };
        Self(all.0.iter().filter(|[_, value]| has_mark(slice(json, value))).cloned().collect())
    }

    pub(super) fn within<'a>(&'a self, json: &'a str) -> Fields<'a> {
        Fields { json, offsets: self }
    }
}

impl<'a> Fields<'a> {
    pub(super) fn keys(self) -> impl Iterator<Item = &'a str> {
        self.offsets.0.iter().map(move |[key, _]| slice(self.json, key))
    }

    /// The JSON of a field, in camel or snake case.
    pub(super) fn get(self, key: &str) -> Option<&'a str> {
        let find = |test: &dyn Fn(&str) -> bool| self.offsets.0.iter().find(|[name, _]| test(slice(self.json, name)));
        let exact = self.offsets.0.iter().find(|[name, _]| name.len() == key.len() && slice(self.json, name) == key);
        let is_camel = || key.bytes().any(|byte| byte.is_ascii_uppercase());
        exact
            .or_else(|| is_camel().then(|| find(&|name| same_key(name, key)))?)
            .map(|[_, value]| slice(self.json, value))
    }
}

fn slice<'a>(json: &'a str, range: &Range<u32>) -> &'a str {
    json.get(range.start as usize..range.end as usize).unwrap_or_default()
}

struct Splitter<'a>(&'a str);

impl<'a> Visitor<'a> for Splitter<'a> {
    type Value = Offsets;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut access: A) -> Result<Offsets, A::Error> {
        let range = |part: &str| {
            let start = (part.as_ptr() as usize - self.0.as_ptr() as usize) as u32;
            start..start + part.len() as u32
        };
        let mut offsets = Vec::new();
        while let Some((key, value)) = access.next_entry::<Raw<'_>, Raw<'_>>()? {
            offsets.push([range(key.get().trim_matches('"')), range(value.get())]);
        }
        Ok(Offsets(offsets))
    }
}
