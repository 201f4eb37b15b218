//! Shares the reading of a large preview out among threads.

use serde::Deserialize;

use super::Outline;
use crate::import::Document;
use crate::parallel::{part_length, side_by_side};

const SMALLEST_PART: usize = 1 << 20;
/// The steps come right after the config.
const LONGEST_HEAD: usize = 1 << 18;

/// The steps of a preview, and the rest of it with none. `None` leaves the input to the ordinary reader.
///
/// Each thread starts at what looks like a step. The guess is only trusted if the thread before it ends exactly there.
pub(in crate::import) fn split_digest(text: &str) -> Option<(Vec<Outline<'_>>, String)> {
    let bytes = text.as_bytes();
    let key =
        memchr::memmem::find(bytes.get(..LONGEST_HEAD).filter(|_| text.len() > 2 * SMALLEST_PART)?, b"\"steps\":")?;
    let first = text.len() - text[key + "\"steps\":".len()..].trim_start().strip_prefix('[')?.trim_start().len();
    let step_after =
        |from: usize| memchr::memrchr(b'{', &bytes[..from + memchr::memmem::find(&bytes[from..], b"\"op\":")?]);
    let guesses = (first..text.len()).step_by(part_length(text.len(), SMALLEST_PART)).skip(1).filter_map(step_after);
    let starts: Vec<usize> = std::iter::once(first).chain(guesses).collect();
    let ranges: Vec<(usize, Option<usize>)> =
        starts.iter().enumerate().map(|(at, start)| (*start, starts.get(at + 1).copied())).collect();
    let parts = side_by_side(ranges, |(start, stop)| steps_between(text, start, stop))
        .into_iter()
        .collect::<Option<Vec<_>>>()?;
    let rest = [&text[..first], &text[parts.last()?.1..]].concat();
    let is_the_top_list = Document::deserialize(&mut serde_json::Deserializer::from_str(&rest))
        .ok()?
        .steps
        .is_some_and(|steps| steps.is_empty());
    is_the_top_list.then(|| (parts.into_iter().flat_map(|(steps, _)| steps).collect(), rest))
}

/// Reads steps up to exactly `stop`, or else to the end of the list. Returns them and where they end.
fn steps_between(text: &str, mut at: usize, stop: Option<usize>) -> Option<(Vec<Outline<'_>>, usize)> {
    let mut steps = Vec::new();
    while Some(at) != stop {
        let mut stream = serde_json::Deserializer::from_str(&text[at..]).into_iter();
        steps.push(stream.next()?.ok()?);
        let after = text[at + stream.byte_offset()..].trim_start();
        match after.strip_prefix(',') {
            Some(next) => at = text.len() - next.trim_start().len(),
            None => return stop.is_none().then_some((steps, text.len() - after.len())),
        }
    }
    Some((steps, at))
}
