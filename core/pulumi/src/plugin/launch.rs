//! Finds a provider plugin where the engine would, starts it and configures it.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use replaceguard_core::catalog::version_numbers;
use replaceguard_core::model::{Path as PropertyPath, Urn, Value};
use replaceguard_core::provider::Surroundings;
use replaceguard_host::Machine;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::runtime::Handle;

use super::running::Running;
use super::{Configured, Plugin};
use crate::engine::Project;
use crate::wire::messages::{
    CheckRequest, CheckResponse, ConfigureRequest, ConfigureResponse, HandshakeRequest, Parameter, ParameterizeRequest,
};
use crate::wire::{Client, values};

const DEFAULT_TIME_LIMIT_SECONDS: u64 = 60;

/// What a plugin is started with.
pub(crate) struct Launcher<'a> {
    pub(crate) machine: &'a Machine,
    pub(crate) project: &'a Project,
    /// The Pulumi CLI, beside which its bundled plugins lie.
    pub(crate) cli: Option<&'a Path>,
    /// Where the plugin sends its log.
    pub(crate) log_address: &'a str,
    pub(crate) runtime: &'a Handle,
}

impl Launcher<'_> {
    pub(super) fn launch(&self, provider: &Configured) -> Option<Plugin> {
        let text = |path: &str| provider.config.clone().at(&PropertyPath::parse(path).0).scalar_text();
        let parameter = text("__internal.parameterization");
        let (name, version) = match parameter {
            Some(_) => (text("__internal.name")?, text("__internal.version")),
            None => (provider.package.clone(), text("version")),
        };
        let seconds = self.machine.variable("REPLACEGUARD_PROVIDER_TIMEOUT").and_then(|seconds| seconds.parse().ok());
        let time_limit = Duration::from_secs(seconds.unwrap_or(DEFAULT_TIME_LIMIT_SECONDS));
        let (child, port) = self.spawn(&self.locate(&name, version.as_deref())?, provider, time_limit)?;
        let client = Client::new(&format!("127.0.0.1:{port}"), self.runtime, time_limit)?;

        let root_directory = Some(self.project.folder.to_string_lossy().into_owned());
        let handshake = HandshakeRequest {
            engine_address: self.log_address.into(),
            program_directory: root_directory.clone(),
            root_directory,
            configure_with_urn: true,
        };
        // Older plugins have no handshake.
        let _: Result<(), _> = client.call("/pulumirpc.ResourceProvider/Handshake", handshake);
        if let Some(encoded) = parameter {
            let value = data_encoding::BASE64.decode(encoded.as_bytes()).ok()?.into();
            let request = ParameterizeRequest {
                value: Some(Parameter { name: provider.package.clone(), version: text("version")?, value }),
            };
            client.call::<_, ()>("/pulumirpc.ResourceProvider/Parameterize", request).ok()?;
        }
        let (config, accepts_secrets) = configure(&client, provider)?;
        Some(Plugin::new(child, client, config, accepts_secrets))
    }

    fn locate(&self, name: &str, version: Option<&str>) -> Option<PathBuf> {
        let file = format!("pulumi-resource-{name}");
        let within = |folder: PathBuf| which::which_in(&file, Some(folder), &self.machine.directory).ok();
        let ambient =
            || self.machine.program(&file).filter(|_| self.machine.variable("PULUMI_IGNORE_AMBIENT_PLUGINS").is_none());
        let home =
            self.machine.variable("PULUMI_HOME").map_or_else(|| self.machine.home().join(".pulumi"), PathBuf::from);
        let prefix = format!("resource-{name}-v");
        let installed = || match version {
            Some(version) => Some(home.join("plugins").join(format!("{prefix}{}", version.trim_start_matches('v')))),
            None => {
                let folders =
                    std::fs::read_dir(home.join("plugins")).ok()?.flatten().filter(|entry| entry.path().is_dir());
                let versions = folders.filter_map(|entry| {
                    Some((version_numbers(entry.file_name().to_str()?.strip_prefix(&prefix)?), entry.path()))
                });
                versions.max().map(|(_, folder)| folder)
            }
        };
        match self.project.plugin_folder(name) {
            Some(folder) => within(folder),
            None => ambient().or_else(|| within(self.cli?.parent()?.into())).or_else(|| within(installed()?)),
        }
    }

    fn spawn(&self, program: &Path, provider: &Configured, time_limit: Duration) -> Option<(Running, u16)> {
        let mut command = tokio::process::Command::new(program);
        command.arg(self.log_address).current_dir(&self.machine.directory).env_clear().envs(&self.machine.variables);
        let mappings = provider.config.clone().at(&PropertyPath::parse("__internal.envVarMappings").0);
        for (from, to) in mappings.as_map().into_iter().flatten() {
            command.envs(to.as_str().zip(self.machine.variable(from)));
        }
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        self.runtime.block_on(async {
            let mut child = Running(command.spawn().ok()?);
            let mut output = BufReader::new(child.0.stdout.take()?);
            let mut port = String::new();
            tokio::time::timeout(time_limit, output.read_line(&mut port)).await.ok()?.ok()?;
            // A plugin blocks once nobody reads its output.
            tokio::spawn(async move { tokio::io::copy(&mut output, &mut tokio::io::sink()).await });
            Some((child, port.trim().parse().ok()?))
        })
    }
}

/// Checks and applies the config. Returns it as checked, and whether the plugin accepts secrets.
fn configure(client: &Client, provider: &Configured) -> Option<(Value, bool)> {
    let mut config = provider.config.as_map().filter(|_| !provider.config.has_unknown())?.clone();
    config.remove("__internal");
    let mut config = Value::Map(config);
    let urn = Urn::parse(&provider.urn)?;
    let (name, type_name) = (urn.name.to_owned(), urn.type_name().to_owned());
    let check = CheckRequest {
        urn: provider.urn.clone(),
        olds: Some(Default::default()),
        news: Some(values::encode(&config, false)),
        name: name.clone(),
        type_name: type_name.clone(),
        ..Default::default()
    };
    match client.call("/pulumirpc.ResourceProvider/CheckConfig", check) {
        Ok(CheckResponse { inputs: Some(inputs), failures }) if failures.is_empty() => {
            config = values::decode(&inputs).ok()?
        }
        Err(status) if status.code() == tonic::Code::DeadlineExceeded => return None,
        _ => {}
    }
    let variable =
        |(key, value): (&String, &Value)| Some((format!("{}:config:{key}", provider.package), value.scalar_text()?));
    let request = ConfigureRequest {
        variables: config.as_map().into_iter().flatten().filter_map(variable).collect(),
        args: Some(values::encode(&config, false)),
        accept_secrets: true,
        accept_resources: true,
        sends_old_inputs: true,
        sends_old_inputs_to_delete: true,
        id: Some("replaceguard".into()),
        urn: Some(provider.urn.clone()),
        name: Some(name),
        type_name: Some(type_name),
    };
    let answer: ConfigureResponse = client.call("/pulumirpc.ResourceProvider/Configure", request).ok()?;
    Some((config, answer.accept_secrets))
}
