//! The syntax of paths, routes and queries, and the fixed sets of words that recipes use.

pub mod path;
pub mod query;
pub mod route;
pub mod select;
mod syntax;
mod words;

pub use syntax::SyntaxError;
pub use words::{ExternalCall, Market, Method, Protocol, Status, Style, Tier};
