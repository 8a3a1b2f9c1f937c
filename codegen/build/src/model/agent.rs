//! An agent with its response schema resolved.

use std::path::PathBuf;

use agentbind_core::recipe::AGENT_PREFIX;
use agentbind_schema::Schema;
use serde_json::Value;

use crate::manifest;

/// One agent file.
#[derive(Clone, Debug)]
pub struct Agent {
    /// The file.
    pub file: PathBuf,
    /// The agent as it is written.
    pub manifest: manifest::Agent,
    /// The model that the settings put in place of its `modelId`.
    pub model: Option<String>,
    /// What it replies with. `None` if that is prose.
    pub response: Option<Response>,
}

/// The schema of an agent's replies.
#[derive(Clone, Debug)]
pub struct Response {
    /// The schema that replies are held against.
    pub schema: Schema,
    /// The schema to send to a model: as it is written, unless it refers to other files.
    pub for_model: Value,
}

impl Agent {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.manifest.name
    }

    /// The model that answers for it.
    pub fn answering_model(&self) -> &str {
        self.model.as_deref().unwrap_or(self.manifest.model_id.as_str())
    }

    /// What a step calls it.
    pub fn tool_name(&self) -> String {
        format!("{AGENT_PREFIX}{}", self.name())
    }
}
