//! Plain or coloured text, for terminals and the engine's log.

use std::fmt::Write;

use anstyle::AnsiColor;

use super::escape::plain;
use super::layout::{counted, offers, sections, title};
use crate::report::{Fate, Finding, Report, Verdict};
use crate::settings::Mode;

const MOST_SNIPPET_LINES: usize = 24;

/// How text is written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style<'a> {
    /// Whether to use ANSI colours.
    pub colour: bool,
    /// The command that an approval is put in front of, if it is known.
    pub command: &'a str,
}

impl Style<'_> {
    fn paint(self, style: anstyle::Style, text: &str) -> String {
        if self.colour { format!("{style}{text}{style:#}") } else { text.into() }
    }
}

fn colour_of(verdict: Verdict) -> anstyle::Style {
    [AnsiColor::Green, AnsiColor::Yellow, AnsiColor::Red][verdict as usize].on_default().bold()
}

/// One line on the findings with a verdict, such as `replaceguard blocked 1 replacement`.
pub fn headline(findings: &[&Finding], verdict: Verdict, mode: Mode) -> String {
    let all = |fate: Fate| findings.iter().all(|finding| finding.fate == fate);
    let nouns = [(Fate::Replaced, "replacement"), (Fate::Deleted, "deletion"), (Fate::Retargeted, "provider change")];
    let what = counted(findings.len(), nouns.iter().find(|(fate, _)| all(*fate)).map_or("change", |(_, noun)| noun));
    match verdict {
        Verdict::Block => format!("replaceguard blocked {what}"),
        Verdict::Warn if mode == Mode::Warn => format!("replaceguard is in warn mode, and lets {what} pass"),
        Verdict::Warn => format!("replaceguard warns of {what}"),
        Verdict::Allow => format!("replaceguard allows {what}"),
    }
}

/// One finding, ending in a newline.
pub fn finding_text(finding: &Finding, style: Style<'_>) -> String {
    let mut out = style.paint(anstyle::Style::new().bold(), &plain(&title(finding))) + "\n";
    for section in sections(finding) {
        for (position, line) in section.lines.iter().enumerate() {
            let label = format!("{:<7}", if position == 0 { section.label } else { "" });
            let _ = writeln!(out, "  {} {}", style.paint(colour_of(finding.verdict), &label), plain(line));
        }
        let mut snippet = section.snippet.iter().flat_map(|snippet| snippet.lines());
        for line in snippet.by_ref().take(MOST_SNIPPET_LINES) {
            let _ = writeln!(out, "            {}", style.paint(AnsiColor::Cyan.on_default(), &plain(line)));
        }
        if snippet.next().is_some() {
            out.push_str("            ... (the JSON report has the rest)\n");
        }
    }
    for (position, (lead, assignment)) in offers(finding).enumerate() {
        let gap = if position == 0 { "\n" } else { "" };
        let _ = writeln!(out, "{gap}{lead}: {}", format!("{assignment} {}", style.command).trim_end());
    }
    out
}

/// The whole report.
pub fn text(report: &Report, style: Style<'_>) -> String {
    let mut parts = Vec::new();
    for (verdict, label) in [(Verdict::Block, "error:"), (Verdict::Warn, "warning:"), (Verdict::Allow, "note:")] {
        let findings: Vec<&Finding> = report.findings.iter().filter(|finding| finding.verdict == verdict).collect();
        if !findings.is_empty() {
            parts.push(format!(
                "{} {}\n",
                style.paint(colour_of(verdict), label),
                headline(&findings, verdict, report.mode)
            ));
            parts.extend(findings.iter().map(|finding| finding_text(finding, style)));
        }
    }
    parts.extend(
        report
            .warnings
            .iter()
            .map(|warning| format!("{} {}\n", style.paint(colour_of(Verdict::Warn), "warning:"), plain(warning))),
    );
    if report.findings.is_empty() {
        parts.push(format!("{} {}\n", style.paint(colour_of(Verdict::Allow), "ok:"), all_clear(report)));
    }
    parts.join("\n")
}

pub(super) fn all_clear(report: &Report) -> String {
    let (replaced, deleted) = (report.counts.replaced, report.counts.deleted);
    match report.mode {
        Mode::Off => "replaceguard is off, and checked nothing".into(),
        _ if replaced + deleted == 0 => "nothing is replaced or deleted".into(),
        _ => format!("nothing guarded is lost ({replaced} replaced, {deleted} deleted)"),
    }
}
