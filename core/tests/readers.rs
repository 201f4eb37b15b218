//! Plans, paths, patterns, the policy file and the catalogue, on good and bad input.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod common;

use common::{check, check_with, neutral, order, seeded};
use proptest::prelude::*;
use replaceguard_core::ErrorCode;
use replaceguard_core::catalog::{Catalog, causes};
use replaceguard_core::model::{Path, Step, Urn};
use replaceguard_core::pattern::wildcard_match;
use replaceguard_core::policy::hooks;
use replaceguard_core::report::Verdict;
use replaceguard_core::settings::{Mode, Settings};
use serde_json::json;

const SAFE_PLAN: &str = include_str!("../../tests/plans/tag_only_update/plan.json");

#[test]
fn what_is_not_a_whole_plan_is_refused_and_named() {
    let step = |op: &str| json!({ "op": op, "urn": "urn:pulumi:a::b::c:d:E::f" });
    let cases = [
        (String::new(), "empty"),
        ("{}".into(), "no known shape"),
        ("[]".into(), "no engine events"),
        ("null".into(), "not JSON"),
        ("Terraform will perform the following actions".into(), "not JSON"),
        (json!({ "version": 3, "deployment": null }).to_string(), "Pulumi state"),
        (json!({ "format_version": "1.0", "values": {} }).to_string(), "Terraform state"),
        (json!({ "version": 4, "lineage": "x", "resources": [] }).to_string(), "Terraform state"),
        (json!({ "@level": "info", "type": "version" }).to_string(), "progress log"),
        (json!({ "result": "succeeded", "duration": 1 }).to_string(), "one-line summary"),
        (json!({ "steps": [step("same")] }).to_string(), "cut off"),
        (json!({ "steps": [step("teleport")], "changeSummary": {} }).to_string(), "unknown action"),
        (json!({ "steps": [], "changeSummary": { "replace": 1 } }).to_string(), "does not list"),
        (json!({ "changeSummary": {}, "diagnostics": [{ "severity": "error" }] }).to_string(), "run failed"),
        (json!({ "sequence": 0, "resourcePreEvent": { "metadata": step("same") } }).to_string(), "cut off"),
        (json!({ "summaryEvent": { "result": "canceled" } }).to_string(), "run failed"),
        (SAFE_PLAN.replace(r#""errored":false"#, r#""errored":true"#), "plan failed"),
        (SAFE_PLAN.replace(r#"["update"]"#, r#"["teleport"]"#), "unknown action"),
        (SAFE_PLAN.replacen(r#""format_version":"1"#, r#""format_version":"2"#, 1), "newer"),
        (SAFE_PLAN.repeat(2), "more text after it"),
    ];
    for (input, says) in cases {
        let error = check(&input).map(|report| report.verdict).unwrap_err();
        assert!(error.message.contains(says), "{input:.80}: {error}");
    }
}

#[test]
fn deep_nesting_is_refused() {
    let deep = format!("{}{}", "[".repeat(100_000), "]".repeat(100_000));
    let plan = neutral(json!([{ "address": "a", "type": "x", "action": "update", "after": { "key": "DEEP" } }]))
        .replace("\"DEEP\"", &deep);
    assert_eq!(check(&plan).unwrap_err().code, ErrorCode::TooLarge);
    assert!(check(&deep).is_err());
}

#[test]
fn a_mistake_in_the_policy_file_has_its_line() {
    let mistakes = [
        "guards = []",
        "mode = 'enforced'",
        "exclude = ['aws:rds/[a']",
        "guard = ['']",
        "version = 2",
        "stacks = { 'pr-(a|b)' = 'off' }",
        "allow = [{ resource = 'db', expires = 'soon' }]",
        "allow = [{ resource = 'db', stack = 'prod' }]",
        "allow = [{ resource = 'db', stacks = [] }]",
        "types.x = { stateful = true }",
        "providers.x.targets.y = { compare = 'fuzzy' }",
    ];
    for mistake in mistakes {
        let error = Settings::parse(&format!("# policy\n\n{mistake}\n"), "replaceguard.toml").unwrap_err();
        assert!(error.message.starts_with("replaceguard.toml, line 3: "), "{mistake}: {error}");
    }
}

#[test]
fn the_most_specific_stack_pattern_sets_the_mode() {
    let settings = Settings::parse("mode = 'warn'\n[stacks]\n'pr-*' = 'off'\n'pr-main*' = 'enforce'", "").unwrap();
    assert_eq!(
        [Some("pr-1"), Some("pr-main"), Some("prod"), None].map(|stack| settings.mode(stack)),
        [Mode::Off, Mode::Enforce, Mode::Warn, Mode::Warn]
    );
}

#[test]
fn the_policy_file_guards_excludes_and_extends_the_catalogue() {
    let verdict = |type_name: &str, action: &str, settings: &str| {
        let plan = neutral(json!([{ "address": "module.a.x[0]", "type": type_name, "action": action, "before": {} }]));
        check_with(&plan, settings, "").unwrap().verdict
    };
    assert_eq!(verdict("null_resource", "replace", "guard = ['null_*']"), Verdict::Block);
    assert_eq!(verdict("aws_db_instance", "replace", "exclude = ['aws:rds:Instance']"), Verdict::Allow);
    assert_eq!(verdict("aws_db_instance", "replace", "exclude = ['module.a.x[0]']"), Verdict::Allow);
    assert_eq!(verdict("acme_store", "delete", ""), Verdict::Allow);
    assert_eq!(verdict("acme_store", "delete", "types.acme_store.loses = 'its stock'"), Verdict::Block);
    assert_eq!(verdict("aws_instance", "replace", "types.'aws:ec2:Instance'.disposable = true"), Verdict::Allow);
}

#[test]
fn a_type_is_known_under_all_its_names() {
    let catalog = Catalog::default();
    for name in ["aws:dynamodb:Table", "aws_dynamodb_table", "aws:index/dynamodbTable:DynamodbTable"] {
        assert_eq!(catalog.type_spec(name).token, "aws:dynamodb/table:Table");
    }
    assert_eq!(catalog.type_spec("aws:s3/bucketV2:BucketV2").token, "aws:s3/bucket:Bucket");
    assert!(catalog.type_spec("azure-native:storage/v20230101:StorageAccount").loses.is_some());
    let tokens: Vec<&String> = catalog.types().map(|(token, _)| token).collect();
    assert!(catalog.types().flat_map(|(_, spec)| spec.owners.values()).all(|owner| tokens.contains(&owner)));
    assert_eq!((catalog.providers().count(), causes().len()), (12, 16));
}

#[test]
fn the_stored_hook_names_never_change() {
    let names: Vec<&str> = hooks::watch_hooks().chain(hooks::delete_hooks()).collect();
    let delete = |ground: &str| format!("replaceguard ({ground}): import replaceguard in the program to delete this");
    assert_eq!(
        names,
        [
            "replaceguard",
            "replaceguard-guarded",
            "replaceguard-excluded",
            &delete("named"),
            &delete("pattern"),
            &delete("stack")
        ]
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_printed_path_reads_back(steps in prop::collection::vec(prop_oneof![(0..99_usize).prop_map(Step::Index), "[^\\\\]{0,6}".prop_map(Step::Key)], 1..5)) {
        let path = Path(steps);
        prop_assert_eq!(Path::parse(&path.to_string()), path);
    }

    #[test]
    fn a_urn_keeps_any_name(name in "(.|::|\\$){0,12}") {
        let urn = Urn::of_child("dev", "shop", "urn:pulumi:dev::shop::a:b:C::parent", "d:e:F", &name);
        let parsed = Urn::parse(&urn).unwrap();
        prop_assert_eq!((parsed.name, parsed.type_name()), (name.as_str(), "d:e:F"));
    }

    #[test]
    fn a_wildcard_matches_as_a_backtracking_one_would(pattern in "[ab*]{0,7}", text in "[ab]{0,7}") {
        fn slowly(pattern: &[u8], text: &[u8]) -> bool {
            match pattern.split_first() {
                None => text.is_empty(),
                Some((b'*', rest)) => (0..=text.len()).any(|skip| slowly(rest, &text[skip..])),
                Some((letter, rest)) => text.first() == Some(letter) && slowly(rest, &text[1..]),
            }
        }
        prop_assert_eq!(wildcard_match(&pattern, &text), slowly(pattern.as_bytes(), text.as_bytes()));
    }

    #[test]
    fn a_plan_that_is_cut_off_never_passes(length in 0..SAFE_PLAN.trim_end().len()) {
        prop_assert!(check(&SAFE_PLAN[..length]).is_err() && order(&SAFE_PLAN[..length]).is_err());
    }
}
