//! The facts of this run so far.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use replaceguard_core::Error;
use replaceguard_core::cause::Trials;
use replaceguard_core::model::{Action, Body, Order, Path, Route, Value};
use replaceguard_core::policy::Standing;
use replaceguard_core::provider::ProviderDiff;
use replaceguard_core::report::Consent;

use crate::plugin::Configured;
use crate::wire::messages::Options;
use crate::wire::values;

/// A resource as the program declares it, and what the transform did to it.
#[derive(Clone, Default)]
pub(super) struct Registration {
    pub(super) urn: String,
    pub(super) type_name: String,
    pub(super) parent: String,
    pub(super) custom: bool,
    /// Its URN in the old state, if it is there.
    pub(super) old_urn: Option<String>,
    pub(super) encoded_properties: Bytes,
    pub(super) properties: OnceLock<Body<'static>>,
    /// The options as the program set them.
    pub(super) options: Options,
    pub(super) standing: Standing,
    /// It has the guard's hooks.
    pub(super) watched: bool,
    /// The transform is done with it.
    pub(super) prepared: bool,
    /// The order that the engine is told.
    pub(super) order: Option<Order>,
    /// Why the guard chose that order, if it is more than the pin.
    pub(super) order_reason: Option<&'static str>,
    /// It is held create-first because the guard could not look ahead.
    pub(super) held: bool,
    /// It goes to a provider with another target.
    pub(super) switched: bool,
    /// Its replacement in another system is approved.
    pub(super) moving: bool,
    /// That system has the old one's address, so the delete has to come first.
    pub(super) shares_address: bool,
    /// For a provider: the keys by which the engine takes it along when their source is deleted first.
    pub(super) follows_source_by: Vec<String>,
    /// The replaced owner that it has to be recreated with.
    pub(super) owner: Option<String>,
}

impl Registration {
    pub(super) fn declared(&self) -> &Body<'static> {
        self.properties.get_or_init(|| values::decode(&self.encoded_properties).unwrap_or(Value::Unknown).into())
    }

    /// The order in its options, which the engine follows if the guard leaves it alone.
    pub(super) fn given_order(&self) -> Option<Order> {
        self.options.delete_before_replace.map(|first| if first { Order::DeleteFirst } else { Order::CreateFirst })
    }

    pub(super) fn user_trigger(&self) -> Value {
        self.options.replacement_trigger.clone().map(values::from_wire).unwrap_or_default()
    }

    /// The URN that its step is filed under.
    pub(super) fn key(&self) -> &str {
        self.old_urn.as_deref().unwrap_or(&self.urn)
    }
}

/// What happens to a resource, as seen in a hook or as foreseen.
#[derive(Clone, Default)]
pub(super) struct Step {
    pub(super) action: Action,
    pub(super) route: Option<Route>,
    pub(super) forcing: Vec<Path>,
    /// The new inputs as the provider checked them.
    pub(super) inputs: Body<'static>,
    /// The old inputs and outputs, if this run refreshes them.
    pub(super) refreshed: Option<[Body<'static>; 2]>,
    /// The order that the provider asks for.
    pub(super) provider_order: Option<Order>,
    /// The engine has already deleted it, or is about to.
    pub(super) deleted_first: bool,
    /// The engine has reached it, so its order is fixed.
    pub(super) observed: bool,
    /// It is inferred from the old state alone.
    pub(super) foreseen: bool,
    /// The provider has been asked about it, or could not be.
    pub(super) consulted: bool,
    pub(super) trials: Option<Trials>,
    /// The reference to the provider that creates the new object.
    pub(super) provider: String,
    /// For a delete without the export: how its hook says that it stands, and whether it is retained.
    pub(super) hook_facts: Option<(Standing, bool)>,
}

/// An old provider whose resources would end up pointing at another system.
#[derive(Clone)]
pub(super) struct Retarget {
    pub(super) diff: ProviderDiff,
    /// The provider itself changes. Otherwise only some of its resources switch to another.
    pub(super) whole: bool,
    /// `safe_provider` covers it.
    pub(super) wrapped: bool,
    /// The system is new but has the old one's address, so deletes and creates reach the same place.
    pub(super) same_address: bool,
    pub(super) cannot_move: Option<String>,
    pub(super) consent: Option<Consent>,
}

#[derive(Default)]
pub(super) struct Run {
    pub(super) registrations: HashMap<String, Arc<Registration>>,
    /// From the old URN to the new.
    pub(super) claimed: HashMap<String, String>,
    /// What the program reads instead of managing.
    pub(super) read: HashSet<String>,
    /// What a Node program itself tells to create first.
    pub(super) creates_first: HashSet<String>,
    /// What the engine had registered before the guard started.
    pub(super) missed: HashSet<String>,
    /// What has only passed a transform of the guard's that is no longer the last.
    pub(super) unfinished: HashSet<String>,
    /// What is known to be done in the engine, and what the guard is holding back.
    pub(super) settled: HashSet<String>,
    pub(super) waiting: HashSet<String>,
    /// The transform's answer for each provider that the guard itself registers.
    pub(super) own_providers: HashMap<String, Bytes>,
    /// What to remember of each package's default provider.
    pub(super) default_memories: replaceguard_core::model::Map,
    /// By old URN, or by new URN for what is created.
    pub(super) steps: HashMap<String, Step>,
    /// The explicit providers of this run, by URN, with their `target=`.
    pub(super) providers: HashMap<String, (Configured, Option<Value>)>,
    /// By reference to the old provider.
    pub(super) retargets: HashMap<String, Retarget>,
    /// Pairs of an old provider's reference and a new provider that have the same target.
    pub(super) equivalent: HashSet<(String, String)>,
    pub(super) targets: HashMap<u64, Value>,
    /// The old URNs in findings that were approved.
    pub(super) approved: HashSet<String>,
    /// What has been said to the user.
    pub(super) logged: HashSet<String>,
    pub(super) ended: bool,
    pub(super) exiting: bool,
    pub(super) failure: Option<Error>,
}

impl Run {
    pub(super) fn registration_of_old(&self, old_urn: &str) -> Option<&Arc<Registration>> {
        self.registrations.get(self.claimed.get(old_urn)?)
    }

    /// The step of a resource, by its old or new URN.
    pub(super) fn step(&self, urn: &str) -> Option<&Step> {
        self.steps.get(self.registrations.get(urn).map_or(urn, |registration| registration.key()))
    }

    pub(super) fn is_replaced(&self, urn: &str) -> bool {
        self.step(urn).is_some_and(|step| step.action == Action::Replace)
    }

    pub(super) fn record(&mut self, registration: Registration) -> Arc<Registration> {
        let registration = Arc::new(registration);
        self.claimed.extend(registration.old_urn.clone().map(|old| (old, registration.urn.clone())));
        self.registrations.insert(registration.urn.clone(), registration.clone());
        registration
    }
}
