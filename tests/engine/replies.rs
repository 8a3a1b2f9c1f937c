//! How a reply is read, and that all of it is kept.

use agentbind::Client;
use agentbind::recipe::{Cause, Error};
use agentbind::testing::Replay;
use agentbind::tool::Returns;
use agentbind::transport::{self, ErrorKind, Mcp, Rest};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::describe::*;
use crate::http::{Reply, Request, Server};

const JSON: &str = "application/json";

async fn read_as(returns: Returns, reply: Reply) -> Result<Value, Error> {
    // A second request would find no reply, so nothing here is retried.
    let mut reply = Some(reply);
    let server = Server::start(move |_| reply.take().unwrap());
    let client = Client::new(Rest::new(&server.url).unwrap());
    call(&client, rest("a", "GET /a").tool(|it| it.returns = returns.clone()), Value::Null).await
}

fn typed(media_type: &str, body: impl AsRef<[u8]>) -> Reply {
    Reply::text(200, body).header("Content-Type", media_type)
}

fn failure(error: &Error) -> &transport::Error {
    let Cause::Call(error) = error.cause() else { panic!("no call failed: {error}") };
    error
}

#[tokio::test]
async fn what_is_declared_decides_how_a_body_is_read() {
    let text = Returns::Text("text/plain".to_owned());
    for (returns, media_type, body, expected) in [
        (Returns::Unknown, "text/plain", "1.10", json!("1.10")),
        (Returns::Unknown, "text/plain", "null", json!("null")),
        (Returns::Unknown, "text/plain", " [1]", json!([1])),
        (Returns::Unknown, "text/plain", "[draft] a", json!("[draft] a")),
        (Returns::Unknown, "application/problem+json", "1.10", json!(1.1)),
        (text.clone(), "text/plain", "[1]", json!("[1]")),
        (text.clone(), JSON, "1.10", json!("1.10")),
        (text.clone(), "text/plain", "", json!("")),
        (Returns::Json, "text/plain", "42", json!(42)),
        (Returns::JsonOrText, "text/csv", "[1]", json!("[1]")),
        (Returns::JsonOrText, JSON, "\"a\"", json!("a")),
    ] {
        let value = read_as(returns.clone(), typed(media_type, body)).await.unwrap();
        assert_eq!(value, expected, "{returns:?} {media_type} {body}");
    }
}

#[tokio::test]
async fn text_is_read_in_its_charset() {
    for (media_type, body, expected) in [
        ("text/plain; charset=ISO-8859-1", &b"Jos\xe9"[..], "José"),
        ("text/plain;Charset=\"utf-16le\"", b"J\0\xe9\0", "Jé"),
        ("text/plain; charset=shift_jis", b"\x93\xfa", "日"),
        ("application/json; charset=ISO-8859-1", "\"é\"".as_bytes(), "é"),
        ("application/json; charset=ISO-8859-1", b"\"\xe9\"", "é"),
    ] {
        assert_eq!(read_as(Returns::Unknown, typed(media_type, body)).await.unwrap(), expected);
    }
    for (media_type, words) in
        [("text/plain", "UTF-8 text"), ("text/plain; charset=x", "`x` is not known")]
    {
        assert_says(
            &read_as(Returns::Unknown, typed(media_type, b"\xe9")).await.unwrap_err(),
            words,
        );
    }
}

#[tokio::test]
async fn a_compressed_body_is_read_and_a_broken_one_is_not_retried() {
    let compressed = |name, body: &[u8]| typed(JSON, body).header("Content-Encoding", name);
    // Each is `{"a":1}`.
    let gzip = b"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03\xab\x56\x4a\x54\xb2\x32\xac\x05\x00\xaf\xac\x1b\x56\x07\x00\x00\x00";
    let deflate = b"\x78\x9c\xab\x56\x4a\x54\xb2\x32\xac\x05\x00\x08\x2a\x02\x09";
    for (name, body) in [
        ("gzip", &gzip[..]),
        ("deflate", deflate),
        ("br", b"\x0b\x03\x80\x7b\x22\x61\x22\x3a\x31\x7d\x03"),
    ] {
        assert_eq!(
            read_as(Returns::Json, compressed(name, body)).await.unwrap(),
            json!({ "a": 1 })
        );
    }
    for (name, words) in [("gzip", "its compression is broken"), ("zstd", "compressed as `zstd`")] {
        let error = read_as(Returns::Json, compressed(name, b"\x28\xb5\x2f\xfd and so on")).await;
        assert_says(&error.unwrap_err(), words);
    }
}

#[tokio::test]
async fn a_body_that_cannot_be_read_keeps_its_status_headers_and_text() {
    let reply =
        Reply::text(201, "{\"id\":NaN}").header("Content-Type", JSON).header("Location", "/7");
    let error = read_as(Returns::Json, reply).await.unwrap_err();
    let (error, location) = (failure(&error), failure(&error).reply().unwrap().header("location"));
    assert_eq!((error.status(), location), (Some(201), Some("/7")));
    assert_eq!(error.data(), Some(&json!("{\"id\":NaN}")));
}

#[tokio::test]
async fn half_a_surrogate_pair_becomes_a_replacement_character() {
    let body = r#"["\ud83d","\ude00\uD83D\uDE00","\\ud83d","\ud83d\n"]"#;
    let expected = json!(["\u{fffd}", "\u{fffd}😀", "\\ud83d", "\u{fffd}\n"]);
    for media_type in [JSON, "text/plain"] {
        assert_eq!(read_as(Returns::Unknown, typed(media_type, body)).await.unwrap(), expected);
    }
}

#[tokio::test]
async fn status_headers_and_content_reach_the_caller_a_resume_and_a_replay() {
    let blocks = json!([
        { "type": "text", "text": "1.10" },
        { "type": "image", "data": "AA==", "mimeType": "image/png", "vendor": 1 },
        { "type": "resource", "resource": { "uri": "file:///x", "text": "the file" } },
        { "type": "hologram", "depth": 3 },
    ]);
    let result = json!({ "content": blocks, "_meta": { "cost": 2 } });
    let over_mcp = Server::mcp(move |request| request.mcp_result(result.clone()));
    let over_rest = Server::start(|_| {
        let reply = Reply::text(201, "{}").header("Link", "<a>").header("link", "<b>");
        reply.header("Set-Cookie", "theme=dark").header("Set-Cookie", "lang=en")
    });
    let folder = tempfile::tempdir().unwrap();
    let (state, recording) = (folder.path().join("state.json"), folder.path().join("calls.json"));
    let steps = recipe([write("a"), rest("b", "POST /b")]);
    let client = Client::new(Mcp::http(&over_mcp.url).unwrap());
    let client = client.transport(Rest::new(&over_rest.url).unwrap()).record(&recording);

    let (text, live) =
        run(&client, steps, Value::Null).state_file(&state).with_replies().await.unwrap();
    assert_eq!((text, json!(live["a"].content())), (json!("1.10"), blocks));
    assert_eq!(live["a"].meta(), Some(&json!({ "cost": 2 })));
    assert_eq!((live["b"].status(), live["b"].header("LINK")), (Some(201), Some("<a>, <b>")));
    assert_eq!(json!(live["b"])["headers"]["set-cookie"], json!(["theme=dark", "lang=en"]));

    unfinish(&state);
    let resumed =
        run(&client, steps, Value::Null).state_file(&state).with_replies().await.unwrap().1;
    let replay = Client::new(Replay::open(&recording).unwrap());
    let replayed = run(&replay, steps, Value::Null).with_replies().await.unwrap().1;
    for again in [resumed, replayed] {
        assert_eq!([json!(again[0]), json!(again[1])], [json!(live[0]), json!(live[1])]);
    }
    assert_eq!((over_mcp.tool_calls().len(), over_rest.lines().len()), (1, 1));
}

type Count = Box<dyn Fn() -> usize>;

/// The ways in which an MCP server answers a tool call with the text of `message`, in which `ID`
/// stands for the id. Each comes with a count of its calls.
fn mcp_servers(message: &str) -> Vec<(Mcp, Count)> {
    let over_http = |media_type: &'static str, frame: fn(String) -> String| {
        let message = message.to_owned();
        let server = Server::mcp(move |request| {
            typed(media_type, frame(message.replace("ID", &request.body["id"].to_string())))
        });
        (Mcp::http(&server.url).unwrap(), Box::new(move || server.tool_calls().len()) as Count)
    };
    let (ours, theirs) = tokio::io::duplex(1 << 16);
    let http =
        [over_http(JSON, |it| it), over_http("text/event-stream", |it| format!("data: {it}\n\n"))];
    let (message, (count, counted)) = (message.to_owned(), tokio::sync::watch::channel(0_usize));
    tokio::spawn(async move {
        let (reader, mut writer) = tokio::io::split(theirs);
        let mut lines = BufReader::new(reader).lines();
        while let Ok(Some(line)) = lines.next_line().await {
            let body: Value = serde_json::from_str(&line).unwrap();
            let answer = match body["method"].as_str() {
                Some("initialize") => Request::mcp_greeting(&body).to_string(),
                Some("tools/list") => {
                    let error = json!({ "code": -32601, "message": "no list" });
                    json!({ "jsonrpc": "2.0", "id": body["id"], "error": error }).to_string()
                }
                Some("tools/call") => {
                    count.send_modify(|count| *count += 1);
                    message.replace("ID", &body["id"].to_string())
                }
                _ => continue,
            };
            let noise = "Starting \"up\n{\"level\":\"warn\",\"error\":\"slow\"}";
            writer.write_all(format!("{noise}\n{answer}\r\n").as_bytes()).await.unwrap();
        }
    });
    http.into_iter()
        .chain([(Mcp::stream(ours), Box::new(move || *counted.borrow()) as Count)])
        .collect()
}

#[tokio::test]
async fn an_mcp_reply_that_cannot_be_read_fails_at_once_with_that_cause() {
    let result = |text: &str| format!(r#"{{"result":{text},"jsonrpc":"2.0","id":ID}}"#);
    let structured =
        |text: &str| result(&format!(r#"{{"structuredContent":{{"id":9,"v":{text}}}}}"#));
    for (message, words) in [
        (structured("NaN"), "cannot be read: its JSON is broken"),
        (structured("1e999"), "cannot be read: its JSON is broken"),
        (structured(&("[".repeat(200) + &"]".repeat(200))), "128 levels"),
        (r#"{"jsonrpc":"2.0","result":{"content":[{"te"#.to_owned(), "its JSON is broken"),
        (format!("Ready{}", result("{}")), "it is not a JSON object: Ready"),
        (result(r#"{"content":"a"}"#), "`content` is not an array"),
        (result(r#"{"rows":[]}"#), "neither `content` nor"),
        (r#"{"result":{"content":[{"text":"a line that"#.to_owned(), "its JSON is broken"),
        (r#"{"jsonrpc":"2.0","id":ID}"#.to_owned(), "it has no result"),
        ("{'jsonrpc': '2.0', 'id': ID, 'result': {}}".to_owned(), "its JSON is broken"),
        (result("7"), "it has no result"),
    ] {
        for (server, calls) in mcp_servers(&message) {
            let error = call(&Client::new(server), read("a"), Value::Null).await.unwrap_err();
            // Only the servers that speak HTTP have a status.
            assert_says(&error.to_string().replace(" (HTTP 200)", ""), words);
            assert_eq!(calls(), 1, "{message}");
        }
    }
    for (server, _) in mcp_servers(&result(r#"{"content":[{"type":"text","text":"cut \ud83d"}]}"#))
    {
        assert_eq!(
            call(&Client::new(server), read("a"), Value::Null).await.unwrap(),
            "cut \u{fffd}"
        );
    }
}

#[tokio::test]
async fn a_write_is_refused_only_if_the_protocol_says_that_it_had_no_effect() {
    for (status, code, is_refused) in [
        (200, -32601, true),
        (400, -32000, true),
        (200, -32000, false),
        (200, -32001, false),
        (200, 7, false),
        (504, -32000, false),
        (500, -32602, false),
    ] {
        let server = Server::mcp(move |request| {
            let error = json!({ "code": code, "message": "no", "data": { "why": "late" } });
            let body = json!({ "jsonrpc": "2.0", "id": request.body["id"], "error": error });
            Reply::text(status, body.to_string()).header("Content-Type", JSON)
        });
        let client =
            Client::new(Mcp::http(&server.url).unwrap()).max_retry_wait(Default::default());
        let state = tempfile::NamedTempFile::new().unwrap();
        let pay = || call(&client, write("pay"), Value::Null).state_file(state.path());
        let error = pay().await.unwrap_err();
        assert_eq!(kind(&error) == ErrorKind::Refused, is_refused, "{status} {code}");
        assert_eq!(failure(&error).code(), Some(code));
        assert_eq!(failure(&error).data(), Some(&json!({ "why": "late" })));
        assert_says(&error, "\"why\":\"late\"");

        let is_stopped = matches!(pay().await.unwrap_err().cause(), Cause::UnknownOutcome);
        call(&client, read("look"), Value::Null).await.unwrap_err();
        let expected = if is_refused { (false, 2 + 1) } else { (true, 1 + 4) };
        assert_eq!((is_stopped, server.tool_calls().len()), expected, "{status} {code}");
    }
}

#[tokio::test]
async fn an_error_keeps_the_challenge() {
    const CHALLENGE: &str = "Bearer resource_metadata=\"http://localhost/meta\"";
    let server =
        Server::start(|_| Reply::text(401, "{\"n\":1}").header("WWW-Authenticate", CHALLENGE));
    let client =
        Client::new(Rest::new(&server.url).unwrap()).transport(Mcp::http(&server.url).unwrap());
    for step in [rest("a", "GET /a"), read("a")] {
        let error = call(&client, step, Value::Null).await.unwrap_err();
        assert_eq!(failure(&error).www_authenticate(), Some(CHALLENGE));
        assert_eq!(failure(&error).data(), Some(&json!({ "n": 1 })));
        assert_says(&error, CHALLENGE);
    }
}
