//! What an error says of its request: the method, the URL without its secrets, and the status.

use std::time::Duration;

use agentbind::Client;
use agentbind::recipe::{Cause, Error};
use agentbind::transport::{self, ErrorKind, Mcp, Rest};
use serde_json::{Value, json};

use crate::describe::*;
use crate::http::{Reply, Server};

const BASE: &str = "/v1/k3Jx9QpL2mZ8/api?code=Zx81Lq0Pw7Ty&format=json";

fn of_call(error: &Error) -> &transport::Error {
    let Cause::Call(error) = error.cause() else { panic!("{error}") };
    error
}

/// Each reply, the kind of its error and the status.
fn faults() -> [(Reply, ErrorKind, Option<u16>); 5] {
    let json = |text: &str| Reply::text(200, text).header("Content-Type", "application/json");
    [
        (Reply::text(404, "no"), ErrorKind::Refused, Some(404)),
        (json("{\"a\":"), ErrorKind::InvalidResponse, Some(200)),
        (json(&"1".repeat(2000)), ErrorKind::TooLarge, Some(200)),
        (Reply::Drop, ErrorKind::Disconnected, None),
        (Reply::Stall, ErrorKind::TimedOut, None),
    ]
}

fn strict(client: Client, kind: ErrorKind) -> Client {
    let timeout = Duration::from_millis(if kind == ErrorKind::TimedOut { 500 } else { 60_000 });
    client.retries(0).max_response_bytes(1000).timeout(timeout)
}

#[track_caller]
fn assert_names(error: &Error, method: &str, url: &str, expected: ErrorKind, status: Option<u16>) {
    let call = of_call(error);
    assert_eq!(
        (call.method(), call.url(), call.kind(), call.status()),
        (Some(method), Some(url), expected, status)
    );
    assert_says(error, &format!("failed: `{method} {url}`: "));
}

#[tokio::test]
async fn a_rest_error_names_its_request() {
    for (reply, kind, status) in faults() {
        let mut reply = Some(reply);
        let server = Server::start(move |_| reply.take().unwrap());
        let client = strict(Client::new(Rest::new(format!("{}{BASE}", server.url)).unwrap()), kind);
        let step =
            rest("a", "GET /o/{id}/pin-{pin}").tool(|it| it.secrets = vec!["pin".to_owned()]);
        let arguments = json!({ "id": "A7f3K9x2", "pin": "42", "q": "a b", "token": "t" });
        let error = call(&client, step, arguments).await.unwrap_err();
        let url = format!("{}/v1/…/api/o/A7f3K9x2/…?code=…&format=json&q=a+b&token=…", server.url);
        assert_names(&error, "GET", &url, kind, status);
    }
}

#[tokio::test]
async fn an_mcp_error_names_its_request() {
    for (reply, kind, status) in faults().into_iter().skip(1) {
        let mut reply = Some(reply);
        let server = Server::mcp(move |_| reply.take().unwrap_or(Reply::Drop));
        let client = strict(Client::new(Mcp::http(format!("{}{BASE}", server.url)).unwrap()), kind);
        let error = call(&client, write("a"), Value::Null).await.unwrap_err();
        assert_names(
            &error,
            "POST",
            &format!("{}/v1/…/api?code=…&format=json", server.url),
            kind,
            status,
        );
    }
}

#[tokio::test]
async fn a_refused_connection_names_its_request() {
    // The port is ours, and nothing listens on it.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}/a", socket.local_addr().unwrap());
    for (client, step, path) in [
        (Client::new(Rest::new(&url).unwrap()), rest("a", "POST /b"), "/b"),
        (Client::new(Mcp::http(&url).unwrap()), write("a"), ""),
    ] {
        let error = call(&client.retries(0), step, Value::Null).await.unwrap_err();
        assert_names(&error, "POST", &format!("{url}{path}"), ErrorKind::Unreachable, None);
    }
}

#[tokio::test]
async fn a_recording_keeps_the_request_without_a_secret_that_was_found_later() {
    let server = Server::start(|_| Reply::text(400, "wrong: password=hunter2222"));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("calls.json");
    let client = Client::new(Rest::new(&server.url).unwrap()).record(&path);
    let step = || rest("a", "GET /a/{id}");
    let error = call(&client, step(), json!({ "id": "hunter2222" })).await.unwrap_err();
    let url = of_call(&error).url().unwrap();
    assert!(url.starts_with(&format!("{}/a/[secret ", server.url)), "{url}");
    assert!(!std::fs::read_to_string(&path).unwrap().contains("hunter2222"));

    let replay = Client::new(agentbind::testing::Replay::open(&path).unwrap());
    let error = call(&replay, step(), json!({ "id": "hunter2222" })).await.unwrap_err();
    assert_names(&error, "GET", url, ErrorKind::Refused, Some(400));
}
