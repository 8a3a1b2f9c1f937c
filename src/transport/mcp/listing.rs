//! Reads all pages of `tools/list`, with each tool as the server wrote it.

use std::collections::HashSet;

use rmcp::model::{ClientRequest, ListToolsRequest, PaginatedRequestParams, ServerResult};
use rmcp::{Peer, RoleClient};
use serde_json::Value;

use super::outcome;
use crate::transport::{Error, ErrorKind};

pub(super) async fn tools(peer: &Peer<RoleClient>) -> Result<Vec<Value>, Error> {
    let invalid = |message: &str| Error::new(ErrorKind::InvalidResponse, message);
    let (mut tools, mut cursors, mut cursor) = (Vec::new(), HashSet::new(), None);
    loop {
        let page =
            ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
        let answer = peer.send_request(ClientRequest::ListToolsRequest(page)).await;
        let ServerResult::CallToolResult(carried) = answer.map_err(outcome::failure)? else {
            return Err(invalid("it answers no request that was made"));
        };
        let (mut result, _) = outcome::result(carried)?;
        let Some(Value::Array(listed)) = result.remove("tools") else {
            return Err(invalid("its result has no array `tools`"));
        };
        tools.extend(listed);
        cursor = match result.remove("nextCursor") {
            Some(Value::String(next)) if next.is_empty() => return Ok(tools),
            Some(Value::String(next)) if cursors.insert(next.clone()) => Some(next),
            Some(Value::String(_)) => {
                return Err(invalid("it repeats a cursor, so its pages have no end"));
            }
            None | Some(Value::Null) => return Ok(tools),
            Some(_) => return Err(invalid("its `nextCursor` is not a string")),
        };
    }
}
