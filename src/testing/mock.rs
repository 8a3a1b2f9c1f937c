//! A transport whose answers are written in Rust.

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::Value;

use crate::exact::{self, Exact};
use crate::json::Json;
use crate::lock::lock;
use crate::tool::{Returns, Tool, ToolInfo};
use crate::transport::stream::Batch;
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
    arguments: Json,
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

type Respond = Box<dyn FnMut(&ToolInfo, &Value) -> Result<Response, Error> + Send>;

enum Response {
    Whole(Reply),
    Stream(Box<dyn Iterator<Item = Result<Value, Error>> + Send>),
}

struct Answer {
    /// `None` matches the tool in any catalog.
    catalog: Option<String>,
    tool: String,
    /// Whether it is for the tool's stream. `None` matches any call of it.
    is_stream: Option<bool>,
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
            let output = respond(typed(tool, arguments)?)?;
            let reply = Reply::new(exact::to_value(&output));
            Ok(Response::Whole(
                Output::status_of(&output).into_iter().fold(reply, Reply::with_status),
            ))
        };
        self.add_typed(tool.info(), Box::new(respond))
    }

    /// Answers a tool's `STREAM` item by item. The first error breaks the stream off, and each item
    /// is made only when it is asked for, so there need be no last one.
    pub fn on_stream<Args, Item, Items>(
        self,
        stream: &Tool<Args, Vec<Item>>,
        mut respond: impl FnMut(Args) -> Items + Send + 'static,
    ) -> Self
    where
        Args: Exact + 'static,
        Item: Exact + 'static,
        Items: IntoIterator<Item = Result<Item, Error>, IntoIter: Send + 'static>,
    {
        let respond = move |tool: &ToolInfo, arguments: &Value| {
            let items = respond(typed(tool, arguments)?)
                .into_iter()
                .map(|item| Ok(exact::to_value(&item?)));
            Ok(Response::Stream(Box::new(items)))
        };
        self.add_typed(stream.info(), Box::new(respond))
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
        let respond: Respond =
            Box::new(move |_, arguments| respond(arguments).map(Response::Whole));
        lock(&self.answers).push(Answer {
            catalog: None,
            tool: tool.into(),
            is_stream: None,
            respond,
        });
        self
    }

    /// The tool's name and the arguments of every call so far, in order.
    pub fn calls(&self) -> Vec<(&str, Value)> {
        lock(&self.calls)
            .iter()
            .map(|it| (self.names.lend(&it.tool), it.arguments.to_value()))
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

    fn add_typed(self, info: &ToolInfo, respond: Respond) -> Self {
        let (catalog, tool, is_stream) =
            (info.catalog.clone(), info.name.clone(), Some(is_stream(info)));
        lock(&self.answers).push(Answer { catalog, tool, is_stream, respond });
        self
    }

    fn respond(&self, tool: &ToolInfo, arguments: &Value) -> Result<Response, Error> {
        let mut answers = lock(&self.answers);
        let answer = answers.iter_mut().rfind(|answer| {
            answer.tool == tool.name
                && (answer.catalog.is_none() || answer.catalog == tool.catalog)
                && answer.is_stream.is_none_or(|it| it == is_stream(tool))
        });
        match answer {
            Some(answer) => (answer.respond)(tool, arguments),
            None => {
                let message = format!("the mock has no answer for `{}`", tool.name);
                Err(Error::new(ErrorKind::NotSent, message))
            }
        }
    }
}

fn typed<Args: Exact>(tool: &ToolInfo, arguments: &Value) -> Result<Args, Error> {
    exact::from_value(&tool.declared(arguments.clone()))
        .map_err(|it| Error::refused(it.to_string()))
}

fn is_stream(tool: &ToolInfo) -> bool {
    matches!(tool.returns, Returns::Stream(_))
}

impl Transport for Mock {
    fn server(&self) -> Server {
        Server::offline()
    }

    async fn call(&self, call: Call<'_>) -> Result<Reply, Error> {
        let tool = call.tool;
        // A reader is read as a server would read it, so that the answer can see its bytes.
        for file in call.arguments.files() {
            file.spool().await.map_err(|error| call.transfer.meter.fail(&error))?;
        }
        let arguments = call.arguments.to_value();
        lock(&self.calls).push(Recorded {
            catalog: tool.catalog.clone(),
            tool: tool.name.clone(),
            arguments: call.arguments.clone(),
            declared: tool.declared(arguments.clone()),
        });
        match self.respond(tool, &arguments)? {
            Response::Whole(reply) => Ok(reply),
            Response::Stream(items) => {
                call.send_items(Batch::default()).await?;
                for item in items {
                    call.send_item(item?).await?;
                }
                Ok(call.items.array().into())
            }
        }
    }
}

impl fmt::Debug for Mock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mock").field("calls", &lock(&self.calls).len()).finish_non_exhaustive()
    }
}
