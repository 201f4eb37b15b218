//! The safe order of each replacement, and the stages of a whole plan.

mod identity;
mod stages;

pub(crate) use identity::fixed_name;
pub use identity::{Identity, identity};
pub use stages::{Operation, OperationKind, Replacement, Sequence, sequence};

use crate::catalog::Catalog;
use crate::model::{Language, Order, Resource};

/// What goes wrong if a replacement creates first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    /// The create overwrites the old object, and the delete then removes the only copy.
    SelfDelete,
    /// The create fails on the name.
    Collision,
}

/// What would go wrong if `new` were created while `old` exists.
pub fn hazard(old: &Resource<'_>, new: &Resource<'_>, language: Language, catalog: &Catalog) -> Option<Hazard> {
    let overwrites = || catalog.type_spec(&new.type_name).create_overwrites(new);
    (identity(old, new, language, catalog) == Identity::Same)
        .then(|| if overwrites() { Hazard::SelfDelete } else { Hazard::Collision })
}

/// The order that a replacement must take, and why. `None` leaves it to the program and the provider.
///
/// `approved` says that someone agreed to lose the object. Without that, only what holds nothing is deleted first.
pub fn choose(
    resource: &Resource<'_>,
    approved: bool,
    language: Language,
    catalog: &Catalog,
) -> Option<(Order, &'static str)> {
    let spec = catalog.type_spec(&resource.type_name);
    let (overwrites, user_order) = (spec.create_overwrites(resource), resource.facts().user_order);
    match identity(resource, resource, language, catalog) {
        Identity::Same | Identity::Pending | Identity::Namesake
            if overwrites && (approved || spec.loss(resource).is_none()) =>
        {
            Some((Order::DeleteFirst, "creating it first would overwrite the old object, which is then deleted"))
        }
        _ if user_order.is_some() => None,
        Identity::Same | Identity::Namesake if approved => {
            Some((Order::DeleteFirst, "its name is fixed, so the old and the new object cannot both exist"))
        }
        Identity::Renamed => {
            Some((Order::CreateFirst, "its name changes, so the old object can stay until nothing uses it"))
        }
        Identity::Fresh if approved => {
            Some((Order::CreateFirst, "the new object has another identity, so there need be no gap"))
        }
        _ => None,
    }
}
