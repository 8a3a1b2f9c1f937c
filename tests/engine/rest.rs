//! The REST transport, against servers on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::time::Duration;

use agentbind::Client;
use agentbind::recipe::Cause;
use agentbind::tool::{RequestPart, Tool};
use agentbind::transport::{ErrorKind, Mcp, Rest};
use serde_json::{Value, json};

use crate::describe::*;
use crate::downstream::shared;
use crate::http::{Reply, Server};

fn client(server: &Server, base: &str) -> Client {
    let rest = Rest::new(format!("{}{base}", server.url)).unwrap();
    Client::new(rest.header("X-Api-Key", "invented-key").unwrap()).retries(0)
}

fn agreeable() -> Server {
    Server::start(|_| Reply::json(json!({})))
}

async fn assert_queries(vectors: &Value) {
    let server = agreeable();
    let client = client(&server, "");
    for vector in vectors.as_array().unwrap() {
        call(&client, rest("a", "GET /q"), vector["params"].clone()).await.unwrap();
        let line = server.lines().pop().unwrap();
        assert_eq!(line.split_once('?').map_or("", |it| it.1), vector["query"], "{vector}");
    }
    assert!(server.requests().iter().all(|it| it.connection == 0), "one connection serves all");
}

#[tokio::test]
async fn a_query_is_what_url_search_params_writes() {
    assert_queries(&json!([
        { "params": { "s": ["M&M", "a b", 1.0, null], "7": true }, "query": "7=true&s=M%26M%2Ca+b%2C1%2C" },
        { "params": { "big": 1e21, "small": 1e-7, "q": "é~*'" }, "query": "big=1e%2B21&small=1e-7&q=%C3%A9%7E*%27" },
    ]))
    .await;
}

#[tokio::test]
#[ignore = "needs ../shared/cases/query-vectors.json"]
async fn every_query_vector_holds() {
    let vectors = std::fs::read(shared("cases/query-vectors.json")).unwrap();
    assert_queries(&serde_json::from_slice(&vectors).unwrap()).await;
}

#[tokio::test]
async fn each_argument_goes_to_its_place() {
    let server = agreeable();
    let client = client(&server, "/api/v1/?region=eu");
    let places: &[_] = &[
        placed("path_id", RequestPart::Path, "id"),
        placed("dry", RequestPart::Query, "dry-run"),
        placed("trace", RequestPart::Header, "X-Trace"),
        placed("key", RequestPart::Header, "X-Api-Key"),
    ];
    let post = rest("a", "POST /rows/{id}").tool(|it| it.wire.placements = places.to_vec());
    let arguments = json!({ "path_id": 9007199254740993_u64, "id": [1, 2], "dry": true, "trace": 7, "key": "other" });
    let whole = rest("a", "PUT /all")
        .tool(|it| it.wire.placements = vec![placed("body", RequestPart::Body, "")]);
    for (step, arguments, line, body) in [
        (
            post,
            arguments,
            "POST /api/v1/rows/9007199254740993?region=eu&dry-run=true",
            json!({ "id": [1, 2] }),
        ),
        (whole, json!({ "body": [1] }), "PUT /api/v1/all?region=eu", json!([1])),
        (rest("a", "POST /go"), json!({}), "POST /api/v1/go?region=eu", json!({})),
        (
            rest("a", "DELETE /x/{s}"),
            json!({ "s": "../a b?#%é", "n": 1 }),
            "DELETE /api/v1/x/..%2Fa%20b%3F%23%25%C3%A9?region=eu&n=1",
            Value::Null,
        ),
    ] {
        call(&client, step, arguments).await.unwrap();
        let request = server.requests().pop().unwrap();
        assert_eq!((&*request.line, request.body), (line, body));
        assert_eq!(request.headers["x-api-key"], "invented-key");
    }
    let headers = &server.requests()[0].headers;
    assert_eq!((&*headers["x-trace"], &*headers["content-type"]), ("7", "application/json"));
}

#[tokio::test]
async fn no_argument_can_change_the_route_or_forge_a_header() {
    let server = agreeable();
    let client = client(&server, "");
    let step = rest("a", "DELETE /rows/{id}")
        .tool(|it| it.wire.placements = vec![placed("h", RequestPart::Header, "X-H")]);
    let ids = [json!(".."), json!("."), json!(""), json!([]), json!({}), Value::Null];
    let forged = json!({ "id": 1, "h": "a\r\nX-Admin: 1" });
    for arguments in ids.into_iter().map(|id| json!({ "id": id })).chain([forged]) {
        assert_eq!(kind(&call(&client, step, arguments).await.unwrap_err()), ErrorKind::NotSent);
    }
    assert!(server.requests().is_empty());
}

#[tokio::test]
async fn a_credential_follows_a_redirect_only_within_the_origin() {
    let elsewhere = agreeable();
    let away = elsewhere.url.clone();
    let server = Server::start(move |request| match &*request.line {
        "GET /moved" => Reply::text(307, "").header("Location", "/here"),
        "GET /here" => Reply::json(json!(request.headers["x-api-key"])),
        "GET /loop" => Reply::text(302, "").header("Location", "/loop"),
        _ => Reply::text(307, "").header("Location", &away),
    });
    let client = client(&server, "");
    let get = |route| call(&client, rest("a", route), Value::Null);
    assert_eq!(get("GET /moved").await.unwrap(), "invented-key");
    assert_says(&get("GET /loop").await.unwrap_err(), "10 redirects");
    assert_says(&get("POST /away").await.unwrap_err(), "another origin");
    assert!(elsewhere.requests().is_empty());
    get("GET /away").await.unwrap();
    assert!(!elsewhere.requests()[0].headers.contains_key("x-api-key"));
}

#[tokio::test]
async fn a_write_is_not_repeated_when_the_page_that_it_redirects_to_is_rate_limited() {
    let server = Server::start(|request| match &*request.line {
        "POST /pay" => Reply::text(303, "").header("Location", "/receipt"),
        _ => Reply::text(429, ""),
    });
    let client = client(&server, "").retries(3);
    let error = call(&client, rest("a", "POST /pay"), Value::Null).await.unwrap_err();
    assert!(kind(&error).may_have_taken_effect());
    assert_eq!(server.lines(), ["POST /pay", "GET /receipt"]);
}

#[tokio::test]
async fn a_write_follows_only_a_redirect_that_keeps_it_or_says_that_it_is_done() {
    for (status, second) in [
        (301, None),
        (302, None),
        (303, Some(json!(["GET /new", null]))),
        (307, Some(json!(["POST /new", { "n": 1 }]))),
    ] {
        let server = Server::start(move |request| match &*request.line {
            "POST /old" => Reply::text(status, "").header("Location", "/new"),
            line => Reply::json(json!([line, request.body])),
        });
        let client = client(&server, "").retries(3);
        let outcome = call(&client, rest("a", "POST /old"), json!({ "n": 1 })).await;
        assert_eq!(server.lines().len(), 1 + usize::from(second.is_some()));
        let outcome = outcome.map_err(|error| kind(&error));
        assert_eq!(outcome, second.ok_or(ErrorKind::InvalidResponse), "{status}");
    }
    let server = Server::mcp(|_| Reply::text(302, "").header("Location", "/new"));
    let client = Client::new(Mcp::http(&server.url).unwrap());
    assert_says(&call(&client, write("a"), Value::Null).await.unwrap_err(), "HTTP 302");
}

#[tokio::test]
async fn a_write_may_have_taken_effect_if_its_server_is_gone_after_a_redirect() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        drop(listener);
        BufReader::new(&stream).read_until(b'}', &mut Vec::new()).unwrap();
        let head = "HTTP/1.1 303 X\r\nLocation: /done\r\nConnection: close\r\nContent-Length: 0";
        write!(stream, "{head}\r\n\r\n").unwrap();
    });
    let client = Client::new(Rest::new(url).unwrap());
    let error = call(&client, rest("a", "POST /pay"), Value::Null).await.unwrap_err();
    assert!(kind(&error).may_have_taken_effect());
    assert_says(&error, "after a redirect, the server cannot be reached");
}

async fn outcome(reply: Reply, timeout: u64) -> Result<Value, agentbind::recipe::Error> {
    let mut reply = Some(reply);
    let server = Server::start(move |_| reply.take().unwrap());
    let client =
        client(&server, "").max_response_bytes(1000).timeout(Duration::from_millis(timeout));
    call(&client, rest("a", "GET /a"), Value::Null).await
}

#[tokio::test]
async fn a_body_is_json_or_text() {
    for (reply, expected) in [
        (Reply::text(200, "\u{feff}[1]"), json!([1])),
        (Reply::text(200, "a,b\n1,2"), json!("a,b\n1,2")),
        (Reply::text(204, ""), Value::Null),
    ] {
        assert_eq!(outcome(reply, 60_000).await.unwrap(), expected);
    }
}

#[tokio::test]
async fn a_typed_result_feeds_paths_and_errors_as_a_tree_would() {
    static ROWS: Tool<Value, Vec<Value>> = Tool::new(r#"{"name": "a"}"#);
    let typed = rest("a", "GET /a")
        .tool(|it| it.read_result = ROWS.embedded().get().hooks[0].read_result.clone());
    let recipe = recipe([typed, rest("b", "GET /b").maps("n", "a[*].n")]);
    let deep = format!("{}{}", "[".repeat(200), "]".repeat(200));
    for (body, words) in [
        (r#"[{"n":1,"x":0},{"n":2}]"#, "(HTTP 400): GET /b?n=1%2C2"),
        ("{}", "does not fit the output schema"),
        ("[1] 2", "JSON is broken"),
        (deep.leak(), "128 levels"),
    ] {
        let server = Server::start(move |request| match &*request.line {
            "GET /a" => Reply::text(200, body).header("Content-Type", "application/json"),
            line => Reply::text(400, line),
        });
        let error = run(&client(&server, ""), recipe, Value::Null).await.unwrap_err();
        assert_says(&error, words);
        assert_eq!(error.results().get("a"), serde_json::from_str(body).ok().as_ref());
    }
}

#[tokio::test]
async fn each_fault_has_its_kind() {
    let broken =
        Reply::text(200, "{\"a\":").header("Content-Type", "application/JSON; charset=utf-8");
    for (reply, expected, words) in [
        (Reply::text(403, "upgrade"), ErrorKind::Refused, "(HTTP 403): upgrade"),
        (Reply::text(502, ""), ErrorKind::Server, "(HTTP 502)"),
        (broken, ErrorKind::InvalidResponse, "JSON is broken"),
        (Reply::Drop, ErrorKind::Disconnected, "lost"),
        (Reply::text(200, "x".repeat(1001)), ErrorKind::TooLarge, "1000 bytes"),
        (Reply::Endless("text/plain"), ErrorKind::TooLarge, "1000 bytes"),
        (Reply::text(200, "[".repeat(200)), ErrorKind::TooLarge, "128 levels"),
    ] {
        let error = outcome(reply, 60_000).await.unwrap_err();
        assert_eq!(kind(&error), expected, "{error}");
        assert_says(&error, words);
    }
    assert_eq!(kind(&outcome(Reply::Stall, 50).await.unwrap_err()), ErrorKind::TimedOut);
}

#[tokio::test]
async fn retry_after_is_read_in_seconds_or_as_a_date() {
    let wait = async |header: &str| {
        let error = outcome(Reply::text(429, "").header("Retry-After", header), 60_000).await;
        let error = error.unwrap_err();
        let Cause::Call(error) = error.cause() else { panic!("{error}") };
        error.retry_after()
    };
    assert_eq!(wait("120").await, Some(Duration::from_secs(120)));
    assert_eq!(wait("Sun, 06 Nov 1994 08:49:37 GMT").await, Some(Duration::ZERO));
    assert!(wait("Fri, 31 Dec 9999 23:59:59 GMT").await > Some(Duration::from_secs(1 << 30)));
    assert_eq!(wait(&"9".repeat(30)).await, Some(Duration::MAX));
    assert_eq!((wait("soon").await, wait("-1").await), (None, None));
}

#[test]
fn a_wrong_url_or_header_is_refused_without_being_quoted() {
    for url in ["localhost/hunter2", "ftp://localhost/hunter2", "http://me:hunter2@localhost"] {
        assert!(!Rest::new(url).unwrap_err().to_string().contains("hunter2"));
    }
    let rest = Rest::new("http://localhost/?key=hunter2").unwrap();
    assert!(
        !rest.clone().header("X-Key", "hunter2\n").unwrap_err().to_string().contains("hunter2")
    );
    assert!(!format!("{:?}", rest.header("X-Key", "hunter2").unwrap()).contains("hunter2"));
}

#[tokio::test]
async fn the_credential_of_a_run_goes_to_one_origin() {
    let (ours, theirs) = (agreeable(), agreeable());
    let steps = || {
        [
            rest("a", "GET /a"),
            rest("b", "GET /b").tool(|it| it.catalog = Some(String::from("other"))),
        ]
    };
    let with = |url: &str| client(&ours, "").catalog("other", Rest::new(url).unwrap());
    let (apart, together) = (with(&theirs.url), with(&format!("{}/v2", ours.url)));

    let error = run(&apart, recipe(steps()), json!({})).header("X-Key", "k").await.unwrap_err();
    assert!(error.to_string().contains("several origins"), "{error}");
    assert_eq!((ours.lines(), theirs.lines()), (vec![], vec![]));
    run(&apart, recipe(steps()), json!({})).public_header("X-Id", "7").await.unwrap();
    run(&together, recipe(steps()), json!({})).header("X-Key", "k").await.unwrap();
}
