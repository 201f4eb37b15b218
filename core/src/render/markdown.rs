//! Markdown for a pull request or a job summary.

use std::fmt::Write;

use super::escape::{code_block, markdown as escape, plain};
use super::layout::{counted, most_telling, offers, sections, title};
use super::text::{all_clear, headline};
use crate::report::{Finding, Report, Verdict};

/// GitHub refuses a comment above 65,536 characters. The rest is room for the closing lines.
const MOST_BYTES: usize = 60_000;
const MOST_NODES: usize = 20;
const LONGEST_LINE: usize = 600;

/// The report as GitHub-flavoured Markdown.
pub fn markdown(report: &Report) -> String {
    let worst = report.findings.first().map_or(Verdict::Allow, |finding| finding.verdict);
    let worst_findings: Vec<&Finding> = report.findings.iter().filter(|finding| finding.verdict == worst).collect();
    let heading = if worst_findings.is_empty() {
        format!("replaceguard: {}", all_clear(report))
    } else {
        headline(&worst_findings, worst, report.mode)
    };
    let mut out = format!("## {heading}\n");
    let warnings = report.warnings.iter().map(|warning| format!("\n> {}\n", line(warning)));
    for (position, part) in report.findings.iter().map(finding).chain(warnings).enumerate() {
        if out.len() + part.len() > MOST_BYTES {
            let left_out = counted(report.findings.len() + report.warnings.len() - position, "more item");
            let _ = writeln!(out, "\n{left_out} did not fit. `replaceguard check --format json` lists everything.");
            break;
        }
        out.push_str(&part);
    }
    out
}

fn line(text: &str) -> String {
    escape(&text.chars().take(LONGEST_LINE).collect::<String>())
}

fn finding(finding: &Finding) -> String {
    let verdict = ["Allowed", "Warning", "Blocked"][finding.verdict as usize];
    let mut out = format!("\n### {verdict}: {}\n", line(&title(finding)));
    for section in sections(finding) {
        let lines: Vec<String> = section.lines.iter().map(|text| line(text)).collect();
        let _ = writeln!(out, "\n**{}** {}", section.label, lines.join("<br>"));
        out.extend(
            section
                .snippet
                .map(|snippet| format!("\n{}", code_block(&snippet.lines().take(60).collect::<Vec<_>>().join("\n")))),
        );
    }
    if !finding.consequences.is_empty() {
        out.push_str(&mermaid(finding));
    }
    offers(finding).for_each(|(lead, assignment)| out.push_str(&format!("\n{lead}: `{assignment}`\n")));
    out
}

fn mermaid(finding: &Finding) -> String {
    let label = |text: &str| -> String {
        let safe = |letter: char| {
            if letter.is_alphanumeric() || " ._-".contains(letter) {
                letter.to_string()
            } else {
                format!("#{};", u32::from(letter))
            }
        };
        plain(text).chars().take(80).map(safe).collect()
    };
    let shown = most_telling(finding, MOST_NODES);
    let mut out = format!("\n```mermaid\nflowchart LR\n  root[\"{}\"]\n", label(&finding.name));
    for &at in &shown {
        let consequence = &finding.consequences[at];
        let mut ancestors = std::iter::successors(consequence.after, |&at| finding.consequences.get(at)?.after);
        let drawn = ancestors.find(|at| shown.contains(at));
        let from = drawn.map_or("root".into(), |at| format!("n{at}"));
        let arrow = match &consequence.through {
            _ if drawn != consequence.after => "-.->".into(),
            Some(key) => format!("-->|\"{}\"|", label(key)),
            None => "-->".into(),
        };
        let (open, close) = if consequence.loses.is_some() { ("[(", ")]") } else { ("[", "]") };
        let _ = writeln!(out, "  {from} {arrow} n{at}{open}\"{}\"{close}", label(&consequence.name));
    }
    if shown.len() < finding.consequences.len() {
        let _ = writeln!(out, "  root -.-> more[\"{} more\"]", finding.consequences.len() - shown.len());
    }
    out + "```\n"
}
