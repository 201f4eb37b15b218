//! Narrows a replacement down, and proves fixes, by asking the provider about other inputs.

use super::property::{classify, suspects};
use crate::catalog::Catalog;
use crate::model::{Language, Path, Resource, Value};

/// More suspects than this are not tried one by one.
const MOST_SUSPECTS: usize = 24;

/// What the provider said to candidate fixes. `None` is a question that it did not answer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trials {
    /// The paths that each force the replacement by themselves.
    pub culprits: Vec<Path>,
    /// Whether giving the culprits their old values avoids it.
    pub pin_works: Option<bool>,
    /// The paths that were tried with `ignoreChanges`.
    pub ignored: Vec<Path>,
    /// Whether ignoring them avoids it.
    pub ignore_works: Option<bool>,
}

/// Runs the trials. `replaces` asks the provider about the given inputs, with the given paths ignored as well.
pub fn run_trials(
    resource: &Resource<'_>,
    language: Language,
    catalog: &Catalog,
    replaces: &dyn Fn(&Value, &[Path]) -> Option<bool>,
) -> Trials {
    let facts = resource.facts();
    let upgraded = facts.provider_versions[0] != facts.provider_versions[1];
    let declared = resource.declared().to_value().into_owned();
    let pinned = |paths: &mut dyn Iterator<Item = &Path>| {
        let mut inputs = declared.clone();
        paths.for_each(|path| inputs.set(&path.0, classify(resource, path.clone(), upgraded, language, catalog).old));
        inputs
    };
    let mut all: Vec<Path> = Vec::new();
    for path in &facts.forcing {
        let found = suspects(resource, path).concat();
        all.extend(if found.is_empty() { vec![path.clone()] } else { found });
    }
    all.sort();
    all.dedup_by(|later, earlier| earlier.covers(later));

    let mut trials =
        Trials { pin_works: replaces(&pinned(&mut all.iter()), &[]).map(|replaced| !replaced), ..Trials::default() };
    if trials.pin_works == Some(true) && all.len() <= MOST_SUSPECTS {
        // Leave out each pin that turns out not to be needed. What remains is proven to be enough.
        for suspect in all.clone() {
            if all.len() > 1 && replaces(&pinned(&mut all.iter().filter(|path| **path != suspect)), &[]) == Some(false)
            {
                all.retain(|path| *path != suspect);
            }
        }
        trials.culprits.clone_from(&all);
    }
    let mut tops: Vec<Path> = all.iter().map(|path| Path::key(path.top())).collect();
    tops.dedup();
    for candidate in [all, tops] {
        if trials.ignore_works != Some(true) && candidate != trials.ignored {
            trials.ignore_works = replaces(&declared, &candidate).map(|replaced| !replaced);
            trials.ignored = candidate;
        }
    }
    trials
}
