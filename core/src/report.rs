//! The result of judging a plan. Its JSON form is versioned and published as a schema.
//!
//! Nothing here holds a secret: values are redacted before they are put in.

use serde::{Deserialize, Serialize};

use crate::model::Order;
use crate::settings::Mode;

/// The version of the JSON form. It rises only when a field is removed or changes its meaning.
pub const REPORT_VERSION: u32 = 1;

/// Whether something may go ahead. Later variants are worse.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It may go ahead.
    #[default]
    Allow,
    /// It may go ahead, but deserves a look.
    Warn,
    /// It must not go ahead.
    Block,
}

/// The judgement of a plan.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Report {
    /// The version of this format.
    pub version: u32,
    /// The worst verdict of any finding.
    pub verdict: Verdict,
    /// The mode that was in force.
    pub mode: Mode,
    /// One finding per root cause, worst first.
    pub findings: Vec<Finding>,
    /// Remarks that belong to no resource, such as a spent approval.
    pub warnings: Vec<String>,
    /// How many resources the plan replaces and deletes, guarded or not.
    pub counts: Counts,
    /// The addresses that a live run guarded. Empty for a checked plan.
    pub guarded: Vec<String>,
}

/// Totals of a plan.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Counts {
    /// Resources that are replaced.
    pub replaced: usize,
    /// Resources that are deleted.
    pub deleted: usize,
}

/// What happens to a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    /// Another object takes its place.
    Replaced,
    /// It is deleted.
    Deleted,
    /// It vanishes with its owner, with no step of its own in the plan.
    DiesUnseen,
    /// A provider points at another system.
    Retargeted,
    /// It stays in a system that its provider no longer points at.
    Stranded,
    /// The stack stops managing it.
    Released,
    /// It is already gone, and comes back empty.
    Recreated,
}

/// One root cause with its consequences.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Finding {
    /// The URN or address of the resource at the root.
    pub resource: String,
    /// Its type.
    #[serde(rename = "type")]
    pub type_name: String,
    /// Its name.
    pub name: String,
    /// Whether it may go ahead.
    pub verdict: Verdict,
    /// What happens to it.
    pub fate: Fate,
    /// It may not happen at all: a value is not known yet.
    pub possible: bool,
    /// An approval covers it.
    pub approved: bool,
    /// Why it happens.
    pub cause: Cause,
    /// The order that the replacement runs in, where that is known.
    pub order: Option<Order>,
    /// What else can go wrong, beyond the loss.
    pub dangers: Vec<String>,
    /// What is lost.
    pub loses: Option<String>,
    /// The other resources that it takes along, nearest first.
    pub consequences: Vec<Consequence>,
    /// Ways to avoid it, best first.
    pub fixes: Vec<Fix>,
    /// Codes for `REPLACEGUARD_ALLOW`. Empty if no approval could make it safe.
    pub approvals: Vec<Approval>,
    /// Where the resource is declared.
    pub source: Option<Source>,
}

/// The kinds of cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum CauseKind {
    /// The program changed a property that cannot be updated.
    Edit,
    /// The same value is written another way.
    Respelling,
    /// A new version of the provider sees the resource differently.
    Upgrade,
    /// The object was changed outside the program.
    Drift,
    /// The cloud reports a value differently from how it was given, on every run.
    PerpetualDiff,
    /// The cloud chose a value that the program leaves out.
    CloudFilled,
    /// A value is not known until the real run.
    UnknownValue,
    /// Something that it depends on is replaced.
    Cascade,
    /// Its provider is replaced or points elsewhere.
    Provider,
    /// Its name in the program changed.
    Rename,
    /// Items of a counted list moved.
    IndexShift,
    /// An import names another id.
    Import,
    /// A flag, a taint or a trigger asks for it.
    Request,
    /// An earlier run left an old copy to be deleted.
    Leftover,
    /// It is no longer in the program.
    Removal,
    /// The input does not say why.
    Unexplained,
}

/// Why a finding arises.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Cause {
    /// The kind of cause.
    pub kind: CauseKind,
    /// The cause in words.
    pub summary: String,
    /// The properties that force it.
    pub changes: Vec<Change>,
    /// Properties that changed too, and force nothing.
    pub harmless: Vec<String>,
    /// The provider could not be asked, so this is inferred from what changed.
    pub guessed: bool,
}

/// A property that differs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Change {
    /// Its path, as the user's language spells it.
    pub path: String,
    /// The old value, shortened and with secrets hidden.
    pub old: String,
    /// The new value, likewise.
    pub new: String,
}

/// A resource that a finding takes along.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Consequence {
    /// Its URN or address.
    pub resource: String,
    /// Its type.
    #[serde(rename = "type")]
    pub type_name: String,
    /// Its name.
    pub name: String,
    /// What happens to it.
    pub fate: Fate,
    /// The position among the consequences of the resource that takes it along, or null for the root.
    pub after: Option<usize>,
    /// The property that links the two.
    pub through: Option<String>,
    /// Whether it is guarded.
    pub guarded: bool,
    /// What is lost with it.
    pub loses: Option<String>,
}

/// A way to avoid a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Fix {
    /// What to do.
    pub summary: String,
    /// Code or a command to paste, in the user's language.
    pub snippet: Option<String>,
    /// True if the provider confirmed it, false if it could have been asked and was not, null if there is nothing to ask.
    pub checked: Option<bool>,
}

/// What an approval code agrees to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Consent {
    /// Let it happen.
    Proceed,
    /// The provider reaches the same system at a new address: keep everything.
    SameSystem,
    /// Recreate everything in the new system, and delete it in the old.
    Move,
}

/// A code for `REPLACEGUARD_ALLOW`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Approval {
    /// The code.
    pub code: String,
    /// What it agrees to.
    pub means: Consent,
    /// Whether this run was given it, as a code or in `replaceguard.toml`.
    pub given: bool,
}

/// A place in the user's code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Source {
    /// The file, relative to the project.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
}

impl Report {
    /// Sorts the findings and sets the verdict from them.
    pub fn conclude(&mut self) {
        self.version = REPORT_VERSION;
        self.findings.sort_by(|left, right| (right.verdict, &left.resource).cmp(&(left.verdict, &right.resource)));
        let floor = if self.warnings.is_empty() { Verdict::Allow } else { Verdict::Warn };
        self.verdict = self.findings.iter().map(|finding| finding.verdict).fold(floor, Verdict::max);
    }
}

impl Finding {
    /// Whether the resource at `address` is the root or a consequence.
    pub fn involves(&self, address: &str) -> bool {
        self.resource == address || self.consequences.iter().any(|consequence| consequence.resource == address)
    }

    /// What the approval that was given agrees to.
    pub fn consent(&self) -> Option<Consent> {
        self.approvals.iter().find(|approval| approval.given).map(|approval| approval.means)
    }
}

impl Fix {
    pub(crate) fn advice(summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), snippet: None, checked: None }
    }

    pub(crate) fn paste(summary: impl Into<String>, snippet: impl Into<String>) -> Self {
        Self { snippet: Some(snippet.into()), ..Self::advice(summary) }
    }
}

impl CauseKind {
    /// Its name in reports and in `replaceguard explain`.
    pub fn name(self) -> String {
        heck::ToKebabCase::to_kebab_case(format!("{self:?}").as_str())
    }

    /// What it means and how to avoid it.
    pub fn manual(self) -> &'static str {
        crate::catalog::causes().get(&self).map_or("", String::as_str)
    }
}
