//! The parts of `Pulumi.yaml` that bear on the guard.

use std::path::PathBuf;

use replaceguard_core::provider::Surroundings;
use replaceguard_host::Machine;
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Project {
    pub(crate) name: String,
    options: ProjectOptions,
    plugins: Plugins,
    #[serde(skip)]
    pub(crate) folder: PathBuf,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ProjectOptions {
    refresh: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Plugins {
    providers: Vec<LocalPlugin>,
}

#[derive(Deserialize)]
struct LocalPlugin {
    name: String,
    path: PathBuf,
}

impl Project {
    pub(crate) fn of(machine: &Machine) -> Self {
        let file = machine.pulumi_project().unwrap_or_else(|| machine.directory.join("Pulumi.yaml"));
        let project = machine.file(&file.to_string_lossy()).and_then(|text| serde_saphyr::from_str(&text).ok());
        Self { folder: file.with_file_name(""), ..project.unwrap_or_default() }
    }

    pub(crate) fn always_refreshes(&self) -> bool {
        self.options.refresh == "always"
    }

    /// The folder of a provider plugin that the project brings itself.
    pub(crate) fn plugin_folder(&self, name: &str) -> Option<PathBuf> {
        self.plugins.providers.iter().find(|plugin| plugin.name == name).map(|plugin| self.folder.join(&plugin.path))
    }
}
