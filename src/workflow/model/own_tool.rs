//! A tool that is written in Rust.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::client::Guard;
use crate::denied::Denied;
use crate::exact::__support::Validator;
use crate::transport::Boxed;
use crate::workflow::Context;
use crate::workflow::machine::Place;

/// A model's call of a tool of your own. The step allows it, and its arguments fit the schema.
#[derive(Clone, Debug)]
pub struct ToolCall {
    arguments: Value,
    place: Place,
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

type Work = dyn Fn(ToolCall) -> Boxed<'static, Result<String, String>> + Send + Sync;

pub(super) struct OwnTool {
    pub name: String,
    pub description: String,
    pub schema: Value,
    work: Box<Work>,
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
        let work: Box<Work> = Box::new(move |call| {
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
