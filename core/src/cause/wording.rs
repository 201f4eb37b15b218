//! Puts a cause into words, in the user's spelling and with secrets hidden.

use super::property::{Analysis, Culprit};
use crate::catalog::Catalog;
use crate::model::{Action, Language, Path, Plan, Resource, Route, Secrets, Step, Value, snake_case};
use crate::report::{Cause, CauseKind, Change};

/// A longer value is cut in a finding.
const LONGEST_VALUE: usize = 72;

/// All that is needed to show a plan's values to its user.
#[derive(Clone, Copy)]
pub(crate) struct Speaker<'a> {
    pub(crate) plan: &'a Plan<'a>,
    pub(crate) catalog: &'a Catalog,
    pub(crate) secrets: &'a Secrets,
}

/// Whether two ids name one object: a short name and the path or ARN that ends in it count.
pub(crate) fn same_object(left: &str, right: &str) -> bool {
    let (short, long) = if left.len() <= right.len() { (left, right) } else { (right, left) };
    let is_qualified =
        long.contains('/') && !long.starts_with(|first: char| first.is_ascii_digit()) || long.starts_with("arn:");
    let mut long_parts = long.rsplit(['/', ':']);
    let same_last = short.rsplit(['/', ':']).next() == long.rsplit(['/', ':']).next();
    let mut is_abridged = || short.rsplit(['/', ':']).all(|part| long_parts.any(|other| other == part));
    left == right
        || (long.starts_with('/') && left.eq_ignore_ascii_case(right))
        || (!short.is_empty() && is_qualified && same_last && is_abridged())
}

impl Speaker<'_> {
    pub(crate) fn key(&self, key: &str) -> String {
        match self.plan.language {
            Language::Python | Language::Terraform => snake_case(key),
            Language::Go => heck::ToUpperCamelCase::to_upper_camel_case(key),
            Language::TypeScript | Language::Other => key.into(),
        }
    }

    /// A path in the user's spelling. The keys of a free-form map are the user's own already.
    pub(crate) fn path(&self, path: &Path) -> String {
        let mut free_form = false;
        let steps = path.0.iter().map(|step| match step {
            Step::Key(key) if self.secrets.appear_in(key) && free_form => Step::Key("*".into()),
            Step::Key(key) if !free_form => {
                free_form = self.catalog.properties().is_free_form(key);
                Step::Key(self.key(key))
            }
            other => other.clone(),
        });
        Path(steps.collect()).to_string()
    }

    pub(crate) fn is_secret(&self, culprit: &Culprit, value: &Value) -> bool {
        let holds_secret_key = |inner: &Value| {
            inner.as_map().is_some_and(|map| {
                map.keys().any(|key| self.catalog.properties().names_a_secret(key) || self.secrets.appear_in(key))
            })
        };
        culprit.secret || self.secrets.taint(value) || value.any(&holds_secret_key)
    }

    fn value(&self, culprit: &Culprit, value: &Value) -> String {
        if value.has_unknown() {
            return "not known yet".into();
        } else if *value == Value::Null {
            return "not set".into();
        } else if self.is_secret(culprit, value) {
            return "[secret]".into();
        }
        let text = value.revealed_json().to_string();
        match text.char_indices().nth(LONGEST_VALUE) {
            Some((cut, _)) => format!("{}...", &text[..cut]),
            None => text,
        }
    }

    pub(crate) fn changes(&self, analysis: &Analysis) -> Vec<Change> {
        let change = |culprit: &Culprit| Change {
            path: self.path(&culprit.path),
            old: self.value(culprit, &culprit.old),
            new: self.value(culprit, &culprit.new),
        };
        analysis.culprits.iter().map(change).collect()
    }

    /// A cause that has no properties.
    pub(crate) fn plain_cause(kind: CauseKind, summary: impl Into<String>) -> Cause {
        Cause { kind, summary: summary.into(), changes: Vec::new(), harmless: Vec::new(), guessed: false }
    }

    /// The cause of a replacement that nothing upstream explains.
    pub(crate) fn cause(&self, resource: &Resource<'_>, analysis: &Analysis) -> Cause {
        let (kind, mut summary) = match &resource.facts().route {
            Some(route) => self.route(resource, route, analysis),
            None => (analysis.kind(), self.property_summary(resource, analysis)),
        };
        if analysis.upgraded && kind != CauseKind::Upgrade && kind != CauseKind::Import && !analysis.guessed {
            summary.push_str(&format!(" The provider upgrade ({}) is not the cause.", versions(resource)));
        }
        let harmless =
            analysis.harmless.iter().filter(|_| resource.facts().route.is_none()).map(|path| self.path(path)).collect();
        Cause { kind, summary, changes: self.changes(analysis), harmless, guessed: analysis.guessed }
    }

    fn property_summary(&self, resource: &Resource<'_>, analysis: &Analysis) -> String {
        match analysis.kind() {
            CauseKind::Edit => "This edit cannot be made in place.".into(),
            CauseKind::Respelling => "This is a respelling: it looks like the same value, written another way.".into(),
            CauseKind::Upgrade => format!("The provider upgrade ({}) forces this, not an edit of yours.", versions(resource)),
            CauseKind::Drift => "This is drift: the cloud's value changed, and your program still has the old one.".into(),
            CauseKind::CloudFilled => "The cloud chose this value and your program leaves it out.".into(),
            CauseKind::PerpetualDiff => {
                "This is a perpetual diff: the cloud reports this differently from how you give it, so every run would replace it.".into()
            }
            CauseKind::UnknownValue => format!("This value is not known until the real run{}.", self.why_unknown(resource, analysis)),
            _ => "The plan does not say what forces this.".into(),
        }
    }

    /// Follows the changing dependencies of the unknown property up to the first cause.
    fn why_unknown(&self, resource: &Resource<'_>, analysis: &Analysis) -> String {
        let mut property = analysis.culprits.first().map(|culprit| culprit.path.top());
        let (mut current, mut trail) = (resource, Vec::new());
        while trail.len() < 4 {
            let feeding = current.facts().dependencies.iter().filter(|dependency| {
                property.is_none() || dependency.property.is_none() || dependency.property.as_deref() == property
            });
            let mut found = feeding
                .filter_map(|dependency| self.plan.position(&dependency.address))
                .map(|at| &self.plan.resources[at]);
            let Some(next) = found.find(|next| next.action != Action::Keep) else { break };
            trail.push(next.name());
            (current, property) = (next, None);
        }
        let mut changed = current.old().differences(&current.new_inputs);
        changed.retain(|path| {
            current.action == Action::Update
                && !current.new_inputs.at(path).has_unknown()
                && !current.new_inputs.at(path).is_unset()
        });
        let what = changed.first().map(|path| format!(", whose {} changes", self.key(path.top()))).unwrap_or_default();
        if trail.is_empty() {
            String::new()
        } else {
            format!(", because it waits for {}{what}", trail.join(", which waits for "))
        }
    }

    fn route(&self, resource: &Resource<'_>, route: &Route, analysis: &Analysis) -> (CauseKind, String) {
        match route {
            Route::Flag => (CauseKind::Request, "The command line asks for it with a replace flag.".into()),
            Route::Taint => {
                (CauseKind::Request, "It is tainted in the state. None of its properties forces this.".into())
            }
            Route::Trigger if self.plan.language == Language::Terraform => {
                (CauseKind::Request, self.triggered_by(resource))
            }
            Route::Trigger => (CauseKind::Request, "Its replacement trigger changed.".into()),
            Route::UnknownTrigger => {
                (CauseKind::UnknownValue, "Its replacement trigger is not known until the real run.".into())
            }
            Route::Provider if analysis.upgraded => {
                (CauseKind::Provider, format!("Its provider ({}) asks for it.", versions(resource)))
            }
            Route::Provider => {
                (CauseKind::Provider, "Its provider's config changed, and the provider asks for it.".into())
            }
            Route::With(_) => (CauseKind::Cascade, "It is tied to another resource that is replaced.".into()),
            Route::Upstream => {
                (CauseKind::Cascade, "Something that it depends on is deleted first, and takes it along.".into())
            }
            Route::Read(_) => (
                CauseKind::Removal,
                "It is turned into a read of another id, and the object it has now is deleted.".into(),
            ),
            Route::Import(id) => {
                let old = resource.id().unwrap_or_default();
                let ids = format!("\"{}\", and the state has \"{}\"", self.secrets.hide(id), self.secrets.hide(&old));
                let upgrade = if analysis.upgraded {
                    format!(" It came up with the provider upgrade ({}).", versions(resource))
                } else {
                    String::new()
                };
                let verdict = if same_object(id, &old) {
                    "That is the same object, spelled differently."
                } else {
                    "That is another object."
                };
                (CauseKind::Import, format!("Its import option names {ids}. {verdict}{upgrade}"))
            }
        }
    }

    /// A Terraform plan leaves out `replace_triggered_by`, so the trigger can only be inferred.
    fn triggered_by(&self, resource: &Resource<'_>) -> String {
        let summary = "Its replace_triggered_by asks for it.";
        let trigger = resource
            .facts()
            .dependencies
            .iter()
            .find(|dependency| dependency.property.as_deref() == Some("replace_triggered_by"));
        match trigger {
            Some(trigger) => format!(
                "{summary} The plan does not name the trigger; {} changes, and is the likely one.",
                trigger.address
            ),
            None => summary.into(),
        }
    }
}

fn versions(resource: &Resource<'_>) -> String {
    let [old, new] = resource.facts().provider_versions.each_ref().map(|version| version.as_deref().unwrap_or("?"));
    format!("{old} -> {new}")
}
