//! Approval codes, and `[[allow]]` entries.
//!
//! A code is `NAME-OOOOCCCC`. The first half is a hash of the object, so the code dies with it. The second is a hash
//! of the cause. Neither takes in a secret.

use std::fmt::Write;

use sha2::{Digest, Sha256};

use super::scope::matches;
use crate::catalog::Catalog;
use crate::model::{Path, Plan, Resource, Secrets, Value, snake_case};
use crate::report::{Consent, Finding};
use crate::settings::Allowance;

const HALF_DIGITS: usize = 4;

/// The approvals that a run was given.
#[derive(Debug, Default)]
pub struct Approvals {
    codes: Vec<String>,
    current: Vec<Allowance>,
    expired: Vec<Allowance>,
}

impl Approvals {
    /// `codes` is the value of `REPLACEGUARD_ALLOW`. An entry for certain stacks never applies to an unknown one.
    pub fn new(codes: &str, entries: &[Allowance], stack: Option<&str>, today: &str) -> Self {
        let applies = |entry: &&Allowance| {
            entry.stacks.is_empty()
                || entry.stacks.iter().any(|pattern| stack.is_some_and(|stack| pattern.matches(stack)))
        };
        let (expired, current) = entries
            .iter()
            .filter(applies)
            .cloned()
            .partition(|entry| entry.expires.as_deref().is_some_and(|last| last < today));
        Self {
            codes: codes.split(',').map(str::trim).filter(|code| !code.is_empty()).map(Into::into).collect(),
            current,
            expired,
        }
    }

    /// Whether any approval can apply to this run.
    pub fn is_empty(&self) -> bool {
        self.codes.is_empty() && self.current.is_empty()
    }

    /// Whether there is none, not even an expired one to warn of.
    pub fn is_silent(&self) -> bool {
        self.is_empty() && self.expired.is_empty()
    }

    /// Whether an approval could be meant for this resource. It is a cheap test that errs towards yes.
    pub fn may_cover(&self, resource: &Resource<'_>, catalog: &Catalog) -> bool {
        let prefix = code_prefix(stem(resource.name()));
        self.codes.iter().any(|code| code.starts_with(prefix.trim_end_matches('-')))
            || self.current.iter().any(|entry| matches(&entry.resource, resource, catalog))
    }

    pub(super) fn has_code(&self, code: &str) -> bool {
        self.codes.iter().any(|given| given == code)
    }

    /// Whether any approval is for this object, whatever the cause.
    pub(super) fn names_object(&self, resource: &Resource<'_>, secrets: &Secrets, catalog: &Catalog) -> bool {
        let start = object_half(resource.name(), &[resource], secrets);
        self.codes.iter().any(|code| code.starts_with(&start) && code.len() == start.len() + HALF_DIGITS)
            || self.current.iter().any(|entry| matches(&entry.resource, resource, catalog))
    }

    /// Whether the entries for this resource cover every forcing path, or the kind of cause.
    pub(super) fn allows(
        &self,
        resource: &Resource<'_>,
        paths: &[Path],
        kind: &str,
        consent: Consent,
        catalog: &Catalog,
    ) -> bool {
        let entries: Vec<&Allowance> =
            self.current.iter().filter(|entry| matches(&entry.resource, resource, catalog)).collect();
        let covers = |path: &Path| entries.iter().flat_map(|entry| &entry.property).any(|allowed| allowed.covers(path));
        match consent {
            Consent::SameSystem => covers(&Path::key("same-system")),
            Consent::Move => covers(&Path::key("move")),
            Consent::Proceed => {
                entries.iter().any(|entry| entry.property.is_empty())
                    || covers(&Path::key(kind))
                    || (!paths.is_empty() && paths.iter().all(covers))
            }
        }
    }

    /// Warnings for approvals that covered nothing.
    pub(super) fn unused(&self, plan: &Plan<'_>, findings: &[Finding], catalog: &Catalog) -> Vec<String> {
        let used = || findings.iter().filter(|finding| finding.approved);
        let same_object = |code: &str, other: &str| {
            code.len() == other.len()
                && code.get(..code.len().saturating_sub(HALF_DIGITS))
                    == other.get(..other.len().saturating_sub(HALF_DIGITS))
        };
        let is_used = |code: &&String| {
            used().flat_map(|finding| &finding.approvals).any(|approval| same_object(&approval.code, code))
        };
        let roots: Vec<&Resource<'_>> =
            used().filter_map(|finding| plan.position(&finding.resource)).map(|at| &plan.resources[at]).collect();
        let spent_codes = self.codes.iter().filter(|code| !is_used(code)).map(|code| {
            format!("The approval {code} covers nothing in this run: it is spent, or is for another change or stack. Remove it from REPLACEGUARD_ALLOW.")
        });
        let spent_entries = self.current.iter().filter(|entry| !roots.iter().any(|root| matches(&entry.resource, root, catalog))).map(|entry| {
            format!("The [[allow]] entry for \"{}\" covers nothing in this run. If it is spent, remove it from replaceguard.toml.", entry.resource.as_str())
        });
        let expired = self.expired.iter().map(|entry| {
            format!(
                "The [[allow]] entry for \"{}\" expired on {}. Remove it from replaceguard.toml.",
                entry.resource.as_str(),
                entry.expires.as_deref().unwrap_or_default()
            )
        });
        spent_codes.chain(spent_entries).chain(expired).collect()
    }
}

/// The name without a trailing position, which the members of a list share.
fn stem(name: &str) -> &str {
    name.trim_end_matches(|last: char| last.is_ascii_digit() || "[]".contains(last))
}

/// The end of a name, in characters that are safe in any shell.
fn code_prefix(name: &str) -> String {
    let words =
        name.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_').filter(|word| !word.is_empty());
    let joined = words.collect::<Vec<_>>().join("-");
    let tail = joined[joined.len().saturating_sub(48)..].trim_start_matches('-');
    format!("{}-", if tail.is_empty() { "resource" } else { tail })
}

fn short_hash(text: &str) -> String {
    data_encoding::HEXLOWER.encode(&Sha256::digest(text)[..HALF_DIGITS / 2])
}

/// The start of a code: the name, and a hash of what sets these objects apart from their successors.
pub(super) fn object_half(name: &str, objects: &[&Resource<'_>], secrets: &Secrets) -> String {
    let mut text = String::new();
    for object in objects {
        let facts = object.facts();
        let handles = object.handles();
        let _ = write!(text, "{}\n{:?}\n", facts.old_address.as_deref().unwrap_or(&object.address), facts.created);
        text.extend(handles.iter().filter(|handle| !secrets.appear_in(handle)).map(String::as_str));
        // An id that is a fixed name outlives a replacement. Without a creation time, the old values tell them apart.
        if facts.created.is_none() {
            let values =
                facts.forcing.iter().map(|path| object.old_outputs.at(path)).filter(|value| !secrets.taint(value));
            text.extend(values.map(|value| value.revealed_json().to_string()));
        }
    }
    code_prefix(name) + &short_hash(&text)
}

/// The end of a code for a cause that is described by `words`.
pub(super) fn cause_half(words: &str) -> String {
    short_hash(words)
}

/// Describes a replacement by its forcing properties: loosely, and with their new values if every run will know them.
pub(super) fn describe(
    resource: &Resource<'_>,
    forcing: &[Path],
    guessed: bool,
    secrets: &Secrets,
    catalog: &Catalog,
) -> (String, Option<String>) {
    let mut keys: Vec<String> = forcing.iter().map(|path| snake_case(path.top())).collect();
    keys.sort();
    keys.dedup();
    let loose = keys.join(",");
    let is_fed = |path: &Path| {
        resource.facts().dependencies.iter().any(|dependency| dependency.property.as_deref() == Some(path.top()))
    };
    if guessed || forcing.iter().any(|path| is_fed(path) || resource.new_inputs.at(path).has_unknown()) {
        return (loose, None);
    }
    let mut edits: Vec<Path> = forcing
        .iter()
        .flat_map(|path| resource.old().at(path).differences(&resource.new_inputs.at(path), path))
        .collect();
    edits.sort();
    edits.dedup();
    let mut precise = format!("{loose}=");
    for path in edits.iter().filter(|path| !catalog.properties().is_label(path)) {
        let value: Value = resource.new_inputs.at(path);
        let is_secret = secrets.taint(&value)
            || resource.old().at(path).has_secret()
            || path.keys().any(|key| catalog.properties().names_a_secret(key));
        if !is_secret {
            let _ = write!(precise, "{path}:{};", value.revealed_json());
        }
    }
    (loose, Some(precise))
}
