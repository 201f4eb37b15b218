//! Reads one part of a provider's target from its config, its environment or the resources that it made.

use super::{Surroundings, TargetChange, TargetVerdict, kubeconfig, spelling};
use crate::catalog::{Comparison, TargetSpec};
use crate::model::{Path, Resource, Step, Value};

const AMBIGUOUS_URL: &str = "An @ after a /, ? or # leaves open which part is the host. Write %2F for a / in the login, and %40 for an @ in the path.";

/// One part of a target, as far as it can be read.
#[derive(Clone, Debug)]
pub(super) enum Reading {
    Absent,
    Unknown,
    /// It is set but cannot be read. The reason holds none of its text.
    Unreadable(String),
    /// `ambient` says that it came from the environment or a file, so the config alone will not show it next time.
    Known {
        value: String,
        secret: bool,
        ambient: bool,
    },
}

impl Reading {
    pub(super) fn known(spec: &TargetSpec, value: String, secret: bool, ambient: bool) -> Self {
        Self::Known { secret: secret || spelling::is_ambiguous(spec.compare, &value), value, ambient }
    }

    pub(super) fn remembered(value: &Value) -> Self {
        let known = |text| Self::Known { value: text, secret: value.has_secret(), ambient: true };
        value.scalar_text().map_or(Self::Absent, known)
    }

    pub(super) fn is_known(&self) -> bool {
        self.value().is_some()
    }

    pub(super) fn value(&self) -> Option<&str> {
        match self {
            Self::Known { value, .. } => Some(value),
            _ => None,
        }
    }

    fn shown(&self, hide: bool) -> String {
        match self {
            Self::Absent => "not set".into(),
            Self::Unknown => "not known yet".into(),
            Self::Unreadable(_) => "unreadable".into(),
            Self::Known { value, .. } if value.is_empty() => "not set".into(),
            Self::Known { .. } if hide => "[secret]".into(),
            Self::Known { value, .. } => value.clone(),
        }
    }
}

pub(super) fn field(config: &Value, key: &str) -> Value {
    config.child(&Step::Key(key.into()))
}

pub(super) fn read(spec: &TargetSpec, config: &Value, surroundings: &dyn Surroundings) -> Reading {
    if matches!(spec.compare, Comparison::KubeServer | Comparison::KubeNamespace) {
        return kubeconfig::read(spec, config, surroundings);
    }
    let ambient =
        |text: &str| Reading::known(spec, spelling::canonical(spec.compare, text).unwrap_or_default(), false, true);
    let from_env = spec
        .env
        .iter()
        .filter_map(|name| surroundings.variable(name))
        .find(|text| !text.is_empty())
        .map(|text| ambient(&text));
    let from_config =
        spec.keys.iter().map(|key| read_key(spec, config, key)).find(|reading| !matches!(reading, Reading::Absent));
    let set = if spec.env_wins { from_env.or(from_config) } else { from_config.or(from_env) };
    set.or_else(|| spec.default.as_deref().map(ambient)).unwrap_or(Reading::Absent)
}

fn read_key(spec: &TargetSpec, config: &Value, key: &str) -> Reading {
    if key.contains('*') {
        let matching = config.as_map().into_iter().flatten().filter(|(name, _)| spec.reads(name));
        return of_value(spec, &Value::Map(matching.map(|(name, value)| (name.clone(), value.clone())).collect()));
    }
    let path = Path::parse(key);
    let top = field(config, path.top());
    if let Some(text) = top.as_str().filter(|text| path.0.len() > 1 && !text.is_empty()) {
        let place = serde_json::from_str::<serde::de::IgnoredAny>(text)
            .err()
            .map_or((1, 1), |error| (error.line(), error.column()));
        return Reading::Unreadable(format!(
            "{} is not a JSON object at line {}, column {}.",
            path.top(),
            place.0,
            place.1
        ));
    }
    of_value(spec, &top.at(path.0.get(1..).unwrap_or_default()))
}

pub(super) fn of_value(spec: &TargetSpec, value: &Value) -> Reading {
    if value.has_unknown() {
        Reading::Unknown
    } else if value.any(&|inner| *inner == Value::Masked) {
        Reading::Unreadable("It is an encrypted or masked secret.".into())
    } else {
        // An account number is all that is taken from a key, and that is no secret.
        let secret = value.has_secret() && spec.compare != Comparison::AwsAccount;
        canonical(spec.compare, value).map_or(Reading::Absent, |value| Reading::known(spec, value, secret, false))
    }
}

fn canonical(comparison: Comparison, value: &Value) -> Option<String> {
    let mut parts: Vec<String> = match value.revealed() {
        _ if value.is_unset() => return None,
        Value::List(items) => items.iter().filter_map(|item| canonical(comparison, item)).collect(),
        Value::Map(map) => {
            map.iter().filter_map(|(key, item)| Some(format!("{key}={}", canonical(comparison, item)?))).collect()
        }
        scalar => return spelling::canonical(comparison, &scalar.scalar_text()?),
    };
    parts.sort();
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// What the stored resources say that the target was. They may name several; the new one among them is the benefit of the doubt.
pub(super) fn from_resources(spec: &TargetSpec, users: &[Resource<'_>], new: &Reading) -> Option<Reading> {
    let shown_by = |resource: &Resource<'_>| {
        let read = |key: &String| {
            if key == "id" {
                resource.id().map(Value::String).unwrap_or_default()
            } else {
                resource.old_outputs.field(key)
            }
        };
        let mut values = spec
            .evidence
            .iter()
            .map(read)
            .filter(|value| value.as_str().is_some_and(|text| spelling::is_evidence(spec.compare, text)));
        values.find_map(|value| Some(of_value(spec, &value)).filter(Reading::is_known))
    };
    let mut shown: Vec<Reading> = users.iter().filter_map(shown_by).collect();
    shown.sort_by(|left, right| left.value().cmp(&right.value()));
    shown.dedup_by(|left, right| left.value() == right.value());
    match shown.as_slice() {
        [] => None,
        [_, _, ..] if shown.iter().any(|old| old.value() == new.value()) => {
            Some(Reading::Unreadable("The stored resources show more than one.".into()))
        }
        [first, ..] => Some(first.clone()),
    }
}

pub(super) fn compare(name: &str, spec: &TargetSpec, old: &Reading, new: &Reading) -> TargetChange {
    let is_ambiguous =
        |reading: &Reading| reading.value().is_some_and(|value| spelling::is_ambiguous(spec.compare, value));
    let (verdict, note) = match (old, new) {
        (_, Reading::Unknown) | (Reading::Unknown, _) => (TargetVerdict::Unknown, None),
        (_, Reading::Unreadable(why)) => {
            (TargetVerdict::CannotTell, Some(format!("The new value cannot be read. {why}")))
        }
        (Reading::Unreadable(why), _) => {
            (TargetVerdict::CannotTell, Some(format!("The old value cannot be read. {why}")))
        }
        (Reading::Absent, _) | (_, Reading::Absent) => {
            (TargetVerdict::CannotTell, Some("One side leaves it to the machine that runs the program.".into()))
        }
        _ if old.value() == new.value() => (TargetVerdict::Same, None),
        _ if is_ambiguous(old) || is_ambiguous(new) => (TargetVerdict::CannotTell, Some(AMBIGUOUS_URL.into())),
        _ => (TargetVerdict::Different, spec.effect.clone()),
    };
    let hide = [old, new].iter().any(|reading| matches!(reading, Reading::Known { secret: true, .. }));
    TargetChange { target: name.into(), verdict, old: old.shown(hide), new: new.shown(hide), note }
}
