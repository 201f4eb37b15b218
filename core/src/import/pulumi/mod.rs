//! Pulumi's previews, engine events, saved plans and state exports.

mod events;
mod outline;
mod providers;
mod saved;
mod split;
mod state;
mod steps;

use serde::Deserialize;

pub(super) use events::{Event, from_event_stream, from_events};
pub(super) use outline::Outline;
pub(super) use saved::from_saved_plan;
pub(super) use split::split_digest;
pub use state::{State, drop_leftovers, read_export};
pub use steps::forcing_from;

use super::{Context, Document, Imported, parse};
use crate::model::Raw;
use crate::model::{Language, Plan, Resource, Urn};
use crate::report::Report;
use crate::{Error, ErrorCode, Result};

/// A live guard puts its report into a JSON preview as a message that starts with this.
pub const LIVE_REPORT_MARKER: &str = "replaceguard-report ";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Diagnostic {
    message: String,
    severity: String,
}

/// A run, whichever format told of it.
#[derive(Default)]
struct Run<'a, 'c> {
    steps: Vec<Outline<'a>>,
    diagnostics: Vec<Diagnostic>,
    config: Option<Raw<'c>>,
    failed: bool,
    finished: bool,
}

pub(super) fn from_digest<'a>(
    steps: Vec<Outline<'a>>,
    document: &Document<'_>,
    context: &Context<'a>,
) -> Result<Imported<'a>> {
    let diagnostics = document.diagnostics.map(|raw| parse(raw.get())).transpose()?.unwrap_or_default();
    let finished = document.change_summary.is_some();
    let promised =
        |op: &str| document.change_summary.as_ref().and_then(|summary| summary.get(op)).is_some_and(|count| *count > 0);
    if ["replace", "delete"].into_iter().any(|op| promised(op) && !steps.iter().any(|step| step.op == op)) {
        return Err(Error::new(
            ErrorCode::IncompletePlan,
            "the preview's summary counts steps that it does not list. Pass its output unedited.",
        ));
    }
    finish(Run { steps, diagnostics, config: document.config, finished, ..Run::default() }, context)
}

fn finish<'a>(run: Run<'a, '_>, context: &Context<'a>) -> Result<Imported<'a>> {
    let errors: Vec<&Diagnostic> = run.diagnostics.iter().filter(|diagnostic| diagnostic.severity == "error").collect();
    if !run.finished && errors.is_empty() && !run.failed {
        return Err(Error::new(
            ErrorCode::IncompletePlan,
            "the preview has no closing summary, so it was cut off or trimmed. Run it again, and pass all of its output.",
        ));
    }
    let live = run.diagnostics.iter().find_map(live_report);
    let blocked_live = errors.iter().any(|error| error.message.contains("replaceguard blocked"));
    let failure = match &live {
        Some(_) if blocked_live => None,
        None if blocked_live => Some("The live guard blocked this run; its findings are in the run's own output."),
        _ => (run.failed || !errors.is_empty()).then_some(
            "The run failed, so its plan is not complete. Mend the error that Pulumi printed, and preview again.",
        ),
    };
    let mut imported = conclude(outline::resources(&run.steps, context)?, run.config, context)?;
    (imported.live, imported.failure) = (live, failure.map(Into::into));
    Ok(imported)
}

fn live_report(diagnostic: &Diagnostic) -> Option<Report> {
    let (_, json) = diagnostic
        .message
        .split_once(LIVE_REPORT_MARKER)
        .filter(|(before, _)| diagnostic.severity == "info" && before.len() < 40)?;
    serde_json::Deserializer::from_str(json).into_iter().next()?.ok()
}

fn conclude<'a>(
    mut resources: Vec<Resource<'a>>,
    config: Option<Raw<'_>>,
    context: &Context<'a>,
) -> Result<Imported<'a>> {
    if let Some(export) = context.state {
        state::merge(&mut resources, read_export(export)?)?;
    }
    let file =
        resources.iter().find_map(|resource| resource.facts().source.as_ref()).map(|source| source.file.as_str());
    let language = match file.and_then(|file| file.rsplit('.').next()) {
        Some("py") => Language::Python,
        Some("go") => Language::Go,
        _ => Language::TypeScript,
    };
    let stack = resources.iter().find_map(|resource| Urn::parse(&resource.address)).map(|urn| urn.stack.to_owned());
    providers::compare(&mut resources, config, context);
    let mut plan = Plan::new(language, resources);
    plan.destroy = plan
        .resources
        .iter()
        .any(|resource| resource.type_name == Urn::STACK_TYPE && resource.action == crate::model::Action::Delete);
    plan.stack = stack;
    Ok(Imported { plan, ..Imported::default() })
}
