//! Turns what rmcp returns into a value or an error of ours.

use rmcp::ServiceError;
use rmcp::model::{CallToolResult, ErrorCode, ErrorData};
use rmcp::service::ClientInitializeError;
use rmcp::transport::DynamicTransportError;
use serde_json::{Value, json};

use super::http::{HttpError, LIMIT_KEY};
use crate::transport::{Error, ErrorKind, endpoint};

/// Where paths start: the structured content, else the text as JSON, else the text.
pub(super) fn value(mut result: CallToolResult) -> Result<Value, Error> {
    let structured = result.structured_content.take().filter(|value| !value.is_null());
    let text = || {
        let blocks = result.content.iter().filter_map(|block| Some(&*block.as_text()?.text));
        Some(blocks.collect::<Vec<_>>()).filter(|it| !it.is_empty()).map(|it| it.join("\n"))
    };
    if result.is_error == Some(true) {
        let message = text().or_else(|| structured.map(|value| value.to_string()));
        return Err(Error::refused(message.unwrap_or_default()));
    }
    match structured.ok_or_else(text) {
        Ok(value) => Ok(value),
        Err(Some(text)) => endpoint::json_or_text(text),
        Err(None) if result.content.is_empty() => Ok(Value::Null),
        // Only pictures, sounds or links, which would otherwise be lost.
        Err(None) => Ok(json!(result.content)),
    }
}

pub(super) fn failure(error: ServiceError) -> Error {
    match error {
        ServiceError::McpError(error) => protocol_error(&error),
        ServiceError::TransportSend(error) => transport_error(&error),
        ServiceError::ResponseTooLarge { max_line_length } => Error::too_large(max_line_length),
        ServiceError::TransportClosed => {
            Error::new(ErrorKind::Disconnected, "the server closed it before it answered")
        }
        ServiceError::Cancelled { .. } => Error::new(ErrorKind::Disconnected, error.to_string()),
        _ => Error::new(ErrorKind::InvalidResponse, error.to_string()),
    }
}

pub(super) fn handshake_failure(error: ClientInitializeError) -> Error {
    let error = match error {
        ClientInitializeError::TransportError { error, .. } => transport_error(&error),
        ClientInitializeError::JsonRpcError(error) => protocol_error(&error),
        ClientInitializeError::ResponseTooLarge { max_line_length } => {
            Error::too_large(max_line_length)
        }
        ClientInitializeError::ConnectionClosed(_) => Error::new(ErrorKind::Disconnected, ""),
        error => Error::new(ErrorKind::InvalidResponse, error.to_string()),
    };
    // No tool has been called yet, whatever went wrong.
    match error.kind() {
        ErrorKind::Disconnected => {
            Error::new(ErrorKind::Unreachable, "it closed the connection during the MCP handshake")
        }
        kind if kind.may_have_taken_effect() => {
            Error::new(ErrorKind::Unreachable, format!("in the MCP handshake, {error}"))
        }
        _ => error,
    }
}

fn protocol_error(error: &ErrorData) -> Error {
    if let Some(limit) = error.data.as_ref().and_then(|data| data[LIMIT_KEY].as_u64()) {
        return Error::too_large(limit as usize);
    }
    let is_internal = error.code == ErrorCode::INTERNAL_ERROR;
    let kind = if is_internal { ErrorKind::Server } else { ErrorKind::Refused };
    Error::new(kind, format!("{} (MCP error {})", error.message, error.code.0))
}

fn transport_error(error: &DynamicTransportError) -> Error {
    let Some(http) = error.error.downcast_ref::<HttpError>() else {
        return Error::new(ErrorKind::Disconnected, error.error.to_string());
    };
    match http {
        HttpError::HttpStatus(error) => {
            endpoint::status_error(error.status, error.retry_after.as_deref(), "")
        }
        HttpError::Client(error) => endpoint::failure(error),
        HttpError::ResponseBodyTooLarge { max_size } => Error::too_large(*max_size),
        HttpError::AuthRequired(_) => Error::http(401, "it needs other credentials"),
        HttpError::InsufficientScope(_) => Error::http(403, "the credentials do not allow this"),
        HttpError::SessionExpired => Error::http(404, "the session has expired"),
        HttpError::ReservedHeaderConflict(_) => endpoint::not_sent(http.to_string()),
        HttpError::UnexpectedServerResponse(text) => match status_in(text) {
            Some((status, body)) => Error::http(status, body),
            None => Error::new(ErrorKind::InvalidResponse, &**text),
        },
        HttpError::UnexpectedContentType(_) | HttpError::Deserialize(_) => {
            Error::new(ErrorKind::InvalidResponse, http.to_string())
        }
        _ => Error::new(ErrorKind::Disconnected, http.to_string()),
    }
}

/// rmcp gives most 4xx responses only as the text `HTTP 401 Unauthorized: body`.
fn status_in(text: &str) -> Option<(u16, &str)> {
    let status = text.strip_prefix("HTTP ")?.get(..3)?.parse().ok()?;
    Some((status, text.split_once(": ").map_or("", |(_, body)| body)))
}
