//! Feeds every reader. The first byte picks which, so one corpus and one run cover them all.
#![no_main]

#[path = "../../core/pulumi/src/wire/patch.rs"]
mod patch;

use replaceguard_core::import::{Context, read};
use replaceguard_core::model::{Path, Urn, Value};
use replaceguard_core::pattern::Pattern;
use replaceguard_core::policy::Policy;
use replaceguard_core::provider::{Configs, Memory, Surroundings, diff, parse_config};
use replaceguard_core::settings::Settings;
use replaceguard_core::{order, render};

struct Nowhere;

impl Surroundings for Nowhere {
    fn variable(&self, _: &str) -> Option<String> {
        None
    }

    fn file(&self, _: &str) -> Option<String> {
        None
    }
}

fn plan(text: &str) {
    let mut policy = Policy::default();
    policy.scope.everything = true;
    let Ok(imported) = read(
        text,
        &Context {
            state: None,
            whole_graph: text.len().is_multiple_of(2),
            catalog: &policy.catalog,
            surroundings: &Nowhere,
        },
    ) else {
        return;
    };
    let _ = order::sequence(&imported.plan, &policy.catalog);
    let Ok(report) = imported.judge(&policy) else { return };
    for output in [
        render::text(&report, Default::default()),
        render::markdown(&report),
        render::github(&report),
        render::sarif(&report, ""),
    ] {
        assert!(!output.contains(['\u{1b}', '\r']));
    }
}

fn provider(text: &str) {
    let catalog = Settings::default().catalog();
    let as_kubeconfig = Value::Map([("kubeconfig".into(), text.into())].into());
    for new in [parse_config(text, "", "aws", &catalog).unwrap_or_default(), as_kubeconfig] {
        for package in ["kubernetes", "aws"] {
            diff(&Configs {
                spec: catalog.provider(package),
                old: &Value::Map(Default::default()),
                new: &new,
                memory: &Memory::default(),
                target: None,
                users: &[],
                surroundings: &Nowhere,
            });
        }
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((reader, bytes)) = data.split_first() else { return };
    let text = String::from_utf8_lossy(bytes);
    match reader {
        b'k' => provider(&text),
        b't' => drop(Settings::parse(&text, "").map(|settings| settings.catalog().type_spec("aws_eip"))),
        b'b' => assert!(patch::patch(bytes, &[], &()).is_none_or(|patched| patched == bytes)),
        b'n' => {
            let path = Path::parse(&text);
            assert!(path.covers(&path) && !path.to_string().is_empty());
            let _ = Urn::parse(&text).map(|urn| urn.default_provider_version());
            assert!(
                Pattern::try_from(text.to_string()).is_err()
                    || Pattern::try_from(text.to_string()).is_ok_and(|pattern| pattern.matches(&text))
            );
        }
        _ => plan(&text),
    }
});
