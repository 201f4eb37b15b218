//! The one model that every front end fills in: resources, their old and new values, and the planned steps.

mod body;
mod fields;
mod path;
mod raw;
mod resource;
mod secrets;
mod urn;
mod value;

use std::sync::OnceLock;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

pub use body::Body;
pub use path::{Path, Step};
pub(crate) use path::{same_key, snake_case};
pub use raw::Raw;
pub(crate) use resource::family;
pub use resource::{Action, Dependency, Facts, Order, Resource, Role, Route};
pub use secrets::Secrets;
pub use urn::Urn;
pub(crate) use value::is_bookkeeping;
pub use value::{Map, OUTPUT_SIGNATURE, SECRET_SIGNATURE, SIGNATURE_KEY, UNKNOWN_MARKER, Value};

/// The language that fixes and property names are written in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    /// Pulumi in Python.
    Python,
    /// Pulumi in TypeScript or JavaScript. Its spelling is also the engine's own.
    #[default]
    TypeScript,
    /// Pulumi in Go.
    Go,
    /// Terraform or OpenTofu.
    Terraform,
    /// Another engine: names stay as given, and fixes are in words.
    Other,
}

impl Language {
    /// Whether the engine is Pulumi.
    pub fn is_pulumi(self) -> bool {
        matches!(self, Self::Python | Self::TypeScript | Self::Go)
    }
}

/// What an engine means to do, as far as it is known.
#[derive(Debug, Default)]
pub struct Plan<'a> {
    /// The language of the user's program.
    pub language: Language,
    /// The stack or workspace.
    pub stack: Option<String>,
    /// Every resource, changed or not.
    pub resources: Vec<Resource<'a>>,
    /// The user asked for a destroy, so deletes are intended.
    pub destroy: bool,
    /// A live guard will judge the real run, so what is only possible can wait for it.
    pub judged_again: bool,
    /// Secret values that belong to no resource, such as sensitive variables.
    pub secrets: Vec<Value>,
    by_address: OnceLock<HashMap<String, usize>>,
}

impl<'a> Plan<'a> {
    /// A plan of the given resources.
    pub fn new(language: Language, resources: Vec<Resource<'a>>) -> Self {
        Self { language, resources, ..Self::default() }
    }

    /// The position of the live resource with this address, old or new. Addresses must not change after the first call.
    pub fn position(&self, address: &str) -> Option<usize> {
        let index = self.by_address.get_or_init(|| {
            let live =
                || self.resources.iter().enumerate().filter(|(_, resource)| resource.action != Action::DeleteLeftover);
            let former = live().filter_map(|(at, resource)| Some((resource.facts().old_address.clone()?, at)));
            former.chain(live().map(|(at, resource)| (resource.address.to_string(), at))).collect()
        });
        index.get(address).copied()
    }
}
