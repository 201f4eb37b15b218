//! Classifies the properties that force a replacement.

use crate::catalog::Catalog;
use crate::model::{Language, Path, Resource, Step, Value};
use crate::report::CauseKind;

/// One property behind a replacement.
#[derive(Clone, Debug)]
pub(crate) struct Culprit {
    pub(crate) path: Path,
    pub(crate) kind: CauseKind,
    /// The value that the provider holds the new one against. Writing it in the program avoids the replacement.
    pub(crate) old: Value,
    pub(crate) new: Value,
    /// The path is secret in the old or the new state, or is named like a secret.
    pub(crate) secret: bool,
}

/// The properties behind a replacement.
#[derive(Clone, Debug, Default)]
pub(crate) struct Analysis {
    /// The most telling first.
    pub(crate) culprits: Vec<Culprit>,
    /// Changed paths that force nothing.
    pub(crate) harmless: Vec<Path>,
    /// Nobody said which paths force it.
    pub(crate) guessed: bool,
    /// The provider's version changed in this run.
    pub(crate) upgraded: bool,
}

impl Analysis {
    pub(crate) fn kind(&self) -> CauseKind {
        let without_culprit = if self.upgraded { CauseKind::Upgrade } else { CauseKind::Unexplained };
        self.culprits.first().map_or(without_culprit, |culprit| culprit.kind)
    }
}

/// The paths that force the replacement. If nobody says, the changed inputs that could.
pub(crate) fn forcing_paths(resource: &Resource<'_>, catalog: &Catalog) -> (Vec<Path>, bool) {
    let told: Vec<Path> =
        resource.facts().forcing.iter().filter(|path| !crate::model::is_bookkeeping(path.top())).cloned().collect();
    if !told.is_empty() || resource.facts().route.is_some() {
        return (told, false);
    }
    let declared = resource.declared();
    let could_force = |path: &Path| !catalog.properties().is_label(path);
    let is_set = |path: &Path| !declared.field(path.top()).is_unset();
    let mut paths = resource.old().differences(declared);
    // What the program leaves out at the top was mostly filled in by the provider.
    paths.retain(|path| {
        could_force(path) && is_set(path) && (resource.old_inputs.is_present() || !declared.at(path).is_unset())
    });
    if paths.is_empty() {
        paths = resource.old_outputs.differences(declared);
        paths.retain(|path| could_force(path) && is_set(path) && !resource.old_outputs.field(path.top()).is_unset());
    }
    (paths, true)
}

pub(crate) fn analyse(resource: &Resource<'_>, language: Language, catalog: &Catalog) -> Analysis {
    let facts = resource.facts();
    let (forcing, guessed) = forcing_paths(resource, catalog);
    let [old_version, new_version] = &facts.provider_versions;
    let upgraded = old_version.is_some() && new_version.is_some() && old_version != new_version;
    let narrowed = facts.trials.as_ref().map(|trials| trials.culprits.clone()).filter(|paths| !paths.is_empty());
    let paths = narrowed.unwrap_or_else(|| likeliest(resource, &forcing, language));
    let mut culprits: Vec<Culprit> =
        paths.into_iter().map(|path| classify(resource, path, upgraded, language, catalog)).collect();
    culprits.sort_by(|left, right| (left.kind, &left.path).cmp(&(right.kind, &right.path)));

    let mut harmless = resource.old().differences(&resource.new_inputs);
    let written = |path: &Path| {
        let value = resource.declared().at(path);
        let was_generated = resource.old_inputs.field("__defaults").any(&|name| name.as_str() == Some(path.top()));
        !(value.is_unset()
            || value.has_unknown()
            || was_generated
            || path.top() == "tags_all"
            || path.top() == "tagsAll")
    };
    let is_cleared = |path: &Path| match &facts.trials {
        Some(trials) if !trials.culprits.is_empty() => !trials.culprits.iter().any(|culprit| culprit.overlaps(path)),
        _ if guessed => catalog.properties().is_label(path),
        _ => !forcing.iter().any(|forcing| forcing.overlaps(path)),
    };
    harmless.retain(|path| is_cleared(path) && written(path));
    harmless
        .iter_mut()
        .for_each(|path| path.0.truncate(if catalog.properties().is_free_form(path.top()) { 1 } else { usize::MAX }));
    harmless.dedup();
    Analysis { culprits, harmless, guessed, upgraded }
}

/// The places below a forcing path where the program changed, and where it differs from the cloud.
pub(super) fn suspects(resource: &Resource<'_>, path: &Path) -> [Vec<Path>; 2] {
    let new = resource.new_inputs.at(path);
    [resource.old(), &resource.old_outputs].map(|old| {
        let mut paths = if old.is_present() { old.at(path).differences(&new, path) } else { Vec::new() };
        // A list is written as a whole, so an item is no place for a fix.
        for path in &mut paths {
            path.0.truncate(path.0.iter().rposition(|step| matches!(step, Step::Key(_))).map_or(0, |last| last + 1));
        }
        paths.dedup();
        paths
    })
}

/// Without the provider to ask, an edit is likelier than a difference from the cloud.
fn likeliest(resource: &Resource<'_>, forcing: &[Path], language: Language) -> Vec<Path> {
    let mut paths: Vec<Path> = Vec::new();
    for path in forcing {
        let [mut edited, differing] = suspects(resource, path);
        // Terraform marks every computed part of a new block as unknown.
        if language == Language::Terraform && edited.iter().any(|path| !resource.new_inputs.at(path).has_unknown()) {
            edited.retain(|path| !resource.new_inputs.at(path).has_unknown());
        }
        paths.extend(
            [edited, differing].into_iter().find(|found| !found.is_empty()).unwrap_or_else(|| vec![path.clone()]),
        );
    }
    paths.sort();
    paths.dedup();
    paths
}

pub(super) fn classify(
    resource: &Resource<'_>,
    path: Path,
    upgraded: bool,
    language: Language,
    catalog: &Catalog,
) -> Culprit {
    let (given, actual, new) =
        (resource.old().at(&path), resource.old_outputs.at(&path), resource.new_inputs.at(&path));
    let edited = !given.same_as(&new)
        && (resource.old_inputs.is_present() || language == Language::Terraform || !new.is_unset());
    let is_block = matches!(actual.revealed(), Value::List(_) | Value::Map(_));
    let kind = if new.has_unknown() {
        CauseKind::UnknownValue
    } else if edited && upgraded && came_with_upgrade(resource, &path, &given, &new) {
        CauseKind::Upgrade
    } else if edited {
        if is_respelling(&given, &new) { CauseKind::Respelling } else { CauseKind::Edit }
    } else if given == Value::Masked || new == Value::Masked {
        CauseKind::Edit
    } else if given.has_secret() != new.has_secret() && actual.same_as(&new) {
        CauseKind::Respelling
    } else if upgraded {
        CauseKind::Upgrade
    } else if actual.same_as(&new) || actual.is_unset() {
        CauseKind::PerpetualDiff
    } else if is_respelling(&actual, &new) {
        CauseKind::Respelling
    } else if new.is_unset() && !is_block {
        CauseKind::CloudFilled
    } else if resource.facts().touched == Some(false) {
        CauseKind::PerpetualDiff
    } else {
        CauseKind::Drift
    };
    let spec = catalog.type_spec(&resource.type_name);
    let secret = [&given, &actual, &new, &resource.declared().at(&path)].iter().any(|value| value.has_secret())
        || path.keys().any(|key| catalog.properties().names_a_secret(key))
        || spec.secrets.iter().any(|key| crate::model::same_key(key, path.top()));
    let keeps_given = (edited && !(given.is_unset() && kind != CauseKind::Edit))
        || (kind == CauseKind::Respelling && actual.same_as(&new));
    let old = if keeps_given && !(language == Language::Terraform && resource.old_inputs.is_present()) {
        given
    } else {
        actual
    };
    Culprit { path, kind, old, new, secret }
}

/// Whether a changed input is the provider's doing: a default that came or went, or a property that was renamed.
fn came_with_upgrade(resource: &Resource<'_>, path: &Path, given: &Value, new: &Value) -> bool {
    let listed =
        |body: &crate::model::Body<'_>| body.field("__defaults").any(&|name| name.as_str() == Some(path.top()));
    let filled_in =
        resource.facts().declared.is_present() && !new.is_unset() && resource.facts().declared.at(path).is_unset();
    let moved = |value: &Value, from: &crate::model::Body<'_>, to: &crate::model::Body<'_>| {
        from.keys().into_iter().any(|key| to.field(key).is_unset() && from.field(key).same_as(value))
    };
    filled_in
        || listed(&resource.new_inputs)
        || (new.is_unset() && (listed(&resource.old_inputs) || moved(given, &resource.new_inputs, resource.old())))
        || (given.is_unset() && moved(new, resource.old(), &resource.new_inputs))
}

/// Whether two values look like one thing written in two ways.
pub(crate) fn is_respelling(old: &Value, new: &Value) -> bool {
    let folded = |text: &str| text.to_lowercase().replace(' ', "").trim_end_matches(['.', '/']).to_owned();
    match (old.revealed(), new.revealed()) {
        (Value::List(left), Value::List(right)) => {
            let sorted = |items: &[Value]| {
                let mut texts: Vec<String> =
                    items.iter().map(|item| folded(&item.revealed_json().to_string())).collect();
                texts.sort();
                texts
            };
            sorted(left) == sorted(right)
        }
        _ => old.scalar_text().zip(new.scalar_text()).is_some_and(|(left, right)| {
            let as_json =
                |text: &str| serde_json::from_str::<serde_json::Value>(text).ok().filter(serde_json::Value::is_object);
            folded(&left) == folded(&right)
                || super::same_object(&left, &right)
                || as_json(&left).is_some_and(|json| Some(json) == as_json(&right))
        }),
    }
}
