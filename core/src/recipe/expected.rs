//! What the schemas say of a value that a test reads, so that a run can tell when not to trust it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::embed::as_object;
use crate::exact::__support::Validator;

/// What a path should find. A test that reads anything else is unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Expected {
    /// What the value must fit, or under a wildcard each element.
    pub schema: Option<Schema>,
    /// The result or the element at which the path starts must have one of these, if it has fields.
    pub fields: Vec<String>,
}

as_object!(Expected { schema, fields });

/// A canonical schema, which is compiled when it is first used.
#[derive(Clone)]
pub struct Schema(Arc<(Value, OnceLock<Validator>)>);

impl Schema {
    /// The schema with this canonical form.
    pub fn new(canonical: Value) -> Self {
        Self(Arc::new((canonical, OnceLock::new())))
    }

    /// Its canonical form.
    pub fn as_value(&self) -> &Value {
        &self.0.0
    }

    /// What checks a value against it.
    pub fn validator(&self) -> &Validator {
        self.0.1.get_or_init(|| Validator::new(self.as_value()))
    }
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        self.as_value() == other.as_value()
    }
}

impl Eq for Schema {}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self.as_value(), f)
    }
}

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_value().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Schema {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(Self::new)
    }
}
