//! The tools of a handler, under names that every provider takes.

use agentbind_core::schema::Canonical;
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::briefing::REPORT;
use super::own_tool::OwnTool;
use crate::client::Guard;
use crate::denied::Denied;
use crate::recipe::{self, Cause};
use crate::transport::ErrorKind;
use crate::workflow::Context;
use crate::{Client, Entry, plain_schema};

/// OpenAI's limit on a name, less room for a number.
const LONGEST_NAME: usize = 60;

#[derive(Default)]
pub(super) struct Toolbox(IndexMap<String, Tool>);

enum Tool {
    Entry(Entry),
    Own(OwnTool),
}

impl Toolbox {
    pub fn add_entry(&mut self, entry: Entry) {
        let name =
            entry.catalog().map_or(entry.name().to_owned(), |it| format!("{it}__{}", entry.name()));
        self.add(&name, Tool::Entry(entry));
    }

    pub fn add_own(&mut self, tool: OwnTool) {
        self.add(&tool.name.clone(), Tool::Own(tool));
    }

    fn add(&mut self, name: &str, tool: Tool) {
        let plain =
            name.chars().map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' });
        let plain: String = plain.take(LONGEST_NAME).collect();
        let mut names =
            [plain.clone()].into_iter().chain((2..).map(|number| format!("{plain}_{number}")));
        let name = names
            .find(|it| it != REPORT && !self.0.contains_key(it))
            .expect("numbers do not run out");
        self.0.insert(name, tool);
    }

    /// The name, the description and the schema of each that the step allows.
    pub fn offered(&self, cx: Context<'_>) -> Vec<Value> {
        let offer = |(name, tool): (&String, &Tool)| {
            let (description, schema) = match tool {
                Tool::Own(own) => {
                    cx.permissions().check_tool(&own.name).ok()?;
                    (own.description.as_str(), own.schema.clone())
                }
                Tool::Entry(entry) => {
                    check(cx, entry).ok()?;
                    (
                        entry.description(),
                        plain_schema::of_object(&Canonical::read(&entry.input_schema())).into(),
                    )
                }
            };
            Some(json!({ "name": name, "description": description, "schema": schema }))
        };
        self.0.iter().filter_map(offer).collect()
    }

    /// What the model is told of its call. An error is one that it could do nothing about.
    pub async fn call(
        &self,
        client: &Client,
        cx: Context<'_>,
        name: &str,
        arguments: &Value,
    ) -> Result<String, recipe::Error> {
        let entry = match self.0.get(name) {
            None => return Ok(format!("Denied: there is no tool {name:?}")),
            Some(Tool::Own(own)) => {
                return Ok(own.call(cx, arguments).await.unwrap_or_else(|words| words));
            }
            Some(Tool::Entry(entry)) => entry,
        };
        if let Err(denied) = check(cx, entry) {
            return Ok(format!("Denied: {denied}"));
        }
        let error = match entry.call(&cx.client(client), arguments.clone()).hiding_secrets().await {
            Ok(Value::String(text)) => return Ok(text),
            Ok(value) => return Ok(value.to_string()),
            Err(error) => error,
        };
        match error.cause() {
            Cause::Denied(denied) => Ok(format!("Denied: {denied}")),
            Cause::Call(call)
                if matches!(call.kind(), ErrorKind::NotSent | ErrorKind::Unreachable)
                    || call.status() == Some(401) =>
            {
                Err(error)
            }
            Cause::Tier { .. }
            | Cause::NoConsent
            | Cause::NoRoute
            | Cause::NoTransport { .. }
            | Cause::NoServer { .. }
            | Cause::UnknownTool { .. }
            | Cause::Options { .. }
            | Cause::File { .. } => Err(error),
            _ => Ok(format!("Error: {error}")),
        }
    }
}

/// A recipe is allowed by its id, and each of its calls is then checked like any other.
fn check(cx: Context<'_>, entry: &Entry) -> Result<(), Denied> {
    match entry.tool() {
        Some(tool) => cx.allowance.check(tool, tool.protocol),
        None => cx.permissions().check_tool(entry.name()),
    }
}
