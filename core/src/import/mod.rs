//! Reads any engine's plan into the model. Inputs are told apart by shape, in the one pass that also reads them.

mod neutral;
pub mod pulumi;
mod terraform;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::catalog::Catalog;
use crate::model::{Action, Plan, Raw, Resource};
use crate::parallel::in_runs;
use crate::policy::{Policy, judge};
use crate::provider::Surroundings;
use crate::report::{Report, Verdict};
use crate::{Error, ErrorCode, Result};

/// The largest input, in bytes.
pub const MOST_BYTES: u64 = 2 << 30;
const FEWEST_CHANGES: usize = 128;

const HOW_TO_MAKE_A_PLAN: &str = "Make one with `pulumi preview --json --show-replacement-steps --show-sames`, \
                                  or with `terraform plan -out=plan` and `terraform show -json plan`.";

/// What an import needs besides the plan itself.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The output of `pulumi stack export`, for the facts that a preview leaves out.
    pub state: Option<&'a str>,
    /// Also find the dependencies of what does not change, which only ordering needs.
    pub whole_graph: bool,
    /// What is known about types and providers.
    pub catalog: &'a Catalog,
    /// The environment and files that providers would read.
    pub surroundings: &'a dyn Surroundings,
}

/// A plan, and what its file says about the run that made it.
#[derive(Debug, Default)]
pub struct Imported<'a> {
    /// The plan.
    pub plan: Plan<'a>,
    /// Why the run failed, if it did. A failed plan can be blocked, but never passes.
    pub failure: Option<String>,
    /// Limits of this input that the reader should know.
    pub warnings: Vec<String>,
    /// The findings of a live guard that ran in the preview.
    pub live: Option<Report>,
}

/// The top-level keys of every known format.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Document<'a> {
    format_version: Option<String>,
    #[serde(borrow)]
    resource_changes: Option<Vec<terraform::Change<'a>>>,
    #[serde(borrow)]
    resource_drift: Option<Vec<terraform::Change<'a>>>,
    #[serde(borrow)]
    configuration: Option<terraform::Configuration<'a>>,
    #[serde(borrow)]
    variables: Option<Raw<'a>>,
    planned_values: Option<IgnoredAny>,
    deferred_changes: Option<Vec<IgnoredAny>>,
    errored: bool,
    complete: Option<bool>,

    #[serde(borrow)]
    steps: Option<Vec<pulumi::Outline<'a>>>,
    #[serde(rename = "changeSummary")]
    change_summary: Option<std::collections::BTreeMap<String, usize>>,
    #[serde(borrow)]
    diagnostics: Option<Raw<'a>>,
    #[serde(borrow)]
    config: Option<Raw<'a>>,
    #[serde(borrow)]
    events: Option<Vec<pulumi::Event<'a>>>,
    #[serde(alias = "preludeEvent", alias = "resourcePreEvent", alias = "resOutputsEvent", alias = "diagnosticEvent")]
    #[serde(
        alias = "summaryEvent",
        alias = "cancelEvent",
        alias = "stdoutEvent",
        alias = "progressEvent",
        alias = "policyLoadEvent"
    )]
    engine_event: Option<IgnoredAny>,
    sequence: Option<IgnoredAny>,
    #[serde(borrow, rename = "resourcePlans")]
    resource_plans: Option<Raw<'a>>,

    replaceguard_plan: Option<IgnoredAny>,

    #[serde(alias = "checkpoint", alias = "latest", deserialize_with = "is_present")]
    deployment: bool,
    #[serde(alias = "lineage", deserialize_with = "is_present")]
    values: bool,
    result: Option<IgnoredAny>,
    #[serde(rename = "@level")]
    log_level: Option<IgnoredAny>,
}

fn is_present<'de, D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<bool, D::Error> {
    IgnoredAny::deserialize(deserializer).map(|_| true)
}

fn not_a_plan(what: &str) -> Error {
    Error::new(ErrorCode::BadInput, format!("the input is {what}, not a plan. {HOW_TO_MAKE_A_PLAN}"))
}

fn unknown_action(action: &str) -> Error {
    let action = crate::render::plain(&action.chars().take(60).collect::<String>());
    Error::new(
        ErrorCode::BadInput,
        format!("the plan has the unknown action \"{action}\", so it cannot be judged. Upgrade replaceguard."),
    )
}

fn parse<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| Error::from_json("the input", &error))
}

/// Reads a plan of any known format.
pub fn read<'a>(text: &'a str, context: &Context<'a>) -> Result<Imported<'a>> {
    let imported = match text.trim_start().bytes().next() {
        None => return Err(not_a_plan("empty")),
        Some(b'[') => pulumi::from_events(parse::<Vec<_>>(text)?, context)?,
        Some(b'{') => read_object(text, context)?,
        Some(_) => return Err(not_a_plan("text that is not JSON")),
    };
    let changing: Vec<_> = imported.plan.resources.iter().filter(|resource| resource.action != Action::Keep).collect();
    in_runs(&changing, FEWEST_CHANGES, |changing| changing.iter().copied().try_for_each(prepare))
        .into_iter()
        .collect::<Result<()>>()?;
    Ok(imported)
}

/// Refuses properties that nest too deeply, and indexes those that the policy is sure to read, while all cores are at hand.
fn prepare(resource: &Resource<'_>) -> Result<()> {
    for body in [&resource.old_inputs, &resource.old_outputs, &resource.new_inputs] {
        body.check_depth()?;
        if resource.is_destroyed() {
            body.index();
        }
    }
    Ok(())
}

fn read_object<'a>(text: &'a str, context: &Context<'a>) -> Result<Imported<'a>> {
    if let Some((steps, rest)) = pulumi::split_digest(text)
        && let Ok(document) = parse(&rest)
    {
        return pulumi::from_digest(steps, &document, context);
    }
    let mut documents = serde_json::Deserializer::from_str(text).into_iter::<Document<'a>>();
    let mut document =
        documents.next().transpose().map_err(|error| Error::from_json("the input", &error))?.unwrap_or_default();
    let rest = text[documents.byte_offset()..].trim_start();
    let event_lines = |text: &'a str| pulumi::from_event_stream(text, context);
    let is_digest = document.steps.is_some() || document.change_summary.is_some() || document.diagnostics.is_some();
    match () {
        () if document.engine_event.is_some() || document.sequence.is_some() => event_lines(text),
        () if document.log_level.is_some() => Err(not_a_plan("the progress log of `terraform plan -json`")),
        // `pulumi up --json` prints its preview, then the events of the real run.
        () if is_digest && !rest.is_empty() => event_lines(rest),
        () if !rest.is_empty() => Err(not_a_plan("a JSON document with more text after it")),
        () if document.deployment => Err(not_a_plan("a Pulumi state (pass it with --state)")),
        () if document.values => Err(not_a_plan("a Terraform state")),
        () if document.replaceguard_plan.is_some() => neutral::read(text),
        () if document.format_version.is_some()
            && (document.resource_changes.is_some() || document.planned_values.is_some()) =>
        {
            terraform::read(document, context)
        }
        () if document.result.is_some() => Err(not_a_plan("Pulumi's one-line summary, which has no values or reasons")),
        () if is_digest => pulumi::from_digest(document.steps.take().unwrap_or_default(), &document, context),
        () => match (document.events.take(), document.resource_plans) {
            (Some(events), _) => pulumi::from_events(events, context),
            (_, Some(plans)) => pulumi::from_saved_plan(plans, context),
            _ if document.format_version.is_some() => Err(not_a_plan("an empty Terraform state")),
            _ => Err(not_a_plan("JSON of no known shape")),
        },
    }
}

impl Imported<'_> {
    /// Judges the plan. The findings of a live guard stand, and a failed plan is an error unless it is blocked.
    pub fn judge(&self, policy: &Policy) -> Result<Report> {
        let mut report = judge(&self.plan, policy);
        if let Some(live) = &self.live {
            let judged: foldhash::HashSet<&String> = live
                .findings
                .iter()
                .flat_map(|finding| {
                    finding.consequences.iter().map(|consequence| &consequence.resource).chain([&finding.resource])
                })
                .collect();
            report.findings.retain(|finding| !judged.contains(&finding.resource));
            report.findings.extend_from_slice(&live.findings);
            report.warnings.clone_from(&live.warnings);
        }
        report.warnings.extend_from_slice(&self.warnings);
        report.conclude();
        match &self.failure {
            Some(failure) if report.verdict != Verdict::Block => Err(Error::new(ErrorCode::IncompletePlan, failure)),
            failure => {
                report.warnings.extend(failure.clone());
                Ok(report)
            }
        }
    }
}
