//! Twenty agents: what a manifest says, and reading a model's reply.

mod candidates;
mod reasoning;
pub(crate) mod reply;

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
    /// The model that it runs on.
    pub model_id: &'static str,
    /// The JSON Schema of its replies, as JSON text. `None` if it replies in prose.
    pub response_schema: Option<&'static str>,
    #[doc(hidden)]
    pub __more: (),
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
        response_schema: None,
        __more: (),
    };
}
