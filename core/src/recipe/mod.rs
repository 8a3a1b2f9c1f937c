//! The syntax of paths, conditions, texts, routes and queries, and the fixed sets of words that recipes use.

pub mod condition;
pub mod expected;
pub mod expression;
#[cfg(feature = "arazzo")]
pub mod jsonpath;
mod paging;
mod parser;
pub mod path;
pub mod query;
pub mod route;
mod syntax;
pub mod template;
pub mod wire;
mod words;

pub use paging::Turn;
pub use parser::DEEPEST_EXPRESSION;
pub use syntax::SyntaxError;
pub use wire::{Payload, Style, Writing};
pub use words::{ExternalCall, Market, Method, Protocol, Status, Tier, Tolerated};

/// What the name of an agent starts with, where it stands for a tool.
pub const AGENT_PREFIX: &str = "agent:";

/// What the id of a recipe starts with, where it stands for a tool.
pub const RECIPE_PREFIX: &str = "recipe:";

/// The tool that makes no call, and has its arguments as its result.
pub const DATA_TOOL: &str = "builtin:data";

/// How many levels of recipes may run inside a recipe.
pub const DEEPEST_RECIPE: usize = 8;

/// Whether a step's `tool` is named like one of those that need no server: a recipe or a built-in.
pub fn is_local(tool: &str) -> bool {
    tool.starts_with(RECIPE_PREFIX) || tool.starts_with("builtin:")
}
