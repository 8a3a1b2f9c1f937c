//! The plan: a checked recipe as plain data, which `emit`, `run`, `graph` and `diff` all read.
//!
//! `emit` and `run` take each of these structs apart without `..`, so a new field does not compile
//! until both handle it.

mod cost;
mod lower;
mod recipe;
pub mod schemas;
mod secrets;

pub use self::cost::Cost;
pub use self::lower::lower;
pub use self::recipe::{Expression, Recipe, Role, Step};
pub use crate::model::{
    Caller, Control, FileHeader, Input, Layer, Mapping, Output, Paging, Parameter, Placement,
    RequestPart, Returns, Server, Tested, Tool, Wire,
};
