//! What happens around a call over MCP: the handshake, the list of tools, input and tasks.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use agentbind::Client;
use agentbind::recipe::Cause;
use agentbind::transport::{Answer, ErrorKind, Mcp};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::describe::*;
use crate::http::{Reply, Request, Server};

type Log = Arc<Mutex<Vec<Value>>>;

/// A server on a stream. For each message, `answer` gives those to send. One with neither a
/// `method` nor an `id` answers that message.
fn on_stream(mut answer: impl FnMut(&Value) -> Vec<Value> + Send + 'static) -> (Mcp, Log) {
    let (ours, theirs) = tokio::io::duplex(1 << 16);
    let log = Log::default();
    let seen = log.clone();
    tokio::spawn(async move {
        let (read, mut write) = tokio::io::split(theirs);
        let mut lines = BufReader::new(read).lines();
        while let Ok(Some(line)) = lines.next_line().await {
            let message: Value = serde_json::from_str(&line).unwrap();
            seen.lock().unwrap().push(message.clone());
            for mut reply in answer(&message) {
                reply["jsonrpc"] = "2.0".into();
                if reply.get("method").or(reply.get("id")).is_none() {
                    reply["id"] = message["id"].clone();
                }
                let _ = write.write_all(format!("{reply}\n").as_bytes()).await;
            }
        }
    });
    (Mcp::stream(ours), log)
}

fn result(result: Value) -> Vec<Value> {
    vec![json!({ "result": result })]
}

fn no_method() -> Vec<Value> {
    vec![json!({ "error": { "code": -32601, "message": "no such method" } })]
}

fn text(text: &str) -> Value {
    json!({ "content": [{ "type": "text", "text": text }] })
}

fn list(names: &[&str]) -> Value {
    json!({ "tools": names.iter().map(|name| json!({ "name": name })).collect::<Vec<_>>() })
}

fn modern(mut answer: impl FnMut(&Value) -> Value + Send + 'static) -> (Mcp, Log) {
    on_stream(move |message| match message["method"].as_str().unwrap() {
        "initialize" | "tools/list" => no_method(),
        "server/discover" => result(json!({
            "resultType": "complete", "supportedVersions": ["2026-07-28"], "capabilities": { "tools": {} },
            "ttlMs": 0, "cacheScope": "private",
        })),
        _ => result(answer(message)),
    })
}

fn form() -> Value {
    let fields =
        json!({ "branch": { "type": "string" }, "force": { "type": "boolean", "default": false } });
    let schema = json!({ "type": "object", "properties": fields, "required": ["branch"] });
    json!({ "method": "elicitation/create", "params": { "message": "Where to?", "requestedSchema": schema } })
}

fn methods(log: &Log) -> Vec<String> {
    log.lock().unwrap().iter().filter_map(|it| Some(it["method"].as_str()?.to_owned())).collect()
}

#[tokio::test]
async fn initialize_names_a_revision_that_has_it_and_a_newer_server_is_asked_in_its_own_way() {
    let (server, log) = modern(|_| text("hello"));
    assert_eq!(call(&Client::new(server), read("a"), Value::Null).await.unwrap(), "hello");
    assert_eq!(methods(&log), ["initialize", "server/discover", "tools/list", "tools/call"]);
    let log = log.lock().unwrap();
    assert_eq!(log[0]["params"]["protocolVersion"], "2025-11-25");
    assert_eq!(log[3]["params"]["_meta"]["io.modelcontextprotocol/protocolVersion"], "2026-07-28");
}

#[tokio::test]
async fn the_error_of_a_handshake_is_that_of_the_revision_which_the_server_speaks() {
    for (older, newer, words) in [
        ((400, "no such tenant"), (400, "not initialized"), "no such tenant"),
        ((400, "a header is missing"), (401, ""), "`agentbind login --mcp-url URL`"),
    ] {
        let server = Server::start(move |request| {
            let (status, body) = if request.body["method"] == "initialize" { older } else { newer };
            Reply::text(status, body)
        });
        let client = Client::new(Mcp::http(&server.url).unwrap());
        assert_says(&call(&client, read("a"), Value::Null).await.unwrap_err(), words);
    }
}

#[tokio::test]
async fn an_endpoint_of_the_old_transport_is_named_whether_or_not_it_takes_a_post() {
    for takes_post in [false, true] {
        let server =
            Server::start(move |request| match takes_post || request.line.starts_with("GET") {
                true => Reply::text(200, "event: endpoint\ndata: /messages\n\n")
                    .header("Content-Type", "text/event-stream"),
                false => Reply::text(405, ""),
            });
        let client = Client::new(Mcp::http(&server.url).unwrap());
        assert_says(&call(&client, read("a"), Value::Null).await.unwrap_err(), "HTTP+SSE");
    }
}

#[tokio::test]
async fn a_tool_that_the_server_lacks_stops_the_run_before_any_write() {
    let server = Server::mcp_with_list(|request| match request.body["params"]["cursor"].as_str() {
        _ if request.body["method"] == "tools/call" => request.mcp_structured(json!({})),
        None => request.mcp_result(json!({ "tools": [{ "name": "save" }], "nextCursor": "2" })),
        Some(_) => request.mcp_result(list(&["load"])),
    });
    let client = Client::new(Mcp::http(&server.url).unwrap());
    let wrong = recipe([write("save"), read("find").after("save")]);
    let error = run(&client, wrong, Value::Null).await.unwrap_err();
    assert!(matches!(error.cause(), Cause::UnknownTool { tool, .. } if tool == "find"));
    assert_says(&error, "no tool `find`, so nothing was sent; it lists `load`, `save`");
    assert!(server.tool_calls().is_empty());

    for _ in 0..3 {
        run(&client, recipe([write("save"), read("load")]), Value::Null).await.unwrap();
    }
    assert_eq!(
        server.methods().iter().filter(|it| *it == "tools/list").count(),
        2,
        "two pages, once"
    );
    let trusting = Client::new(Mcp::http(&server.url).unwrap().assume_tools());
    run(&trusting, wrong, Value::Null).await.unwrap();
}

#[tokio::test]
async fn a_server_that_cannot_list_its_tools_is_used_all_the_same() {
    let faults: [fn(&Request) -> Reply; 5] = [
        |request| request.mcp_error(-32603, "broken"),
        |request| request.mcp_result(json!({ "tools": [], "nextCursor": "again" })),
        |_| Reply::text(403, ""),
        |_| Reply::Drop,
        |_| Reply::Stall,
    ];
    for fault in faults {
        let server =
            Server::mcp_with_list(move |request| match request.body["method"] == "tools/list" {
                true => fault(request),
                false => request.mcp_result(text("fine")),
            });
        let client = Client::new(Mcp::http(&server.url).unwrap()).timeout(Duration::from_secs(3));
        assert_eq!(call(&client, write("a"), Value::Null).await.unwrap(), "fine");
    }
}

#[tokio::test]
async fn the_list_is_read_again_when_the_server_says_that_it_has_changed() {
    let mut names = vec!["enable"];
    let (server, _) = on_stream(move |message| match message["method"].as_str().unwrap() {
        "initialize" => vec![Request::mcp_greeting(message)],
        "tools/list" => result(list(&names)),
        "tools/call" => {
            names.push("extra");
            vec![
                json!({ "method": "notifications/tools/list_changed" }),
                json!({ "result": text("ok") }),
            ]
        }
        _ => Vec::new(),
    });
    let client = Client::new(server);
    call(&client, read("extra"), Value::Null).await.unwrap_err();
    for tool in ["enable", "enable", "extra"] {
        call(&client, read(tool), Value::Null).await.unwrap();
    }
}

/// It asks in the middle of a call, and succeeds with whatever it is told.
fn asking() -> Mcp {
    let mut pending = Value::Null;
    let server = on_stream(move |message| match message["method"].as_str() {
        Some("initialize") => vec![Request::mcp_greeting(message)],
        Some("tools/list") => no_method(),
        Some("tools/call") => {
            pending = message["id"].clone();
            let mut question = form();
            question["id"] = "q".into();
            vec![question]
        }
        Some(_) => Vec::new(),
        None => vec![
            json!({ "id": pending, "result": { "structuredContent": { "told": message["result"] } } }),
        ],
    });
    server.0
}

fn asking_by_result() -> Mcp {
    let server = modern(|message| match message["params"]["requestState"].as_str() {
        Some("kept") => {
            json!({ "structuredContent": { "told": message["params"]["inputResponses"]["q"] } })
        }
        _ => {
            json!({ "resultType": "input_required", "requestState": "kept", "inputRequests": { "q": form() } })
        }
    });
    server.0
}

#[tokio::test]
async fn a_question_goes_to_the_callback_or_fails_the_call_in_either_revision() {
    for server in [asking, asking_by_result] {
        let error = call(&Client::new(server()), read("a"), Value::Null).await.unwrap_err();
        assert_eq!(kind(&error), ErrorKind::NeedsInput);
        assert_says(&error, "it asks for `branch`, `force`: \"Where to?\"");

        let told = async |answer: Answer| {
            let server = server().on_input(move |question| {
                assert_eq!((question.message(), question.url()), ("Where to?", None));
                std::future::ready(answer.clone())
            });
            call(&Client::new(server), read("a"), Value::Null).await.map(|it| it["told"].clone())
        };
        assert_eq!(
            told(Answer::Accept(json!({ "branch": "main" }))).await.unwrap(),
            json!({ "action": "accept", "content": { "branch": "main", "force": false } })
        );
        assert_eq!(told(Answer::Decline).await.unwrap(), json!({ "action": "decline" }));
        assert_says(&told(Answer::Accept(json!({}))).await.unwrap_err(), "`branch` has neither");
    }
}

#[tokio::test]
async fn a_server_that_never_stops_asking_is_given_up() {
    let (server, log) =
        modern(|_| json!({ "resultType": "input_required", "inputRequests": { "q": form() } }));
    let client = Client::new(server.on_input(async |_| Answer::Decline));
    assert_says(&call(&client, read("a"), Value::Null).await.unwrap_err(), "after 10 rounds");
    assert_eq!(methods(&log).iter().filter(|it| *it == "tools/call").count(), 11);
}

#[tokio::test]
async fn a_task_that_is_lost_is_never_taken_for_a_call_without_effect() {
    let (server, log) = on_stream(|message| match message["method"].as_str().unwrap() {
        "initialize" => vec![Request::mcp_greeting(message)],
        "tools/list" => result(
            json!({ "tools": [{ "name": "a", "execution": { "taskSupport": "required" } }] }),
        ),
        "tools/call" => result(json!({ "task": { "taskId": "t", "status": "working" } })),
        "notifications/initialized" => Vec::new(),
        _ => vec![json!({ "error": { "code": -32602, "message": "no such task" } })],
    });
    let client = Client::new(server);
    let error = call(&client, write("a"), Value::Null).await.unwrap_err();
    assert!(kind(&error).may_have_taken_effect());
    client.close().await;
    assert_eq!(methods(&log)[3..], ["tools/call", "tasks/result", "tasks/cancel"]);
}
