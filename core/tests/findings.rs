//! How findings read, in every format.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod common;

use common::{check, check_with, neutral, seeded};
use proptest::prelude::*;
use replaceguard_core::render::{self, Style};
use replaceguard_core::report::{CauseKind, Report, Verdict};
use serde_json::{Value, json};

fn text(report: &Report) -> String {
    render::text(report, Style::default())
}

fn all_formats(report: &Report) -> [String; 5] {
    [
        text(report),
        serde_json::to_string(report).unwrap(),
        render::markdown(report),
        render::sarif(report, "plan.json"),
        render::github(report),
    ]
}

fn recorded(name: &str) -> Report {
    check(&std::fs::read_to_string(format!("../tests/plans/{name}/plan.json")).unwrap()).unwrap()
}

fn table(address: &str, key: &str) -> Value {
    json!({ "address": address, "type": "aws_dynamodb_table", "action": "replace", "id": "orders", "forces": ["hash_key"],
            "before": { "name": "orders", "hash_key": "id" }, "after": { "name": "orders", "hash_key": key } })
}

/// A Pulumi preview of one replaced cluster, declared in Python.
fn cluster(given: Value, actual: Value, new: Value, touched: bool, version: &str) -> Report {
    let urn = "urn:pulumi:prod::shop::azure:containerservice/kubernetesCluster:KubernetesCluster::aks";
    let provider = |version: &str| format!("urn:pulumi:prod::shop::pulumi:providers:azure::default_{version}::1");
    let body = |pool: Value, tag: &str| json!({ "name": "prod-aks", "agentPool": pool, "tags": { "deployedAt": tag } });
    let old = json!({ "urn": urn, "custom": true, "id": "prod-aks", "delete": true, "inputs": body(given, "monday"), "outputs": body(actual, "monday"),
                      "provider": provider("5_0_0"), "created": "1", "modified": if touched { "2" } else { "1" } });
    let new = json!({ "urn": urn, "custom": true, "inputs": body(new, "tuesday"), "provider": provider(version), "sourcePosition": "project:///__main__.py#12" });
    let step =
        json!({ "op": "replace", "urn": urn, "oldState": old, "newState": new, "replaceReasons": ["agentPool"] });
    check(&json!({ "steps": [step], "changeSummary": { "replace": 1 } }).to_string()).unwrap()
}

#[test]
fn recorded_terraform_plans() {
    let mut names: Vec<String> = std::fs::read_dir("../tests/plans")
        .unwrap()
        .flatten()
        .filter(|entry| entry.path().is_dir())
        .map(|entry| entry.file_name().into_string().unwrap())
        .collect();
    names.sort();
    insta::assert_snapshot!(
        names.iter().map(|name| format!("# {name}\n{}\n", text(&recorded(name)))).collect::<String>()
    );
}

#[test]
fn each_kind_of_property_cause() {
    let (plain, filled) = (json!({ "count": 2 }), json!({ "count": 2, "osDiskSizeGb": 30 }));
    let zones = |zones: &[&str]| json!({ "zones": zones });
    let cases = [
        (CauseKind::CloudFilled, cluster(plain.clone(), filled.clone(), plain.clone(), false, "5_0_0")),
        (CauseKind::Upgrade, cluster(plain.clone(), filled, plain.clone(), false, "6_0_0")),
        (CauseKind::Edit, cluster(plain.clone(), plain, json!({ "count": 3 }), false, "6_0_0")),
        (CauseKind::Drift, cluster(zones(&["1"]), zones(&["1", "2"]), zones(&["1"]), true, "5_0_0")),
        (CauseKind::PerpetualDiff, cluster(zones(&["1"]), zones(&["1", "2"]), zones(&["1"]), false, "5_0_0")),
        (CauseKind::Respelling, cluster(zones(&["1", "2"]), zones(&["1", "2"]), zones(&["2", "1"]), false, "5_0_0")),
    ];
    for (kind, report) in &cases {
        assert_eq!(report.findings[0].cause.kind, *kind);
    }
    insta::assert_snapshot!(cases.iter().map(|(_, report)| text(report) + "\n").collect::<String>());
}

#[test]
fn a_cascade_in_markdown_and_as_an_annotation() {
    let report = recorded("subnet_cidr_cascade");
    insta::assert_snapshot!(render::markdown(&report) + "\n" + &render::github(&report));
}

fn cascade(size: usize, parent: fn(usize) -> usize) -> Report {
    let link = |at: usize| {
        json!({ "address": format!("disk{at}x"), "type": "aws_ebs_volume", "action": "replace", "forces": ["zone"], "depends_on": [format!("disk{}x", parent(at))],
                "before": { "zone": "a" }, "after": { "zone": "b" }, "unknown": { "zone": at > 0 } })
    };
    check(&neutral((0..size).map(link).collect::<Vec<_>>())).unwrap()
}

#[test]
fn a_large_cascade_is_one_finding_on_one_screen() {
    for report in [cascade(10_000, |_| 0), cascade(10_000, |at| at.saturating_sub(1))] {
        assert_eq!((report.findings.len(), report.findings[0].consequences.len()), (1, 9_999));
        assert!(text(&report).lines().count() <= 24, "{}", text(&report));
        assert!(render::markdown(&report).len() < 5_000);
    }
}

#[test]
fn markdown_stays_within_a_github_comment() {
    let report = check(&neutral((0..2_000).map(|at| table(&format!("t{at}x"), "key")).collect::<Vec<_>>())).unwrap();
    let markdown = render::markdown(&report);
    assert!(
        markdown.len() <= 65_536 && markdown.contains("did not fit") && markdown.contains("blocked 2000 replacements")
    );
}

#[test]
fn a_hostile_name_stays_text() {
    let name = "a\"b'`$(touch x)`\n::error::x\r\u{1b}[31m<img src=x>|@all [a](http://x) ```<{%fg 1%}>##[group]\u{202e}";
    let mut child = table("child", "x");
    (child["depends_on"], child["unknown"]) = (json!([name]), json!({ "hash_key": true }));
    let report = check(&neutral(vec![table(name, name), child])).unwrap();
    let [text, _, markdown, _, github] = all_formats(&report);
    for output in [&text, &markdown, &github] {
        assert!(
            !output.contains(['\u{1b}', '\r', '\u{202e}'])
                && !output.contains("\n::error::x")
                && !output.contains("<{%")
                && !output.contains("##["),
            "{output}"
        );
    }
    assert_eq!(github.lines().count(), 1);
    let prose: String = markdown.split("\n````\n").step_by(2).collect();
    assert!(!prose.contains("<img") && !prose.contains("@all") && !prose.contains("[a]("), "{prose}");
    assert!(
        report.findings[0].approvals[0].code.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    );
}

#[test]
fn a_code_covers_one_finding() {
    let plan = neutral(vec![table("orders", "key")]);
    let code = check(&plan).unwrap().findings[0].approvals[0].code.clone();
    assert_eq!(check_with(&plan, "", &format!("other, {code}")).unwrap().findings[0].verdict, Verdict::Allow);
    assert_eq!(check_with(&neutral(vec![table("orders", "another")]), "", &code).unwrap().verdict, Verdict::Block);
    assert_eq!(check_with(&neutral(vec![table("users", "key")]), "", &code).unwrap().verdict, Verdict::Block);
}

#[test]
fn no_approval_lets_a_plan_delete_what_it_has_just_created() {
    let plan = std::fs::read_to_string("../tests/plans/cbd_fixed_name_sns/plan.json").unwrap();
    assert_eq!(check_with(&plan, "[[allow]]\nresource = '*'", "").unwrap().verdict, Verdict::Block);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_secret_reaches_a_report_or_a_code(secret in "S3C[A-Z0-9]{8}", other in "S3C[A-Z0-9]{8}", prefix in "[a-z:/]{0,80}") {
        let report = |secret: &str| {
            let holder = json!({ "address": "holder", "type": "x", "action": "keep", "before": { "value": secret }, "sensitive": { "value": true } });
            let mut table = table("orders", &format!("{prefix}{secret}"));
            (table["id"], table["before"]["name"], table["after"]["name"], table["order"]) = (json!(secret), json!(secret), json!(secret), json!("create-first"));
            check(&neutral(vec![holder, table])).unwrap()
        };
        for output in all_formats(&report(&secret)) {
            prop_assert!(!output.contains("S3C"), "{}", output);
        }
        prop_assert_eq!(text(&report(&secret)), text(&report(&other)));
    }

    #[test]
    fn the_order_of_a_plan_makes_no_difference(positions in Just((0..6).collect::<Vec<usize>>()).prop_shuffle()) {
        let mut plan: Value = serde_json::from_str(&std::fs::read_to_string("../tests/plans/subnet_cidr_cascade/plan.json").unwrap()).unwrap();
        let changes = plan["resource_changes"].as_array_mut().unwrap();
        positions.iter().enumerate().for_each(|(from, to)| changes.swap(from, *to));
        prop_assert_eq!(text(&check(&plan.to_string()).unwrap()), text(&recorded("subnet_cidr_cascade")));
    }
}
