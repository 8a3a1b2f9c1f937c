//! Calls that this process answers itself. They go through the client, so that a recording has them,
//! and a replay needs nothing of the machine on which it was made.

use std::future::ready;
use std::sync::Mutex;

use agentbind_core::plan::{Plan, ToolInfo};
use serde_json::Value;

use crate::hooks::{Hooks, Recipe};
use crate::lock::lock;
use crate::recipe::entry::About;
use crate::transport::{self, Boxed, Call, Reply, Server, Transport};
use crate::{Client, Entry, Error};

/// What a recording has as their catalog.
const CATALOG: &str = "agentbind";

pub(super) fn tool(name: &str, read_only: bool) -> ToolInfo {
    let (name, catalog) = (name.to_owned(), Some(CATALOG.to_owned()));
    ToolInfo { name, catalog, read_only, ..ToolInfo::default() }
}

pub(super) fn entry(tool: ToolInfo) -> Entry {
    entry_of(Plan::of_tool(tool.into()))
}

/// That of a plan with one step, whose values are not checked.
pub(super) fn entry_of(plan: Plan) -> Entry {
    let hooks = vec![Hooks::default()];
    let (title, description, terms, schemas) = Default::default();
    let about = About { title, description, terms, schemas };
    Entry::loaded(Recipe { plan, hooks, read_outputs: Vec::new() }.into(), about)
}

/// A clone of `client` whose one call gets this answer. In a replay that is never awaited.
pub(super) fn client(
    client: &Client,
    answer: impl Future<Output = Result<Value, transport::Error>> + Send + 'static,
) -> Client {
    client.locally(Once(Mutex::new(Some(Box::pin(answer)))))
}

struct Once(Mutex<Option<Boxed<'static, Result<Value, transport::Error>>>>);

impl Transport for Once {
    async fn call(&self, _: Call<'_>) -> Result<Reply, transport::Error> {
        let answer = lock(&self.0).take();
        answer.ok_or_else(|| transport::Error::refused("it has been made"))?.await.map(Reply::new)
    }

    fn server(&self) -> Server {
        Server::offline()
    }
}

/// Adds a call and its result to the client's recording, if it is making one of a real run.
pub(super) async fn remember(
    of: &Client,
    tool: ToolInfo,
    arguments: Value,
    result: Value,
) -> Result<(), Error> {
    if of.is_recording() && of.replay().is_none() {
        entry(tool).call(&client(of, ready(Ok(result))), arguments).await?;
    }
    Ok(())
}

/// The result that was remembered, if the client replays a recording that has such a call left.
pub(super) async fn recall(
    of: &Client,
    tool: ToolInfo,
    arguments: Value,
) -> Result<Option<Value>, Error> {
    if of.replay().and_then(|it| it.server.backend.has_recorded(&tool)) != Some(true) {
        return Ok(None);
    }
    entry(tool).call(&client(of, ready(Ok(Value::Null))), arguments).await.map(Some)
}

/// What `find` gives on this machine, or in a replay what it gave on that of the recording.
pub(super) async fn fact(
    client: &Client,
    (name, arguments): (&str, Value),
    find: impl FnOnce() -> Value,
) -> Result<Value, Error> {
    if let Some(recorded) = recall(client, tool(name, true), arguments.clone()).await? {
        return Ok(recorded);
    }
    let found = find();
    remember(client, tool(name, true), arguments, found.clone()).await.map(|()| found)
}
