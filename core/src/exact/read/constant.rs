//! Reads and writes the properties of a struct that have one possible value.

use serde::de::MapAccess;
use serde_json::Value;

use crate::exact::error::{At, Error, Violation};
use crate::exact::number::Number;
use crate::exact::view::{AsView, View};

/// The required properties that have one possible value, and so no field.
pub type Constants = &'static [(&'static str, Constant)];

pub enum Constant {
    String(&'static str),
    Bool(bool),
    Integer(i64),
}

impl AsView for Constant {
    fn view(&self) -> View<'_> {
        match *self {
            Self::String(text) => View::String(text),
            Self::Bool(flag) => View::Bool(flag),
            Self::Integer(signed) => View::Number(Number::Signed(signed), None),
        }
    }
}

impl Constant {
    /// The error for a property with another value. Its pointer starts at the object.
    pub(super) fn mismatch(&self, name: &str, found: &Value) -> Option<Error> {
        (found.view() != self.view()).then(|| {
            let allowed = vec![self.view().to_value()];
            let violation = Violation::NotAllowed { found: found.clone(), allowed };
            Error::new(At::Property(&At::Top(None), name).pointer(), violation)
        })
    }

    /// Reads the value of the property `name`, which must be this.
    pub(super) fn read<'de, A: MapAccess<'de>>(
        &self,
        object: &mut A,
        at: &At<'_>,
        name: &str,
    ) -> Result<(), A::Error> {
        self.mismatch(name, &object.next_value()?).map_or(Ok(()), |error| Err(at.raise(error)))
    }
}
