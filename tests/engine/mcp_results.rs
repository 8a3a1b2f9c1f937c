//! What real MCP servers do that a plain reading of the protocol gets wrong.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use agentbind::__private::list_tools;
use agentbind::Client;
use agentbind::recipe::Cause;
use agentbind::tool::Returns;
use agentbind::transport::{ErrorKind, Mcp};
use serde_json::{Value, json};

use crate::describe::*;
use crate::http::{Reply, Request, Server};

fn client(server: &Server) -> Client {
    Client::new(Mcp::http(&server.url).unwrap())
}

fn error(status: u16, id: &Value, code: i64) -> Reply {
    let body = json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": "no" } });
    Reply::text(status, body.to_string()).header("Content-Type", "application/json")
}

#[tokio::test]
async fn a_write_that_fails_inside_its_tool_is_sent_again_only_on_request() {
    let answers: [fn(&Request) -> Reply; 3] = [
        |request| request.mcp_result(json!({ "content": [], "isError": true })),
        |request| error(200, &request.body["id"], -32602),
        |request| error(400, &request.body["id"], -32602),
    ];
    for answer in answers {
        let server = Server::mcp(answer);
        let (client, state) = (client(&server), tempfile::NamedTempFile::new().unwrap());
        let pay = || call(&client, write("pay"), Value::Null).state_file(state.path());
        let failure = pay().await.unwrap_err();
        assert!(matches!(failure.cause(), Cause::Call(it) if it.may_have_taken_effect()));
        assert!(matches!(pay().await.unwrap_err().cause(), Cause::UnknownOutcome));
        assert_eq!(server.tool_calls().len(), 1);
        assert_eq!(kind(&pay().repeat("pay").await.unwrap_err()), ErrorKind::Refused);
        call(&client, read("look"), Value::Null).await.unwrap_err();
        assert_eq!(server.tool_calls().len(), 3, "a read is still not retried");
    }
}

#[tokio::test]
async fn an_empty_cursor_is_followed_and_ends_a_list_that_starts_over() {
    /// The tool of the page at a cursor, and the next cursor. `None` refuses the cursor.
    type Pages = fn(Option<&str>) -> Option<(&'static str, Option<&'static str>)>;
    let cases: [(Pages, &[&str]); 4] = [
        (|at| Some(if at.is_none() { ("a", Some("")) } else { ("b", None) }), &["a", "b"]),
        (|_| Some(("a", Some(""))), &["a"]),
        (|at| Some(if at == Some("2") { ("b", Some("")) } else { ("a", Some("2")) }), &["a", "b"]),
        (|at| at.is_none().then_some(("a", Some(""))), &["a"]),
    ];
    for (pages, expected) in cases {
        let server = Server::mcp_with_list(move |request| {
            match pages(request.body["params"]["cursor"].as_str()) {
                Some((name, next)) => {
                    request.mcp_result(json!({ "tools": [{ "name": name }], "nextCursor": next }))
                }
                None => error(200, &request.body["id"], -32602),
            }
        });
        let tools = list_tools(&Mcp::http(&server.url).unwrap()).await.unwrap();
        assert_eq!(
            tools.iter().map(|it| it["name"].as_str().unwrap()).collect::<Vec<_>>(),
            expected
        );
    }
}

#[tokio::test]
async fn text_blocks_are_the_elements_of_a_declared_array() {
    let server = Server::mcp(|request| {
        let texts = request.body["params"]["arguments"]["texts"].as_array().unwrap().iter();
        let blocks: Vec<_> = texts.map(|it| json!({ "type": "text", "text": it })).collect();
        request.mcp_result(json!({ "content": blocks }))
    });
    let client = client(&server);
    let of = |kind| json!({ "type": "array", "items": { "type": kind } });
    for (schema, texts, expected) in [
        (of("object"), &[][..], Some(json!([]))),
        (of("object"), &["{\"n\":1}"], Some(json!([{ "n": 1 }]))),
        (of("object"), &["{}", "{\"n\":1}"], Some(json!([{}, { "n": 1 }]))),
        (of("object"), &["[{},", "{}]"], Some(json!([{}, {}]))),
        (of("object"), &["{}", "and 9 more"], None),
        (of("integer"), &["1", "2"], Some(json!([1, 2]))),
        (of("string"), &["1.10", "b\nc"], Some(json!(["1.10", "b\nc"]))),
        (of("string"), &["[\"a\"]"], Some(json!(["a"]))),
        (of("string"), &["[\"a\", \"b"], None),
        (json!({ "type": "array" }), &["Nothing was found."], None),
        (json!({ "type": ["array", "null"] }), &[], Some(Value::Null)),
        (json!({ "type": "object" }), &["{}"], Some(json!({}))),
    ] {
        let step = returning(read("a"), schema).tool(|it| it.returns = Returns::Json);
        assert_eq!(
            call(&client, step, json!({ "texts": texts })).await.ok(),
            expected,
            "{texts:?}"
        );
    }
}

#[tokio::test]
async fn a_400_replaces_the_session_only_if_that_is_stale() {
    let starts = Arc::new(AtomicUsize::new(0));
    let current = starts.clone();
    let server = Server::start(move |request| {
        let session = current.load(Ordering::Relaxed).to_string();
        match request.body["method"].as_str() {
            Some("initialize") => {
                request.mcp_preamble().unwrap().header("Mcp-Session-Id", &session)
            }
            Some(_) if request.headers["mcp-session-id"] != session => {
                error(400, &Value::Null, -32000)
            }
            _ if request.body["params"]["name"] == "wrong" => error(400, &Value::Null, -32000),
            _ => request
                .mcp_preamble()
                .unwrap_or_else(|| request.mcp_structured(json!({ "in": session }))),
        }
    });
    let client = client(&server);
    let failure = call(&client, write("wrong"), Value::Null).await.unwrap_err();
    assert_says(&failure, "(HTTP 400): no");
    assert_eq!(server.tool_calls().len(), 1);
    starts.fetch_add(1, Ordering::Relaxed);
    assert_eq!(call(&client, write("pay"), Value::Null).await.unwrap()["in"], "1");
    assert_eq!(server.methods().iter().filter(|it| *it == "initialize").count(), 2);
}

#[tokio::test]
async fn every_digit_goes_from_a_result_to_the_next_call_also_through_a_state_file() {
    for result in [
        r#"{"structuredContent":{"n":99999999999999.99}}"#,
        r#"{"content":[{"type":"text","text":"{\"n\":99999999999999.99}"}]}"#,
    ] {
        let mut refusals = 1;
        let server = Server::mcp(move |request| {
            if request.body["params"]["name"] == "b" && std::mem::take(&mut refusals) > 0 {
                return error(200, &request.body["id"], -32601);
            }
            let body =
                format!(r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#, request.body["id"]);
            Reply::text(200, body).header("Content-Type", "application/json")
        });
        let (client, state) = (client(&server), tempfile::NamedTempFile::new().unwrap());
        let recipe = recipe([read("a"), write("b").maps("v", "a.n")]);
        let start = || run(&client, recipe, Value::Null).state_file(state.path()).with_replies();
        start().await.unwrap_err();
        assert_eq!(start().await.unwrap().1["a"].json().as_str(), r#"{"n":99999999999999.99}"#);
        let sent = String::from_utf8(server.requests().pop().unwrap().bytes).unwrap();
        assert!(sent.contains(r#""arguments":{"v":99999999999999.99}"#), "{sent}");
        assert_eq!(server.tool_calls().len(), 3);
    }
}
