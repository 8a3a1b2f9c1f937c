//! The tools of a handler, from catalogs or written in Rust, under names that every provider takes.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use agentbind_core::schema::Canonical;
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::briefing::REPORT;
use crate::client::Guard;
use crate::denied::Denied;
use crate::exact::__support::Validator;
use crate::recipe::{self, Cause};
use crate::transport::{Boxed, ErrorKind};
use crate::workflow::Context;
use crate::workflow::machine::Workdir;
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

/// A model's call of a tool of your own. The step allows it, and its arguments fit the schema.
#[derive(Clone, Debug)]
pub struct ToolCall {
    arguments: Value,
    place: Workdir,
}

impl ToolCall {
    /// The arguments.
    pub fn arguments(&self) -> &Value {
        &self.arguments
    }

    /// The argument of this name, or the empty text if that is not a string.
    pub fn text(&self, name: &str) -> &str {
        self.arguments[name].as_str().unwrap_or_default()
    }

    /// The folder that the step works in.
    pub fn folder(&self) -> &Path {
        &self.place.folder
    }

    /// Where a path really leads, if the step may use it. Ask before you touch a path that a model gave.
    ///
    /// # Errors
    ///
    /// If the step may not use the path.
    pub fn check_path(&self, path: impl AsRef<Path>) -> Result<PathBuf, Denied> {
        self.place.check_path(path.as_ref())
    }
}

type ToolFn = dyn Fn(ToolCall) -> Boxed<'static, Result<String, String>> + Send + Sync;

pub(super) struct OwnTool {
    pub name: String,
    pub description: String,
    pub schema: Value,
    work: Box<ToolFn>,
}

impl OwnTool {
    pub fn new<F, E>(
        name: String,
        description: String,
        schema: Value,
        run: impl Fn(ToolCall) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<String, E>> + Send + 'static,
        E: Display,
    {
        let work: Box<ToolFn> = Box::new(move |call| {
            let running = run(call);
            Box::pin(async { running.await.map_err(|error| error.to_string()) })
        });
        Self { name, description, schema, work }
    }

    /// What the model is told.
    pub async fn call(&self, cx: Context<'_>, arguments: &Value) -> Result<String, String> {
        let denial = |denied: Denied| format!("Denied: {denied}");
        cx.permissions().check_tool(&self.name).map_err(denial)?;
        if let Some(error) = Validator::new(&self.schema).errors(arguments).first() {
            return Err(format!("Error: the arguments are wrong: {error}"));
        }
        cx.allowance.check_arguments(arguments).map_err(denial)?;
        let call = ToolCall { arguments: arguments.clone(), place: cx.machine.place() };
        match self.name.as_str() {
            "bash" => cx.use_command(call.text("command")),
            name => cx.use_tool(name),
        }
        .map_err(denial)?;
        let answer = (self.work)(call).await.map_err(|error| format!("Error: {error}"));
        let (Ok(text) | Err(text)) = &answer;
        cx.allowance.learn_text(&self.name, text);
        answer
    }
}
