//! The sentences of a finding, which all formats share. However large the finding, they fit on one screen.

use std::collections::BTreeMap;

use crate::catalog::short_type;
use crate::model::Order;
use crate::report::{Consent, Consequence, Fate, Finding, Fix};

const MOST_CHANGES: usize = 5;
const MOST_DANGERS: usize = 3;
const MOST_CONSEQUENCES: usize = 6;
const MOST_HOPS: usize = 4;

/// A labelled part of a finding.
pub(super) struct Section {
    pub(super) label: &'static str,
    pub(super) lines: Vec<String>,
    pub(super) snippet: Option<String>,
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A Terraform address already holds the type.
pub(super) fn subject(type_name: &str, name: &str, address: &str) -> String {
    if name == address && address.contains(type_name) {
        name.into()
    } else {
        format!("{} \"{name}\"", short_type(type_name))
    }
}

pub(super) fn title(finding: &Finding) -> String {
    let verb = match () {
        () if finding.possible => "may",
        () if finding.approved && finding.verdict != crate::report::Verdict::Block => "will",
        () => "would",
    };
    let fate = match finding.fate {
        Fate::Replaced => "be replaced",
        Fate::Deleted | Fate::DiesUnseen => "be deleted",
        Fate::Retargeted if finding.consent() == Some(Consent::SameSystem) => "keep its resources at a new address",
        Fate::Retargeted | Fate::Stranded => "point elsewhere",
        Fate::Released => "leave the stack",
        Fate::Recreated => "be created again",
    };
    let approved = if finding.approved { " (approved)" } else { "" };
    format!("{} {verb} {fate}{approved}", subject(&finding.type_name, &finding.name, &finding.resource))
}

fn capped(mut lines: Vec<String>, most: usize) -> Vec<String> {
    if lines.len() > most + 1 {
        let more = lines.len() - most;
        lines.truncate(most);
        lines.push(format!("and {more} more"));
    }
    lines
}

pub(super) fn sections(finding: &Finding) -> Vec<Section> {
    let cause = &finding.cause;
    let mut why = capped(
        cause.changes.iter().map(|change| format!("{}: {} -> {}", change.path, change.old, change.new)).collect(),
        MOST_CHANGES,
    );
    why.push(cause.summary.clone());
    if cause.guessed && !cause.changes.is_empty() {
        why.push("This is a guess from what changed: the provider did not say which property forces it.".into());
    }
    if !cause.harmless.is_empty() {
        let (changes, are) = if cause.harmless.len() == 1 { ("change", "is") } else { ("changes", "are") };
        why.push(format!(
            "Your {changes} to {} {are} harmless.",
            capped(cause.harmless.clone(), MOST_CHANGES).join(", ")
        ));
    }
    let order = finding.order.filter(|_| finding.approved).map(|order| match order {
        Order::CreateFirst => "the new one is created first".to_owned(),
        Order::DeleteFirst => "the old one is deleted first".to_owned(),
    });
    let place = finding.source.as_ref().map(|source| format!("{}:{}", source.file, source.line));
    let lines = |label, lines: Vec<String>| Section { label, lines, snippet: None };
    let mut sections = vec![
        lines("at", place.into_iter().collect()),
        lines("cause", why),
        lines("order", order.into_iter().collect()),
        lines("danger", capped(finding.dangers.clone(), MOST_DANGERS)),
        lines("loses", finding.loses.iter().cloned().collect()),
        lines(if finding.fate == Fate::Retargeted { "manages" } else { "takes" }, consequence_lines(finding)),
    ];
    sections.extend(finding.fixes.iter().filter(|_| !finding.approved).map(fix_section));
    sections.retain(|section| !section.lines.is_empty());
    sections
}

fn fix_section(fix: &Fix) -> Section {
    let proof = match fix.checked {
        Some(true) => " (checked with the provider: it is then not replaced)",
        Some(false) => " (not checked with the provider)",
        None => "",
    };
    Section { label: "fix", lines: vec![format!("{}{proof}", fix.summary)], snippet: fix.snippet.clone() }
}

fn fate_words(fate: Fate) -> &'static str {
    match fate {
        Fate::Replaced | Fate::Recreated => "replaced",
        Fate::Deleted => "deleted",
        Fate::DiesUnseen => "lost with its owner",
        Fate::Retargeted => "pointed elsewhere",
        Fate::Stranded => "stranded",
        Fate::Released => "released",
    }
}

/// The positions of the consequences that matter most: those that lose something, then the guarded.
pub(super) fn most_telling(finding: &Finding, most: usize) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..finding.consequences.len()).collect();
    positions.sort_by_key(|&at| (finding.consequences[at].loses.is_none(), !finding.consequences[at].guarded));
    positions.truncate(most);
    positions.sort_unstable();
    positions
}

fn consequence_lines(finding: &Finding) -> Vec<String> {
    let all = &finding.consequences;
    let shown = most_telling(finding, MOST_CONSEQUENCES);
    let line = |consequence: &Consequence| {
        let mut hops: Vec<&str> = std::iter::successors(consequence.after, |&at| all.get(at)?.after)
            .take(MOST_HOPS)
            .filter_map(|at| Some(all.get(at)?.name.as_str()))
            .collect();
        hops.reverse();
        let path = if hops.is_empty() { String::new() } else { format!(" after {}", hops.join(" -> ")) };
        let through = consequence.through.as_ref().map(|key| format!(" through {key}")).unwrap_or_default();
        let loss = consequence.loses.as_ref().map(|loss| format!("; loses {loss}")).unwrap_or_default();
        format!(
            "{}: {}{path}{through}{loss}",
            subject(&consequence.type_name, &consequence.name, &consequence.resource),
            fate_words(consequence.fate)
        )
    };
    let mut lines: Vec<String> = shown.iter().map(|&at| line(&all[at])).collect();
    let mut rest: BTreeMap<&str, usize> = BTreeMap::new();
    all.iter()
        .enumerate()
        .filter(|(at, _)| !shown.contains(at))
        .for_each(|(_, consequence)| *rest.entry(&consequence.type_name).or_default() += 1);
    if !rest.is_empty() {
        let mut kinds: Vec<(&str, usize)> = rest.into_iter().collect();
        kinds.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        let kinds =
            capped(kinds.iter().map(|(type_name, count)| format!("{count} {}", short_type(type_name))).collect(), 3);
        lines.push(format!("and {} more, {} in all: {}", all.len() - shown.len(), all.len(), kinds.join(", ")));
    }
    lines
}

/// For each code that is still needed: what it agrees to, and the assignment that gives it.
pub(super) fn offers(finding: &Finding) -> impl Iterator<Item = (&'static str, String)> {
    finding.approvals.iter().filter(|_| !finding.approved).map(|approval| {
        let lead = match approval.means {
            Consent::Proceed => "If you mean it",
            Consent::SameSystem => "If it is the same system at a new address (keep everything)",
            Consent::Move => "To really move (recreate everything there, delete it here)",
        };
        (lead, format!("REPLACEGUARD_ALLOW={}", approval.code))
    })
}
