//! The stack's state before this run.
//!
//! The engine's own checkpoint gives URNs and outputs on any backend. Ids, inputs, dependencies, hooks and pending
//! steps come only from `pulumi stack export`, which is trusted once it agrees with the checkpoint.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use replaceguard_core::import::pulumi::{State, read_export};
use replaceguard_core::model::{Action, Body, Map, Raw, Resource, Role, Step, Urn, Value};
use replaceguard_host::Machine;
use tokio::runtime::Handle;

const EXPORT_TIME_LIMIT: Duration = Duration::from_secs(180);

/// One entry of the state.
pub(crate) struct Stored {
    pub(crate) state: State<'static>,
    pub(crate) resource: Resource<'static>,
}

impl Stored {
    /// How resources refer to this entry, if it is a provider.
    pub(crate) fn reference(&self) -> String {
        format!("{}::{}", self.state.urn, self.state.id)
    }

    pub(crate) fn package(&self) -> &str {
        let type_name = &self.resource.type_name;
        type_name.strip_prefix(Urn::PROVIDER_PREFIX).unwrap_or_else(|| type_name.split(':').next().unwrap_or_default())
    }

    pub(crate) fn is_default_provider(&self) -> bool {
        Urn::parse(&self.state.urn).is_some_and(|urn| urn.is_default_provider())
    }

    /// Whether an object exists that the stack owns.
    pub(crate) fn owns_an_object(&self) -> bool {
        self.resource.role != Role::Abstract && !self.state.pending_replacement
    }
}

/// The entries of the state, with dependencies before their dependents if it is complete.
pub(crate) struct History {
    pub(crate) entries: Vec<Stored>,
    /// It comes from an export.
    pub(crate) complete: bool,
    live: HashMap<String, usize>,
    providers: Vec<usize>,
}

impl History {
    fn new(entries: Vec<Stored>, complete: bool) -> Self {
        let live = entries
            .iter()
            .enumerate()
            .filter(|(_, entry)| !entry.state.delete)
            .map(|(at, entry)| (entry.state.urn.to_string(), at))
            .collect();
        let providers = (0..entries.len())
            .filter(|&at| entries[at].resource.role == Role::Provider && entries[at].package() != "pulumi")
            .collect();
        Self { entries, complete, live, providers }
    }

    pub(crate) fn of_checkpoint(checkpoint: Map) -> Self {
        let qualified = checkpoint.keys().filter_map(|urn| Urn::parse(urn)?.qualified_type.rsplit_once('$'));
        let parent_types: HashSet<String> = qualified.map(|(parents, _)| parents.to_owned()).collect();
        let entries = checkpoint.into_iter().map(|(urn, entry)| {
            let outputs = if let Value::Map(mut entry) = entry {
                entry.remove("outputs").unwrap_or_default()
            } else {
                Value::Null
            };
            // The checkpoint does not say what is a component. One that has children and no outputs surely is.
            let is_component = Urn::parse(&urn).is_none_or(|urn| {
                urn.type_name() == Urn::STACK_TYPE || (parent_types.contains(urn.qualified_type) && outputs.is_unset())
            });
            let state = State { urn: urn.into(), custom: !is_component, ..State::default() };
            Stored { resource: Resource { old_outputs: outputs.into(), ..state.to_resource() }, state }
        });
        Self::new(entries.collect(), false)
    }

    /// The full state, if the export is of the same deployment as this checkpoint.
    pub(crate) fn completed_by(&self, export: &str) -> Option<Self> {
        let parsed = |raw: Option<Raw<'_>>| {
            raw.map_or(Some(Value::Map(Map::new())), |raw| serde_json::from_str::<Value>(raw.get()).ok())
        };
        let mut entries = Vec::new();
        for state in read_export(export).ok()? {
            let (mut inputs, outputs) = (parsed(state.inputs)?, parsed(state.outputs)?);
            let state = state.detached();
            let mut resource = state.to_resource();
            resource.old_outputs = match self.live(&state.urn).filter(|_| !state.delete) {
                Some(known) if resource.role == Role::Abstract || agree(&outputs, &known.resource.old_outputs) => {
                    known.resource.old_outputs.clone()
                }
                None if state.delete || resource.role != Role::Managed => outputs.into(),
                _ => return None,
            };
            // Without the passphrase, secret inputs stay encrypted. Most are echoed in the outputs.
            for (key, input) in
                if let Value::Map(inputs) = &mut inputs { inputs.iter_mut().collect() } else { Vec::new() }
            {
                let output = resource.old_outputs.field(key);
                if is_masked(input) && output != Value::Null {
                    *input = output;
                }
            }
            resource.old_inputs = inputs.into();
            if !state.view_of.is_empty() || state.pending_replacement {
                resource.action = Action::Keep;
            }
            entries.push(Stored { state, resource });
        }
        let history = Self::new(entries, true);
        let mut managed = self.entries.iter().filter(|entry| entry.resource.role == Role::Managed);
        managed.all(|entry| history.live(&entry.state.urn).is_some()).then_some(history)
    }

    pub(crate) fn live(&self, urn: &str) -> Option<&Stored> {
        self.live.get(urn).map(|&at| &self.entries[at])
    }

    /// The providers, old copies included, without the engine's built-in one.
    pub(crate) fn providers(&self) -> impl Iterator<Item = &Stored> {
        self.providers.iter().map(|&at| &self.entries[at])
    }

    pub(crate) fn provider(&self, reference: &str) -> Option<&Stored> {
        let (urn, id) = reference.rsplit_once("::")?;
        self.providers().find(|provider| provider.state.urn == urn && (provider.state.id == id || !self.complete))
    }

    /// The live objects that a provider manages. Without an export, those that it might.
    pub(crate) fn users<'s>(&'s self, provider: &'s Stored) -> impl Iterator<Item = &'s Stored> {
        let reference = provider.reference();
        let uses = move |entry: &&Stored| {
            if self.complete { entry.state.provider == reference } else { entry.package() == provider.package() }
        };
        self.entries
            .iter()
            .filter(|entry| entry.resource.role == Role::Managed && entry.owns_an_object() && !entry.state.delete)
            .filter(uses)
    }

    /// Runs `pulumi stack export`: with secrets if they can be decrypted without a prompt, else without.
    pub(crate) fn export(
        program: &Path,
        stack_names: &[String],
        machine: &Machine,
        runtime: &Handle,
    ) -> Option<String> {
        let mut attempts =
            stack_names.iter().flat_map(|stack| [Some("--show-secrets"), None].map(|secrets| (stack, secrets)));
        attempts.find_map(|(stack, secrets)| {
            let mut command = tokio::process::Command::new(program);
            command
                .args(["stack", "export", "--non-interactive", "--stack", stack])
                .args(secrets)
                .current_dir(&machine.directory);
            // Options meant for the running command would be applied to this one too.
            command.env_clear().envs(machine.variables.iter().filter(|(name, _)| !name.starts_with("PULUMI_OPTION_")));
            command.env("PULUMI_SKIP_UPDATE_CHECK", "true").stdin(Stdio::null()).kill_on_drop(true);
            let output = runtime
                .block_on(async { tokio::time::timeout(EXPORT_TIME_LIMIT, command.output()).await })
                .ok()?
                .ok()?;
            String::from_utf8(output.stdout).ok().filter(|_| output.status.success())
        })
    }
}

fn is_masked(value: &Value) -> bool {
    value.any(&|part| *part == Value::Masked)
}

/// Whether the plain strings of an export's outputs are those of the checkpoint. Other values have several encodings.
fn agree(exported: &Value, checkpoint: &Body<'_>) -> bool {
    let checkpoint = checkpoint.to_value();
    let mut strings = exported.as_map().into_iter().flatten().filter(|(_, value)| matches!(value, Value::String(_)));
    strings.all(|(key, value)| checkpoint.child(&Step::Key(key.clone())).same_as(value))
}
