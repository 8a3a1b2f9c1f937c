//! What exact types are made of. `agentbind::exact` exports it.

// What is `pub` in these is for the macros, and is hidden.
#[allow(missing_docs)]
mod at;
#[allow(missing_docs)]
mod error;
mod integer;
#[cfg(feature = "schemars")]
#[allow(missing_docs)]
mod json_schema;
mod likeliest;
mod macros;
mod number;
#[allow(missing_docs)]
mod read;
#[allow(missing_docs)]
mod validator;
#[allow(missing_docs)]
mod view;

pub use serde_json::{Value, json};

pub use error::Error;
pub use integer::Integer;
pub use read::Exact;

#[cfg(feature = "schemars")]
#[doc(hidden)]
pub use crate::__exact_json_schema as json_schema;
#[doc(hidden)]
pub use crate::{
    __exact_from as from, __exact_newtype as newtype, __exact_object as object,
    __exact_strings as strings, __exact_union as union,
};

/// What the macros expand to.
#[doc(hidden)]
pub mod __support {
    #[cfg(feature = "schemars")]
    pub use schemars;
    pub use serde;

    pub use super::at::At;
    pub use super::error::Violation;
    #[cfg(feature = "schemars")]
    pub use super::json_schema::json_schema;
    pub use super::read::object::{Constant, Constants, keep, key, missing, show, store, unknown};
    pub use super::read::union::{choose, fewest, unlisted};
    pub use super::read::{Content, content, string};
    pub use super::validator::{Rules, Validator};
    pub use super::view::{AsView, Object, View};
    pub use crate::Kinds;

    /// `FromStr` for a number.
    pub fn parse_number<T: super::Exact>(text: &str) -> Result<T, super::Error> {
        super::from_value(&text.parse().map_or_else(|_| text.into(), super::Value::Number))
    }
}

/// A JSON object with values of one type. It keeps the order of its entries.
pub type Map<T = Value> = indexmap::IndexMap<String, T>;

/// The type of a schema that accepts nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Never {}

/// Reads an exact type from a JSON value.
///
/// # Errors
///
/// The first rule that the value breaks.
pub fn from_value<T: Exact>(value: &Value) -> Result<T, Error> {
    read::keeping_error(|at| T::read(value, at))
}

/// Reads an exact type from JSON text.
///
/// # Errors
///
/// The first rule that the document breaks, or where the text is not JSON.
pub fn from_str<T: Exact>(text: &str) -> Result<T, Error> {
    read::keeping_error(|at| {
        let mut json = serde_json::Deserializer::from_str(text);
        let value = T::read(&mut json, at)?;
        json.end().map(|()| value)
    })
}

/// The JSON value of an exact type.
pub fn to_value<T: Exact>(value: &T) -> Value {
    value.view().to_value()
}

/// Whether two values are equal as JSON Schema sees them: `1.0` equals `1`.
pub fn equal(left: &Value, right: &Value) -> bool {
    use view::AsView;
    left.view() == right.view()
}
