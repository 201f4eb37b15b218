//! Compares the old and the new config of each provider that a preview shows.

use foldhash::HashMap;

use crate::import::Context;
use crate::model::Raw;
use crate::model::{Action, Body, Resource, Role, Step, Urn, Value};
use crate::policy::{Standing, moves_with};
use crate::provider::{Configs, Memory, TargetVerdict, diff};

pub(super) fn compare(resources: &mut [Resource<'_>], config: Option<Raw<'_>>, context: &Context<'_>) {
    let providers: Vec<usize> = (0..resources.len()).filter(|&at| resources[at].role == Role::Provider).collect();
    let mut users: HashMap<String, Vec<usize>> = HashMap::default();
    for (at, resource) in
        resources.iter().enumerate().filter(|(_, resource)| !providers.is_empty() && resource.role == Role::Managed)
    {
        resource.facts().provider.iter().for_each(|provider| users.entry(provider.clone()).or_default().push(at));
    }
    for at in providers {
        let users = users.remove(&*resources[at].address).unwrap_or_default();
        let package = resources[at].type_name.trim_start_matches(Urn::PROVIDER_PREFIX).to_owned();
        let is_default = Urn::parse(&resources[at].address).is_some_and(|urn| urn.is_default_provider());
        if is_default && !resources[at].new_inputs.is_present() && config.is_some() {
            resources[at].new_inputs = package_config(config, &package).into();
        }
        let provider = resources[at].clone();
        let versions =
            [provider.old(), provider.new_inputs.or(provider.old())].map(|body| body.field("version").scalar_text());
        for &user in users.iter().filter(|_| !is_default) {
            let facts = resources[user].facts_mut();
            (facts.provider_versions, facts.provider_config) = (versions.clone(), provider.new_inputs.clone());
        }
        // A live guard has compared them already, and knew more.
        let judged_live =
            provider.facts().covered_live || users.iter().any(|&user| resources[user].facts().covered_live);
        if judged_live || !provider.old().is_present() || !provider.new_inputs.is_present() {
            continue;
        }
        let stored = provider.old_inputs.field("__internal").child(&Step::Key("replaceguard".into()));
        let managed: Vec<Resource<'_>> =
            users.iter().map(|&user| resources[user].clone()).filter(|user| user.action != Action::Create).collect();
        let mut changed = diff(&Configs {
            spec: context.catalog.provider(&package),
            old: &provider.old().to_value(),
            new: &provider.new_inputs.to_value(),
            memory: &Memory::from_stored(&stored).unwrap_or_default(),
            target: None,
            users: &managed,
            surroundings: context.surroundings,
        });
        let replaced = resources.iter().filter(|source| source.action == Action::Replace);
        if changed.verdict == TargetVerdict::Unknown
            && replaced.into_iter().any(|source| moves_with(&provider, source, context.catalog))
        {
            changed.verdict = TargetVerdict::Different;
        }
        if changed.verdict > TargetVerdict::Unknown {
            let facts = resources[at].facts_mut();
            facts.retarget = Some(changed);
            // Unchanged resources are hidden unless the preview had --show-sames.
            facts.standing = (users.is_empty() && !is_default).then_some(Standing::Stack);
        }
    }
}

/// The keys of the stack config that configure a package's default provider.
fn package_config(config: Option<Raw<'_>>, package: &str) -> Value {
    let config = Body::json(config);
    let own = config
        .keys()
        .into_iter()
        .filter_map(|key| Some((key.strip_prefix(package)?.strip_prefix(':')?.to_owned(), config.field(key))));
    Value::Map(own.collect())
}
