//! The engine's events, as a list or one after another.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::{Diagnostic, Outline, Run, finish};
use crate::import::{Context, Imported, not_a_plan};
use crate::model::Raw;
use crate::parallel::{part_length, side_by_side};
use crate::{Error, Result};

const SMALLEST_PART: usize = 1 << 20;
/// An event's kind comes right after its number and its time.
const LONGEST_HEAD: usize = 128;

/// One engine event. Only the kinds that matter here are read.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(in crate::import) struct Event<'a> {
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
struct Summary {
    result: String,
}

/// Reads a stream of events. If there is one on each line, the lines are shared out among threads.
pub(in crate::import) fn from_event_stream<'a>(text: &'a str, context: &Context<'a>) -> Result<Imported<'a>> {
    let mut parts = Vec::new();
    let mut rest = text;
    while !rest.is_empty() {
        let least = part_length(text.len(), SMALLEST_PART).min(rest.len());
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
    let event = |line| match glance(line) {
        Glance::Nothing => None,
        Glance::Unchanged(metadata) => {
            Some(Some(Event { resource_pre_event: Some(StepEvent { metadata }), ..Event::default() }))
        }
        Glance::Other => Some(serde_json::from_str(line).ok()),
    };
    lines.filter_map(event).collect()
}

/// What a line is, as far as that shows without parsing it. Most of a log is steps that change nothing, each told twice.
enum Glance<'a> {
    /// It is empty, or repeats a step once that is done.
    Nothing,
    /// It announces that a resource stays as it is.
    Unchanged(Outline<'a>),
    Other,
}

/// Knows only the exact spelling that the engine writes. A line counts as whole if no other was written into it.
fn glance(line: &str) -> Glance<'_> {
    const KIND_END: &str = "Event\":{";
    static KINDS: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(KIND_END));
    let mut kinds = KINDS.find_iter(line.as_bytes());
    let Some(at) = kinds.next().filter(|at| *at < LONGEST_HEAD && line.ends_with("}}") && kinds.next().is_none())
    else {
        return if line.is_empty() { Glance::Nothing } else { Glance::Other };
    };
    let (head, body) = (&line[..at], &line[at + KIND_END.len()..]);
    let unchanged = || {
        let metadata = body.strip_prefix("\"metadata\":").filter(|_| head.ends_with("\"resourcePre"))?;
        Outline::of_start(metadata).filter(|step| step.op == "same")
    };
    if head.ends_with("\"resOutputs") { Glance::Nothing } else { unchanged().map_or(Glance::Other, Glance::Unchanged) }
}

pub(in crate::import) fn from_events<'a>(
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
        return Err(not_a_plan("JSON that holds no engine events"));
    }
    finish(run, context)
}
