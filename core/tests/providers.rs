//! Provider configs, compared by meaning.
#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

mod common;

use common::{Machine, seeded};
use proptest::prelude::*;
use replaceguard_core::catalog::Catalog;
use replaceguard_core::model::Value as Config;
use replaceguard_core::provider::TargetVerdict::{self, CannotTell, Different, Same, Unknown};
use replaceguard_core::provider::{Configs, KeyClass, Memory, ProviderDiff, diff, parse_config};
use serde_json::{Value, json};

fn config(json: &Value) -> Config {
    serde_json::from_str(&json.to_string()).unwrap()
}

fn compare_on(machine: &Machine, memory: &Memory, package: &str, old: &Value, new: &Value) -> ProviderDiff {
    let catalog = Catalog::default();
    diff(&Configs {
        spec: catalog.provider(package),
        old: &config(old),
        new: &config(new),
        memory,
        target: None,
        users: &[],
        surroundings: machine,
    })
}

fn compare(package: &str, old: &Value, new: &Value) -> ProviderDiff {
    compare_on(&Machine::default(), &Memory::default(), package, old, new)
}

fn kubeconfig(server: &str, token: &str) -> String {
    format!(
        "current-context: no\nclusters:\n- {{name: '0123', cluster: {{server: '{server}'}}}}\n- {{name: other, cluster: {{server: 'https://other'}}}}\n\
         contexts:\n- {{name: no, context: {{cluster: 0123}}}}\n- {{name: other, context: {{cluster: other}}}}\nusers:\n- {{name: me, user: {{token: {token}}}}}\n"
    )
}

#[test]
fn only_the_packages_own_keys_are_taken_from_a_stack_file() {
    let text = "config:\n  aws:region: us-east-1\n  gcp:region: europe-west1\n  shop:region: north\n";
    let read = |package| parse_config(text, "", package, &Catalog::default()).unwrap();
    assert_eq!(read("aws"), config(&json!({ "aws:region": "us-east-1" })));
    assert_eq!(read("google"), config(&json!({ "gcp:region": "europe-west1" })));
    assert_eq!(read("awz").as_map().unwrap().len(), 3);
}

#[test]
fn examples() {
    let role = |account: &str, name: &str| json!({ "assumeRoles": format!(r#"[{{"roleArn": "arn:aws:iam::{account}:role/{name}"}}]"#) });
    let kube = |server: &str| json!({ "kubeconfig": kubeconfig(server, "t") });
    let as_json = json!({ "kubeconfig": r#"{"current-context":"x","clusters":[{"name":"y","cluster":{"server":"https://a"}}],"contexts":[{"name":"x","context":{"cluster":"y"}}]}"# });
    let with = |mut config: Value, key: &str, value: &str| {
        config[key] = value.into();
        config
    };
    let cases: Vec<(&str, Value, Value, TargetVerdict)> = vec![
        ("aws", role("111111111111", "a"), role("111111111111", "b"), Same),
        ("aws", role("111111111111", "a"), role("222222222222", "a"), Different),
        (
            "aws",
            json!({ "assumeRole": { "roleArn": "arn:aws:iam::111111111111:role/a" } }),
            role("111111111111", "a"),
            Same,
        ),
        ("aws", role("111111111111", "a"), json!({}), CannotTell),
        ("aws", role("111111111111", "a"), json!({ "assumeRoles": "[{" }), CannotTell),
        ("aws", json!({ "accessKey": "AKIAQAAAAAAAQAAAAAAA" }), role("000000000001", "a"), Same),
        (
            "aws",
            json!({ "accessKey": "AKIAQAAAAAAAQAAAAAAA" }),
            json!({ "accessKey": "ASIAQAAAAAABAAAAAAAA" }),
            Different,
        ),
        ("aws", json!({ "accessKey": "AKIAIOSFODNN7EXAMPLE" }), json!({ "accessKey": "AKIAI44QH8DHBEXAMPLE" }), Same),
        ("aws", json!({ "profile": "a" }), json!({ "profile": "b" }), CannotTell),
        ("aws", with(role("111111111111", "a"), "profile", "a"), with(role("111111111111", "a"), "profile", "b"), Same),
        ("aws", json!({ "aws:region": "us-east-1" }), json!({ "region": "us-east-1", "maxRetries": 3 }), Same),
        ("aws", json!({}), json!({ "endpoints": r#"[{"s3":"http://localhost:4566"}]"# }), Different),
        ("aws-native", json!({ "region": "us-east-1" }), json!({ "region": "us-east-2" }), Different),
        (
            "gcp",
            json!({ "project": "a", "zone": "x" }),
            json!({ "project": "a", "zone": "y", "credentials": "{}" }),
            Same,
        ),
        ("google", json!({ "project": "a" }), json!({ "project": "a", "sql_custom_endpoint": "https://x" }), Different),
        (
            "azure",
            json!({ "subscriptionId": "ABC", "environment": "public" }),
            json!({ "subscriptionId": "abc", "tenantId": "t" }),
            Same,
        ),
        ("azure-native", json!({ "subscriptionId": "a" }), json!({ "subscriptionId": "b" }), Different),
        ("postgresql", json!({ "host": "DB.example." }), json!({ "host": "db.example", "port": 5432 }), Same),
        ("postgresql", json!({ "host": "db" }), json!({ "host": "db", "port": "5433" }), Different),
        ("postgresql", json!({ "host": "db" }), json!({ "host": "04da6b54-80e4-46f7-96ec-b56ff0331ba9" }), Unknown),
        (
            "github",
            json!({ "organization": "Shop" }),
            json!({ "owner": "shop", "baseUrl": "https://api.github.com" }),
            Same,
        ),
        ("cloudflare", json!({ "apiToken": "a" }), json!({ "apiKey": "b" }), Same),
        (
            "vault",
            json!({ "address": "https://me:p%2Fs@a/v%401" }),
            json!({ "address": "https://you:p@s@a/v%401" }),
            Same,
        ),
        ("vault", json!({ "address": "https://a/v@1" }), json!({ "address": "https://me@A:443/v@1" }), Same),
        ("docker", json!({}), json!({ "host": "ssh://me@build" }), Different),
        (
            "vault",
            json!({ "address": "https://v:443/" }),
            json!({ "address": "https://V", "authLoginAws": "{}" }),
            Same,
        ),
        ("vault", json!({ "address": "https://v" }), json!({ "address": "https://v", "namespace": "team" }), Different),
        (
            "keycloak",
            json!({ "url": "https://k", "realm": "a" }),
            json!({ "url": "https://k2", "realm": "a" }),
            Different,
        ),
        ("kubernetes", kube("https://a"), kube("HTTPS://A:443/"), Same),
        ("kubernetes", kube("https://a"), as_json, Same),
        ("kubernetes", kube("https://a"), kube("https://a/k8s/clusters/b"), Different),
        ("kubernetes", kube("https://a"), with(kube("https://a"), "context", "other"), Different),
        ("kubernetes", kube("https://a"), with(kube("https://a"), "cluster", "other"), Different),
        ("kubernetes", kube("https://a"), with(kube("https://a"), "context", "missing"), CannotTell),
        ("kubernetes", kube("https://a"), with(kube("https://a"), "namespace", "shop"), Different),
        ("kubernetes", kube("https://a"), with(kube("https://a"), "renderYamlToDirectory", "out"), Different),
        (
            "kubernetes",
            with(kube("https://a"), "clusterIdentifier", "x"),
            with(kube("https://b"), "clusterIdentifier", "x"),
            Same,
        ),
    ];
    for (package, old, new, expected) in cases {
        assert_eq!(compare(package, &old, &new).verdict, expected, "{package}: {old} -> {new}");
    }
}

#[test]
fn each_changed_key_is_classed() {
    let changed =
        compare("aws", &json!({}), &json!({ "maxRetries": 1, "profile": "a", "region": "b", "secretKey": "c" }));
    let kinds: Vec<KeyClass> = changed.changes.iter().map(|change| change.kind).collect();
    assert_eq!(kinds, [KeyClass::Behaviour, KeyClass::Selector, KeyClass::Target, KeyClass::Credential]);
}

#[test]
fn a_kubeconfig_that_cannot_be_parsed_is_placed_and_never_quoted() {
    let broken = json!({ "kubeconfig": "users:\n- token: HUNTER2\nclusters: [HUNTER2: {\n" });
    let changed = compare("kubernetes", &json!({ "kubeconfig": kubeconfig("https://a", "t") }), &broken);
    let printed = serde_json::to_string(&changed).unwrap();
    assert!(
        changed.verdict == CannotTell && printed.contains("line 3, column") && !printed.contains("HUNTER2"),
        "{printed}"
    );
}

#[test]
fn the_same_path_with_another_cluster_is_seen_through_the_memory() {
    let (catalog, by_path) = (Catalog::default(), json!({ "kubeconfig": "/kube" }));
    let machine = |server: &str| Machine([("/kube", kubeconfig(server, "t"))].into());
    let memory = Memory::default().next(catalog.provider("kubernetes"), &config(&by_path), None, &machine("https://a"));
    assert_eq!(compare_on(&machine("https://a:443"), &memory, "kubernetes", &by_path, &by_path).verdict, Same);
    assert_eq!(compare_on(&machine("https://b"), &memory, "kubernetes", &by_path, &by_path).verdict, Different);
}

#[test]
fn the_stored_memory_keeps_its_format() {
    let stored = config(&json!({ "version": 1, "target": "prod", "ambient": { "host": "db" } }));
    let memory = Memory::from_stored(&stored).unwrap();
    assert_eq!(
        (memory.target.as_ref().and_then(Config::as_str), memory.ambient["host"].as_str()),
        (Some("prod"), Some("db"))
    );
    assert!(memory.to_stored() == stored);
    assert!(Memory::from_stored(&config(&json!({ "version": 2 }))).is_err());
}

#[test]
fn githubs_environment_beats_its_config() {
    let machine = Machine([("GITHUB_OWNER", "shop".into())].into());
    assert_eq!(
        compare_on(&machine, &Memory::default(), "github", &json!({ "owner": "a" }), &json!({ "owner": "b" })).verdict,
        Same
    );
}

/// A provider of the catalogue, with random values under some of its keys.
fn configs() -> impl Strategy<Value = (String, Value)> {
    let catalog = Catalog::default();
    let keys = |spec: &replaceguard_core::catalog::ProviderSpec| {
        let targets = spec
            .targets
            .values()
            .flat_map(|target| &target.keys)
            .map(|key| key.split('.').next().unwrap().replace('*', "x"));
        targets.chain(spec.selectors.iter().chain(&spec.credentials).cloned()).collect::<Vec<String>>()
    };
    let providers: Vec<(String, Vec<String>)> =
        catalog.providers().map(|(name, spec)| (name.clone(), keys(spec))).collect();
    prop::sample::select(providers).prop_flat_map(|(name, keys)| {
        let entries = prop::collection::btree_map(prop::sample::select(keys), "[ -~]{0,20}|https://[a-z]{1,5}", 0..6);
        (Just(name), entries.prop_map(|entries| json!(entries)))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, ..seeded() })]

    #[test]
    fn a_config_is_the_same_target_as_itself((package, config) in configs()) {
        prop_assert_eq!(compare(&package, &config, &config), ProviderDiff::default());
    }

    #[test]
    fn a_credential_alone_moves_nothing_and_is_never_shown((package, mut old) in configs(), pick: prop::sample::Index, secret in "S3C[a-z]{6}") {
        let catalog = Catalog::default();
        let key = pick.get(&catalog.provider(&package).unwrap().credentials).replace('*', "X");
        let credential = |secret: &str| match key.as_str() {
            "kubeconfig" => json!(kubeconfig(&format!("https://me:{secret}@a?token={secret}"), secret)),
            key if key.starts_with("assumeRole") => json!({ "roleArn": "arn:aws:iam::111111111111:role/a", "externalId": secret }),
            _ => json!(secret),
        };
        old[&key] = credential("S3Cfirst");
        let mut new = old.clone();
        new[&key] = credential(&secret);
        let changed = compare(&package, &old, &new);
        prop_assert_ne!(changed.verdict, Different);
        for changed in [changed, compare(&package, &json!({}), &new)] {
            let printed = serde_json::to_string(&changed).unwrap();
            prop_assert!(!printed.contains("S3C"), "{}", printed);
        }
    }
}

#[test]
fn a_broken_kubeconfig_is_not_a_change_of_namespace() {
    let good = kubeconfig("https://a", "t").replace("{cluster: 0123}", "{cluster: 0123, namespace: shop}");
    let (good, broken) = (json!({"kubeconfig": good}), json!({"kubeconfig": format!("```yaml\n{good}```\n")}));
    for (old, new) in [(&good, &broken), (&broken, &good)] {
        let answer = compare("kubernetes", old, new);
        assert_eq!((answer.verdict, answer.targets.len()), (CannotTell, 1));
    }
    let named = json!({"kubeconfig": broken["kubeconfig"], "namespace": "shop"});
    assert_eq!(compare("kubernetes", &named, &broken).verdict, CannotTell);
}

#[test]
fn a_url_whose_host_is_open_to_doubt_never_passes_and_is_never_shown() {
    let shapes = [
        "https://HOST/?as=me@S3C",
        "https://me:S3C@HOST/v@1",
        "https://S3C/x@HOST",
        "https://me:1/S3C@HOST",
        "https://me:p@S3C#s@HOST",
        "HOST/S3C@1",
    ];
    for shape in shapes {
        let config = |host| json!({ "address": shape.replace("HOST", host) });
        for old in [config("a"), json!({ "address": "https://a" })] {
            let answer = compare("vault", &old, &config("b"));
            let printed = serde_json::to_string(&answer).unwrap();
            assert_eq!(answer.verdict, CannotTell, "{shape}");
            assert!(printed.contains("%40") && !printed.to_uppercase().contains("S3C"), "{printed}");
        }
    }
}
