//! Pulumi's previews, engine events, saved plans and state exports.

mod outline;
mod providers;
mod saved;
mod split;
mod state;
mod steps;

use serde::Deserialize;
use serde::de::IgnoredAny;

pub(super) use outline::Outline;
pub(super) use saved::from_saved_plan;
pub(super) use split::split_digest;
pub use state::{State, drop_leftovers, read_export};
pub use steps::forcing_from;

use super::{Context, Document, Imported, parse};
use crate::model::Raw;
use crate::model::{Language, Plan, Resource, Urn};
use crate::parallel::{side_by_side, threads};
use crate::report::Report;
use crate::{Error, ErrorCode, Result};

/// A live guard puts its report into a JSON preview as a message that starts with this.
pub const LIVE_REPORT_MARKER: &str = "replaceguard-report ";

/// One engine event. Only the kinds that matter here are read.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Event<'a> {
    #[serde(borrow)]
    resource_pre_event: Option<StepEvent<'a>>,
    #[serde(borrow)]
    prelude_event: Option<Prelude<'a>>,
    diagnostic_event: Option<Box<Diagnostic>>,
    summary_event: Option<Box<Summary>>,
    #[serde(alias = "errorEvent")]
    res_op_failed_event: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct StepEvent<'a> {
    #[serde(borrow)]
    metadata: Outline<'a>,
}

#[derive(Deserialize)]
struct Prelude<'a> {
    #[serde(borrow)]
    config: Option<Raw<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Diagnostic {
    message: String,
    severity: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Summary {
    result: String,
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

/// Reads a stream of events. If there is one on each line, the lines are shared out among threads.
pub(super) fn from_event_stream<'a>(text: &'a str, context: &Context<'a>) -> Result<Imported<'a>> {
    let mut parts = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let least = text.len().div_ceil(threads()).max(1 << 20).min(rest.len());
        let (part, after) =
            rest.split_at(memchr::memchr(b'\n', &rest.as_bytes()[least..]).map_or(rest.len(), |at| least + at));
        parts.push(part);
        rest = after;
    }
    match side_by_side(parts, event_lines).into_iter().collect::<Option<Vec<_>>>() {
        Some(events) => from_events(events.into_iter().flatten(), context),
        // Reading it as one stream takes indented events too, and gives an error its true position.
        None => {
            let events = serde_json::Deserializer::from_str(text).into_iter().collect::<serde_json::Result<Vec<_>>>();
            from_events(events.map_err(|error| Error::from_json("the event stream", &error))?, context)
        }
    }
}

fn event_lines(text: &str) -> Option<Vec<Event<'_>>> {
    let mut start = 0;
    let lines = memchr::memchr_iter(b'\n', text.as_bytes())
        .chain([text.len()])
        .map(|end| text[std::mem::replace(&mut start, end)..end].trim());
    // Half of a log repeats each step once it is done. Such a line counts as whole if no other was written into it.
    let (repeat, another) =
        (memchr::memmem::Finder::new("\"resOutputsEvent\":{"), memchr::memmem::Finder::new("Event\":{"));
    let is_repeat = |line: &[u8]| {
        repeat.find(&line[..line.len().min(80)]).is_some()
            && line.ends_with(b"}}")
            && another.find_iter(line).nth(1).is_none()
    };
    lines
        .filter(|line| !line.is_empty() && !is_repeat(line.as_bytes()))
        .map(|line| serde_json::from_str(line).ok())
        .collect()
}

pub(super) fn from_events<'a>(
    events: impl IntoIterator<Item = Event<'a>>,
    context: &Context<'a>,
) -> Result<Imported<'a>> {
    let mut run = Run::default();
    for event in events {
        run.finished = event.summary_event.is_some() || (run.finished && event.resource_pre_event.is_none());
        run.failed |= event.res_op_failed_event.is_some()
            || event.summary_event.is_some_and(|summary| !matches!(summary.result.as_str(), "" | "succeeded"));
        run.steps.extend(event.resource_pre_event.map(|event| event.metadata));
        run.diagnostics.extend(event.diagnostic_event.map(|diagnostic| *diagnostic));
        run.config = event.prelude_event.and_then(|prelude| prelude.config).or(run.config);
    }
    if run.steps.is_empty() && run.diagnostics.is_empty() && run.config.is_none() && !run.finished {
        return Err(super::not_a_plan("JSON that holds no engine events"));
    }
    finish(run, context)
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
    let mut imported = conclude(outline::resources(run.steps, context)?, run.config, context)?;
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
