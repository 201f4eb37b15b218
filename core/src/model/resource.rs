//! One resource and what is planned for it.

use std::borrow::Cow;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::{Body, Path, Urn, Value};
use crate::cause::Trials;
use crate::policy::Standing;
use crate::provider::ProviderDiff;
use crate::report::Source;

/// What kind of thing a resource is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// An object in a cloud that the stack owns.
    #[default]
    Managed,
    /// The configuration of a provider.
    Provider,
    /// A component, a data source or something only read: removing it destroys nothing.
    Abstract,
}

/// What the engine means to do with a resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Action {
    /// Nothing.
    #[default]
    Keep,
    /// Create it, or finish a replacement whose old object is already gone.
    Create,
    /// Update it in place, or read a data source late.
    Update,
    /// Create another and delete this one.
    Replace,
    /// Delete it.
    Delete,
    /// Stop managing it, and read it instead.
    Release,
    /// Delete an old copy that an earlier run left in the state.
    DeleteLeftover,
}

/// The order of the two halves of a replacement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    /// The new object is created, then the old one deleted.
    CreateFirst,
    /// The old object is deleted, then the new one created.
    DeleteFirst,
}

/// A reason for a replacement other than the resource's own properties.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Route {
    /// `--replace`.
    Flag,
    /// It is tainted in the state.
    Taint,
    /// Its replacement trigger changed.
    Trigger,
    /// Its replacement trigger is not known yet.
    UnknownTrigger,
    /// Its provider is replaced or points elsewhere.
    Provider,
    /// It is replaced along with the resource at this address.
    With(String),
    /// An `import` option names this id.
    Import(String),
    /// It is turned into a read of this id.
    Read(String),
    /// It is deleted ahead of something that it depends on.
    Upstream,
}

/// Something that a resource depends on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dependency {
    /// Its address.
    pub address: String,
    /// The top-level property that uses it, where that is known.
    pub property: Option<String>,
}

/// What is known about a resource beyond its values. Most resources of a large plan have none of it.
#[derive(Clone, Debug, Default)]
pub struct Facts<'a> {
    /// The address in the old state, if an alias or a move changes it.
    pub old_address: Option<String>,
    /// The old object's id.
    pub id: Option<String>,
    /// When the old object was created.
    pub created: Option<String>,
    /// Whether the state has changed since the create. `None` if the input does not say.
    pub touched: Option<bool>,
    /// The inputs as the program wrote them, before the provider filled in names and defaults.
    pub declared: Body<'a>,
    /// The paths that force the replacement, as the engine or the provider gives them.
    pub forcing: Vec<Path>,
    /// Another reason for the replacement.
    pub route: Option<Route>,
    /// What the provider said to candidate fixes.
    pub trials: Option<Trials>,
    /// The order that the replacement will run in.
    pub order: Option<Order>,
    /// The order that the program or the provider asks for, where a live guard can still choose another.
    pub wanted_order: Option<Order>,
    /// The order that the program itself sets.
    pub user_order: Option<Order>,
    /// A live guard can still choose the order.
    pub reorderable: bool,
    /// It is held create-first because the guard could not look ahead.
    pub held: bool,
    /// What it depends on.
    pub dependencies: Vec<Dependency>,
    /// The dependencies by property are complete, so a property without one has none.
    pub dependencies_by_property: bool,
    /// The root variables that feed each top-level property.
    pub variables: Vec<(String, String)>,
    /// The address of the provider that manages the old object.
    pub provider: Option<String>,
    /// The provider that manages the new object points at another system.
    pub changes_system: bool,
    /// The old and the new version of the provider plugin.
    pub provider_versions: [Option<String>; 2],
    /// The config of the provider that creates the new object.
    pub provider_config: Body<'a>,
    /// For a provider: how its config changed, if that is more than a harmless update.
    pub retarget: Option<ProviderDiff>,
    /// For a provider: "really move" is not on offer, and why.
    pub cannot_move: Option<String>,
    /// Deleting it only removes it from the state.
    pub retained: bool,
    /// It was deleted outside the engine.
    pub vanished: bool,
    /// The delete may be an artefact of a preview that skipped part of the program.
    pub may_be_skipped: bool,
    /// The program still carries an `import` option for it.
    pub imported: bool,
    /// Whether it is guarded, where the front end knows better than the patterns.
    pub standing: Option<Standing>,
    /// A live guard will judge it again in the real run.
    pub covered_live: bool,
    /// The replacement is foreseen from the old state; the engine has not reached it yet.
    pub foreseen: bool,
    /// Where it is declared.
    pub source: Option<Source>,
    /// In Terraform, whose plans have no positions: the folder of its module, and its block's address there.
    pub block: Option<(String, String)>,
}

/// A resource in a plan.
#[derive(Clone, Debug, Default)]
pub struct Resource<'a> {
    /// Its URN or Terraform address.
    pub address: Cow<'a, str>,
    /// Its type, as its engine names it.
    pub type_name: Cow<'a, str>,
    /// What kind of thing it is.
    pub role: Role,
    /// What is planned for it.
    pub action: Action,
    /// The inputs of the last run, where the engine keeps them.
    pub old_inputs: Body<'a>,
    /// The old object as the cloud last reported it.
    pub old_outputs: Body<'a>,
    /// The new inputs.
    pub new_inputs: Body<'a>,
    /// Use [`Resource::facts`] and [`Resource::facts_mut`].
    pub extra: Option<Box<Facts<'a>>>,
}

impl<'a> Resource<'a> {
    /// A resource for which nothing is planned.
    pub fn new(address: impl Into<Cow<'a, str>>, type_name: impl Into<Cow<'a, str>>) -> Self {
        let type_name = type_name.into();
        let role = if type_name.starts_with(Urn::PROVIDER_PREFIX) { Role::Provider } else { Role::Managed };
        Self { address: address.into(), type_name, role, ..Self::default() }
    }

    /// What else is known about it.
    pub fn facts(&self) -> &Facts<'a> {
        static NONE: LazyLock<Facts<'static>> = LazyLock::new(Facts::default);
        self.extra.as_deref().unwrap_or(&NONE)
    }

    /// The same, for filling in.
    pub fn facts_mut(&mut self) -> &mut Facts<'a> {
        self.extra.get_or_insert_default()
    }

    /// The name in a URN, or the whole of any other address.
    pub fn name(&self) -> &str {
        Urn::parse(&self.address).map_or(&self.address, |urn| urn.name)
    }

    /// The old inputs, or the old outputs where the engine keeps no inputs.
    pub fn old(&self) -> &Body<'a> {
        self.old_inputs.or(&self.old_outputs)
    }

    /// The inputs as the program wrote them, or else as the provider checked them.
    pub fn declared(&self) -> &Body<'a> {
        self.facts().declared.or(&self.new_inputs)
    }

    /// What the old object has at a path: the input if there was one, else the output.
    pub fn old_value(&self, path: &Path) -> Value {
        Some(self.old_inputs.at(path)).filter(|value| !value.is_unset()).unwrap_or_else(|| self.old_outputs.at(path))
    }

    /// The old object's id.
    pub fn id(&self) -> Option<String> {
        self.facts().id.clone().or_else(|| self.old_outputs.field("id").scalar_text())
    }

    /// The strings by which other resources refer to the old object.
    pub fn handles(&self) -> Vec<String> {
        let values = ["arn", "selfLink", "url"].into_iter().filter_map(|key| self.old_outputs.field(key).scalar_text());
        self.id().into_iter().chain(values).filter(|handle| !handle.is_empty()).collect()
    }

    /// Whether the old object goes away.
    pub fn is_destroyed(&self) -> bool {
        matches!(self.action, Action::Replace | Action::Delete)
    }
}

/// The address without its position: `table[2]` and `table-2` belong to `table` and `table-`.
pub(crate) fn family(address: &str) -> Option<&str> {
    let numbered = address.strip_suffix(']').unwrap_or(address);
    let stem = numbered.trim_end_matches(|last: char| last.is_ascii_digit());
    (stem.len() < numbered.len()).then(|| stem.strip_suffix('[').unwrap_or(stem))
}
