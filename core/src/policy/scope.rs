//! Which resources are guarded.

use crate::catalog::{Catalog, short_type};
use crate::model::{Resource, Role, Urn};
use crate::pattern::Pattern;

/// Whether a resource is guarded, and on what ground. Later variants are stronger.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Standing {
    /// An `exclude` pattern matches it.
    Excluded,
    /// Nothing selects it.
    #[default]
    Unguarded,
    /// It is guarded as part of the whole stack.
    Stack,
    /// A pattern or `STATEFUL` selects it.
    Pattern,
    /// It, or a component around it, was passed to a call.
    Named,
}

impl Standing {
    /// Whether it may not be replaced.
    pub fn is_guarded(self) -> bool {
        self >= Self::Stack
    }
}

/// The selectors in force, apart from resources that are named one by one.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// Everything that is not built to be replaced.
    pub everything: bool,
    /// Everything that is stateful.
    pub stateful: bool,
    /// Patterns to guard.
    pub patterns: Vec<Pattern>,
    /// Patterns to leave out.
    pub exclude: Vec<Pattern>,
}

impl Scope {
    /// How a resource stands under these selectors.
    pub fn standing(&self, resource: &Resource<'_>, catalog: &Catalog) -> Standing {
        let any = |patterns: &[Pattern]| patterns.iter().any(|pattern| matches(pattern, resource, catalog));
        let spec = catalog.type_spec(&resource.type_name);
        if any(&self.exclude) {
            Standing::Excluded
        } else if resource.role != Role::Managed {
            Standing::Unguarded
        } else if any(&self.patterns) || (self.stateful && spec.loss(resource).is_some()) {
            Standing::Pattern
        } else if self.everything && !spec.is_disposable(resource) {
            Standing::Stack
        } else {
            Standing::Unguarded
        }
    }
}

/// Whether a pattern matches a resource's address or name, any name of its type, or the type of a component around it.
pub fn matches(pattern: &Pattern, resource: &Resource<'_>, catalog: &Catalog) -> bool {
    let spec = catalog.type_spec(&resource.type_name);
    let ancestors = Urn::parse(&resource.address).into_iter().flat_map(|urn| urn.qualified_type.split('$'));
    let mut types =
        ancestors.chain([&*resource.type_name, &spec.token]).chain(spec.terraform.iter().map(String::as_str));
    pattern.matches(&resource.address)
        || pattern.matches(resource.name())
        || types.any(|name| pattern.matches(name) || pattern.matches(&short_type(name)))
}
