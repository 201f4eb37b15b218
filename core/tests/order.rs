//! Runs the computed order on a simulated cloud.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod common;

use std::collections::BTreeMap;

use common::{neutral, order, seeded};
use proptest::prelude::*;
use replaceguard_core::ErrorCode;
use replaceguard_core::model::Order;
use replaceguard_core::order::OperationKind::{self, Create, Delete, Update};
use serde_json::{Value, json};

const OVERWRITING: &str = "aws_sns_topic";
const COLLIDING: &str = "aws_dynamodb_table";

#[derive(Clone, Debug)]
struct Item {
    type_name: &'static str,
    action: &'static str,
    old: usize,
    new: usize,
    planned: &'static str,
    needs: Vec<usize>,
}

/// Names are unique before and after, but can stay, be fresh, or pass from one resource to another.
fn stacks() -> impl Strategy<Value = Vec<Item>> {
    let choices = (
        0..5_usize,
        any::<bool>(),
        any::<bool>(),
        any::<bool>(),
        prop::collection::vec(any::<prop::sample::Index>(), 0..3),
    );
    (prop::collection::vec(choices, 1..12), Just((0..16).collect::<Vec<usize>>()).prop_shuffle()).prop_map(
        |(choices, mut free)| {
            let action = |choice: usize| ["keep", "update", "create", "replace", "delete"][choice];
            let keeps_name = |at: usize| choices[at].0 < 2 || (choices[at].0 == 3 && choices[at].1);
            free.retain(|name| *name >= choices.len() || !keeps_name(*name));
            let item = |(at, (choice, _, overwrites, first, needs)): (
                usize,
                &(usize, bool, bool, bool, Vec<prop::sample::Index>),
            )| {
                let needs = needs.iter().filter(|_| at > 0).map(|index| index.index(at));
                Item {
                    type_name: if *overwrites { OVERWRITING } else { COLLIDING },
                    action: action(*choice),
                    old: at,
                    new: if keeps_name(at) { at } else { free.pop().unwrap() },
                    planned: if *first { "create-first" } else { "delete-first" },
                    needs: needs.filter(|needed| choices[*needed].0 != 4 || *choice == 4).collect(),
                }
            };
            choices.iter().enumerate().map(item).collect()
        },
    )
}

fn entry((at, item): (usize, &Item)) -> Value {
    let named = |name: usize, exists: bool| exists.then(|| json!({ "name": format!("n{name}") }));
    json!({ "address": format!("r{at}"), "type": item.type_name, "action": item.action, "order": item.planned,
            "before": named(item.old, item.action != "create"), "after": named(item.new, item.action != "delete"),
            "depends_on": item.needs.iter().map(|needed| format!("r{needed}")).collect::<Vec<_>>() })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, ..seeded() })]

    #[test]
    fn every_wanted_object_exists_at_the_end(items in stacks(), backwards: bool) {
        let sequence = order(&neutral(items.iter().enumerate().map(entry).collect::<Vec<_>>())).unwrap();
        let mut cloud: BTreeMap<_, _> = items.iter().enumerate().filter(|(_, item)| item.action != "create").map(|(at, item)| ((item.type_name, item.old), at)).collect();
        let mut stage_of = BTreeMap::<(usize, OperationKind), usize>::new();
        for (stage, operations) in sequence.stages.iter().enumerate() {
            let mut operations = operations.clone();
            operations.sort_by_key(|operation| (operation.action == Delete) == backwards);
            for operation in operations {
                let at: usize = operation.resource[1..].parse().unwrap();
                let item = &items[at];
                prop_assert!(stage_of.insert((at, operation.action), stage).is_none());
                match operation.action {
                    Create => prop_assert!(cloud.insert((item.type_name, item.new), at).is_none() || item.type_name == OVERWRITING, "r{} collides", at),
                    Delete => drop(cloud.remove(&(item.type_name, item.old))),
                    Update => {}
                }
            }
        }
        let wanted: BTreeMap<_, _> = items.iter().enumerate().filter(|(_, item)| item.action != "delete").map(|(at, item)| ((item.type_name, item.new), at)).collect();
        prop_assert_eq!(cloud, wanted);
        let written = |at: usize| stage_of.get(&(at, Create)).or(stage_of.get(&(at, Update)));
        for (at, needed) in items.iter().enumerate().flat_map(|(at, item)| item.needs.iter().map(move |needed| (at, *needed))) {
            prop_assert!(written(needed).zip(written(at)).is_none_or(|(first, then)| first < then));
            prop_assert!(stage_of.get(&(at, Delete)).zip(stage_of.get(&(needed, Delete))).is_none_or(|(first, then)| first < then));
        }
    }

    #[test]
    fn the_order_of_the_input_makes_no_difference(items in stacks(), turn in 0..12_usize) {
        let mut entries: Vec<Value> = items.iter().enumerate().map(entry).collect();
        let expected = order(&neutral(entries.clone())).unwrap();
        entries.reverse();
        entries.rotate_left(turn % items.len());
        prop_assert_eq!(order(&neutral(entries)).unwrap(), expected);
    }
}

#[test]
fn a_cycle_is_explained_by_its_path() {
    let needing = |address: &str, needed: &str| json!({ "address": address, "type": "x", "action": "create", "depends_on": [needed] });
    let error = order(&neutral(vec![needing("a", "b"), needing("b", "c"), needing("c", "b")])).unwrap_err();
    assert_eq!(error.code, ErrorCode::Cycle);
    assert!(error.message.ends_with(": b -> c -> b"), "{error}");
}

#[test]
fn a_child_that_dies_with_its_owner_is_created_again() {
    let plan = json!([
        { "address": "cluster", "type": "google_container_cluster", "action": "replace", "before": { "name": "prod" }, "after": { "name": "prod" } },
        { "address": "pool", "type": "google_container_node_pool", "action": "keep", "before": { "name": "web", "cluster": "prod" } },
    ]);
    let sequence = order(&neutral(plan)).unwrap();
    assert!(sequence.replacements.iter().all(|replacement| replacement.order == Order::DeleteFirst));
    let steps: Vec<_> =
        sequence.stages.concat().into_iter().map(|operation| (operation.action, operation.resource)).collect();
    assert_eq!(
        steps,
        [(Delete, "pool"), (Delete, "cluster"), (Create, "cluster"), (Create, "pool")]
            .map(|(action, name)| (action, name.to_owned()))
    );
}
