//! Turns a server's answer, or what rmcp says of its absence, into a reply or an error of ours.

use rmcp::ServiceError;
use rmcp::model::{ErrorCode, ErrorData, ServerResult};
use rmcp::service::ClientInitializeError;
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;
use serde_json::{Map, Value};

use super::{blocks, inbox};
use crate::json::Json;
use crate::transport::{Call, Error, ErrorKind, Reply, body, endpoint};

pub(super) type HttpError = StreamableHttpError<reqwest::Error>;

/// The codes by which JSON-RPC and MCP say that a request is wrong, so that no retry would help.
const REFUSALS: [ErrorCode; 8] = [
    ErrorCode::PARSE_ERROR,
    ErrorCode::INVALID_REQUEST,
    ErrorCode::METHOD_NOT_FOUND,
    ErrorCode::INVALID_PARAMS,
    ErrorCode::HEADER_MISMATCH,
    ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY,
    ErrorCode::UNSUPPORTED_PROTOCOL_VERSION,
    // The user must first visit a URL.
    ErrorCode(-32042),
];

pub(super) fn invalid(message: &str) -> Error {
    Error::new(ErrorKind::InvalidResponse, message)
}

/// The `result` of an answer as a tree, and as a reply with its text, status and headers.
pub(super) type Answered = (Map<String, Value>, Reply);

pub(super) fn result(answer: ServerResult) -> Result<Answered, Error> {
    let (message, mut reply) = inbox::open(answer)?;
    reply.json = message.get("result").unwrap_or_default();
    if let Some(error) = message.get("error").filter(|error| !error.is_null()) {
        return Err(reported(&error, reply));
    }
    match reply.json.to_value() {
        Value::Object(result) => Ok((result, reply)),
        _ => Err(invalid("it has no result").under_status(reply.status)),
    }
}

/// The error that a server reports in JSON-RPC's form.
pub(super) fn reported(error: &Json, head: Reply) -> Error {
    match serde_json::from_value(error.to_value()) {
        Ok(typed) => protocol_error(&typed, error.get("data"), head),
        Err(_) => invalid("its `error` is not JSON-RPC's").under_status(head.status),
    }
}

/// Paths start at the structured content, else at the text, else at the blocks.
pub(super) fn reply((mut result, mut reply): Answered, call: Call<'_>) -> Result<Reply, Error> {
    let mut part = |key| result.remove(key).filter(|part| !part.is_null());
    if let Some(kind) = part("resultType").filter(|kind| kind != "complete") {
        return Err(invalid(&format!(
            "its `resultType` is {kind}, and only a complete result is read"
        )));
    } else if part("task").is_some() {
        return Err(invalid(
            "the server started a task, which its list of tools does not announce",
        ));
    }
    reply.meta = part("_meta").map(Box::new);
    let content = part("content");
    let has_content = content.is_some();
    reply.content = match content {
        Some(Value::Array(blocks)) => blocks,
        Some(_) => return Err(invalid("its `content` is not an array")),
        None => Vec::new(),
    };
    let (structured, is_error) =
        (part("structuredContent").and(reply.json.get("structuredContent")), part("isError"));
    let texts = reply.content.iter().filter(|block| block["type"] == "text");
    let texts: Vec<_> = texts.filter_map(|block| block["text"].as_str()).collect();
    let text = || (!texts.is_empty()).then(|| texts.join("\n"));
    match is_error {
        None | Some(Value::Bool(false)) => {}
        Some(Value::Bool(true)) => {
            let message = text().or_else(|| structured.as_ref().map(Json::to_string));
            reply.json = structured.unwrap_or_default();
            return Err(Error::refused(message.unwrap_or_default()).with_reply(reply));
        }
        Some(_) => return Err(invalid("its `isError` is neither `true` nor `false`")),
    }
    let is_all_text = structured.is_none() && has_content && texts.len() == reply.content.len();
    let whole = match structured.ok_or_else(text) {
        Ok(json) => json,
        Err(Some(text)) => body::value(text, false, &call.tool.returns)?,
        Err(None) if !reply.content.is_empty() => Value::from(reply.content.clone()).into(),
        Err(None) if result.is_empty() => Value::Null.into(),
        Err(None) => {
            return Err(invalid("its result has neither `content` nor `structuredContent`"));
        }
    };
    let elements = is_all_text.then(|| blocks::as_array(&texts, &whole, call)).flatten();
    reply.json = elements.unwrap_or(whole);
    Ok(reply)
}

/// The error for an HTTP status, with what a JSON-RPC error in its body adds. The status decides its kind.
pub(super) fn http_failure(mut error: Error) -> Error {
    let inner = error.data().and_then(|body| serde_json::from_value(body["error"].clone()).ok());
    if let Some((inner, head)) = inner.zip(error.reply()) {
        let inner = protocol_error(&inner, head.json.pointer("/error/data"), head.clone());
        (error.message, error.code, error.reply) = (inner.message, inner.code, inner.reply);
    }
    let scope = error.www_authenticate().filter(|it| it.contains("insufficient_scope"));
    let scope = scope.map(|it| it.split_once("scope=\"").and_then(|(_, it)| it.split('"').next()));
    let advice = match (error.status(), scope) {
        (Some(401), _) => {
            "log in with `agentbind login --mcp-url URL`, or send a credential that it takes"
                .to_owned()
        }
        (Some(403), Some(scope)) => format!(
            "log in for more with `agentbind login --mcp-url URL --scope '{}'`",
            scope.unwrap_or("SCOPE")
        ),
        _ => return error,
    };
    error.message += &format!("{}{advice}", if error.message.is_empty() { "" } else { "; " });
    error
}

pub(super) fn failure(error: ServiceError) -> Error {
    match error {
        ServiceError::McpError(error) => rpc_failure(&error),
        ServiceError::TransportSend(error) => transport_error(&error),
        ServiceError::TransportClosed => {
            Error::new(ErrorKind::Disconnected, "the server closed it before it answered")
        }
        ServiceError::Cancelled { .. } => Error::new(ErrorKind::Disconnected, error.to_string()),
        _ => Error::new(ErrorKind::InvalidResponse, error.to_string()),
    }
}

pub(super) fn handshake_failure(error: ClientInitializeError, refusal: Option<&Error>) -> Error {
    let error = match error {
        ClientInitializeError::TransportError { error, .. } => transport_error(&error),
        ClientInitializeError::JsonRpcError(error) => rpc_failure(&error),
        ClientInitializeError::ConnectionClosed(_) => Error::new(ErrorKind::Disconnected, ""),
        error => Error::new(ErrorKind::InvalidResponse, error.to_string()),
    };
    let error =
        refusal.filter(|_| error.kind() == ErrorKind::Disconnected).cloned().unwrap_or(error);
    // No tool has been called yet, whatever went wrong.
    match error.kind() {
        ErrorKind::Disconnected => {
            Error::new(ErrorKind::Unreachable, "it closed the connection during the MCP handshake")
        }
        _ if error.may_have_taken_effect() => {
            let message = format!("in the MCP handshake, {error}");
            let mut unreachable = Error::new(ErrorKind::Unreachable, message);
            unreachable.code = error.code;
            unreachable
        }
        _ => error,
    }
}

fn rpc_failure(error: &ErrorData) -> Error {
    inbox::own_failure(error).unwrap_or_else(|| {
        protocol_error(error, error.data.as_ref().map(Json::from), Reply::new(Value::Null))
    })
}

fn protocol_error(error: &ErrorData, data: Option<Json>, mut head: Reply) -> Error {
    let kind = if REFUSALS.contains(&error.code) { ErrorKind::Refused } else { ErrorKind::Server };
    head.json = data.clone().unwrap_or_default();
    let data = data
        .filter(|it| !it.is_null())
        .map(|data| format!(", with data {data}"))
        .unwrap_or_default();
    let message = format!("{} (MCP error {}{data})", error.message, error.code.0);
    let mut ours = Error::new(kind, message).with_reply(head);
    ours.code = Some(error.code.0.into());
    ours
}

fn transport_error(error: &DynamicTransportError) -> Error {
    let Some(http) = error.error.downcast_ref::<HttpError>() else {
        return Error::new(ErrorKind::Disconnected, error.error.to_string());
    };
    match http {
        HttpError::Io(error) => match error.get_ref().and_then(|it| it.downcast_ref::<Error>()) {
            Some(ours) => ours.clone(),
            None => Error::new(ErrorKind::Disconnected, error.to_string()),
        },
        HttpError::HttpStatus(error) => {
            endpoint::status_error(error.status, error.retry_after.as_deref(), "")
        }
        HttpError::Client(error) => endpoint::failure(error),
        HttpError::AuthRequired(_) => http_failure(Error::http(401, "")),
        HttpError::InsufficientScope(_) => Error::http(403, "the credentials do not allow this"),
        HttpError::SessionExpired => Error::http(404, "the session has expired"),
        HttpError::UnexpectedServerResponse(_)
        | HttpError::UnexpectedContentType(_)
        | HttpError::Deserialize(_) => Error::new(ErrorKind::InvalidResponse, http.to_string()),
        _ => Error::new(ErrorKind::Disconnected, http.to_string()),
    }
}
