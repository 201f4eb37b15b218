//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::text::{Style, finding_text};
use crate::report::{Finding, Report};

/// The report as a SARIF log. Code scanning needs a file for each result, so `input` stands in where no line is known.
pub fn sarif(report: &Report, input: &str) -> String {
    let kinds: BTreeSet<_> = report.findings.iter().map(|finding| finding.cause.kind).collect();
    let rule = |kind: crate::report::CauseKind| json!({ "id": kind.name(), "shortDescription": { "text": format!("Replacement or loss: {}", kind.name()) }, "help": { "text": kind.manual() } });
    let notifications =
        report.warnings.iter().map(|warning| json!({ "level": "warning", "message": { "text": message(warning) } }));
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "replaceguard", "version": env!("CARGO_PKG_VERSION"), "rules": kinds.into_iter().map(rule).collect::<Value>() } },
            "invocations": [{ "executionSuccessful": true, "toolExecutionNotifications": notifications.collect::<Value>() }],
            "results": report.findings.iter().map(|finding| result(finding, input)).collect::<Value>(),
        }],
    });
    format!("{log:#}\n")
}

fn result(finding: &Finding, input: &str) -> Value {
    let (file, line) = finding.source.as_ref().map_or((input, 1), |source| (&source.file, source.line.max(1)));
    let level = ["note", "warning", "error"][finding.verdict as usize];
    json!({
        "ruleId": finding.cause.kind.name(),
        "level": level,
        "message": { "text": message(finding_text(finding, Style::default()).trim_end()) },
        "locations": [{
            "physicalLocation": { "artifactLocation": { "uri": uri(file) }, "region": { "startLine": line } },
            "logicalLocations": [{ "fullyQualifiedName": finding.resource, "kind": "resource" }],
        }],
        "partialFingerprints": { "resource/v1": finding.resource },
    })
}

/// In a SARIF message, `[text](target)` is a link.
fn message(text: &str) -> String {
    text.replace("](", "\\](")
}

fn uri(file: &str) -> String {
    let encode = |byte: u8| match byte {
        b'\\' => "/".into(),
        _ if byte.is_ascii_alphanumeric() || b"/._-~".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    file.bytes().map(encode).collect()
}
