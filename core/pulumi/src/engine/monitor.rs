//! The guard's calls to the engine.

use std::time::Duration;

use replaceguard_core::model::{Step, Urn, Value};
use replaceguard_core::{Error, ErrorCode, Result};
use tokio::runtime::Handle;
use tonic::{Code, Status};

use crate::wire::messages::{
    Callback, DeploymentInfo, HookRegistration, InvokeRequest, InvokeResponse, LogRequest, RegisterRequest,
    RegisterResponse,
};
use crate::wire::{Client, values};

/// The first release whose hooks receive resource options, and that has `GetDeploymentInfo`.
const OLDEST_ENGINE: &str = "3.231.0";
/// Replacement triggers, `replaceWith`, transforms, invoke transforms, hooks, and options in hooks.
const NEEDED_FEATURES: [i32; 6] = [4, 6, 7, 8, 10, 12];
const TIME_LIMIT: Duration = Duration::from_secs(600);
const DEPLOYMENT_INFO: &str = "/pulumirpc.ResourceMonitor/GetDeploymentInfo";

#[derive(Clone, Copy)]
pub(crate) enum Severity {
    Info = 1,
    Warning = 2,
    Error = 3,
}

/// The engine's resource monitor and its log.
pub(crate) struct Monitor {
    monitor: Client,
    log: Client,
    pub(crate) info: DeploymentInfo,
}

fn failed(what: &str, status: &Status) -> Error {
    Error::new(
        ErrorCode::Engine,
        format!("replaceguard could not {what}, so it cannot guard this run: {}", status.message()),
    )
}

impl Monitor {
    /// Connects. An engine that is too old still gets a monitor, since the mode may be off.
    pub(crate) fn connect(monitor: &str, engine: &str, runtime: &Handle) -> Result<Self> {
        let client = |address| {
            Client::new(address, runtime, TIME_LIMIT)
                .ok_or_else(|| Error::new(ErrorCode::Misuse, "the engine's address is not HOST:PORT."))
        };
        let (monitor, log) = (client(monitor)?, client(engine)?);
        let info = match monitor.call(DEPLOYMENT_INFO, ()) {
            Err(status) if status.code() == Code::Unimplemented => DeploymentInfo::default(),
            answer => answer.map_err(|status| failed("reach the engine", &status))?,
        };
        Ok(Self { monitor, log, info })
    }

    pub(crate) fn check_features(&self) -> Result<()> {
        let message = format!(
            "replaceguard needs Pulumi {OLDEST_ENGINE} or later: this engine lacks the hooks that stop a replacement. Upgrade the Pulumi CLI."
        );
        if NEEDED_FEATURES.iter().all(|feature| self.info.features.contains(feature)) {
            Ok(())
        } else {
            Err(Error::new(ErrorCode::Engine, message))
        }
    }

    /// The monitor stops serving only once the engine has given up on the run, after which it deletes nothing.
    pub(crate) fn has_closed(&self) -> bool {
        self.monitor
            .call::<_, DeploymentInfo>(DEPLOYMENT_INFO, ())
            .is_err_and(|status| status.code() == Code::Unavailable)
    }

    pub(crate) fn urn(&self, parent: &str, type_name: &str, name: &str) -> String {
        Urn::of_child(&self.info.stack, &self.info.project, parent, type_name, name)
    }

    pub(crate) fn register_hook(&self, name: &str, callback: Callback) -> Result<()> {
        let registration = HookRegistration { name: name.into(), callback: Some(callback), on_dry_run: true };
        self.monitor
            .call("/pulumirpc.ResourceMonitor/RegisterResourceHook", registration)
            .map_err(|status| failed("register its hooks", &status))
    }

    pub(crate) fn register_transform(&self, callback: Callback) -> Result<()> {
        self.monitor
            .call("/pulumirpc.ResourceMonitor/RegisterStackTransform", callback)
            .map_err(|status| failed("register its transform", &status))
    }

    pub(crate) fn register_invoke_transform(&self, callback: Callback) -> Result<()> {
        self.monitor
            .call("/pulumirpc.ResourceMonitor/RegisterStackInvokeTransform", callback)
            .map_err(|status| failed("register its transform", &status))
    }

    /// Registers a provider, and returns the reference to it.
    pub(crate) fn register_provider(
        &self,
        package: &str,
        name: &str,
        config: &Value,
        time_limit: Option<Duration>,
    ) -> Result<String> {
        let type_name = format!("{}{package}", Urn::PROVIDER_PREFIX);
        let request = RegisterRequest {
            type_name,
            name: name.into(),
            custom: true,
            object: values::encode(config, true),
            accept_secrets: true,
        };
        let answer: RegisterResponse = self
            .monitor
            .within(time_limit)
            .call("/pulumirpc.ResourceMonitor/RegisterResource", request)
            .map_err(|status| failed("register a provider", &status))?;
        Ok(format!(
            "{}::{}",
            answer.urn,
            if answer.id.is_empty() { replaceguard_core::model::UNKNOWN_MARKER } else { &answer.id }
        ))
    }

    fn invoke(&self, token: &str, args: &Value) -> std::result::Result<Value, Status> {
        let request =
            InvokeRequest { token: token.into(), args: values::encode(args, true), accepts_byte_string: true };
        let answer: InvokeResponse = self.monitor.call("/pulumirpc.ResourceMonitor/Invoke", request)?;
        values::decode(&answer.result).map_err(|error| Status::internal(error.to_string()))
    }

    /// The names to try for this stack. On Pulumi Cloud a bare name could mean another organization's stack.
    pub(crate) fn stack_names(&self) -> Vec<String> {
        let DeploymentInfo { organization, project, stack, .. } = &self.info;
        let qualified = (!organization.is_empty()).then(|| format!("{organization}/{project}/{stack}"));
        qualified
            .into_iter()
            .chain(matches!(organization.as_str(), "" | "organization").then(|| stack.clone()))
            .collect()
    }

    /// The type and outputs of every resource in the current checkpoint, by URN.
    pub(crate) fn read_checkpoint(&self) -> Result<replaceguard_core::model::Map> {
        let mut last_failure = Status::unknown("the stack has no name");
        for name in self.stack_names() {
            match self
                .invoke("pulumi:pulumi:readStackResourceOutputs", &values::object([("stackName", Value::String(name))]))
            {
                Ok(Value::Map(mut answer)) => match answer.remove("outputs") {
                    Some(Value::Map(resources)) => return Ok(resources),
                    _ => last_failure = Status::unknown("the answer has no resources"),
                },
                Ok(_) => last_failure = Status::unknown("the answer has no resources"),
                Err(status) => last_failure = status,
            }
        }
        Err(failed("read the stack's state", &last_failure))
    }

    /// The id of a resource, once its step in this run is done.
    pub(crate) fn settled_id(&self, urn: &str) -> Option<String> {
        let resource = self.invoke("pulumi:pulumi:getResource", &values::object([("urn", urn.into())])).ok()?;
        Some(resource.child(&Step::Key("id".into())).scalar_text().unwrap_or_default())
    }

    /// Writes to the run's diagnostics, or to standard error once the engine is gone.
    pub(crate) fn log(&self, severity: Severity, message: &str) {
        let request = LogRequest { severity: severity as i32, message: message.into() };
        if self.log.call::<_, ()>("/pulumirpc.Engine/Log", request).is_err() {
            let _ = std::io::Write::write_all(&mut std::io::stderr(), format!("{message}\n").as_bytes());
        }
    }
}
