//! Reads all pages of `tools/list`, with each tool as the server wrote it.

use std::collections::{BTreeMap, HashSet};
use std::time::Instant;

use rmcp::model::{
    ClientRequest, ErrorCode, ListToolsRequest, PaginatedRequestParams, ServerResult,
};
use rmcp::{Peer, RoleClient};
use serde_json::Value;

use super::inbox::names_headers;
use super::outcome::{self, invalid};
use crate::transport::{Error, ErrorKind};

/// What a server said of its tools.
pub(super) struct Listing {
    /// `None` if it cannot list them.
    pub tools: Option<BTreeMap<String, Manner>>,
    pub at: Instant,
}

/// What a call must know of its tool.
#[derive(Clone, Copy, Default)]
pub(super) struct Manner {
    pub needs_task: bool,
    pub read_only_hint: Option<bool>,
    /// Its `x-mcp-header` marks are wrong, so MCP forbids a call over HTTP.
    pub has_wrong_headers: bool,
}

impl Listing {
    pub fn of(tools: Option<Vec<(Value, Manner)>>) -> Self {
        let named = |(tool, manner): (Value, _)| Some((tool["name"].as_str()?.to_owned(), manner));
        Self {
            tools: tools.map(|it| it.into_iter().filter_map(named).collect()),
            at: Instant::now(),
        }
    }

    pub fn manner(&self, tool: &str) -> Manner {
        self.tools.as_ref().and_then(|tools| tools.get(tool).copied()).unwrap_or_default()
    }

    pub fn lacks(&self, tool: &str) -> bool {
        self.tools.as_ref().is_some_and(|tools| !tools.contains_key(tool))
    }
}

/// An empty cursor is a cursor. But some servers write it for none, and then refuse it or start over.
pub(super) async fn tools(peer: &Peer<RoleClient>) -> Result<Vec<(Value, Manner)>, Error> {
    let (mut tools, mut cursors, mut cursor) = (Vec::new(), HashSet::new(), None);
    let mut names = HashSet::new();
    loop {
        let may_be_past_the_end = cursor.as_deref() == Some("");
        let (listed, next) = match page(peer, cursor).await {
            Err(error) if may_be_past_the_end && refuses_the_cursor(&error) => return Ok(tools),
            page => page?,
        };
        let known = names.len();
        names.extend(listed.iter().map(|(tool, _)| tool["name"].clone()));
        let is_new_cursor = next.as_ref().is_some_and(|next| cursors.insert(next.clone()));
        if may_be_past_the_end && names.len() == known && !is_new_cursor {
            return Ok(tools);
        }
        tools.extend(listed);
        cursor = match next {
            Some(next) if is_new_cursor || next.is_empty() && names.len() > known => Some(next),
            Some(_) => return Err(invalid("it repeats a cursor, so its pages have no end")),
            None => return Ok(tools),
        };
    }
}

fn refuses_the_cursor(error: &Error) -> bool {
    error.kind() == ErrorKind::Refused && error.code() == Some(ErrorCode::INVALID_PARAMS.0.into())
}

/// The tools of one page, and the cursor of the next.
async fn page(
    peer: &Peer<RoleClient>,
    cursor: Option<String>,
) -> Result<(Vec<(Value, Manner)>, Option<String>), Error> {
    let page = ListToolsRequest::with_param(PaginatedRequestParams::default().with_cursor(cursor));
    let answer = peer.send_request(ClientRequest::ListToolsRequest(page)).await;
    let answer = answer.map_err(outcome::failure)?;
    // rmcp takes out each tool whose marks for headers are wrong.
    let sound: HashSet<_> = match &answer {
        ServerResult::ListToolsResult(list) => {
            list.tools.iter().map(|tool| Value::from(&*tool.name)).collect()
        }
        _ => HashSet::new(),
    };
    let (mut result, _) = outcome::result(answer)?;
    let Some(Value::Array(listed)) = result.remove("tools") else {
        return Err(invalid("its result has no array `tools`"));
    };
    let tools = listed.into_iter().map(|tool| {
        let manner = Manner {
            needs_task: tool["execution"]["taskSupport"] == "required",
            read_only_hint: tool["annotations"]["readOnlyHint"].as_bool(),
            has_wrong_headers: names_headers(&tool) && !sound.contains(&tool["name"]),
        };
        (tool, manner)
    });
    match result.remove("nextCursor") {
        Some(Value::String(next)) => Ok((tools.collect(), Some(next))),
        None | Some(Value::Null) => Ok((tools.collect(), None)),
        Some(_) => Err(invalid("its `nextCursor` is not a string")),
    }
}
