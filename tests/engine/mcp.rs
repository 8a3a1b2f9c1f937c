//! The MCP transport over streamable HTTP, against servers on loopback.

use std::time::Duration;

use agentbind::Client;
use agentbind::transport::{ErrorKind, Mcp, Rest};
use serde_json::{Value, json};

use crate::describe::*;
use crate::http::{Reply, Request, Server};

fn mcp(server: &Server) -> Mcp {
    Mcp::http(&server.url).unwrap().header("X-Api-Key", "invented-key").unwrap()
}

fn events(request: &Request, result: Value) -> Reply {
    let body = format!("data: {}\n\n", request.mcp_message(result));
    Reply::text(200, body).header("Content-Type", "text/event-stream")
}

#[tokio::test]
async fn paths_start_at_structured_content_else_at_json_text_else_at_text() {
    let server =
        Server::mcp(|request| events(request, request.body["params"]["arguments"].clone()));
    let client = Client::new(mcp(&server));
    let text = |text| json!({ "type": "text", "text": text });
    let image = json!({ "type": "image", "data": "AA==", "mimeType": "image/png" });
    for (result, expected) in [
        (json!({ "content": [text("[1]")], "structuredContent": { "n": 2 } }), json!({ "n": 2 })),
        (json!({ "content": [text("[1]")] }), json!([1])),
        (json!({ "content": [text("one"), image, text("two")] }), json!("one\ntwo")),
        (json!({ "content": [image] }), json!([image])),
        (json!({ "content": [] }), Value::Null),
    ] {
        assert_eq!(call(&client, read("a"), result).await.unwrap(), expected);
    }
    let failed = json!({ "content": [text("no such row")], "isError": true });
    assert_says(
        &call(&client, read("a"), failed).await.unwrap_err(),
        "refused the call: no such row",
    );

    let requests = server.requests();
    assert_eq!(requests.iter().filter(|it| it.body["method"] == "initialize").count(), 1);
    assert!(requests.iter().all(|it| it.headers["x-api-key"] == "invented-key"));
}

#[tokio::test]
async fn one_recipe_mixes_rest_and_mcp() {
    let over_rest = Server::start(|_| Reply::json(json!({ "rows": [{ "s": "A" }, { "s": "B" }] })));
    let over_mcp = Server::mcp(|request| request.mcp_structured(json!({ "best": ["B", "A"] })));
    let recipe = recipe([
        rest("screen", "GET /screen"),
        write("rate").maps("symbols", "screen.rows[*].s"),
        rest("quote", "GET /quote").maps("symbols", "rate.best"),
    ]);
    let client = Client::new(mcp(&over_mcp)).transport(Rest::new(&over_rest.url).unwrap());
    run(&client, recipe, Value::Null).await.unwrap();
    assert_eq!(over_rest.lines(), ["GET /screen", "GET /quote?symbols=B%2CA"]);
    assert_eq!(over_mcp.tool_calls()[0]["arguments"], json!({ "symbols": ["A", "B"] }));
}

#[tokio::test]
async fn each_fault_has_its_kind_and_leaves_the_transport_usable() {
    let server = Server::mcp(|request| {
        let error = |code| json!({ "jsonrpc": "2.0", "id": request.body["id"], "error": { "code": code, "message": "no" } });
        match request.body["params"]["name"].as_str().unwrap() {
            "busy" => Reply::text(429, "").header("Retry-After", "7"),
            "broken" => Reply::text(500, ""),
            "locked" => Reply::text(401, "bad key"),
            "unknown" => Reply::json(error(-32602)),
            "internal" => Reply::json(error(-32603)),
            "drop" => Reply::Drop,
            "stall" => Reply::Stall,
            "big" => request.mcp_structured(json!({ "text": "x".repeat(2000) })),
            "endless" => Reply::Endless("text/event-stream"),
            _ => request.mcp_structured(json!({})),
        }
    });
    let client = Client::new(mcp(&server)).retries(0).max_response_bytes(1000);
    for (tool, expected, words) in [
        ("busy", ErrorKind::RateLimited, "pause of 7s"),
        ("broken", ErrorKind::Server, "HTTP 500"),
        ("locked", ErrorKind::Refused, "(HTTP 401): bad key"),
        ("unknown", ErrorKind::Refused, "-32602"),
        ("internal", ErrorKind::Server, "-32603"),
        ("drop", ErrorKind::Disconnected, "lost"),
        ("big", ErrorKind::TooLarge, "1000 bytes"),
        ("endless", ErrorKind::TooLarge, "1000 bytes"),
    ] {
        let error = call(&client, read(tool), Value::Null).await.unwrap_err();
        assert_eq!(kind(&error), expected, "{error}");
        assert_says(&error, words);
        call(&client, read("fine"), Value::Null).await.unwrap();
    }
    assert_eq!(server.tool_calls().len(), 16, "rmcp itself repeats nothing");

    let hasty = client.clone().timeout(Duration::from_millis(100));
    assert_eq!(
        kind(&call(&hasty, read("stall"), Value::Null).await.unwrap_err()),
        ErrorKind::TimedOut
    );
    call(&client, read("fine"), Value::Null).await.unwrap();
}

#[tokio::test]
async fn a_rate_limit_on_the_handshake_is_waited_for() {
    let mut is_busy = true;
    let server = Server::start(move |request| match std::mem::take(&mut is_busy) {
        true => Reply::text(429, "").header("Retry-After", "0"),
        false => {
            request.mcp_preamble().unwrap_or_else(|| request.mcp_structured(json!({ "n": 1 })))
        }
    });
    assert_eq!(call(&Client::new(mcp(&server)), write("a"), Value::Null).await.unwrap()["n"], 1);
}

#[tokio::test]
async fn a_key_in_the_query_survives_a_redirect_within_the_origin() {
    let server = Server::start(|request| match request.line.as_str() {
        "POST /new?api_key=k1" => {
            request.mcp_preamble().unwrap_or_else(|| request.mcp_structured(json!({ "n": 1 })))
        }
        "POST /old?api_key=k1" => Reply::text(307, "").header("Location", "/new"),
        _ => Reply::text(405, ""),
    });
    let mcp = agentbind::transport::Mcp::http(format!("{}/old?api_key=k1", server.url)).unwrap();
    assert_eq!(call(&Client::new(mcp), read("a"), Value::Null).await.unwrap(), json!({ "n": 1 }));
}

#[tokio::test]
async fn a_credential_follows_no_redirect_to_another_origin() {
    let elsewhere = Server::mcp(|request| request.mcp_structured(json!({})));
    let away = elsewhere.url.clone();
    let server = Server::start(move |_| Reply::text(307, "").header("Location", &away));
    let error = call(&Client::new(mcp(&server)), read("a"), Value::Null).await.unwrap_err();
    assert_says(&error, "another origin");
    assert!(elsewhere.requests().is_empty());
}
