//! Loads the policy from `replaceguard.toml` and the environment.

use std::path::Path;

use replaceguard_core::policy::Policy;
use replaceguard_core::provider::Surroundings;
use replaceguard_core::settings::{Mode, Settings};
use replaceguard_core::{Error, ErrorCode, Result};

use crate::{Machine, Text};

const FILE_NAME: &str = "replaceguard.toml";

/// The settings, before they are applied to a stack.
#[derive(Debug, Default)]
pub struct Loaded {
    /// The contents of the file.
    pub settings: Settings,
    /// What the user must be told about an overridden mode.
    pub notices: Vec<String>,
    mode: Option<Mode>,
    codes: String,
}

/// Reads `file`, or else the `replaceguard.toml` beside `Pulumi.yaml` or in the working directory.
pub fn load_policy(machine: &Machine, file: Option<&Path>) -> Result<Loaded> {
    let mode = machine.variable("REPLACEGUARD_MODE").map(|name| {
        serde_json::from_value::<Mode>(name.trim().to_lowercase().into())
            .map_err(|_| Error::new(ErrorCode::BadSettings, "REPLACEGUARD_MODE must be enforce, warn or off."))
    });
    let mut loaded = Loaded {
        mode: mode.transpose()?,
        codes: machine.variable("REPLACEGUARD_ALLOW").unwrap_or_default(),
        ..Loaded::default()
    };
    loaded.notices.extend(match loaded.mode {
        Some(Mode::Off) => Some("REPLACEGUARD_MODE=off: NOTHING IS GUARDED in this run.".into()),
        Some(Mode::Warn) => Some("REPLACEGUARD_MODE=warn: NOTHING IS BLOCKED in this run.".into()),
        _ => None,
    });
    let beside_project = machine.pulumi_project().map(|project| project.with_file_name(FILE_NAME));
    let found = || {
        beside_project
            .into_iter()
            .chain([machine.directory.join(FILE_NAME)])
            .find(|file| file.symlink_metadata().is_ok())
    };
    let Some(file) = file.map(Path::to_owned).or_else(found) else { return Ok(loaded) };
    let name = file.strip_prefix(&machine.directory).unwrap_or(&file).to_string_lossy();
    match Text::of_file(&file).and_then(|text| Settings::parse(&text.decoded()?, &name)) {
        Ok(settings) => loaded.settings = settings,
        Err(error) if loaded.mode.is_some_and(|mode| mode != Mode::Enforce) => {
            loaded.notices.push(format!("The policy file is ignored: {error}"))
        }
        Err(error) => return Err(Error { code: ErrorCode::BadSettings, ..error }),
    }
    Ok(loaded)
}

impl Loaded {
    /// The policy for a stack, as of today in UTC.
    pub fn policy(&self, stack: Option<&str>) -> Policy {
        let today = jiff::Timestamp::now().to_zoned_datetime(jiff::tz::TimeZone::UTC).date().to_string();
        let policy = Policy::new(&self.settings, stack, &self.codes, &today);
        Policy { mode: self.mode.unwrap_or(policy.mode), ..policy }
    }
}
