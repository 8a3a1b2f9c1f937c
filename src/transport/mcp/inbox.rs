//! Matches a server's messages to requests, and passes them through rmcp without loss.
//!
//! rmcp passes over a message that it cannot parse, so its call would wait for the time-out. It also
//! drops what its types lack, such as a new kind of content block. So each answer after the handshake
//! goes through it unread, and an answer that cannot be read reaches it as an error.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use agentbind_core::exact::rounded;
use rmcp::model::{
    CallToolResult, ClientJsonRpcMessage, ClientNotification, ClientRequest, ErrorData, JsonObject,
    ListToolsResult, MetaObject, RequestId, ServerJsonRpcMessage, ServerResult, Tool,
};
use serde_json::{Value, json};

use super::envelope::Envelope;
use crate::json::Json;
use crate::lock::lock;
use crate::transport::record;
use crate::transport::{Error, ErrorKind, Reply, body};

/// The key, in the data of a JSON-RPC error, of an error of our own.
const OURS: &str = "agentbind/failure";

/// The key, among the arguments that rmcp is given, of their own text.
const ARGUMENTS: &str = "agentbind/arguments";

/// The requests of a session that await an answer, by the text of their ids. Clones share them.
#[derive(Clone, Default)]
pub(super) struct Inbox(Arc<Mutex<HashMap<String, Awaited>>>);

struct Awaited {
    id: RequestId,
    carrier: Option<Carrier>,
    /// The status and headers of the HTTP response that carries the answer.
    head: Option<Reply>,
}

/// The type of rmcp in which an answer travels unread.
#[derive(Clone, Copy)]
enum Carrier {
    Call,
    /// rmcp learns from it which arguments are to be repeated in HTTP headers.
    List,
}

impl Inbox {
    /// Notes a message that is about to be sent.
    pub fn sending(&self, message: &ClientJsonRpcMessage) {
        match message {
            ClientJsonRpcMessage::Request(request) => {
                let carrier = match request.request {
                    ClientRequest::CallToolRequest(_) | ClientRequest::CustomRequest(_) => {
                        Some(Carrier::Call)
                    }
                    ClientRequest::ListToolsRequest(_) => Some(Carrier::List),
                    _ => None,
                };
                let awaited = Awaited { id: request.id.clone(), carrier, head: None };
                lock(&self.0).insert(request.id.to_string(), awaited);
            }
            ClientJsonRpcMessage::Notification(notification) => {
                if let ClientNotification::CancelledNotification(it) = &notification.notification {
                    it.params.request_id.iter().for_each(|id| self.forget(id));
                }
            }
            _ => {}
        }
    }

    pub fn set_head(&self, id: &RequestId, head: Reply) {
        if let Some(awaited) = lock(&self.0).get_mut(&id.to_string()) {
            awaited.head = Some(head);
        }
    }

    pub fn forget(&self, id: &RequestId) {
        lock(&self.0).remove(&id.to_string());
    }

    /// What rmcp is to get for a message that came on a channel which all requests share.
    pub fn receive(
        &self,
        envelope: &Envelope,
        text: Result<String, Error>,
    ) -> Vec<ServerJsonRpcMessage> {
        if !envelope.is_response() {
            return text.and_then(typed).into_iter().collect();
        }
        let mut awaited = lock(&self.0);
        let answered = match &envelope.id {
            Some(id) => Vec::from_iter(awaited.remove(id)),
            None => {
                let reason = || invalid("a reply has no id that says which call it is for");
                let error = text.clone().and_then(body::parse).err().unwrap_or_else(reason);
                let error = with_text(error, text.as_deref().unwrap_or_default());
                return awaited.drain().map(|(_, it)| failure(it.id, &error)).collect();
            }
        };
        answered.into_iter().next().map(|it| it.answer(text)).into_iter().collect()
    }

    /// What rmcp is to get for what can only be the answer to this request.
    pub fn answer(&self, id: &RequestId, text: Result<String, Error>) -> ServerJsonRpcMessage {
        let unknown = || Awaited { id: id.clone(), carrier: None, head: None };
        lock(&self.0).remove(&id.to_string()).unwrap_or_else(unknown).answer(text)
    }
}

impl Awaited {
    fn answer(self, text: Result<String, Error>) -> ServerJsonRpcMessage {
        let status = self.head.as_ref().and_then(Reply::status);
        let answer = match (text, self.carrier) {
            (Ok(text), Some(carrier)) => {
                let result = carrier.carry(text, self.head.unwrap_or(Reply::new(Value::Null)));
                Ok(ServerJsonRpcMessage::response(result, self.id.clone()))
            }
            (text, _) => text.and_then(typed),
        };
        answer.unwrap_or_else(|error| failure(self.id, &error.under_status(status)))
    }
}

impl Carrier {
    fn carry(self, text: String, head: Reply) -> ServerResult {
        let mut carried = as_tree(Ok(&head));
        carried["message"] = text.as_str().into();
        match self {
            Self::Call => {
                let mut result = CallToolResult::success(Vec::new());
                result.structured_content = Some(carried);
                ServerResult::CallToolResult(result)
            }
            Self::List => {
                let mut result = ListToolsResult::with_all_items(tools_with_headers(text));
                result.meta = serde_json::from_value(carried).ok().map(MetaObject);
                ServerResult::ListToolsResult(result)
            }
        }
    }
}

const HEADER_MARK: &str = "\"x-mcp-header\"";

/// Whether the input schema of a listed tool may mark an argument for a header.
pub(super) fn names_headers(tool: &Value) -> bool {
    tool["inputSchema"].to_string().contains(HEADER_MARK)
}

fn tools_with_headers(list: String) -> Vec<Tool> {
    let message = parse(list).unwrap_or_default().to_value();
    let tools = message["result"]["tools"].as_array().into_iter().flatten();
    let typed = |tool: &Value| {
        let schema = tool["inputSchema"].as_object()?.clone();
        Some(Tool::new(tool["name"].as_str()?.to_owned(), "", schema))
    };
    tools.filter(|tool| names_headers(tool)).filter_map(typed).collect()
}

/// The message that was carried through rmcp, and the status and headers that came with it.
pub(super) fn open(result: ServerResult) -> Result<(Json, Reply), Error> {
    let mut carried = match result {
        ServerResult::CallToolResult(result) => result.structured_content.unwrap_or_default(),
        ServerResult::ListToolsResult(result) => result.meta.unwrap_or_default().0.into(),
        _ => Value::Null,
    };
    let message = carried.get_mut("message").map(Value::take);
    match (Json::from(carried).fields().as_ref().and_then(record::reply), message) {
        (Some(head), Some(Value::String(text))) => {
            Ok((parse(text).map_err(|error| error.under_status(head.status))?, head))
        }
        _ => Err(invalid("it answers no call that was made")),
    }
}

/// The error that [`failure`] put in a JSON-RPC error.
pub(super) fn own_failure(error: &ErrorData) -> Option<Error> {
    record::error(&Json::from(error.data.as_ref()?.get(OURS)?).fields()?)
}

fn failure(id: RequestId, error: &Error) -> ServerJsonRpcMessage {
    let ours = as_tree(Err(error));
    ServerJsonRpcMessage::error(
        ErrorData::internal_error("", Some(json!({ OURS: ours }))),
        Some(id),
    )
}

fn as_tree(outcome: Result<&Reply, &Error>) -> Value {
    let mut record = Default::default();
    record::add_outcome(&mut record, outcome);
    Json::object(record).to_value()
}

/// The arguments as rmcp takes them. Those that a tree would round also go through it as text.
pub(super) fn carry_arguments(arguments: &Json) -> Option<JsonObject> {
    let Value::Object(mut tree) = arguments.to_value() else { return None };
    if arguments.first_rounded().is_some() || tree.contains_key(ARGUMENTS) {
        tree.insert(ARGUMENTS.to_owned(), arguments.as_str().into());
    }
    Some(tree)
}

/// The text of a message that is to be sent, with the arguments that were carried as text.
pub(super) fn outgoing(message: &ClientJsonRpcMessage) -> serde_json::Result<String> {
    let text = serde_json::to_string(message)?;
    let exact = || {
        let message = Json::parse_nested(&text)?;
        let carried = message.pointer("/params/arguments")?.get(ARGUMENTS)?;
        Some(
            message
                .with(&["params", "arguments"], Json::parse_nested(&carried.text()?)?)
                .to_string(),
        )
    };
    Ok(text.contains(ARGUMENTS).then(exact).flatten().unwrap_or(text))
}

fn typed(text: String) -> Result<ServerJsonRpcMessage, Error> {
    // rmcp's untagged enums can read a number only in its shortest spelling.
    let message = rounded(&parse(text)?.to_value())
        .and_then(|it| serde_json::from_value(it.into_owned()).ok());
    message.ok_or_else(|| invalid("it is not a message of MCP"))
}

fn parse(text: String) -> Result<Json, Error> {
    match text.trim_start_matches('\u{feff}').trim_start() {
        message if !message.starts_with('{') => {
            Err(with_text(invalid("it is not a JSON object"), &text))
        }
        message if message.len() == text.len() => body::parse(text),
        message => body::parse(message.to_owned()),
    }
}

fn with_text(mut error: Error, text: &str) -> Error {
    error.message += &format!(": {}", text.trim());
    error
}

fn invalid(message: &str) -> Error {
    Error::new(ErrorKind::InvalidResponse, message)
}
