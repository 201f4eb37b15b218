//! The environment and the files of a process.

use std::collections::BTreeMap;
use std::path::PathBuf;

use replaceguard_core::provider::Surroundings;

use crate::Text;

/// An environment and a working directory.
#[derive(Clone, Debug, Default)]
pub struct Machine {
    /// The environment variables.
    pub variables: BTreeMap<String, String>,
    /// What relative paths start from.
    pub directory: PathBuf,
}

impl Machine {
    /// Those of this process.
    pub fn current() -> Self {
        let variables =
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        Self { variables: variables.collect(), directory: std::env::current_dir().unwrap_or_default() }
    }

    /// The user's home folder.
    pub fn home(&self) -> PathBuf {
        self.variable("HOME").or_else(|| self.variable("USERPROFILE")).unwrap_or_default().into()
    }

    /// Finds a program on the `PATH`.
    pub fn program(&self, name: &str) -> Option<PathBuf> {
        which::which_in(name, self.variable("PATH"), &self.directory).ok()
    }

    /// The nearest folder, from the working directory up, that holds a Pulumi project.
    pub fn pulumi_project(&self) -> Option<PathBuf> {
        self.directory
            .ancestors()
            .flat_map(|folder| ["Pulumi.yaml", "Pulumi.yml"].map(|name| folder.join(name)))
            .find(|file| file.is_file())
    }
}

impl Surroundings for Machine {
    fn variable(&self, name: &str) -> Option<String> {
        self.variables.get(name).filter(|value| !value.is_empty()).cloned()
    }

    fn file(&self, path: &str) -> Option<String> {
        let path = path.strip_prefix("~/").map_or_else(|| self.directory.join(path), |rest| self.home().join(rest));
        Some(Text::of_file(&path).ok()?.decoded().ok()?.into_owned())
    }
}
