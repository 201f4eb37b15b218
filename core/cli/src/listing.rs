//! The text form of an order and of a provider comparison.

use replaceguard_core::order::Sequence;
use replaceguard_core::provider::{ProviderDiff, TargetVerdict};
use replaceguard_core::render::plain;

/// The name that a value has in JSON.
fn word(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default().replace('"', "")
}

fn joined(lines: &[String]) -> String {
    lines.iter().map(|line| plain(line) + "\n").collect()
}

pub(crate) fn sequence(sequence: &Sequence) -> String {
    let mut lines = Vec::new();
    for replacement in &sequence.replacements {
        let planned = replacement.planned.filter(|planned| *planned != replacement.order);
        let warning = planned.map(|planned| format!(" (the plan has {})", word(&planned))).unwrap_or_default();
        lines.push(format!(
            "{}: {}{warning}, because {}",
            replacement.resource,
            word(&replacement.order),
            replacement.reason
        ));
    }
    for (number, stage) in (1..).zip(&sequence.stages) {
        lines.extend((!lines.is_empty()).then(String::new));
        lines.push(format!("stage {number}"));
        lines.extend(stage.iter().map(|operation| format!("  {} {}", word(&operation.action), operation.resource)));
    }
    if lines.is_empty() { "nothing to do\n".into() } else { joined(&lines) }
}

pub(crate) fn provider_diff(diff: &ProviderDiff) -> String {
    let verdict = match diff.verdict {
        TargetVerdict::Same => "same target",
        TargetVerdict::Unknown => "not known yet",
        TargetVerdict::CannotTell => "cannot tell",
        TargetVerdict::Different => "another target",
    };
    let mut lines = vec![verdict.to_owned()];
    for target in &diff.targets {
        lines.push(format!("  {}: {} -> {}", target.target, target.old, target.new));
        lines.extend(target.note.iter().map(|note| format!("    {note}")));
    }
    lines.extend(diff.changes.iter().map(|change| format!("  changed key {}: {}", change.key, word(&change.kind))));
    joined(&lines)
}
