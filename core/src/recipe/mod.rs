//! The syntax of paths, conditions, texts, routes and queries, and the fixed sets of words that recipes use.

pub mod condition;
pub mod expression;
mod paging;
pub mod path;
pub mod query;
pub mod route;
mod syntax;
pub mod template;
pub mod wire;
mod words;

pub use paging::Turn;
pub use syntax::SyntaxError;
pub use wire::{Payload, Style, Writing};
pub use words::{ExternalCall, Market, Method, Protocol, Status, Tier, Tolerated};

/// What the name of an agent starts with, where it stands for a tool.
pub const AGENT_PREFIX: &str = "agent:";
