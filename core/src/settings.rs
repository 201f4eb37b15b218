//! `replaceguard.toml`: what to guard, approvals, the mode and the user's own catalogue entries.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toml::Spanned;

use crate::catalog::{Catalog, ProviderSpec, TypeSpec};
use crate::model::Path;
use crate::pattern::Pattern;
use crate::{Error, ErrorCode, Result};

/// The newest format of the file. A file without `version` has format 1.
const FORMAT_VERSION: u32 = 1;

/// What happens to findings. Later variants are stricter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Nothing is checked.
    Off,
    /// Findings are printed and let through.
    Warn,
    /// Findings stop the run.
    #[default]
    Enforce,
}

/// An approval kept under code review.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Allowance {
    /// The name, address or URN of the resource.
    pub resource: Pattern,
    /// The property that may force the replacement, or a kind of cause. Without it, any cause is covered.
    #[serde(default, deserialize_with = "one_or_many")]
    pub property: Vec<Path>,
    /// The stacks that it applies to. Without it, all.
    #[serde(default, deserialize_with = "one_or_many")]
    pub stacks: Vec<Pattern>,
    /// The last day on which it applies, as `YYYY-MM-DD`.
    #[serde(default, deserialize_with = "day")]
    pub expires: Option<String>,
}

/// The contents of `replaceguard.toml`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    version: Option<Spanned<u32>>,
    mode: Mode,
    /// The mode by stack pattern.
    stacks: BTreeMap<Spanned<String>, Mode>,
    /// Patterns to guard.
    pub guard: Vec<Pattern>,
    /// Patterns to leave unguarded.
    pub exclude: Vec<Pattern>,
    /// Approvals.
    pub allow: Vec<Allowance>,
    types: BTreeMap<String, TypeSpec>,
    providers: BTreeMap<String, ProviderSpec>,
}

impl Settings {
    /// Reads the file's text. `file` names it in errors.
    pub fn parse(text: &str, file: &str) -> Result<Self> {
        let error_at = |offset: usize, message: &str| {
            let line = text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1;
            Error::new(ErrorCode::BadSettings, format!("{file}, line {line}: {}", crate::render::plain(message)))
        };
        let settings: Self = toml::from_str(text)
            .map_err(|error| error_at(error.span().map_or(0, |span| span.start), error.message()))?;
        if let Some(version) = settings.version.as_ref().filter(|version| *version.get_ref() != FORMAT_VERSION) {
            return Err(error_at(version.span().start, "this release reads only version 1; upgrade replaceguard"));
        }
        for stack in settings.stacks.keys() {
            Pattern::try_from(stack.get_ref().clone()).map_err(|message| error_at(stack.span().start, &message))?;
        }
        Ok(settings)
    }

    /// The mode of a stack. The most specific pattern wins, and the stricter mode breaks a tie.
    pub fn mode(&self, stack: Option<&str>) -> Mode {
        let matching = self
            .stacks
            .iter()
            .filter(|(pattern, _)| stack.is_some_and(|stack| crate::pattern::wildcard_match(pattern.get_ref(), stack)));
        let ranked = matching.map(|(pattern, mode)| (pattern.get_ref().replace('*', "").len(), *mode));
        ranked.max().map_or(self.mode, |(_, mode)| mode)
    }

    /// The built-in catalogue with the user's entries laid over it.
    pub fn catalog(&self) -> Catalog {
        Catalog::with(self.types.clone(), self.providers.clone())
    }
}

fn one_or_many<'de, D, T>(deserializer: D) -> std::result::Result<Vec<T>, D::Error>
where
    D: serde::Deserializer<'de>,
    T: Deserialize<'de>,
{
    let items = match toml::Value::deserialize(deserializer)? {
        toml::Value::Array(items) if items.is_empty() => return Err(serde::de::Error::custom("the list is empty")),
        toml::Value::Array(items) => items,
        single => vec![single],
    };
    items
        .into_iter()
        .map(|item| T::deserialize(item).map_err(|error| serde::de::Error::custom(error.message())))
        .collect()
}

fn day<'de, D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<Option<String>, D::Error> {
    let moment = match toml::Value::deserialize(deserializer)? {
        toml::Value::Datetime(moment) => Some(moment),
        toml::Value::String(text) => text.parse().ok(),
        _ => None,
    };
    let date = moment.and_then(|moment| moment.date);
    date.map(|date| Some(date.to_string()))
        .ok_or_else(|| serde::de::Error::custom("expected a date such as 2027-03-31"))
}
