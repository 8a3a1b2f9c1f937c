//! Generated from `schemas/twenty-agent.schema.json`. Edit the schema, not this file.

use ::agentbind::exact;

/// A Twenty agent: its prompt, its model and the form of its replies.
#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::doc_markdown)]
pub struct Agent {
    /// Where an editor finds this schema.
    pub schema: Option<String>,
    /// The UUID of the agent, in lower case.
    pub universal_identifier: UniversalIdentifier,
    /// The UUID again. It must equal `universalIdentifier`.
    pub standard_id: StandardId,
    /// What code calls the agent: a letter, then letters and digits.
    pub name: Name,
    /// What people see the agent called.
    pub label: Label,
    /// A sentence or two on what the agent is for.
    pub description: Option<Description>,
    /// An emoji, or the name of an icon.
    pub icon: Option<Icon>,
    /// The instructions that the model gets before any message.
    pub prompt: Prompt,
    /// The model that answers. With `auto`, Twenty chooses.
    pub model_id: ModelId,
    /// Whether replies are prose or JSON.
    pub response_format: Option<ResponseFormat>,
}
exact::object!(
    Agent(schema = optional("$schema"), universal_identifier = required("universalIdentifier"),
        standard_id = required("standardId"), name = required("name"), label = required("label"),
        description = optional("description"), icon = optional("icon"), prompt = required("prompt"),
        model_id = required("modelId"), response_format = optional("responseFormat"))
    where r#"{"properties":{"standardId":{"const":{"$data":"1/universalIdentifier"}}}}"#
);

/// A sentence or two on what the agent is for.
///
/// It keeps to `{"maxLength":500}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Description(String);
exact::newtype!(Description(String) as text where r#"{"maxLength":500}"#);

/// An emoji, or the name of an icon.
///
/// It keeps to `{"maxLength":50}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Icon(String);
exact::newtype!(Icon(String) as text where r#"{"maxLength":50}"#);

/// What people see the agent called.
///
/// It keeps to `{"minLength":1,"maxLength":200}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Label(String);
exact::newtype!(Label(String) as text where r#"{"minLength":1,"maxLength":200}"#);

/// The model that answers. With `auto`, Twenty chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ModelId {
    /// `auto`
    Auto,
    /// `gpt-4o`
    Gpt4o,
    /// `gpt-4o-mini`
    Gpt4oMini,
    /// `gpt-4-turbo`
    Gpt4Turbo,
    /// `claude-opus-4-20250514`
    ClaudeOpus420250514,
    /// `claude-sonnet-4-20250514`
    ClaudeSonnet420250514,
    /// `claude-3-5-haiku-20241022`
    Claude35Haiku20241022,
    /// `grok-3`
    Grok3,
    /// `grok-3-mini`
    Grok3Mini,
    /// `grok-4`
    Grok4,
}
exact::strings!(
    ModelId(Auto = "auto", Gpt4o = "gpt-4o", Gpt4oMini = "gpt-4o-mini", Gpt4Turbo = "gpt-4-turbo",
        ClaudeOpus420250514 = "claude-opus-4-20250514",
        ClaudeSonnet420250514 = "claude-sonnet-4-20250514",
        Claude35Haiku20241022 = "claude-3-5-haiku-20241022", Grok3 = "grok-3",
        Grok3Mini = "grok-3-mini", Grok4 = "grok-4")
);

/// What code calls the agent: a letter, then letters and digits.
///
/// It keeps to `{"pattern":"^[a-zA-Z][a-zA-Z0-9]*$","minLength":1,"maxLength":100}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name(String);
exact::newtype!(
    Name(String) as text
    where r#"{"pattern":"^[a-zA-Z][a-zA-Z0-9]*$","minLength":1,"maxLength":100}"#
);

/// The instructions that the model gets before any message.
///
/// It keeps to `{"minLength":10,"maxLength":10000}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Prompt(String);
exact::newtype!(Prompt(String) as text where r#"{"minLength":10,"maxLength":10000}"#);

/// Whether replies are prose or JSON.
#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::doc_markdown)]
pub struct ResponseFormat {
    /// `text` for prose, `json` for a value that fits `schema`.
    pub r#type: response_format::Type,
    /// The JSON Schema of a reply. A `json` format needs one.
    pub schema: Option<exact::Map>,
    /// The properties that the schema does not list.
    pub extra: exact::Map,
}
exact::object!(
    ResponseFormat(r#type = required("type"), schema = optional("schema"), ..extra)
    where r#"{"if":{"properties":{"type":{"const":"json"}}},"then":{"required":["schema"]}}"#
);

/// The UUID of the agent, in lower case.
///
/// It keeps to `{"pattern":"^[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}$"}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(clippy::doc_markdown)]
pub struct StandardId(String);
exact::newtype!(
    StandardId(String) as text
    where r#"{"pattern":"^[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}$"}"#
);

/// The UUID of the agent, in lower case.
///
/// It keeps to `{"pattern":"^[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}$"}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(clippy::doc_markdown)]
pub struct UniversalIdentifier(String);
exact::newtype!(
    UniversalIdentifier(String) as text
    where r#"{"pattern":"^[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}$"}"#
);

/// The types inside `responseFormat`.
pub mod response_format {
    use super::exact;

    /// `text` for prose, `json` for a value that fits `schema`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub enum Type {
        /// `text`
        Text,
        /// `json`
        Json,
    }
    exact::strings!(Type(Text = "text", Json = "json"));
}
