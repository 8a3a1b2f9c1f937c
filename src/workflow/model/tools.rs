//! The tools of a handler, under names that every provider takes: those of catalogs, the ready ones,
//! and those that are written in Rust.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use agentbind_core::plan::ToolInfo;
use agentbind_core::schema::Canonical;
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::briefing::REPORT;
use super::progress::Watch;
use super::transcript::{Pending, Told};
use crate::client::Guard;
use crate::denied::{Denied, DeniedKind};
use crate::exact::__support::Validator;
use crate::lock::lock;
use crate::recipe::{self, Cause};
use crate::secret::Secrets;
use crate::transport::{self, Boxed, ErrorKind};
use crate::workflow::command::Bash;
use crate::workflow::context::READERS;
use crate::workflow::machine::Workdir;
use crate::workflow::{Context, local};
use crate::{Client, Entry, plain_schema};

/// OpenAI's limit on a name, less room for a number.
const LONGEST_NAME: usize = 60;

const BASH: &str = "bash";

#[derive(Default)]
pub(super) struct Toolbox {
    tools: IndexMap<String, Tool>,
    pub allows_shell: bool,
    pub protected: Vec<PathBuf>,
}

enum Tool {
    Entry(Entry),
    Ready(ReadyTool),
    Own(OwnTool),
}

/// A tool that agentbind runs itself. Its calls go through the client, so they are recorded and replayed.
pub(super) struct ReadyTool {
    pub name: &'static str,
    pub description: &'static str,
    pub schema: Value,
    pub work: fn(ToolCall, Terms) -> Boxed<'static, Told<String>>,
}

/// What a command is run with.
pub(super) struct Terms {
    pub has_shell: bool,
    pub limit: Duration,
    pub secrets: Arc<Mutex<Secrets>>,
}

impl Toolbox {
    pub fn add_entry(&mut self, entry: Entry) {
        let name =
            entry.catalog().map_or(entry.name().to_owned(), |it| format!("{it}__{}", entry.name()));
        self.add(&name, Tool::Entry(entry));
    }

    pub fn add_ready(&mut self, tool: ReadyTool) {
        self.add(tool.name, Tool::Ready(tool));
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
            .find(|it| it != REPORT && !self.tools.contains_key(it))
            .expect("numbers do not run out");
        self.tools.insert(name, tool);
    }

    /// The name, the description and the schema of each that the step allows.
    pub fn offered(&self, cx: Context<'_>) -> Vec<Value> {
        let offer = |(name, tool): (&String, &Tool)| {
            let (description, schema) = match tool {
                Tool::Own(own) => {
                    cx.permissions().check_tool(&own.name).ok()?;
                    (own.description.clone(), own.schema.clone())
                }
                Tool::Ready(ready) => {
                    self.check_ready(cx, ready).ok()?;
                    (ready.description.to_owned() + &commands(cx, ready), ready.schema.clone())
                }
                Tool::Entry(entry) => {
                    check(cx, entry).ok()?;
                    (
                        entry.description().to_owned(),
                        plain_schema::of_object(&Canonical::read(&entry.input_schema())).into(),
                    )
                }
            };
            Some(json!({ "name": name, "description": description, "schema": schema }))
        };
        self.tools.iter().filter_map(offer).collect()
    }

    fn check_ready(&self, cx: Context<'_>, ready: &ReadyTool) -> Result<(), Denied> {
        cx.permissions().check_tool(ready.name)?;
        match cx.permissions().bash() {
            _ if ready.name != BASH => Ok(()),
            Bash::AllowList(_) => Ok(()),
            Bash::Unrestricted if self.allows_shell => Ok(()),
            _ => Err(Denied::new(DeniedKind::NotListed, "this run has no shell".to_owned())),
        }
    }

    /// The tool under which a recording has the calls of this name.
    pub fn recorded_as(&self, name: &str) -> Option<ToolInfo> {
        match self.tools.get(name)? {
            Tool::Entry(entry) => entry.tool().map(|it| ToolInfo {
                catalog: it.catalog.clone(),
                secrets: it.secrets.clone(),
                ..local::tool(&it.name, true)
            }),
            Tool::Ready(ready) => Some(local::tool(ready.name, true)),
            Tool::Own(_) => None,
        }
    }

    /// Remembers the secrets in a call that the model asks for, before its turn is saved.
    pub fn learn(&self, client: &Client, cx: Context<'_>, name: &str, arguments: &Value) {
        let entry = self.tools.get(name).and_then(|it| match it {
            Tool::Entry(entry) => Some(entry),
            _ => None,
        });
        let is_marked = |name: &str| {
            Some(client.has_secret_named(name) || entry.is_some_and(|it| it.has_secret(name)))
        };
        let owner = entry.map_or(name, Entry::name);
        let owner: String = owner.chars().filter(|it| !"[]".contains(*it)).take(80).collect();
        lock(&cx.allowance.secrets).add_fields(&owner, ("", arguments), &is_marked);
    }

    /// What the model is told of its call. An error is one that it could do nothing about.
    pub async fn call(
        &self,
        (client, watch): (&Client, &Watch),
        (cx, pending): (Context<'_>, &Arc<Pending>),
        (name, arguments): (&str, &Value),
    ) -> Result<Told<String>, recipe::Error> {
        let mut place = cx.machine.place();
        place.protected.extend(self.protected.iter().cloned());
        let call = ToolCall { arguments: arguments.clone(), place };
        let (entry, mut client, is_ready) = match self.tools.get(name) {
            None => return Ok(Err(denial(format!("there is no tool {name:?}")))),
            Some(Tool::Own(own)) => return Ok(own.call(cx, pending, call).await),
            Some(Tool::Entry(entry)) => match check(cx, entry) {
                Ok(()) => (entry.clone(), client.clone(), false),
                Err(denied) => return Ok(Err(denial(denied))),
            },
            Some(Tool::Ready(ready)) => match self.prepare(client, cx, ready, call) {
                Ok((entry, client)) => (entry, client, true),
                Err(words) => return Ok(Err(words)),
            },
        };
        pending.guard(&mut client, is_ready);
        let run = entry.call(&client, arguments.clone()).hiding_secrets();
        let error = match watch.over(cx.step().id, run).await {
            Ok(Value::String(text)) => return Ok(Ok(text)),
            Ok(value) => return Ok(Ok(value.to_string())),
            Err(error) => error,
        };
        match error.cause() {
            Cause::Denied(denied) if denied.kind() != DeniedKind::NotNoted => {
                Ok(Err(denial(denied)))
            }
            Cause::Call(call) if is_ready && call.kind() == ErrorKind::Refused => {
                Ok(Err(call.message().to_owned()))
            }
            Cause::Call(call)
                if matches!(call.kind(), ErrorKind::NotSent | ErrorKind::Unreachable)
                    || call.status() == Some(401) =>
            {
                Err(error)
            }
            // The model would try again, and nobody knows whether that would write twice.
            Cause::Call(call)
                if matches!(call.kind(), ErrorKind::TimedOut | ErrorKind::Disconnected)
                    && pending.has_journalled_a_write() =>
            {
                Err(error)
            }
            Cause::Denied(_)
            | Cause::Interrupted { .. }
            | Cause::Tier { .. }
            | Cause::NoConsent
            | Cause::NoRoute
            | Cause::NoTransport { .. }
            | Cause::NoServer { .. }
            | Cause::UnknownTool { .. }
            | Cause::Options { .. }
            | Cause::File { .. } => Err(error),
            _ => Ok(Err(format!("Error: {error}"))),
        }
    }

    /// The entry of a ready tool, and a client that answers this call of it.
    fn prepare(
        &self,
        client: &Client,
        cx: Context<'_>,
        ready: &ReadyTool,
        call: ToolCall,
    ) -> Told<(Entry, Client)> {
        /// A command that is past its limit needs a moment to end.
        const MARGIN: Duration = Duration::from_secs(10);
        self.check_ready(cx, ready).map_err(denial)?;
        check_call(cx, (ready.name, &ready.schema), &call)?;
        let terms = Terms {
            has_shell: cx.permissions().bash() == Bash::Unrestricted,
            limit: client.model_timeout,
            secrets: Arc::clone(&cx.allowance.secrets),
        };
        let (timeout, work) = (terms.limit.saturating_add(MARGIN), ready.work);
        let answer = async move {
            work(call, terms).await.map(Value::from).map_err(transport::Error::refused)
        };
        let tool = local::tool(ready.name, READERS.contains(&ready.name));
        Ok((local::entry(tool), local::client(client, answer).timeout(timeout)))
    }
}

pub(super) fn denial(reason: impl Display) -> String {
    format!("Denied: {reason}")
}

/// What the description of a ready `bash` says of the step's allow-list.
fn commands(cx: Context<'_>, ready: &ReadyTool) -> String {
    match cx.permissions().bash() {
        Bash::AllowList(rules) if ready.name == BASH => {
            let rules: Vec<_> = rules.iter().map(|it| it.join(" ")).collect();
            let rules = rules.join("`, `");
            format!(" There is no shell: give one plain command that starts with one of `{rules}`.")
        }
        _ => String::new(),
    }
}

/// Holds the arguments to their schema, and a command to the step's rules.
fn check_call(cx: Context<'_>, (name, schema): (&str, &Value), call: &ToolCall) -> Told<()> {
    if let Some(error) = Validator::new(schema).errors(&call.arguments).first() {
        return Err(format!("Error: the arguments are wrong: {error}"));
    }
    match name {
        BASH => cx.permissions().check_command(call.text("command")).map_err(denial),
        _ => Ok(()),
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
    pub(super) place: Workdir,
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

    async fn call(&self, cx: Context<'_>, pending: &Pending, call: ToolCall) -> Told<String> {
        cx.permissions().check_tool(&self.name).map_err(denial)?;
        check_call(cx, (&self.name, &self.schema), &call)?;
        pending.spend().map_err(denial)?;
        if !READERS.contains(&&*self.name) {
            pending.writing(&self.name).map_err(denial)?;
        }
        let answer = (self.work)(call).await.map_err(|error| format!("Error: {error}"));
        let (Ok(text) | Err(text)) = &answer;
        cx.allowance.learn_text(&self.name, text);
        answer
    }
}
