//! The objects, one file each.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Serialize, Deserialize)]
pub struct Object {
    pub system: String,
    #[serde(rename = "type")]
    pub type_name: String,
    pub id: String,
    /// Different for every create, so it tells an object from its successor of the same name.
    pub serial: String,
    /// The name of the resource that created it.
    pub label: String,
    /// The id of the object that it dies with.
    pub owner: String,
    pub outputs: Value,
}

pub fn folder() -> PathBuf {
    std::env::var("TEST_CLOUD").unwrap().into()
}

pub fn random() -> String {
    format!("{:08x}", getrandom::u32().unwrap())
}

/// An object answers to its id, and to any path that ends in it.
fn file(system: &str, type_name: &str, id: &str) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    (system, type_name, id.rsplit('/').next()).hash(&mut hasher);
    folder().join(format!("objects/{:x}.json", hasher.finish()))
}

fn load(file: &PathBuf) -> Option<Object> {
    serde_json::from_slice(&std::fs::read(file).ok()?).ok()
}

pub fn find(system: &str, type_name: &str, id: &str) -> Option<Object> {
    load(&file(system, type_name, id))
}

impl Object {
    pub fn save(&self) {
        let draft = folder().join(random());
        std::fs::write(&draft, serde_json::to_vec(self).unwrap()).unwrap();
        std::fs::rename(draft, file(&self.system, &self.type_name, &self.id)).unwrap();
    }

    /// Takes along its children, and everything in the system that it is the server of.
    pub fn delete(&self) {
        let _ = std::fs::remove_file(file(&self.system, &self.type_name, &self.id));
        let others = std::fs::read_dir(folder().join("objects")).unwrap().filter_map(|entry| load(&entry.ok()?.path()));
        others
            .filter(|other| {
                (other.owner == self.id && other.system == self.system) || other.system == self.outputs["host"]
            })
            .for_each(|child| child.delete());
    }
}
