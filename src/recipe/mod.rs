//! Recipes: what describes one, and what running one gives.

pub(crate) mod path;
pub(crate) mod route;
pub(crate) mod syntax;
mod words;

pub use words::{ExternalCall, Market, Method, Protocol, Status, Tier, UnknownWord};
