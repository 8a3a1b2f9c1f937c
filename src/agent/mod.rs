//! Twenty agents: what a manifest says, and reading a model's reply.
//!
//! The bindings of an agent have `ask`, which sends a message through a [`Client`](crate::Client).

mod args;
mod candidates;
pub(crate) mod reply;

pub use args::Args;
pub use reply::{ReplyError, ReplyErrorKind};

/// What an agent's manifest says.
///
/// Fields may be added, so only generated code makes one.
#[derive(Debug)]
pub struct AgentInfo {
    /// Its `universalIdentifier`, which is also its `standardId`.
    pub universal_identifier: &'static str,
    /// Its name in code.
    pub name: &'static str,
    /// Its name for people.
    pub label: &'static str,
    /// What it does.
    pub description: Option<&'static str>,
    /// An emoji, or the name of an icon.
    pub icon: Option<&'static str>,
    /// Its system prompt.
    pub prompt: &'static str,
    /// The model that it names.
    pub model_id: &'static str,
    /// The model that answers in place of that one, by the setting `models`.
    pub model: Option<&'static str>,
    /// The JSON Schema of its replies, as JSON text. `None` if it replies in prose.
    pub response_schema: Option<&'static str>,
    /// The canonical form of that schema, or empty if it is written in that form.
    #[doc(hidden)]
    pub canonical_schema: &'static str,
}

impl AgentInfo {
    #[doc(hidden)]
    pub const DEFAULT: Self = Self {
        universal_identifier: "",
        name: "",
        label: "",
        description: None,
        icon: None,
        prompt: "",
        model_id: "",
        model: None,
        response_schema: None,
        canonical_schema: "",
    };
}
