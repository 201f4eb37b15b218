//! Workflow commands that GitHub Actions shows as annotations.

use super::escape::plain;
use super::layout::title;
use super::text::{Style, finding_text};
use crate::report::{Finding, Report};

/// One annotation per finding and per warning.
pub fn github(report: &Report) -> String {
    let warnings =
        report.warnings.iter().map(|warning| format!("::warning title=replaceguard::{}\n", message(&plain(warning))));
    report.findings.iter().map(annotation).chain(warnings).collect()
}

fn annotation(finding: &Finding) -> String {
    let level = ["notice", "warning", "error"][finding.verdict as usize];
    let place = finding.source.as_ref().map(|source| format!("file={},line={},", property(&source.file), source.line));
    let text = finding_text(finding, Style::default());
    format!(
        "::{level} {}title={}::{}\n",
        place.unwrap_or_default(),
        property(&title(finding)),
        message(text.trim_end())
    )
}

fn message(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    message(&plain(text)).replace(':', "%3A").replace(',', "%2C")
}
