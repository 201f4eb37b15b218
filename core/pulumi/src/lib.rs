//! The live guard: stops replacements from inside a Pulumi program.
//!
//! It serves the engine's callbacks (`wire`), learns the stack's state (`engine`), asks providers ahead (`plugin`),
//! and puts each decision to the core (`session`). A binding only has to drive a [`Guard`].
#![forbid(unsafe_code)]

mod engine;
mod plugin;
mod session;
mod wire;

use std::sync::Arc;

use parking_lot::Mutex;
use replaceguard_core::model::{Language, Value};
use replaceguard_core::pattern::Pattern;
use replaceguard_core::{Error, ErrorCode, Result};
use replaceguard_host::api::{arguments, without_panic};
use serde::Deserialize;

use session::Session;

/// Property values can nest deeply, and decoding them recurses.
const STACK_BYTES: usize = 64 << 20;

/// Where the engine is, and what kind of program this is.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Start {
    monitor: String,
    engine: String,
    #[serde(default)]
    language: Language,
    /// The program is a function in an Automation API host, which started the engine itself.
    #[serde(default)]
    inline: bool,
}

/// A resource or component, by the types from its outermost parent down to its own, and its name.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Named {
    types: Vec<String>,
    name: String,
}

/// What a binding tells the guard. `docs/embedding.md` describes each.
#[derive(Debug, Deserialize)]
#[serde(tag = "call", rename_all = "snake_case", deny_unknown_fields)]
enum Message {
    AssertNoReplace {
        resource: Option<Named>,
        pattern: Option<Pattern>,
        #[serde(default)]
        stateful: bool,
        #[serde(default)]
        exclude: Vec<Pattern>,
        guard_deletes: Option<bool>,
    },
    SafeProvider {
        resource: Option<Named>,
        /// The binding's own number for a target that it will send once it is resolved.
        target_id: Option<u64>,
    },
    Target {
        target_id: u64,
        value: Value,
        #[serde(default)]
        secret: bool,
        #[serde(default)]
        unknown: bool,
    },
    Reading {
        #[serde(rename = "type")]
        type_name: String,
        name: String,
        parent: String,
        provider: String,
        id: String,
    },
    CreatesFirst {
        #[serde(rename = "type")]
        type_name: String,
        name: String,
        parent: String,
    },
    TransformAdded {},
    RegistrationFailed {},
    ProgramEnded {},
    EngineFinished {},
    ExitedEarly {},
}

/// The guard of one deployment. Dropping it stops its server and its plugins.
pub struct Guard {
    /// Without a session, the mode is off and the engine too old to have hooks.
    running: Mutex<Option<(Option<Arc<Session>>, tokio::runtime::Runtime)>>,
}

impl Guard {
    /// Connects to the engine and registers the callbacks. `options` is JSON.
    pub fn start(options: &str) -> Result<Self> {
        without_panic(|| {
            let mut builder = tokio::runtime::Builder::new_multi_thread();
            // Callbacks wait for each other, so none may have to queue for a thread.
            builder
                .worker_threads(1)
                .max_blocking_threads(1 << 16)
                .thread_stack_size(STACK_BYTES)
                .thread_name("replaceguard");
            let runtime = builder
                .enable_all()
                .build()
                .map_err(|error| Error::new(ErrorCode::Internal, format!("replaceguard cannot start: {error}")))?;
            match arguments(options).and_then(|start| Session::start(&start, runtime.handle().clone())) {
                Ok(session) => Ok(Self { running: Mutex::new(Some((session, runtime))) }),
                Err(error) => {
                    runtime.shutdown_background();
                    Err(error)
                }
            }
        })
    }

    /// Takes one message, as JSON. It may be called from any thread, and may wait for the engine.
    pub fn send(&self, message: &str) -> Result<()> {
        let session = self.running.lock().as_ref().map(|(session, _)| session.clone());
        let session = session
            .ok_or_else(|| Error::new(ErrorCode::Misuse, "replaceguard was called after its deployment had ended."))?;
        let Some(session) = session else { return arguments::<Message>(message).map(drop) };
        let outcome = without_panic(|| match arguments(message)? {
            Message::AssertNoReplace { resource, pattern, stateful, exclude, guard_deletes } => {
                session.assert_no_replace(resource.as_ref(), pattern, stateful, exclude, guard_deletes.unwrap_or(true))
            }
            Message::SafeProvider { resource, target_id } => session.safe_provider(resource.as_ref(), target_id),
            Message::Target { target_id, value, secret, unknown } => {
                let value = if unknown { Value::Unknown } else { value };
                session.set_target(target_id, if secret { value.into_secret() } else { value })
            }
            Message::Reading { type_name, name, parent, provider, id } => {
                session.reading(&type_name, &name, &parent, &provider, id)
            }
            Message::CreatesFirst { type_name, name, parent } => {
                session.creates_first(&type_name, &name, &parent);
                Ok(())
            }
            Message::TransformAdded {} => session.register_transform(),
            Message::RegistrationFailed {} => session.registration_failed(),
            Message::ProgramEnded {} => session.program_ended(),
            Message::EngineFinished {} => session.engine_finished(),
            Message::ExitedEarly {} => session.exited_early(),
        });
        outcome.inspect_err(|error| session.fail(error))
    }

    /// Stops its server and its plugins now.
    pub fn stop(&self) {
        if let Some((session, runtime)) = self.running.lock().take() {
            session.iter().for_each(|session| session.stop());
            runtime.shutdown_background();
        }
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.stop();
    }
}
