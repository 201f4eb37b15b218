//! What the catalogue says about one provider's config.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::model::{Path, same_key};
use crate::pattern::wildcard_match;

/// How two spellings of a target are compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Comparison {
    /// Letter for letter.
    #[default]
    Exact,
    /// Ignoring case.
    Caseless,
    /// As host names.
    Host,
    /// As URLs, whatever the case of the host, a default port or a trailing slash.
    Url,
    /// By the account in an ARN or an access key id.
    AwsAccount,
    /// As a region, which an ARN holds too.
    AwsRegion,
    /// As a subscription, which a resource id holds too.
    AzureSubscription,
    /// By the server of a kubeconfig's active cluster.
    KubeServer,
    /// By the namespace of a kubeconfig's active context.
    KubeNamespace,
}

/// One part of the answer to "which system is this".
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TargetSpec {
    /// The config keys that set it. The first that has a value counts; a `*` gathers all that match.
    pub keys: Vec<String>,
    /// The environment variables that set it when no key does.
    pub env: Vec<String>,
    /// The environment beats the config.
    pub env_wins: bool,
    /// Its value when nothing sets it.
    pub default: Option<String>,
    /// Setting it for the first time, or no longer, moves nothing.
    pub optional: bool,
    /// How it is compared.
    pub compare: Comparison,
    /// Outputs of stored resources that show what it was.
    pub evidence: Vec<String>,
    /// While it is known and unchanged, selectors cannot move the provider.
    pub settles_selectors: bool,
    /// An unchanged `target=` does not vouch for it.
    pub independent: bool,
    /// The property by which a resource can set this for itself.
    pub resource_property: Option<Path>,
    /// From this version on, the provider writes its own value into that property.
    pub inherited_from: Option<String>,
    /// What a change does, if more than pointing elsewhere.
    pub effect: Option<String>,
}

impl TargetSpec {
    /// Whether a top-level config key feeds this target.
    pub fn reads(&self, key: &str) -> bool {
        self.keys.iter().any(|known| names_key(known.split('.').next().unwrap_or_default(), key))
    }
}

/// A catalogue entry for a provider. A key that it does not list is behaviour.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ProviderSpec {
    /// Its names in Terraform, where they differ.
    pub terraform: Vec<String>,
    /// What makes up its target, by name.
    pub targets: BTreeMap<String, TargetSpec>,
    /// Keys that log in. Their values are never shown.
    pub credentials: Vec<String>,
    /// Keys that log in and may also pick the system.
    pub selectors: Vec<String>,
    /// Selectors that the SDK copies from an environment variable.
    pub ambient_selectors: BTreeMap<String, String>,
    /// A key of the provider's own that works like `target=`.
    pub pin: Option<String>,
    /// Setting one of these to `""` stops the plugin from asking for a replacement.
    pub keep_in_place_by_blanking: Vec<String>,
}

impl ProviderSpec {
    pub(super) fn inherit(&mut self, built_in: &Self) {
        for (name, target) in &built_in.targets {
            self.targets.entry(name.clone()).or_insert_with(|| target.clone());
        }
        self.terraform.extend_from_slice(&built_in.terraform);
        self.credentials.extend_from_slice(&built_in.credentials);
        self.selectors.extend_from_slice(&built_in.selectors);
        self.ambient_selectors.extend(built_in.ambient_selectors.clone());
        self.keep_in_place_by_blanking.extend_from_slice(&built_in.keep_in_place_by_blanking);
        self.pin = self.pin.take().or_else(|| built_in.pin.clone());
    }

    /// Whether a top-level config key is a credential.
    pub fn is_credential(&self, key: &str) -> bool {
        self.credentials.iter().any(|known| names_key(known, key))
    }

    /// Whether a top-level config key is a selector.
    pub fn is_selector(&self, key: &str) -> bool {
        self.selectors.iter().any(|known| names_key(known, key))
    }
}

/// Whether a key of the catalogue, which may hold a `*`, names `key` in either spelling.
fn names_key(known: &str, key: &str) -> bool {
    same_key(known, key) || wildcard_match(known, &heck::ToLowerCamelCase::to_lower_camel_case(key))
}
