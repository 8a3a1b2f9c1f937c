//! The values, errors and functions that generated types use.
//!
//! A type that is generated from a JSON Schema deserializes a document if and only if the schema
//! accepts it. It works with any self-describing serde format; the functions here also give the
//! [`Error`] as a value.

#[cfg(feature = "chrono")]
pub use agentbind_core::exact::chrono;
#[cfg(feature = "jiff")]
pub use agentbind_core::exact::jiff;
#[cfg(feature = "schemars")]
#[doc(hidden)]
pub use agentbind_core::exact::json_schema;
#[cfg(feature = "uuid")]
pub use agentbind_core::exact::uuid;
#[doc(hidden)]
pub use agentbind_core::exact::{
    __support, build, default, from, newtype, object, strings, try_from, union, wrapper,
};
pub use agentbind_core::exact::{
    Error, Exact, Integer, Map, Never, Value, convert, equal, from_str, from_value, json, to_value,
};

#[cfg(feature = "client")]
pub use crate::file::File;
