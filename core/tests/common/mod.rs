//! What the core's tests share.
#![allow(dead_code, reason = "each test binary uses a part")]

use std::collections::BTreeMap;

use proptest::test_runner::{Config, RngSeed};
use replaceguard_core::Result;
use replaceguard_core::import::{Context, read};
use replaceguard_core::order::{Sequence, sequence};
use replaceguard_core::policy::Policy;
use replaceguard_core::provider::Surroundings;
use replaceguard_core::report::Report;
use replaceguard_core::settings::Settings;
use serde_json::{Value, json};

/// Environment variables and files, by name.
#[derive(Default)]
pub struct Machine(pub BTreeMap<&'static str, String>);

impl Surroundings for Machine {
    fn variable(&self, name: &str) -> Option<String> {
        self.0.get(name).cloned()
    }

    fn file(&self, path: &str) -> Option<String> {
        self.variable(path)
    }
}

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(2027), failure_persistence: None, ..Config::default() }
}

pub fn neutral(resources: impl Into<Value>) -> String {
    json!({ "replaceguard_plan": 1, "resources": resources.into() }).to_string()
}

pub fn check_with(plan: &str, settings: &str, codes: &str) -> Result<Report> {
    judged(plan, settings, codes, false)
}

/// Reads every resource, also those that a check can do without.
pub fn check_whole(plan: &str) -> Result<Report> {
    judged(plan, "", "", true)
}

fn judged(plan: &str, settings: &str, codes: &str, whole_graph: bool) -> Result<Report> {
    let mut policy = Policy::new(&Settings::parse(settings, "replaceguard.toml")?, Some("prod"), codes, "2027-01-02");
    policy.scope.everything = true;
    let context = Context { state: None, whole_graph, catalog: &policy.catalog, surroundings: &Machine::default() };
    read(plan, &context)?.judge(&policy)
}

pub fn check(plan: &str) -> Result<Report> {
    check_with(plan, "", "")
}

pub fn order(plan: &str) -> Result<Sequence> {
    let catalog = Settings::default().catalog();
    let context = Context { state: None, whole_graph: true, catalog: &catalog, surroundings: &Machine::default() };
    sequence(&read(plan, &context)?.plan, &catalog)
}
