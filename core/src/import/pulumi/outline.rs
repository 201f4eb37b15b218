//! The steps of a preview before their states are parsed. Most resources do not change, and most of those never need to be.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use serde::Deserialize;

use super::steps::{Step, assemble};
use crate::Result;
use crate::import::{Context, parse};
use crate::model::Raw;
use crate::model::{Resource, Urn};
use crate::parallel::{side_by_side, threads};

/// A step of a preview, or the metadata of an event, which has other names for the same things.
#[derive(Deserialize)]
pub(in crate::import) struct Outline<'a> {
    #[serde(borrow)]
    pub(super) op: Cow<'a, str>,
    #[serde(borrow)]
    urn: Cow<'a, str>,
    #[serde(borrow, alias = "oldState")]
    old: Option<Raw<'a>>,
    #[serde(borrow, alias = "newState")]
    new: Option<Raw<'a>>,
    #[serde(borrow, alias = "replaceReasons")]
    keys: Option<Raw<'a>>,
    #[serde(borrow, rename = "detailedDiff")]
    detailed_diff: Option<Raw<'a>>,
}

fn part<'a, T: Deserialize<'a>>(raw: Option<Raw<'a>>) -> Result<Option<T>> {
    raw.map(|raw| parse(raw.get())).transpose()
}

fn type_of(urn: &str) -> &str {
    Urn::parse(urn).map_or("", |urn| urn.type_name())
}

impl<'a> Outline<'a> {
    fn parsed(&self) -> Result<Step<'a>> {
        Ok(Step {
            op: self.op.clone(),
            urn: self.urn.clone(),
            old: part(self.old)?,
            new: part(self.new)?,
            keys: part(self.keys)?,
            detailed_diff: part(self.detailed_diff)?,
        })
    }

    fn bare(self) -> Resource<'a> {
        match self.urn {
            Cow::Borrowed(urn) => Resource::new(urn, type_of(urn)),
            Cow::Owned(urn) => Resource::new(urn.clone(), type_of(&urn).to_owned()),
        }
    }
}

/// The resources of a preview. An unchanged one has only its address, unless a change could bear on it.
pub(super) fn resources<'a>(outlines: Vec<Outline<'a>>, context: &Context<'a>) -> Result<Vec<Resource<'a>>> {
    let changing: HashSet<Cow<'a, str>> =
        outlines.iter().filter(|step| step.op != "same").map(|step| step.urn.clone()).collect();
    let changing_types: HashSet<&str> = changing.iter().map(|urn| type_of(urn)).collect();
    let specs: Vec<_> = changing_types.iter().map(|type_name| context.catalog.type_spec(type_name)).collect();
    let needs_all = context.whole_graph
        || context.state.is_some()
        || specs.iter().any(|spec| spec.defines_kind || spec.token.starts_with(Urn::PROVIDER_PREFIX));
    let has_leftovers = outlines.iter().any(|step| step.op.starts_with("delete"));
    let mut may_be_owned: HashMap<String, bool> = HashMap::default();
    let (detailed, bare): (Vec<_>, Vec<_>) = outlines.into_iter().partition(|step| {
        if needs_all || step.op != "same" || (has_leftovers && changing.contains(&step.urn)) {
            return true;
        }
        let type_name = type_of(&step.urn);
        let is_owned = may_be_owned.get(type_name).copied().unwrap_or_else(|| {
            let is_owned = context
                .catalog
                .type_spec(type_name)
                .owners
                .values()
                .any(|owner| specs.iter().any(|spec| spec.token == *owner));
            *may_be_owned.entry(type_name.into()).or_insert(is_owned)
        });
        let may_be_in_a_list = || {
            step.urn.ends_with(|last: char| last.is_ascii_digit() || last == ']') && changing_types.contains(type_name)
        };
        is_owned || type_name.starts_with("pulumi:") || may_be_in_a_list()
    });
    let parts = detailed.chunks(detailed.len().div_ceil(threads()).max(256)).collect();
    let parsed = side_by_side(parts, |part| part.iter().map(Outline::parsed).collect::<Result<Vec<_>>>());
    let mut resources = assemble(parsed.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())?;
    resources.extend(bare.into_iter().map(Outline::bare));
    Ok(resources)
}
