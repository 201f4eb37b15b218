//! The guard's one entry in the stack's state: an unused copy of the engine's built-in provider, which the CLI hides.
//!
//! Most plugins never ask for a replacement when their target changes. For an approved move, the guard replaces the
//! anchor by raising its replacement trigger, and ties what moves to it with `replaceWith`. The anchor also remembers
//! for default providers, which take no inputs from the guard. Its name and inputs are a stored format.

use std::time::Duration;

use bytes::Bytes;
use prost::Message;
use replaceguard_core::model::{Path, Urn, Value};
use replaceguard_core::{Error, ErrorCode, Result};

use super::Session;
use crate::engine::{History, Stored};
use crate::wire::messages::{Options, TransformResponse};
use crate::wire::values::{self, object};

/// The anchor's name, and the start of the name of every provider that the guard registers.
pub(super) const OWN_PREFIX: &str = "default_replaceguard";

/// A program that is exiting no longer answers for its own transforms, and the engine would wait for it forever.
const WAIT_AT_EXIT: Duration = Duration::from_secs(5);
const UNANSWERED_AT_EXIT: &str = "replaceguard cannot finish this run, because the program exited and the engine no longer answers, as happens behind a transform. Let the program end by itself, without a call to exit.";

/// What the guard stored among a provider's inputs.
pub(super) fn stored_with(provider: &Stored) -> Value {
    provider.resource.old_inputs.at(&Path::parse("__internal.replaceguard"))
}

impl Session {
    pub(super) fn old_anchor<'h>(&self, history: &'h History) -> Option<&'h Stored> {
        history.live(&self.monitor.urn("", &format!("{}pulumi", Urn::PROVIDER_PREFIX), OWN_PREFIX))
    }

    /// The engine ignores a trigger that was not there before, so a move needs an earlier guarded run.
    pub(super) fn old_epoch(&self, history: &History) -> Option<f64> {
        match self.old_anchor(history)?.state.replacement_trigger {
            Value::Number(epoch) => Some(epoch),
            _ => None,
        }
    }

    /// Replaces the anchor, and returns its URN. `None` if it cannot be replaced yet.
    pub(super) fn replace_anchor(&self) -> Result<Option<String>> {
        self.anchor.get_or_init(|| self.register_anchor(self.history()?, true)).clone()
    }

    /// Keeps the anchor as it is, unless this run has replaced it.
    pub(super) fn keep_anchor(&self) -> Result<()> {
        self.anchor.get_or_init(|| self.register_anchor(self.known()?, false)).clone().map(drop)
    }

    fn register_anchor(&self, history: &History, replace: bool) -> Result<Option<String>> {
        let old = self.old_anchor(history);
        let mut memories = old.map(stored_with).and_then(|stored| stored.as_map().cloned()).unwrap_or_default();
        memories.extend(self.run.lock().default_memories.clone());
        memories.retain(|_, memory| *memory != Value::Null);
        let old_epoch = self.old_epoch(history);
        // Without the export the old epoch is unknown, and no trigger is the only one that surely does not fire.
        let epoch = old_epoch
            .map(|epoch| epoch + f64::from(u8::from(replace)))
            .or((history.complete || old.is_none()).then_some(0.0));
        let inputs = object([("__internal", object([("replaceguard", Value::Map(memories))]))]);
        let reference = self.register_own_provider("pulumi", OWN_PREFIX, &inputs, epoch)?;
        Ok((replace && old_epoch.is_some()).then(|| Urn::of_provider(&reference).into()))
    }

    /// The program's transforms see the guard's providers too. The Python SDK's drop `__internal` and fail on a trigger,
    /// so the guard's own transform, which runs last, has the final word on both.
    pub(super) fn register_own_provider(
        &self,
        package: &str,
        name: &str,
        config: &Value,
        epoch: Option<f64>,
    ) -> Result<String> {
        let replacement_trigger = epoch.map(|epoch| values::to_wire(&Value::Number(epoch), true));
        let options = Options { replacement_trigger, ..Options::default() }.encode_to_vec().into();
        let answer = TransformResponse { properties: Some(values::encode(config, true)), options: Some(options) };
        let urn = self.monitor.urn("", &format!("{}{package}", Urn::PROVIDER_PREFIX), name);
        self.run.lock().own_providers.insert(urn, Bytes::from(answer.encode_to_vec()));
        let is_exiting = self.run.lock().exiting;
        self.monitor
            .register_provider(package, name, config, is_exiting.then_some(WAIT_AT_EXIT))
            .map_err(|error| if is_exiting { Error::new(ErrorCode::Misuse, UNANSWERED_AT_EXIT) } else { error })
    }
}
