//! Whether two provider configs point at the same system.

mod kubeconfig;
mod memory;
mod spelling;
mod target;

use serde::{Deserialize, Serialize};

pub use memory::Memory;
use target::Reading;

use crate::catalog::{Catalog, Comparison, ProviderSpec, TargetSpec, version_numbers};
use crate::model::{Map, Resource, Value, is_bookkeeping};

/// The environment and files that a provider would read. The core reads neither by itself.
pub trait Surroundings {
    /// The value of an environment variable.
    fn variable(&self, name: &str) -> Option<String>;
    /// The text of a file. A leading `~` is the home folder.
    fn file(&self, path: &str) -> Option<String>;
}

/// Whether the target changed. Later variants take precedence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum TargetVerdict {
    /// Both point at the same system.
    #[default]
    Same,
    /// The new config is not known yet.
    Unknown,
    /// The configs do not say.
    CannotTell,
    /// They point at different systems.
    Different,
}

/// What a config key is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum KeyClass {
    /// It says which system.
    Target,
    /// It logs in.
    Credential,
    /// It logs in, and may also pick the system.
    Selector,
    /// It tunes the provider.
    Behaviour,
    /// The catalogue does not know the provider.
    Unclassified,
}

/// A config key that changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct KeyChange {
    /// The key.
    pub key: String,
    /// What this change of it amounts to.
    pub kind: KeyClass,
}

/// A part of the target that is not plainly the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TargetChange {
    /// Which part, such as `region`.
    pub target: String,
    /// How it compares.
    pub verdict: TargetVerdict,
    /// The old value, with secrets hidden.
    pub old: String,
    /// The new value, likewise.
    pub new: String,
    /// Why it cannot be told, or what the change does.
    pub note: Option<String>,
}

/// The comparison of two provider configs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ProviderDiff {
    /// Whether the target changed.
    pub verdict: TargetVerdict,
    /// Every key that changed, without its value.
    pub changes: Vec<KeyChange>,
    /// The parts of the target behind the verdict.
    pub targets: Vec<TargetChange>,
    /// The target changed, but each resource sets its own, so none is stranded.
    pub strands_nothing: bool,
}

/// Two configs of one provider, and what else is known about the old one.
#[derive(Clone, Copy)]
pub struct Configs<'a> {
    /// The catalogue's entry, if it has one.
    pub spec: Option<&'a ProviderSpec>,
    /// The old config.
    pub old: &'a Value,
    /// The new config.
    pub new: &'a Value,
    /// What was remembered with the old config.
    pub memory: &'a Memory,
    /// The user's own word for the new target.
    pub target: Option<&'a Value>,
    /// The resources that the old config manages.
    pub users: &'a [Resource<'a>],
    /// The environment and files of this run.
    pub surroundings: &'a dyn Surroundings,
}

/// Compares two configs by meaning. It makes no network call.
pub fn diff(configs: &Configs<'_>) -> ProviderDiff {
    let (old, new) = (decoded(configs.old), decoded(configs.new));
    let configs = Configs { old: &old, new: &new, ..*configs };
    let changed = changed_keys(&old, &new);
    let pinned = compare_pins(&configs);
    let mut targets: Vec<TargetChange> =
        pinned.iter().filter(|pin| pin.verdict != TargetVerdict::Same).cloned().collect();
    let mut strands = !targets.is_empty();
    let mut settled = pinned.is_some();
    let mut moved_keys = Vec::new();
    for (name, spec) in configs.spec.iter().flat_map(|spec| &spec.targets) {
        let Some(change) = compare_target(name, spec, &configs, &changed) else { continue };
        if change.verdict == TargetVerdict::Same {
            settled |= spec.settles_selectors && target::read(spec, &old, configs.surroundings).is_known();
            continue;
        }
        moved_keys.extend(changed.iter().filter(|key| spec.reads(key)));
        if pinned.is_none() || spec.independent || change.verdict == TargetVerdict::Unknown {
            strands |= change.verdict != TargetVerdict::Unknown && !each_resource_sets_it(spec, &configs);
            targets.push(change);
        }
    }
    if !settled {
        let selectors = changed.iter().filter_map(|key| compare_selector(key, &configs)).collect::<Vec<_>>();
        strands |= !selectors.is_empty();
        targets.extend(selectors);
    }
    if targets.iter().all(|change| change.verdict == TargetVerdict::CannotTell) && resources_show_target(&configs) {
        targets.clear();
    }
    let verdict = targets.iter().map(|change| change.verdict).max().unwrap_or_default();
    let changes = changed
        .iter()
        .map(|key| KeyChange { key: key.clone(), kind: classify(key, configs.spec, moved_keys.contains(&key)) });
    ProviderDiff {
        verdict,
        changes: changes.collect(),
        targets,
        strands_nothing: verdict > TargetVerdict::Unknown && !strands,
    }
}

/// Reads a package's config from JSON or YAML: an object of keys, a stack's config file, or a whole kubeconfig.
pub fn parse_config(text: &str, what: &str, package: &str, catalog: &Catalog) -> crate::Result<Value> {
    let bad = |problem: String| crate::Error::new(crate::ErrorCode::BadInput, format!("{what} {problem}."));
    let config: Value = serde_json::from_str(text)
        .or_else(|_| serde_saphyr::from_str(text))
        .map_err(|error| bad(format!("cannot be parsed at {}", kubeconfig::place(&error))))?;
    // For a package that is unknown, perhaps misspelt, all keys stay: with none left, any two files would be the same.
    let is_own = |prefix: &str| {
        catalog
            .provider(package)
            .is_none_or(|own| catalog.provider(prefix).is_some_and(|other| std::ptr::eq(own, other)))
    };
    let own_keys = |config: &Value| {
        let mut keys = config.as_map().cloned().unwrap_or_default();
        keys.retain(|key, _| key.split_once(':').is_none_or(|(prefix, _)| is_own(prefix)));
        Value::Map(keys)
    };
    let has = |key: &str| config.as_map().is_some_and(|map| map.contains_key(key));
    match () {
        () if config.as_map().is_none() => Err(bad("is not an object of config keys".into())),
        () if has("clusters") => Ok(Value::Map([("kubeconfig".into(), text.into())].into())),
        () if has("config") => Ok(own_keys(&target::field(&config, "config"))),
        () => Ok(own_keys(&config)),
    }
}

/// SDKs send nested values as JSON text, and stack config prefixes each key with the package.
fn decoded(config: &Value) -> Value {
    let decode = |value: &Value| {
        let nested = value.as_str().filter(|text| text.trim_start().starts_with(['[', '{']));
        match nested.and_then(|text| serde_json::from_str::<Value>(text).ok()) {
            Some(parsed) if value.has_secret() => parsed.into_secret(),
            Some(parsed) => parsed,
            None if value.has_secret() => {
                value.scalar_text().map_or_else(|| value.clone(), |text| Value::String(text).into_secret())
            }
            None => value.scalar_text().map_or_else(|| value.clone(), Value::String),
        }
    };
    let entries = config.as_map().into_iter().flatten().filter(|(key, _)| !is_bookkeeping(key));
    Value::Map(
        entries.map(|(key, value)| (key.rsplit(':').next().unwrap_or(key).to_owned(), decode(value))).collect::<Map>(),
    )
}

fn changed_keys(old: &Value, new: &Value) -> Vec<String> {
    let mut keys: Vec<String> =
        old.differences(new, &Default::default()).iter().map(|path| path.top().to_owned()).collect();
    keys.retain(|key| !key.is_empty());
    keys.sort();
    keys.dedup();
    keys
}

fn classify(key: &str, spec: Option<&ProviderSpec>, moved: bool) -> KeyClass {
    match spec {
        None if key == "version" => KeyClass::Behaviour,
        None => KeyClass::Unclassified,
        Some(spec) if spec.is_selector(key) => KeyClass::Selector,
        Some(spec) if spec.is_credential(key) && !moved => KeyClass::Credential,
        Some(spec) if spec.pin.as_deref() == Some(key) || spec.targets.values().any(|target| target.reads(key)) => {
            KeyClass::Target
        }
        Some(_) => KeyClass::Behaviour,
    }
}

/// Compares `target=`, or the provider's own key for the purpose, if both sides have one.
fn compare_pins(configs: &Configs<'_>) -> Option<TargetChange> {
    let own_pin = || {
        let key = configs.spec?.pin.as_deref()?;
        let read = |config: &Value| {
            Some(target::field(config, key)).filter(|pin| !pin.is_unset() && pin.as_str() != Some(Memory::OWN_PIN))
        };
        Some((key, read(configs.old)?, read(configs.new)?))
    };
    let given = configs.memory.target.clone().zip(configs.target.cloned()).map(|(old, new)| ("target", old, new));
    let (name, old, new) = given.or_else(own_pin)?;
    let exact = TargetSpec::default();
    Some(target::compare(name, &exact, &target::of_value(&exact, &old), &target::of_value(&exact, &new)))
}

/// `None` if there is nothing to compare: neither side sets it, or only the ambient credentials do.
fn compare_target(name: &str, spec: &TargetSpec, configs: &Configs<'_>, changed: &[String]) -> Option<TargetChange> {
    let edited = changed.iter().any(|key| spec.reads(key));
    let new = target::read(spec, configs.new, configs.surroundings);
    let old = match (target::read(spec, configs.old, configs.surroundings), configs.memory.ambient.get(name)) {
        (old @ Reading::Known { ambient: false, .. }, _) => old,
        (_, Some(remembered)) => Reading::remembered(remembered),
        _ if !edited => return None,
        (old, None) => target::from_resources(spec, configs.users, &new).unwrap_or(old),
    };
    let only_a_credential_changed = changed.iter().filter(|key| spec.reads(key)).all(|key| {
        let is_set = |config: &Value| target::field(config, key).as_str().is_some();
        configs.spec.is_some_and(|spec| spec.is_credential(key)) && (is_set(configs.old) || is_set(configs.new))
    });
    match (&old, &new) {
        (Reading::Absent, _) | (_, Reading::Absent) if !edited || spec.optional || only_a_credential_changed => None,
        (Reading::Absent, Reading::Absent) => None,
        (Reading::Unreadable(_), Reading::Unreadable(_)) if !edited => None,
        // The comparison of the server reports an unreadable kubeconfig; once is enough.
        (Reading::Unreadable(_), _) | (_, Reading::Unreadable(_))
            if spec.compare == Comparison::KubeNamespace && changed.iter().all(|key| key != "namespace") =>
        {
            None
        }
        _ => Some(target::compare(name, spec, &old, &new)),
    }
}

fn compare_selector(key: &str, configs: &Configs<'_>) -> Option<TargetChange> {
    let spec = configs.spec.filter(|spec| spec.is_selector(key))?;
    let (old, new) = (target::field(configs.old, key), target::field(configs.new, key));
    if let Some(variable) = spec.ambient_selectors.get(key)
        && new.scalar_text() == configs.surroundings.variable(variable)
    {
        return None;
    }
    let exact = TargetSpec::default();
    let mut change = target::compare(key, &exact, &target::of_value(&exact, &old), &target::of_value(&exact, &new));
    if change.verdict != TargetVerdict::Unknown {
        change.verdict = TargetVerdict::CannotTell;
        change.note = Some(format!("{key} can select another account as well as other credentials."));
    }
    Some(change)
}

fn each_resource_sets_it(spec: &TargetSpec, configs: &Configs<'_>) -> bool {
    let Some(property) = &spec.resource_property else { return false };
    let version = target::field(configs.old, "version").scalar_text();
    let inherits = spec
        .inherited_from
        .as_ref()
        .is_some_and(|from| version.is_none_or(|version| version_numbers(&version) >= version_numbers(from)));
    let old = target::read(spec, configs.old, configs.surroundings);
    let sets_it = |resource: &Resource<'_>| {
        let defaulted = resource.old_inputs.field("__defaults").any(&|name| name.as_str() == Some(property.top()));
        let own = resource.old_inputs.at(property).scalar_text();
        own.is_some_and(|own| !(defaulted || inherits && old.value().is_none_or(|old| old == own)))
    };
    !configs.users.is_empty() && configs.users.iter().all(sets_it)
}

/// A `target=` given for the first time has nothing to be compared with, unless the stored ids hold it.
fn resources_show_target(configs: &Configs<'_>) -> bool {
    let Some(target) = configs.target.filter(|_| configs.memory.target.is_none()).and_then(Value::scalar_text) else {
        return false;
    };
    let shows = |resource: &Resource<'_>| {
        let handle = |key| resource.old_outputs.field(key).scalar_text();
        handle("arn").into_iter().any(|arn| arn.split(':').nth(4) == Some(&target))
    };
    configs.users.iter().any(shows)
}
