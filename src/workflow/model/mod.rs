//! `ModelHandler`, which runs any step with a language model.

mod briefing;
mod conversation;
mod error;
mod files;
mod progress;
#[cfg(feature = "mcp")]
mod shell;
mod tools;
mod transcript;

use std::fmt::{self, Display};
use std::path::Path;
use std::str::FromStr;
use std::sync::Mutex;

use serde_json::Value;

pub use self::error::ModelError;
pub use self::progress::Progress;
use self::progress::Watch;
pub use self::tools::ToolCall;
use self::tools::{OwnTool, Toolbox};
use super::store::resolved;
use super::{AnyHandler, Context, Outcome, Report, Review, Verdict};
use crate::lock::lock;
use crate::{Client, Entry};

type Reviewer = dyn Fn(Review<'_>) -> Verdict + Send + Sync;

/// Runs steps with the client's model: the prompt, the tools that the step allows, and its report.
///
/// It has no tools but those that you give it, and so no shell. Give it to
/// [`Run::drive`](super::Run::drive), or call [`work`](Self::work) from a handler of your own
/// for the steps that you do not write yourself.
///
/// Once the run has been [saved](super::Run::save) or loaded, each turn and each call is journalled in
/// its file. A step that was cut short then goes on where it was, and makes no call again.
#[must_use]
pub struct ModelHandler {
    client: Client,
    toolbox: Toolbox,
    reviewer: Option<Box<Reviewer>>,
    max_turns: u32,
    watch: Watch,
}

impl ModelHandler {
    /// A handler whose model and tools are reached through this client, which needs
    /// [consent](Client::allow_byo_key).
    pub fn new(client: Client) -> Self {
        let mut toolbox = Toolbox::default();
        toolbox.protected.extend(client.recorder.iter().map(|it| resolved(it.path())));
        Self { client, toolbox, reviewer: None, max_turns: 100, watch: Watch::default() }
    }

    /// Adds the tools `read`, `ls`, `grep`, `find`, `write` and `edit`, for the steps that list them.
    /// They reach only what [`Context::check_path`] allows, and change nothing inside a `.git`.
    pub fn file_tools(mut self) -> Self {
        files::tools().into_iter().for_each(|tool| self.toolbox.add_ready(tool));
        self
    }

    /// Adds the tool `bash`, for the steps that have an allow-list. It runs one allowed command in the
    /// step's folder, with no shell and no secret in its environment, for as long as a model may
    /// [take](Client::timeout). It needs the feature `mcp`, and a Tokio runtime.
    ///
    /// A step whose mode is `unrestricted` gets the tool only after [`allow_shell`](Self::allow_shell).
    #[cfg(feature = "mcp")]
    pub fn command_tool(mut self) -> Self {
        self.toolbox.add_ready(shell::tool());
        self
    }

    /// Lets the [command tool](Self::command_tool) give a real shell to each step whose mode is
    /// `unrestricted`. The model can then do all that this program can.
    #[cfg(feature = "mcp")]
    pub fn allow_shell(mut self) -> Self {
        self.toolbox.allows_shell = true;
        self
    }

    /// Keeps a file from the file tools and from [`ToolCall::check_path`], as the run's own file and
    /// the client's recording are.
    pub fn protect(mut self, file: impl AsRef<Path>) -> Self {
        self.toolbox.protected.push(resolved(file.as_ref()));
        self
    }

    /// Calls `observer` with the id of the step, for each turn, call and denial.
    pub fn observe(mut self, observer: impl FnMut(&str, Progress<'_>) + Send + 'static) -> Self {
        let observer = Mutex::new(observer);
        self.watch.observer = Some(Box::new(move |step, it| lock(&observer)(step, it)));
        self
    }

    /// Fails the step with [`Cause::Interrupted`](crate::Cause::Interrupted) when `signal` is ready.
    /// Nothing more is sent. A write in flight has five seconds to finish, and a tool of your own
    /// as long as it takes.
    pub fn stop_on(mut self, signal: impl Future<Output = ()> + Send + 'static) -> Self {
        self.watch.signal = Mutex::new(Some(Box::pin(signal)));
        self
    }

    /// Adds tools or recipes of the generated `registry`. A step is offered those that it allows.
    pub fn tools<'a>(mut self, entries: impl IntoIterator<Item = &'a Entry>) -> Self {
        entries.into_iter().for_each(|entry| self.toolbox.add_entry(entry.clone()));
        self
    }

    /// Adds a tool of your own, for the steps that list `name` under `tools`. Its arguments are held to
    /// `schema`, and its text or its error goes to the model.
    ///
    /// One that is named `bash` runs only if its argument `command` is one that the step allows.
    pub fn tool<F, E>(
        mut self,
        name: impl Into<String>,
        description: impl Into<String>,
        schema: Value,
        run: impl Fn(ToolCall) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<String, E>> + Send + 'static,
        E: Display,
    {
        self.toolbox.add_own(OwnTool::new(name.into(), description.into(), schema, run));
        self
    }

    /// Decides at each gate. Without it the run waits there for [`Run::decide`](super::Run::decide).
    pub fn on_review(self, decide: impl Fn(Review<'_>) -> Verdict + Send + Sync + 'static) -> Self {
        Self { reviewer: Some(Box::new(decide)), ..self }
    }

    /// How often the model is called in one visit of a step, before that fails. The default is 100.
    pub fn max_turns(self, turns: u32) -> Self {
        Self { max_turns: turns, ..self }
    }

    /// Has the model do the step, and gives a report that the run accepts. `O` is [`Outcome`], or the
    /// step's own.
    ///
    /// # Errors
    ///
    /// If a call of the model fails, a tool is not set up, the model gives no report that the run
    /// accepts, a write in the run's file is in doubt or outdated, or `O` lacks its outcome.
    pub async fn work<O: FromStr, D: Send>(
        &self,
        cx: Context<'_, D>,
    ) -> Result<Report<O>, ModelError> {
        cx.allowance.learn_credentials(&self.client);
        let report = conversation::run(
            &self.client,
            (&self.toolbox, &self.watch),
            cx.without_data(),
            self.max_turns,
        )
        .await?;
        let outcome = report
            .outcome
            .as_str()
            .parse()
            .map_err(|_| ModelError::OtherStep { outcome: report.outcome })?;
        Ok(report.map(|_| outcome))
    }
}

impl<S: Send, D: Send> AnyHandler<S, D> for ModelHandler {
    type Error = ModelError;

    async fn step(&mut self, _: S, cx: Context<'_, D>) -> Result<Report<Outcome>, ModelError> {
        self.work(cx).await
    }

    async fn gate(&mut self, _: S, review: Review<'_>) -> Result<Verdict, ModelError> {
        Ok(self.reviewer.as_ref().map_or(Verdict::Defer, |decide| decide(review)))
    }
}

impl fmt::Debug for ModelHandler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ModelHandler").field("client", &self.client).finish_non_exhaustive()
    }
}
