//! The readers of Pulumi's formats skip and split for speed. That must never change a result.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod common;

use common::{check, check_whole, seeded};
use proptest::prelude::*;
use replaceguard_core::parallel::on_all_cores;
use serde_json::json;

const TYPES: [&str; 3] = ["aws:s3/bucket:Bucket", "aws:s3/bucketPolicy:BucketPolicy", "acme:index:Thing"];
const OPS: [&str; 7] = ["same", "same", "same", "update", "replace", "delete", "create"];
const SUMMARY: &str = r#"{"summaryEvent":{}}"#;

/// A step with its op and URN first, as the engine writes it.
fn step(op: &str, type_name: &str, name: &str, old: u8, new: u8) -> String {
    let urn = format!("urn:pulumi:dev::shop::{type_name}::{name}");
    let state = |bucket: u8, id: &str| {
        let inputs = json!({ "bucket": format!("b{bucket}") });
        json!({ "urn": urn, "custom": true, "id": id, "inputs": inputs, "outputs": inputs })
    };
    let new = (op != "delete").then(|| state(if op == "same" { old } else { new }, ""));
    let old = (op != "create").then(|| state(old, &format!("b{old}")));
    let rest = json!({ "old": old, "new": new, "keys": (op == "replace").then_some(["bucket"]) }).to_string();
    format!(r#"{{"op":"{op}","urn":"{urn}",{}"#, &rest[1..])
}

fn event(kind: &str, step: &str) -> String {
    format!(r#"{{"sequence":1,"timestamp":2,"{kind}":{{"metadata":{step}}}}}"#)
}

#[test]
fn an_event_that_was_written_into_another_is_not_skipped() {
    let replace = event("resourcePreEvent", &step("replace", TYPES[0], "data", 1, 2));
    for kind in ["resourcePreEvent", "resOutputsEvent"] {
        let quiet = event(kind, &step("same", TYPES[2], "other", 1, 1));
        assert_eq!(check(&format!("{quiet}{replace}\n{SUMMARY}")).unwrap().findings.len(), 1);
        assert!(check(&format!("{quiet}\n{}{replace}\n{SUMMARY}", &quiet[..150])).is_err());
        assert!(check(&format!("{quiet}\n{}\n{SUMMARY}", &quiet[..150])).is_err());
    }
}

#[test]
fn a_large_preview_is_read_whole_however_it_is_split() {
    // A step inside a property is what could mislead a thread that starts in the middle.
    for inputs in [
        json!({ "pad": "x".repeat(900) }),
        json!({ "pad": "x".repeat(900), "steps": [{ "op": "same", "urn": "u" }, { "op": "same", "urn": "v" }] }),
    ] {
        let step = |at: usize| json!({ "op": "replace", "urn": format!("urn:pulumi:a::b::c:d:E::f{at}x"), "newState": { "custom": true, "inputs": inputs } });
        let steps: Vec<_> = (0..3000).map(step).collect();
        let digest = json!({ "changeSummary": { "replace": 3000 }, "steps": steps }).to_string();
        let events: String =
            steps.iter().map(|step| format!("{}\n", json!({ "resourcePreEvent": { "metadata": step } }))).collect();
        for whole in [digest, events + r#"{"summaryEvent":{}}"#] {
            let shared_out = on_all_cores(|| check(&whole)).unwrap();
            assert_eq!(shared_out.findings.len(), 3000);
            assert_eq!(json!(shared_out), json!(check(&whole).unwrap()));
            assert!(on_all_cores(|| check(&whole[..whole.len() - 1])).is_err());
        }
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn unchanged_steps_are_only_skipped_where_they_do_not_matter(
        rows in prop::collection::vec((0..OPS.len(), 0..TYPES.len(), any::<bool>(), 0..5_u8, 0..5_u8), 1..12),
    ) {
        let steps: Vec<String> = rows.iter().enumerate().map(|(at, &(op, kind, is_listed, old, new))| {
            step(OPS[op], TYPES[kind], &format!("item-{at}{}", if is_listed { "" } else { "x" }), old, new)
        }).collect();
        let digest = format!(r#"{{"steps":[{}],"changeSummary":{{}}}}"#, steps.join(","));
        let lines = steps.iter().flat_map(|step| ["resourcePreEvent", "resOutputsEvent"].map(|kind| event(kind, step) + "\n"));
        let sorted_keys = serde_json::from_str::<serde_json::Value>(&digest).unwrap().to_string();

        let whole = json!(check_whole(&digest).unwrap());
        for plan in [digest, lines.collect::<String>() + SUMMARY, sorted_keys] {
            prop_assert_eq!(&json!(check(&plan).unwrap()), &whole);
        }
    }
}
