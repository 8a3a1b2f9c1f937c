//! The plan: a checked recipe as plain data, which `emit`, `run`, `graph` and `diff` all read.
//!
//! `emit` and `run` take each of these structs apart without `..`, so a new field does not compile
//! until both handle it.

mod lower;
mod recipe;

pub use self::lower::lower;
pub use self::recipe::{Expression, Lookup, Recipe, Step};
pub use crate::model::{
    Caller, FileHeader, Parameter, Placement, RequestPart, Returns, Server, Tool, Wire,
};
