//! The stack transform: the first look at each resource, and the last moment to choose its order.

use bytes::Bytes;
use prost::Message;
use replaceguard_core::Result;
use replaceguard_core::model::{Action, Language, Order, Route, Urn};
use replaceguard_core::order::{Hazard, Identity, choose, hazard, identity};
use replaceguard_core::policy::hooks;
use replaceguard_core::settings::Mode;

use super::anchor::OWN_PREFIX;
use super::run::{Registration, Run, Step};
use super::{Session, internal};
use crate::engine::History;
use crate::wire::messages::{Alias, Hooks, Options, TransformRequest, TransformResponse};
use crate::wire::{patch::patch, values};

const DELETE_BEFORE_REPLACE_TAG: u32 = 12;

impl Session {
    /// `is_last` is false if the program has added a transform of its own, after which the guard's runs again.
    pub(super) fn transform(&self, request: Bytes, is_last: bool) -> Result<Bytes> {
        let request = TransformRequest::decode(request).map_err(internal)?;
        let is_provider = request.type_name.starts_with(Urn::PROVIDER_PREFIX);
        if is_provider && request.name.starts_with(OWN_PREFIX) {
            let urn = self.monitor.urn("", &request.type_name, &request.name);
            return Ok(self.run.lock().own_providers.get(&urn).filter(|_| is_last).cloned().unwrap_or_default());
        }
        self.opened()?;
        if !is_last {
            self.run.lock().unfinished.insert(self.monitor.urn(&request.parent, &request.type_name, &request.name));
            return Ok(Bytes::new());
        }
        let (mut registration, guard_deletes) = self.register(&request)?;
        if !registration.custom {
            return Ok(Bytes::new());
        }
        let mut added = Options::default();
        let mut properties = None;
        if registration.watched && is_provider {
            if let Some(config) = self.prepare_provider(&mut registration)? {
                properties = Some(values::encode_edited(&request.properties, &config).map_err(internal)?);
            }
        } else if registration.watched {
            added.provider = self.choose_provider(&mut registration)?.unwrap_or_default();
            self.check_import(&registration)?;
            self.choose_order(&mut registration)?;
        }
        if registration.watched {
            let watch = vec![hooks::watch_hook(registration.standing).to_owned()];
            let delete = hooks::delete_hook(registration.standing)
                .filter(|_| guard_deletes && self.policy.mode == Mode::Enforce);
            added.hooks = Some(Hooks {
                before_create: watch.clone(),
                after_create: watch.clone(),
                before_update: watch,
                before_delete: delete.into_iter().map(Into::into).collect(),
            });
        }
        added.delete_before_replace = registration.order.map(|order| order == Order::DeleteFirst);
        added.replace_with.extend(registration.owner.clone());
        added.replace_on_changes.clone_from(&registration.follows_source_by);
        if registration.moving {
            added.replace_with.extend(self.replace_anchor()?);
        }
        self.run.lock().record(Registration { prepared: true, ..registration });
        let options = patch(&request.options, &[DELETE_BEFORE_REPLACE_TAG], &added)
            .ok_or_else(|| internal("the engine sent malformed options"))?;
        Ok(TransformResponse { properties, options: Some(options) }.encode_to_vec().into())
    }

    /// Records the resource. Its standing is settled in the same lock, so that a call cannot slip in between.
    fn register(&self, request: &TransformRequest) -> Result<(Registration, bool)> {
        let options = Options::decode(request.options.clone()).map_err(internal)?;
        let checkpoint = self.checkpoint()?;
        let mut run = self.run.lock();
        let urn = self.monitor.urn(&request.parent, &request.type_name, &request.name);
        let mut registration = Registration {
            old_urn: self.old_urn(&urn, request, &options.aliases, &run, checkpoint),
            urn,
            type_name: request.type_name.clone(),
            parent: request.parent.clone(),
            custom: request.custom,
            // A copy, because a slice would keep the connection's whole buffer alive.
            encoded_properties: Bytes::copy_from_slice(if request.custom { &request.properties } else { &[] }),
            options,
            watched: self.calls.read().active,
            ..Registration::default()
        };
        run.unfinished.remove(&registration.urn);
        registration.order = registration.given_order();
        let (standing, guard_deletes) =
            if request.custom { self.standing_of_new(&registration, &run) } else { Default::default() };
        registration.standing = standing;
        if run.steps.get(registration.key()).is_some_and(|step| step.foreseen && !step.deleted_first) {
            run.steps.remove(registration.key());
        }
        run.record(registration.clone());
        self.progress.notify_all();
        Ok((registration, guard_deletes))
    }

    /// The first of a resource's URN and aliases that the old state has, in the engine's order.
    fn old_urn(
        &self,
        urn: &str,
        request: &TransformRequest,
        aliases: &[Alias],
        run: &Run,
        checkpoint: &History,
    ) -> Option<String> {
        if checkpoint.live(urn).is_some() {
            return Some(urn.into());
        }
        let info = &self.monitor.info;
        let renamed = |urn: &str| run.registrations.get(urn)?.old_urn.as_deref().filter(|old| *old != urn);
        let or = |given: &String, own: &String| if given.is_empty() { own.clone() } else { given.clone() };
        let resolve = |alias: &Alias| match &alias.spec {
            None => alias.urn.clone(),
            Some(spec) => {
                let parent = if spec.no_parent {
                    String::new()
                } else {
                    or(&renamed(&spec.parent_urn).unwrap_or(&spec.parent_urn).into(), &request.parent)
                };
                Urn::of_child(
                    &or(&spec.stack, &info.stack),
                    &or(&spec.project, &info.project),
                    &parent,
                    &or(&spec.type_name, &request.type_name),
                    &or(&spec.name, &request.name),
                )
            }
        };
        let own: Vec<String> = aliases.iter().map(resolve).collect();
        // A child follows its renamed parent, and so does the part of its name that repeats the parent's.
        let inherit = |child: &str| {
            let (child, parent, old_parent) =
                (Urn::parse(child)?, Urn::parse(&request.parent)?, renamed(&request.parent)?);
            let name = child
                .name
                .strip_prefix(parent.name)
                .map_or(Some(child.name.into()), |rest| Some(format!("{}{rest}", Urn::parse(old_parent)?.name)))?;
            Some(self.monitor.urn(old_parent, child.type_name(), &name))
        };
        let inherited = std::iter::once(urn).chain(own.iter().map(String::as_str)).filter_map(inherit);
        own.iter().cloned().chain(inherited).find(|candidate| checkpoint.live(candidate).is_some())
    }

    /// An import over a live resource replaces it, and no create hook runs.
    fn check_import(&self, registration: &Registration) -> Result<()> {
        let id = &registration.options.import;
        if id.is_empty() || registration.old_urn.is_none() {
            return Ok(());
        }
        let Some(stored) = self.history()?.live(registration.key()).filter(|stored| stored.owns_an_object()) else {
            return Ok(());
        };
        let old_id =
            Some(stored.state.import_id.to_string()).filter(|id| !id.is_empty()).or_else(|| stored.resource.id());
        // The engine imports even what is not targeted. Without an id to compare, the gate looks at the outcome.
        if old_id.is_none_or(|old_id| old_id == *id) || self.operation() != crate::engine::Operation::Update {
            return Ok(());
        }
        let step = Step {
            action: Action::Replace,
            route: Some(Route::Import(id.clone())),
            observed: true,
            consulted: true,
            ..Step::default()
        };
        self.run.lock().steps.insert(registration.key().into(), step);
        self.enforce(registration.key()).map(drop)
    }

    pub(crate) fn creates_first(&self, type_name: &str, name: &str, parent: &str) {
        self.run.lock().creates_first.insert(self.monitor.urn(parent, type_name, name));
    }

    /// The order that the user asked for. A transform in Node turns "no order" into "create first" by just passing it on.
    pub(super) fn user_order(&self, registration: &Registration, run: &Run) -> Option<Order> {
        registration.given_order().filter(|order| {
            *order == Order::DeleteFirst
                || self.language != Language::TypeScript
                || run.creates_first.contains(&registration.urn)
        })
    }

    fn choose_order(&self, registration: &mut Registration) -> Result<()> {
        // The old object is gone already. Told to create first, older engines would go on to delete the new one.
        if registration.old_urn.is_some()
            && self.known()?.live(registration.key()).is_some_and(|stored| stored.state.pending_replacement)
        {
            return Ok(());
        }
        let is_pinned = registration.standing.is_guarded() && self.policy.mode == Mode::Enforce;
        if is_pinned {
            registration.order = Some(Order::CreateFirst);
        }
        if registration.old_urn.is_none() {
            return Ok(());
        }
        if !is_pinned && let Some((order, reason)) = self.unapproved_order(registration)? {
            (registration.order, registration.order_reason) = (Some(order), Some(reason));
        }
        self.run.lock().record(registration.clone());
        registration.owner = self.replaced_owner(registration)?;
        if registration.owner.is_some() || registration.shares_address {
            (registration.order, registration.order_reason) =
                (Some(Order::DeleteFirst), Some("it dies with what it lives in, so it is created again"));
        }
        self.run.lock().record(registration.clone());
        self.look_ahead(registration, is_pinned)
    }

    /// The safe order of something that is not pinned. It only matters if the engine then replaces it.
    fn unapproved_order(&self, registration: &Registration) -> Result<Option<(Order, &'static str)>> {
        let catalog = &self.policy.catalog;
        let view = |history: &History| {
            self.resource(history.live(registration.key()), Some(registration), &self.run.lock(), history)
        };
        let mut resource = view(self.known()?);
        let may_be_renamed = match catalog.type_spec(&registration.type_name).identity {
            Some(_) => identity(&resource, &resource, self.language, catalog) == Identity::Renamed,
            None => resource.declared().keys().into_iter().any(|key| {
                let (old, new) = (resource.old_outputs.field(key), resource.declared().field(key));
                old.as_str().zip(new.as_str()).is_some_and(|(old, new)| old != new)
            }),
        };
        // The outputs alone can mislead, and a preview has to choose as the real run will.
        if may_be_renamed {
            let history = self.history()?;
            resource = view(history);
            // Nobody notices a gap in something that is built to be replaced and that nothing uses.
            let is_used = || {
                history.entries.iter().any(|other| {
                    other
                        .resource
                        .facts()
                        .dependencies
                        .iter()
                        .any(|dependency| dependency.address == registration.key())
                })
            };
            let is_renamed = identity(&resource, &resource, self.language, catalog) == Identity::Renamed;
            if is_renamed && catalog.type_spec(&registration.type_name).is_disposable(&resource) && !is_used() {
                return Ok(None);
            }
        }
        Ok(match self.policy.mode {
            Mode::Warn => choose(&resource, true, self.language, catalog)
                .filter(|_| hazard(&resource, &resource, self.language, catalog) == Some(Hazard::SelfDelete)),
            _ => choose(&resource, false, self.language, catalog),
        })
    }
}
