//! Asks a plugin what the engine would ask, and reads the answer as the engine would.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use prost::Message;
use replaceguard_core::import::pulumi::forcing_from;
use replaceguard_core::model::{Path, Urn, Value};

use super::running::Running;
use crate::wire::messages::{CheckRequest, CheckResponse, DiffRequest, DiffResponse, ReadRequest, ReadResponse};
use crate::wire::{Client, values};

const DIFF_UNKNOWN: i32 = 0;
const DIFF_NONE: i32 = 1;

/// A running, configured plugin.
pub(crate) struct Plugin {
    child: Mutex<Running>,
    client: Client,
    config: Value,
    accepts_secrets: bool,
    /// After one call ran out of time, the others would only make the user wait.
    timed_out: AtomicBool,
}

/// A resource as the provider last saw it, and the options that bear on its diff.
#[derive(Clone)]
pub(crate) struct Question<'a> {
    pub(crate) urn: &'a str,
    pub(crate) id: &'a str,
    pub(crate) old_inputs: Value,
    pub(crate) old_outputs: Value,
    pub(crate) ignore_changes: Vec<String>,
    pub(crate) replace_on_changes: &'a [String],
}

/// What a provider would do with new inputs.
#[derive(Clone)]
pub(crate) struct Answer {
    /// The paths that force a replacement. Empty if there is none.
    pub(crate) forcing: Vec<Path>,
    pub(crate) deletes_first: bool,
    /// The inputs as the provider checked them.
    pub(crate) inputs: Value,
}

impl Question<'_> {
    fn name_and_type(&self) -> (String, String) {
        Urn::parse(self.urn).map(|urn| (urn.name.into(), urn.type_name().into())).unwrap_or_default()
    }

    /// The inputs with every ignored path set back to its old value.
    fn without_ignored(&self, inputs: &Value) -> Value {
        let mut inputs = inputs.clone();
        for ignored in self.ignore_changes.iter().map(|path| Path::parse(path)) {
            let changed = self.old_inputs.differences(&inputs, &Path::default());
            for path in changed.iter().filter(|path| ignored.covers(path)) {
                inputs.set(&path.0, self.old_inputs.clone().at(&path.0));
            }
        }
        inputs
    }
}

impl Plugin {
    pub(super) fn new(child: Running, client: Client, config: Value, accepts_secrets: bool) -> Self {
        Self { child: Mutex::new(child), client, config, accepts_secrets, timed_out: AtomicBool::new(false) }
    }

    pub(super) fn stop(&self) {
        self.child.lock().stop();
    }

    fn call<A: Message + Default + 'static>(
        &self,
        method: &'static str,
        request: impl Message + 'static,
    ) -> Result<A, tonic::Code> {
        if self.timed_out.load(Ordering::Relaxed) {
            return Err(tonic::Code::DeadlineExceeded);
        }
        let answer = self.client.call(method, request).map_err(|status| status.code());
        self.timed_out.fetch_or(matches!(answer, Err(tonic::Code::DeadlineExceeded)), Ordering::Relaxed);
        answer
    }

    fn encode(&self, object: &Value) -> Option<bytes::Bytes> {
        Some(values::encode(object, self.accepts_secrets))
    }

    /// Checks the inputs that a program declares, then diffs them.
    pub(crate) fn plan(&self, question: &Question<'_>, declared: &Value) -> Option<Answer> {
        let (name, type_name) = question.name_and_type();
        let news = question.without_ignored(declared);
        let request = CheckRequest {
            urn: question.urn.into(),
            olds: self.encode(&question.old_inputs),
            news: self.encode(&news),
            random_seed: vec![7; 32].into(),
            name,
            type_name,
        };
        let checked: CheckResponse = self
            .call("/pulumirpc.ResourceProvider/Check", request)
            .ok()
            .filter(|checked: &CheckResponse| checked.failures.is_empty())?;
        self.diff(question, checked.inputs.map_or(Ok(news), |inputs| values::decode(&inputs)).ok()?)
    }

    /// Diffs inputs that are already checked.
    pub(crate) fn diff(&self, question: &Question<'_>, inputs: Value) -> Option<Answer> {
        let diff = self.call("/pulumirpc.ResourceProvider/Diff", self.diff_request(question, &inputs)).ok()?;
        Some(read_diff(question, &diff, inputs))
    }

    /// Whether the plugin asks for a provider with the old config to be replaced: for `config`, or else for its own.
    pub(crate) fn replaces_provider(&self, question: &Question<'_>, config: Option<&Value>) -> Option<bool> {
        let config = config.unwrap_or(&self.config);
        let plain = |object: &Value| Some(values::encode(object, false));
        let request = DiffRequest {
            olds: plain(&question.old_outputs),
            old_inputs: plain(&question.old_outputs),
            news: plain(config),
            ..self.diff_request(question, config)
        };
        match self.call("/pulumirpc.ResourceProvider/DiffConfig", request) {
            Err(tonic::Code::Unimplemented) => Some(false),
            diff => Some(!read_diff(question, &diff.ok()?, config.clone()).forcing.is_empty()),
        }
    }

    fn diff_request(&self, question: &Question<'_>, inputs: &Value) -> DiffRequest {
        let (name, type_name) = question.name_and_type();
        let (olds, old_inputs) = (self.encode(&question.old_outputs), self.encode(&question.old_inputs));
        DiffRequest {
            id: question.id.into(),
            urn: question.urn.into(),
            olds,
            old_inputs,
            news: self.encode(inputs),
            ignore_changes: question.ignore_changes.clone(),
            name,
            type_name,
        }
    }

    /// Brings the question up to date with the cloud, as a refresh does. Returns whether the object still exists.
    pub(crate) fn refresh(&self, question: &mut Question<'_>) -> Option<bool> {
        let (name, type_name) = question.name_and_type();
        let (properties, inputs) = (self.encode(&question.old_outputs), self.encode(&question.old_inputs));
        let read: ReadResponse = self
            .call(
                "/pulumirpc.ResourceProvider/Read",
                ReadRequest { id: question.id.into(), urn: question.urn.into(), properties, inputs, name, type_name },
            )
            .ok()?;
        if !read.id.is_empty() {
            question.old_outputs = values::decode(&read.properties).ok()?;
            question.old_inputs = read
                .inputs
                .and_then(|inputs| values::decode(&inputs).ok())
                .unwrap_or_else(|| question.old_inputs.clone());
        }
        Some(!read.id.is_empty())
    }
}

fn read_diff(question: &Question<'_>, diff: &DiffResponse, inputs: Value) -> Answer {
    // The replacing kinds of a detailed diff are the odd ones.
    let detailed = diff.detailed_diff.iter().filter(|(_, change)| change.kind % 2 == 1).map(|(path, _)| path);
    let changed: Vec<Path> = match diff.changes {
        DIFF_NONE => Vec::new(),
        DIFF_UNKNOWN => question.old_inputs.differences(&inputs, &Path::default()),
        _ => diff.detailed_diff.keys().chain(&diff.diffs).map(|path| Path::parse(path)).collect(),
    };
    let by_option = changed
        .iter()
        .filter(|path| question.replace_on_changes.iter().any(|watched| Path::parse(watched).covers(path)));
    let told = diff.replaces.iter().chain(detailed).filter(|_| diff.changes != DIFF_NONE).cloned();
    Answer {
        forcing: forcing_from(told.chain(by_option.map(ToString::to_string))),
        deletes_first: diff.delete_before_replace,
        inputs,
    }
}
