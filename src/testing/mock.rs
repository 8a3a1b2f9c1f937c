//! A transport whose answers are written in Rust.

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::Value;

use crate::exact::{self, Exact};
use crate::lock::lock;
use crate::tool::{Tool, ToolInfo};
use crate::transport::{Call, Error, ErrorKind, Reply, Server, Transport};

/// Answers calls with closures, and remembers them.
///
/// Clones share both, so give one to the client and keep one for your assertions.
///
/// ```
/// use agentbind::exact::json;
/// use agentbind::testing::Mock;
///
/// let mock = Mock::new().on_json("get_quote", |_| Ok(json!({ "price": 12.5 })));
/// let client = agentbind::Client::new(mock.clone());
/// assert!(mock.calls().is_empty());
/// ```
#[derive(Clone, Default)]
#[must_use]
pub struct Mock {
    answers: Arc<Mutex<Vec<Answer>>>,
    calls: Arc<Mutex<Vec<Recorded>>>,
    names: Arc<Names>,
}

struct Recorded {
    catalog: Option<String>,
    tool: String,
    arguments: Value,
    /// Those that the tool's own type has.
    declared: Value,
}

/// A list of the tools' names that only grows, so that they can be lent out while calls go on.
#[derive(Default)]
struct Names(OnceLock<(String, Box<Names>)>);

impl Names {
    fn lend(&self, name: &str) -> &str {
        let mut rest = self;
        loop {
            match rest.0.get_or_init(|| (name.to_owned(), Box::default())) {
                (kept, _) if kept == name => return kept,
                (_, next) => rest = next,
            }
        }
    }
}

type Respond = Box<dyn FnMut(&ToolInfo, &Value) -> Result<Reply, Error> + Send>;

struct Answer {
    /// `None` matches the tool in any catalog.
    catalog: Option<String>,
    tool: String,
    respond: Respond,
}

impl Mock {
    /// A mock that answers nothing yet. A call that it has no answer for fails the run.
    pub fn new() -> Self {
        Self::default()
    }

    /// Answers a generated tool in its own types, in place of any earlier answer.
    pub fn on<Args, Output>(
        self,
        tool: &Tool<Args, Output>,
        mut respond: impl FnMut(Args) -> Result<Output, Error> + Send + 'static,
    ) -> Self
    where
        Args: Exact + 'static,
        Output: Exact + 'static,
    {
        let respond = move |tool: &ToolInfo, arguments: &Value| {
            let arguments = exact::from_value(&tool.declared(arguments.clone()))
                .map_err(|error| Error::refused(error.to_string()))?;
            let output = respond(arguments)?;
            let reply = Reply::new(exact::to_value(&output));
            Ok(Output::status_of(&output).into_iter().fold(reply, Reply::with_status))
        };
        self.add(tool.info().catalog.clone(), tool.info().name.clone(), Box::new(respond))
    }

    /// Answers a tool by name and in JSON: one with no catalog, or with a result that is wrong on
    /// purpose.
    pub fn on_json(
        self,
        tool: impl Into<String>,
        mut respond: impl FnMut(&Value) -> Result<Value, Error> + Send + 'static,
    ) -> Self {
        self.on_reply(tool, move |arguments| respond(arguments).map(Reply::new))
    }

    /// Answers a tool by name with a whole reply, which may have a status, headers and content blocks.
    pub fn on_reply(
        self,
        tool: impl Into<String>,
        mut respond: impl FnMut(&Value) -> Result<Reply, Error> + Send + 'static,
    ) -> Self {
        self.add(None, tool.into(), Box::new(move |_, arguments| respond(arguments)))
    }

    /// The tool's name and the arguments of every call so far, in order.
    pub fn calls(&self) -> Vec<(&str, Value)> {
        lock(&self.calls)
            .iter()
            .map(|it| (self.names.lend(&it.tool), it.arguments.clone()))
            .collect()
    }

    /// The arguments of every call of one tool so far, in order.
    pub fn calls_of<Args, Output>(&self, tool: &Tool<Args, Output>) -> Vec<Args>
    where
        Args: Exact + 'static,
        Output: Exact + 'static,
    {
        let ToolInfo { catalog, name, .. } = tool.info();
        let calls = lock(&self.calls);
        let calls = calls.iter().filter(|it| it.catalog == *catalog && it.tool == *name);
        calls.filter_map(|it| exact::from_value(&it.declared).ok()).collect()
    }

    fn add(self, catalog: Option<String>, tool: String, respond: Respond) -> Self {
        lock(&self.answers).push(Answer { catalog, tool, respond });
        self
    }
}

impl Transport for Mock {
    fn server(&self) -> Server {
        Server::offline()
    }

    async fn call(&self, call: Call<'_>) -> Result<Reply, Error> {
        let tool = call.tool;
        let arguments = call.arguments.to_value();
        lock(&self.calls).push(Recorded {
            catalog: tool.catalog.clone(),
            tool: tool.name.clone(),
            arguments: arguments.clone(),
            declared: tool.declared(arguments.clone()),
        });
        let mut answers = lock(&self.answers);
        let answer = answers.iter_mut().rfind(|answer| {
            answer.tool == tool.name && (answer.catalog.is_none() || answer.catalog == tool.catalog)
        });
        match answer {
            Some(answer) => (answer.respond)(tool, &arguments),
            None => {
                let message = format!("the mock has no answer for `{}`", tool.name);
                Err(Error::new(ErrorKind::NotSent, message))
            }
        }
    }
}

impl fmt::Debug for Mock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mock").field("calls", &lock(&self.calls).len()).finish_non_exhaustive()
    }
}
