//! The three questions, defined once for the command, Python, Node and C.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use replaceguard_core::import::{self, Context, Imported};
use replaceguard_core::model::Value;
use replaceguard_core::order::{Sequence, sequence};
use replaceguard_core::parallel::on_all_cores;
use replaceguard_core::provider::{self, Configs, Memory, ProviderDiff, Surroundings};
use replaceguard_core::report::Report;
use replaceguard_core::{Error, ErrorCode, Result};
use serde::Deserialize;

use crate::{Input, Loaded, Machine, Text, load_policy};

/// The options of a question.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The path of a `pulumi stack export`.
    pub state: Option<PathBuf>,
    /// The path of the policy file.
    pub config: Option<PathBuf>,
    /// The stack or workspace, where the plan does not name it.
    pub stack: Option<String>,
    /// Approval codes, besides those in `REPLACEGUARD_ALLOW`.
    pub allow: Vec<String>,
}

/// Reads the options or arguments that a binding passes as JSON. Empty text means none.
pub fn arguments<T: serde::de::DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(if json.is_empty() { "{}" } else { json })
        .map_err(|error| Error::new(ErrorCode::Misuse, format!("bad arguments: {error}")))
}

/// Is this plan safe?
pub fn check(input: Input<'_>, options: &Options) -> Result<Report> {
    with_plan(input, options, false, |imported, loaded, machine| {
        let stack =
            imported.plan.stack.clone().or_else(|| options.stack.clone()).or_else(|| machine.variable("TF_WORKSPACE"));
        let mut policy = loaded.policy(stack.as_deref());
        policy.scope.everything = true;
        let mut report = imported.judge(&policy)?;
        report.warnings.extend_from_slice(&loaded.notices);
        report.conclude();
        let beside_plan = if let Input::File(path) = input { path.parent() } else { None };
        crate::sources::locate(&mut report, &imported.plan, &[beside_plan.unwrap_or(Path::new("")), Path::new("")]);
        Ok(report)
    })
}

/// In what order are these replacements safe?
pub fn safe_order(input: Input<'_>, options: &Options) -> Result<Sequence> {
    with_plan(input, options, true, |imported, loaded, _| match &imported.failure {
        Some(failure) => Err(Error::new(ErrorCode::IncompletePlan, failure)),
        None => sequence(&imported.plan, &loaded.settings.catalog()),
    })
}

fn with_plan<T: Send>(
    input: Input<'_>,
    options: &Options,
    whole_graph: bool,
    answer: impl FnOnce(&Imported<'_>, &Loaded, &Machine) -> Result<T> + Send,
) -> Result<T> {
    let mut machine = Machine::current();
    let codes = machine.variable("REPLACEGUARD_ALLOW").into_iter().chain(options.allow.iter().cloned());
    machine.variables.insert("REPLACEGUARD_ALLOW".into(), codes.collect::<Vec<_>>().join(","));
    let loaded = load_policy(&machine, options.config.as_deref())?;
    let plan = input.read(&machine)?;
    let state = match (&options.state, input) {
        (Some(path), _) => Some(Text::of_file(path)?),
        (None, Input::Preview(stack)) => Some(crate::input::pulumi(&["stack", "export"], stack, &machine)?),
        (None, _) => None,
    };
    let work = || {
        let (plan, state) = (plan.decoded()?, state.as_ref().map(Text::decoded).transpose()?);
        let catalog = loaded.settings.catalog();
        let imported = import::read(
            &plan,
            &Context { state: state.as_deref(), whole_graph, catalog: &catalog, surroundings: &machine },
        )?;
        answer(&imported, &loaded, &machine)
    };
    if plan.is_large() { on_all_cores(work) } else { work() }
}

/// Do these two provider configs point at the same system? Each is an object in JSON or YAML.
pub fn diff_provider(package: &str, old: Input<'_>, new: Input<'_>, options: &Options) -> Result<ProviderDiff> {
    let machine = Machine::current();
    let catalog = load_policy(&machine, options.config.as_deref())?.settings.catalog();
    let spec = catalog.provider(package);
    let read = |input: Input<'_>, side: &str| {
        provider::parse_config(&input.read(&machine)?.decoded()?, side, package, &catalog)
    };
    let (old, new): (Value, Value) = (read(old, "the old config")?, read(new, "the new config")?);
    let mut diff = provider::diff(&Configs {
        spec,
        old: &old,
        new: &new,
        memory: &Memory::default(),
        target: None,
        users: &[],
        surroundings: &machine,
    });
    if diff.changes.iter().any(|change| change.kind == provider::KeyClass::Unclassified) {
        diff.verdict = provider::TargetVerdict::CannotTell;
    }
    Ok(diff)
}

/// A question about a plan, by the name that bindings use for it, with the options and the answer as JSON.
pub fn ask(question: &str, plan: Input<'_>, options: &str) -> Result<String> {
    match question {
        "check" => as_json(|| check(plan, &arguments(options)?)),
        "safe_order" => as_json(|| safe_order(plan, &arguments(options)?)),
        _ => Err(bug()),
    }
}

/// [`diff_provider`], with everything as JSON.
pub fn ask_diff_provider(package: &str, old: &[u8], new: &[u8], options: &str) -> Result<String> {
    as_json(|| diff_provider(package, Input::Bytes(old), Input::Bytes(new), &arguments(options)?))
}

/// Runs a call, and turns a panic into an error so that it never reaches another language.
pub fn without_panic<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(call)).map_err(|_| bug())?
}

fn as_json<T: serde::Serialize>(call: impl FnOnce() -> Result<T>) -> Result<String> {
    serde_json::to_string(&without_panic(call)?).map_err(|_| bug())
}

fn bug() -> Error {
    Error::new(ErrorCode::Internal, "replaceguard hit a bug, and judged nothing. Please report it.")
}
