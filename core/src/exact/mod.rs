//! What generated types need at run time. `agentbind::exact` exports it.

// What is `pub` in these is for the macros, and is hidden.
#[allow(missing_docs)]
mod build;
#[allow(missing_docs)]
mod error;
#[cfg(any(feature = "chrono", feature = "jiff", feature = "uuid"))]
mod formats;
mod integer;
#[cfg(feature = "schemars")]
#[allow(missing_docs)]
mod json_schema;
mod macros;
pub(crate) mod number;
#[allow(missing_docs)]
mod read;
#[allow(missing_docs)]
mod validator;
#[allow(missing_docs)]
mod view;

#[cfg(feature = "chrono")]
pub use chrono;
#[cfg(feature = "jiff")]
pub use jiff;
pub use serde_json::{Value, json};
#[cfg(feature = "uuid")]
pub use uuid;

pub use error::Error;
pub use integer::Integer;
pub use number::rounded;
pub use read::{Exact, convert, from_str, from_value, parse, to_value};

pub use crate::types::{Map, Never};

#[cfg(feature = "schemars")]
#[doc(hidden)]
pub use crate::__exact_json_schema as json_schema;
#[doc(hidden)]
pub use crate::{
    __exact_build as build, __exact_default as default, __exact_from as from,
    __exact_newtype as newtype, __exact_object as object, __exact_strings as strings,
    __exact_try_from as try_from, __exact_union as union, __exact_wrapper as wrapper,
};

/// What the macros expand to.
#[doc(hidden)]
pub mod __support {
    pub use std::marker::PhantomData;
    pub use std::option::Option::{self, None, Some};
    pub use std::result::Result::{self, Err, Ok};

    #[cfg(feature = "schemars")]
    pub use schemars;
    pub use serde::de::MapAccess;
    pub use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub use super::build::{Has, given, kept, needed, take};
    pub use super::error::{At, Violation};
    #[cfg(feature = "schemars")]
    pub use super::json_schema::json_schema;
    pub use super::read::constant::{Constant, Constants};
    pub use super::read::fields::{Fields, field};
    pub use super::read::object::{Reader, Struct, Viewer, slot};
    pub use super::read::standard::string;
    pub use super::read::union::{By, choose, status_for};
    pub use super::read::{
        Origin, Variants, content, deserialize, parse_number, parse_text, read_str, read_value,
        refuse, serialize,
    };
    pub use super::validator::{Rules, Validator, format};
    pub use super::view::{AsView, Object, Text, View};
    pub use super::{Error, Exact};
}

/// Whether two values are equal as JSON Schema sees them: `1.0` equals `1`.
pub fn equal(left: &Value, right: &Value) -> bool {
    use view::AsView;
    left.view() == right.view()
}

/// The order of two numbers, or of two strings by their code points. Other values have none.
pub fn compare(left: &Value, right: &Value) -> Option<std::cmp::Ordering> {
    use view::{AsView, View};
    match (left.view(), right.view()) {
        (View::Number(left, _), View::Number(right, _)) => left.partial_cmp(&right),
        _ => Some(left.as_str()?.cmp(right.as_str()?)),
    }
}
