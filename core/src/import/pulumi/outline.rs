//! The steps of a preview before they are parsed. Most resources do not change, and most of those never need to be.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::steps::{Step, assemble, unchanged};
use crate::import::Context;
use crate::model::{Raw, Resource, Urn, family};
use crate::parallel::in_runs;
use crate::{Error, Result};

const FEWEST_STEPS: usize = 512;

/// A step of a preview, or the metadata of an event.
#[derive(Deserialize)]
#[serde(remote = "Self")]
pub(in crate::import) struct Outline<'a> {
    #[serde(borrow)]
    pub(super) op: Cow<'a, str>,
    #[serde(borrow)]
    urn: Cow<'a, str>,
    /// Text that starts with the whole step.
    #[serde(skip)]
    text: &'a str,
}

impl<'de: 'a, 'a> Deserialize<'de> for Outline<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let text = Raw::deserialize(deserializer)?.get();
        let in_any_order =
            || Some(Self { text, ..Self::deserialize(&mut serde_json::Deserializer::from_str(text)).ok()? });
        Self::of_start(text).or_else(in_any_order).ok_or_else(|| D::Error::custom("missing field `op` or `urn`"))
    }
}

/// The value of a first field with this key, if it is a string without escapes, and what follows it.
fn leading_field<'t>(text: &'t str, key: &str) -> Option<(&'t str, &'t str)> {
    let value = text.trim_ascii_start().strip_prefix(key)?.trim_ascii_start().strip_prefix('"')?;
    let (value, rest) = value.split_at(memchr::memchr2(b'"', b'\\', value.as_bytes())?);
    Some((value, rest.strip_prefix('"')?))
}

fn type_of(urn: &str) -> &str {
    Urn::parse(urn).map_or("", |urn| urn.type_name())
}

impl<'a> Outline<'a> {
    /// Reads no further than the op and the URN, which the engine writes first.
    pub(super) fn of_start(text: &'a str) -> Option<Self> {
        let (op, rest) = leading_field(text.strip_prefix('{')?, "\"op\":")?;
        let (urn, _) = leading_field(rest.strip_prefix(',')?, "\"urn\":")?;
        Some(Self { op: op.into(), urn: urn.into(), text })
    }

    fn parsed(&self) -> Result<Step<'a>> {
        Step::deserialize(&mut serde_json::Deserializer::from_str(self.text))
            .map_err(|error| Error::from_json("a step of the plan", &error))
    }
}

/// The resources of a preview, without the unchanged ones that no change could bear on.
pub(super) fn resources<'a>(outlines: &[Outline<'a>], context: &Context<'a>) -> Result<Vec<Resource<'a>>> {
    let changing: HashSet<&str> = outlines.iter().filter(|step| step.op != "same").map(|step| &*step.urn).collect();
    let changing_lists: HashSet<&str> = changing.iter().filter_map(|urn| family(urn)).collect();
    let changing_types: HashSet<&str> = changing.iter().map(|urn| type_of(urn)).collect();
    let specs: Vec<_> = changing_types.iter().map(|type_name| context.catalog.type_spec(type_name)).collect();
    let needs_all = context.whole_graph
        || context.state.is_some()
        || specs.iter().any(|spec| spec.defines_kind || spec.token.starts_with(Urn::PROVIDER_PREFIX));
    let has_leftovers = outlines.iter().any(|step| step.op.starts_with("delete"));
    let type_matters = |type_name: &str| {
        let owners = &context.catalog.type_spec(type_name).owners;
        type_name.starts_with("pulumi:") || owners.values().any(|owner| specs.iter().any(|spec| spec.token == *owner))
    };
    let parsed = in_runs(outlines, FEWEST_STEPS, |steps| {
        let mut by_type: HashMap<&str, bool> = HashMap::default();
        // The first step stays in any case, since its URN names the stack.
        let needed = steps.iter().enumerate().filter(|(at, step)| {
            let (urn, is_plain) = (&*step.urn, *at > 0 && !needs_all && step.op == "same");
            !is_plain
                || (has_leftovers && changing.contains(urn))
                || family(urn).is_some_and(|list| changing_lists.contains(list))
                || *by_type.entry(type_of(urn)).or_insert_with_key(|type_name| type_matters(type_name))
        });
        let mut gathered = (Vec::new(), Vec::new());
        for (_, step) in needed {
            if changing.contains(&*step.urn) {
                gathered.0.push(step.parsed()?);
            } else {
                gathered.1.push(unchanged(step.parsed()?));
            }
        }
        Ok(gathered)
    });
    let (steps, unchanged): (Vec<_>, Vec<_>) = parsed.into_iter().collect::<Result<_>>()?;
    let mut resources = assemble(steps.into_iter().flatten().collect())?;
    resources.extend(unchanged.into_iter().flatten());
    Ok(resources)
}
