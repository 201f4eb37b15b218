//! The `configuration` of a plan. A module's blocks are only parsed if something in it changes.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Deserialize;

use super::address::{Address, calls};
use crate::model::Raw;
use crate::model::{Step, Value};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::import) struct Configuration<'a> {
    pub(super) provider_config: BTreeMap<String, ProviderBlock>,
    #[serde(borrow)]
    root_module: Module<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct ProviderBlock {
    pub(super) name: String,
    pub(super) expressions: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Module<'a> {
    #[serde(borrow)]
    resources: Option<Raw<'a>>,
    #[serde(borrow)]
    pub(super) outputs: Option<Raw<'a>>,
    #[serde(borrow)]
    variables: Option<Raw<'a>>,
    #[serde(borrow)]
    pub(super) module_calls: HashMap<Cow<'a, str>, Call<'a>>,
    #[serde(skip)]
    blocks: OnceCell<HashMap<String, Block>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Call<'a> {
    #[serde(borrow)]
    pub(super) source: Cow<'a, str>,
    #[serde(borrow)]
    pub(super) expressions: Option<Raw<'a>>,
    #[serde(borrow)]
    pub(super) module: Module<'a>,
}

/// A `resource` or `data` block.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Block {
    address: String,
    pub(super) expressions: Expressions,
    pub(super) depends_on: Vec<String>,
    pub(super) for_each_expression: References,
}

/// The references of each argument.
pub(super) type Expressions = BTreeMap<String, References>;

/// Every reference anywhere in an expression or a nested block.
#[derive(Default)]
pub(super) struct References(pub(super) Vec<String>);

impl<'de> Deserialize<'de> for References {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        fn gather(value: serde_json::Value, listed: bool, found: &mut Vec<String>) {
            match value {
                serde_json::Value::String(reference) if listed => found.push(reference),
                serde_json::Value::Array(items) => items.into_iter().for_each(|item| gather(item, listed, found)),
                serde_json::Value::Object(map) => {
                    map.into_iter()
                        .filter(|(key, _)| key != "constant_value")
                        .for_each(|(key, item)| gather(item, key == "references", found));
                }
                _ => {}
            }
        }
        let json = Raw::deserialize(deserializer)?.get();
        let mut found = Vec::new();
        if json.contains("\"references\"") {
            gather(serde_json::from_str(json).unwrap_or_default(), false, &mut found);
        }
        Ok(Self(found))
    }
}

pub(super) fn expressions(raw: Option<Raw<'_>>) -> Expressions {
    raw.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
}

/// The value of a root variable.
pub(super) fn variable(variables: &Value, name: String) -> Value {
    variables.child(&Step::Key(name)).child(&Step::Key("value".into()))
}

impl<'a> Configuration<'a> {
    /// The module behind an instance such as `module.a["x"].module.b.`.
    pub(super) fn module(&self, instance: &str) -> Option<&Module<'a>> {
        calls(instance).try_fold(&self.root_module, |module, call| Some(&module.module_calls.get(call.name)?.module))
    }

    pub(super) fn block(&self, address: &str) -> Option<&Block> {
        let address = Address::parse(address);
        let module = self.module(address.module)?;
        let blocks = module.blocks.get_or_init(|| {
            let blocks: Vec<Block> =
                module.resources.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
            blocks.into_iter().map(|mut block| (std::mem::take(&mut block.address), block)).collect()
        });
        blocks.get(address.block)
    }

    /// The folder of a module instance, if every call on the way is to a local one.
    pub(super) fn folder(&self, instance: &str) -> Option<String> {
        let mut module = &self.root_module;
        let mut folder = String::new();
        for call in calls(instance) {
            let call = module.module_calls.get(call.name).filter(|call| call.source.starts_with('.'))?;
            (module, folder) = (&call.module, folder + &call.source + "/");
        }
        Some(folder)
    }

    pub(super) fn sensitive_variables(&self) -> impl Iterator<Item = String> {
        let declared: BTreeMap<String, Value> =
            self.root_module.variables.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
        declared
            .into_iter()
            .filter(|(_, variable)| variable.child(&Step::Key("sensitive".into())).is_true())
            .map(|(name, _)| name)
    }
}
