//! What is stored with a provider from run to run, because its config alone does not show it.

use super::Surroundings;
use super::target::{self, Reading, field};
use crate::catalog::ProviderSpec;
use crate::model::{Map, Value};
use crate::{Error, ErrorCode, Result};

const FORMAT_VERSION: f64 = 1.0;

/// A stored format: `{version, target?, ambient?}`. Every later release must read it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory {
    /// The user's `target=`.
    pub target: Option<Value>,
    /// The parts of the target that came from the environment or a file, by name.
    pub ambient: Map,
}

impl Memory {
    /// The value that the guard gives a provider's pin key, which says nothing about the target.
    pub const OWN_PIN: &'static str = "replaceguard";

    /// What to store with `config`. What cannot be read in this run stays as it was.
    pub fn next(
        &self,
        spec: Option<&ProviderSpec>,
        config: &Value,
        target: Option<&Value>,
        surroundings: &dyn Surroundings,
    ) -> Self {
        let config = super::decoded(config);
        let mut ambient = self.ambient.clone();
        for (name, spec) in spec.iter().flat_map(|spec| &spec.targets).filter(|(_, spec)| !spec.env.is_empty()) {
            match target::read(spec, &config, surroundings) {
                Reading::Known { value, secret: true, ambient: true } => {
                    ambient.insert(name.clone(), Value::String(value).into_secret())
                }
                Reading::Known { value, ambient: true, .. } => ambient.insert(name.clone(), Value::String(value)),
                Reading::Known { .. } => ambient.remove(name),
                _ => None,
            };
        }
        let target = if target.is_some_and(Value::has_unknown) { self.target.clone() } else { target.cloned() };
        Self { target, ambient }
    }

    /// Reads the stored form. Null is an empty memory.
    pub fn from_stored(stored: &Value) -> Result<Self> {
        if !stored.is_unset() && *field(stored, "version").revealed() != Value::Number(FORMAT_VERSION) {
            return Err(Error::new(
                ErrorCode::Engine,
                "this stack was last deployed by a newer replaceguard. Upgrade it.",
            ));
        }
        let target = Some(field(stored, "target")).filter(|target| *target != Value::Null);
        Ok(Self { target, ambient: field(stored, "ambient").as_map().cloned().unwrap_or_default() })
    }

    /// The stored form, or null if there is nothing to store.
    pub fn to_stored(&self) -> Value {
        if *self == Self::default() {
            return Value::Null;
        }
        let fields = [
            ("version", Value::Number(FORMAT_VERSION)),
            ("target", self.target.clone().unwrap_or_default()),
            ("ambient", Value::Map(self.ambient.clone())),
        ];
        Value::Map(
            fields.into_iter().filter(|(_, value)| !value.is_unset()).map(|(key, value)| (key.into(), value)).collect(),
        )
    }
}
