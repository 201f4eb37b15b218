//! Finds a provider that now points elsewhere than its resources. A plan has only the new config, but they record the old.

use super::configuration::{Configuration, ProviderBlock, variable};
use crate::import::Context;
use crate::model::{Action, Resource, Role, Step, Value};
use crate::provider::{ProviderDiff, TargetChange, TargetVerdict};

pub(super) fn find_moved(
    resources: &mut Vec<Resource<'_>>,
    configuration: &Configuration<'_>,
    variables: &Value,
    context: &Context<'_>,
) {
    let configured: Vec<&ProviderBlock> =
        configuration.provider_config.values().filter(|block| !block.expressions.is_unset()).collect();
    let names: std::collections::BTreeSet<&str> = configured.iter().map(|block| block.name.as_str()).collect();
    for name in names {
        for (target, spec) in context
            .catalog
            .provider(name)
            .iter()
            .flat_map(|spec| &spec.targets)
            .filter(|(_, spec)| !spec.evidence.is_empty())
        {
            let Some(key) = spec.resource_property.as_ref().map(|path| path.top()) else { continue };
            let blocks = configured.iter().filter(|block| block.name == name);
            let Some(values) = blocks.map(|block| constant(block, key, variables)).collect::<Option<Vec<String>>>()
            else {
                continue;
            };
            let (prefix, address) = (format!("{name}_"), format!("provider.{name}"));
            let expected: Vec<_> = values
                .iter()
                .map(|value| memchr::memmem::Finder::new(&format!("\"{key}\":\"{value}\"")).into_owned())
                .collect();
            let mentioned = memchr::memmem::Finder::new(key);
            let mut old = None;
            for resource in resources
                .iter_mut()
                .filter(|resource| resource.role == Role::Managed && resource.type_name.starts_with(&prefix))
            {
                let json = resource.old_outputs.unparsed().as_bytes();
                if !matches!(resource.action, Action::Keep | Action::Update)
                    || expected.iter().any(|finder| finder.find(json).is_some())
                    || mentioned.find(json).is_none()
                {
                    continue;
                }
                let stored = resource.old_outputs.field(key);
                let inherits =
                    || configuration.block(&resource.address).is_some_and(|block| !block.expressions.contains_key(key));
                if stored.as_str().is_some_and(|text| !text.is_empty() && !values.iter().any(|value| value == text))
                    && !stored.has_secret()
                    && inherits()
                {
                    old = stored.scalar_text();
                    resource.facts_mut().provider = Some(address.clone());
                }
            }
            let Some(old) = old else { continue };
            let change = TargetChange {
                target: target.clone(),
                verdict: TargetVerdict::Different,
                old,
                new: values.join(", "),
                note: None,
            };
            let mut provider =
                Resource { role: Role::Provider, action: Action::Update, ..Resource::new(address, "provider") };
            provider.facts_mut().retarget = Some(ProviderDiff {
                verdict: change.verdict,
                changes: Vec::new(),
                targets: vec![change],
                strands_nothing: true,
            });
            resources.push(provider);
        }
    }
}

/// The value of an argument that is a constant, or one variable.
fn constant(block: &ProviderBlock, key: &str, variables: &Value) -> Option<String> {
    let part = |name: &str| block.expressions.child(&Step::Key(key.into())).child(&Step::Key(name.into()));
    match part("references") {
        Value::List(references) if references.len() == 1 => {
            variable(variables, references[0].as_str()?.strip_prefix("var.")?.into()).scalar_text()
        }
        _ => part("constant_value").scalar_text(),
    }
}
