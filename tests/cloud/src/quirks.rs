//! How the provider behaves, read from `$TEST_CLOUD/quirks.json` by type token or package name.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Quirks {
    /// Paths that force a replacement when the new input differs from the old output. Only top-level keys are reported.
    pub force_new: Vec<String>,
    /// The paths that make the id. The last is generated if it is left out. With none, the cloud assigns the id.
    pub identity: Vec<String>,
    /// Values that the cloud fills in where the inputs have none.
    pub fills: BTreeMap<String, Value>,
    /// Values that the cloud reports whatever the inputs say. `{path}` in a string stands for an input.
    pub reports: BTreeMap<String, Value>,
    /// Inputs that a version of the provider adds.
    pub defaults: BTreeMap<String, BTreeMap<String, Value>>,
    pub overwrites: bool,
    pub deletes_first: bool,
    /// A value that only becomes secret counts as changed.
    pub minds_secrecy: bool,
    /// Outputs that are unknown in the preview of an update.
    pub unknown_on_update: Vec<String>,
    /// The path that names the object that this one dies with.
    pub owner: String,
    /// Operations that fail, as `create NAME` or `delete NAME`.
    pub fails: Vec<String>,

    /// For a package: the config keys, or `$VARIABLES`, that say which system it talks to.
    pub system: Vec<String>,
    /// For a package: other spellings of a system.
    pub same_systems: BTreeMap<String, String>,
    /// For a package: the config keys for which it asks to be replaced. Without any, it has no DiffConfig.
    pub replaced_by: Vec<String>,
    /// For a package: the config that it must have, or else every write is refused.
    pub accepts: BTreeMap<String, String>,
}

impl Default for Quirks {
    fn default() -> Self {
        Self {
            force_new: vec!["zone".into(), "source".into()],
            identity: vec!["name".into()],
            fills: BTreeMap::new(),
            reports: BTreeMap::new(),
            defaults: BTreeMap::new(),
            overwrites: false,
            deletes_first: false,
            minds_secrecy: false,
            unknown_on_update: Vec::new(),
            owner: String::new(),
            fails: Vec::new(),
            system: Vec::new(),
            same_systems: BTreeMap::new(),
            replaced_by: Vec::new(),
            accepts: BTreeMap::new(),
        }
    }
}

pub fn of(name: &str) -> Quirks {
    let text = std::fs::read_to_string(crate::cloud::folder().join("quirks.json")).unwrap();
    serde_json::from_str::<BTreeMap<String, Quirks>>(&text).unwrap().remove(name).unwrap_or_default()
}
