//! One guarded deployment. No single callback is enough, so the guard has layers:
//!
//! 1. `transform` sees each resource before the engine does. It adds the hooks and pins the order to create-first.
//! 2. `hooks` stop a replacement at its create, when nothing is destroyed yet, and a delete as the last line.
//! 3. `lookahead` asks the provider first, wherever a hook would come too late.
//! 4. `providers` and `defaults` stop a provider before its config changes.
//! 5. `gate` runs when the program has ended, before the engine deletes what it no longer declares.
//!
//! Each layer only records facts in the `run`. `judgement` puts them to the core as a plan.

mod anchor;
mod calls;
mod children;
mod consult;
mod defaults;
mod gate;
mod hooks;
mod in_place;
mod judgement;
mod lookahead;
mod opening;
mod plan;
mod providers;
mod run;
mod transform;
mod waiting;

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use bytes::Bytes;
use parking_lot::{Condvar, Mutex, RwLock};
use replaceguard_core::model::{Language, Role};
use replaceguard_core::policy::{Policy, hooks as hook_names};
use replaceguard_core::settings::Mode;
use replaceguard_core::{Error, ErrorCode, Result};
use replaceguard_host::api::without_panic;
use replaceguard_host::{Machine, load_policy};
use tokio::runtime::Handle;

use crate::Start;
use crate::engine::{History, Monitor, Operation, Process, Project, Severity};
use crate::plugin::{Configured, Launcher, Plugin, Plugins};
use crate::wire::messages::Callback;
use crate::wire::{Handler, Server};
use calls::Calls;
use run::Run;

pub(crate) struct Session {
    this: Weak<Self>,
    runtime: Handle,
    server: Server,
    monitor: Monitor,
    language: Language,
    inline: bool,
    machine: Machine,
    policy: Policy,
    calls: RwLock<Calls>,
    run: Mutex<Run>,
    /// Signals a new target or registration.
    progress: Condvar,
    /// How often the transform has been registered. Only the last registration has the last word.
    transforms: AtomicUsize,
    defaults: defaults::Defaults,
    opening: OnceLock<Result<()>>,
    anchor: OnceLock<Result<Option<String>>>,
    links: OnceLock<lookahead::Links>,
    by_name: OnceLock<std::collections::HashMap<String, Vec<String>>>,
    owners: OnceLock<std::collections::HashMap<String, Vec<String>>>,
    pub(crate) plugins: Plugins,
    process: OnceLock<Option<Process>>,
    project: OnceLock<Project>,
    checkpoint: OnceLock<Result<History>>,
    history: OnceLock<Option<History>>,
}

fn internal(error: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::Internal, format!("replaceguard cannot guard this run: {error}"))
}

fn needs_export(reason: &str) -> Error {
    let message = format!(
        "replaceguard needs `pulumi stack export` {reason}, and that command fails here. Make it work in this environment."
    );
    Error::new(ErrorCode::Engine, message)
}

impl Session {
    /// Returns `None` if the mode is off and there is nothing to do.
    pub(crate) fn start(start: &Start, runtime: Handle) -> Result<Option<Arc<Self>>> {
        let monitor = Monitor::connect(&start.monitor, &start.engine, &runtime)?;
        let (mut machine, process) = (Machine::current(), OnceLock::new());
        let mut settings_folder = machine.directory.clone();
        // An inline program's workspace has an environment and a folder of its own.
        if start.inline
            && let Some(engine) = process.get_or_init(|| Process::below(&monitor.info.project, &monitor.info.stack))
        {
            machine.variables.extend(engine.machine.variables.clone());
            machine.directory.clone_from(&engine.machine.directory);
            if machine.directory.join("replaceguard.toml").exists() {
                settings_folder.clone_from(&machine.directory);
            }
        }
        let loaded = load_policy(&Machine { directory: settings_folder, ..machine.clone() }, None)?;
        let policy = loaded.policy(Some(&monitor.info.stack));
        loaded.notices.iter().for_each(|notice| monitor.log(Severity::Warning, notice));
        match monitor.check_features() {
            Err(_) if policy.mode == Mode::Off => return Ok(None),
            features => features?,
        }
        let server = Server::start(&runtime).map_err(internal)?;
        let session = Arc::new_cyclic(|this| Self {
            this: this.clone(),
            runtime,
            server,
            monitor,
            language: start.language,
            inline: start.inline,
            machine,
            calls: RwLock::new(Calls::new(&policy.scope)),
            policy,
            run: Mutex::default(),
            progress: Condvar::new(),
            transforms: AtomicUsize::new(0),
            defaults: defaults::Defaults::default(),
            opening: OnceLock::new(),
            anchor: OnceLock::new(),
            links: OnceLock::new(),
            by_name: OnceLock::new(),
            owners: OnceLock::new(),
            plugins: Plugins::default(),
            process,
            project: OnceLock::new(),
            checkpoint: OnceLock::new(),
            history: OnceLock::new(),
        });
        session.connect()?;
        Ok(Some(session))
    }

    fn connect(self: &Arc<Self>) -> Result<()> {
        if self.policy.mode != Mode::Off {
            let session = self.clone();
            self.runtime.spawn_blocking(move || session.checkpoint().is_ok());
        }
        // Even in off mode, the delete hooks of earlier runs have to be answered.
        for name in hook_names::watch_hooks().chain(hook_names::delete_hooks()) {
            self.monitor.register_hook(name, self.callback(move |session, request| session.hook(name, request))?)?;
        }
        if self.policy.mode == Mode::Off {
            return Ok(());
        }
        self.register_transform()?;
        if self.is_real_run() {
            // Reading the checkpoint is an invoke, so it has to be done before one of the program's can be held back.
            self.checkpoint()?;
            self.monitor.register_invoke_transform(self.callback(Self::divert_invoke)?)?;
            let session = self.clone();
            self.runtime.spawn_blocking(move || without_panic(|| session.opened()));
        }
        Ok(())
    }

    pub(crate) fn stop(&self) {
        // What is still being read needs the runtime. Its error is remembered for whoever asks.
        let _ = without_panic(|| self.opened());
        self.plugins.stop();
    }

    /// A transform that the program adds runs after the guard's and can undo its work, so the guard registers again.
    pub(crate) fn register_transform(&self) -> Result<()> {
        if self.policy.mode == Mode::Off {
            return Ok(());
        }
        let number = self.transforms.load(Ordering::SeqCst) + 1;
        let transform = move |session: &Self, request| {
            session.transform(request, session.transforms.load(Ordering::SeqCst) <= number)
        };
        self.monitor.register_transform(self.callback(transform)?)?;
        self.transforms.store(number, Ordering::SeqCst);
        Ok(())
    }

    fn callback(&self, answer: impl Fn(&Self, Bytes) -> Result<Bytes> + Send + Sync + 'static) -> Result<Callback> {
        let this = self.this.clone();
        let handler: Handler = Arc::new(move |request| {
            let session = this.upgrade().ok_or_else(|| tonic::Status::aborted("replaceguard has stopped"))?;
            let answer = without_panic(|| answer(&session, request)).inspect_err(|error| session.fail(error));
            answer.map_err(|error| tonic::Status::failed_precondition(error.message))
        });
        self.server.add(handler).map_err(internal)
    }

    /// Remembers an error, so that the run fails even if the program swallows it.
    pub(crate) fn fail(&self, error: &Error) {
        self.run.lock().failure.get_or_insert_with(|| error.clone());
    }

    fn is_preview(&self) -> bool {
        self.monitor.info.dry_run
    }

    /// Whether the run changes things, and the guard is on.
    fn is_real_run(&self) -> bool {
        !self.is_preview() && self.policy.mode != Mode::Off
    }

    fn process(&self) -> Option<&Process> {
        self.process.get_or_init(|| if self.inline { None } else { Process::above() }).as_ref()
    }

    fn operation(&self) -> Operation {
        self.process().map_or(Operation::Update, Process::operation)
    }

    fn skips(&self, urn: &str) -> bool {
        self.process().is_some_and(|process| process.operation() != Operation::Update || process.skips(urn))
    }

    fn project(&self) -> &Project {
        self.project.get_or_init(|| Project::of(&self.machine))
    }

    fn cli(&self) -> Option<PathBuf> {
        self.process().and_then(|process| process.executable.clone()).or_else(|| self.machine.program("pulumi"))
    }

    fn plugin(&self, provider: &Configured) -> Option<Arc<Plugin>> {
        let cli = self.cli();
        let launcher = Launcher {
            machine: &self.machine,
            project: self.project(),
            cli: cli.as_deref(),
            log_address: &self.server.address,
            runtime: &self.runtime,
        };
        self.plugins.get(provider, &launcher)
    }

    /// The URNs and outputs of the state before this run.
    fn checkpoint(&self) -> Result<&History> {
        self.checkpoint
            .get_or_init(|| self.monitor.read_checkpoint().map(History::of_checkpoint))
            .as_ref()
            .map_err(Clone::clone)
    }

    /// The fullest state that can be had. In a preview, the first call costs an export.
    fn history(&self) -> Result<&History> {
        let checkpoint = self.checkpoint()?;
        let complete = || {
            // Without a provider there is no object, and so nothing more to learn.
            checkpoint.entries.iter().find(|stored| stored.resource.role == Role::Provider)?;
            let export = History::export(&self.cli()?, &self.monitor.stack_names(), &self.machine, &self.runtime)?;
            checkpoint.completed_by(&export)
        };
        Ok(self.history.get_or_init(complete).as_ref().unwrap_or(checkpoint))
    }

    /// The fullest state that costs nothing more.
    fn known(&self) -> Result<&History> {
        if self.is_preview() && self.history.get().is_none() { self.checkpoint() } else { self.history() }
    }
}
