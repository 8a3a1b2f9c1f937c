//! Streams at run time: their limits, how they break, and mocks and recordings of them.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::time::Duration;
use std::{fs, thread};

use agentbind::Client;
use agentbind::recipe::{Cause, Error};
use agentbind::testing::{Mock, Replay};
use agentbind::tool::{Items, Tool};
use agentbind::transport::{self, ErrorKind, Rest};
use serde_json::{Value, json};

use crate::http::{Reply, Server};

const EVENTS: &str = "text/event-stream";
const INFO: &str = r#"{
    "name": "watch", "protocol": "rest", "route": "GET /a", "read_only": true, "secret_fields": ["token"],
    "returns": { "stream": { "media_type": "text/event-stream", "framing": "data" } }
}"#;
static NUMBERS: Tool<Value, Vec<i64>> = Tool::new(INFO);
static VALUES: Tool<Value, Vec<Value>> = Tool::new(INFO);

fn serving(body: &'static str) -> (Server, Client) {
    let server = Server::start(move |_| Reply::text(200, body).header("Content-Type", EVENTS));
    let client = Client::new(Rest::new(&server.url).unwrap());
    (server, client)
}

async fn drain<T>(mut items: Items<'_, T>) -> (Vec<T>, Option<Error>) {
    let (mut all, mut failure) = (Vec::new(), None);
    while let Some(item) = items.next().await {
        assert!(failure.is_none(), "nothing follows an error");
        match item {
            Ok(item) => all.push(item),
            Err(error) => failure = Some(error),
        }
    }
    (all, failure)
}

async fn numbers(client: &Client) -> (Vec<i64>, Option<ErrorKind>) {
    let (all, failure) = drain(NUMBERS.stream(client, json!({}))).await;
    (all, failure.as_ref().map(kind))
}

fn kind(error: &Error) -> ErrorKind {
    let Cause::Call(error) = error.cause() else { panic!("no call failed: {error}") };
    error.kind()
}

#[tokio::test]
async fn it_is_retried_only_until_it_has_begun() {
    let mut replies = vec![
        Reply::text(200, "data: 1\n\ndata: 2").header("Content-Type", EVENTS),
        Reply::text(503, ""),
    ];
    let server = Server::start(move |_| replies.pop().unwrap());
    let client = Client::new(Rest::new(&server.url).unwrap());
    let items = NUMBERS.stream(&client, json!({})).public_header("Last-Event-ID", "7");
    let (all, failure) = drain(items).await;
    assert_eq!((all, failure.as_ref().map(kind)), (vec![1], Some(ErrorKind::Disconnected)));
    let requests = server.requests();
    assert_eq!((requests.len(), &*requests[1].headers["last-event-id"]), (2, "7"));
    assert!(requests[1].headers["accept"].starts_with(EVENTS));

    let (server, client) = serving("data: 1\n\ndata: 2");
    let error = NUMBERS.call(&client, json!({})).await.unwrap_err();
    assert_eq!((kind(&error), server.requests().len()), (ErrorKind::Disconnected, 1));
}

#[tokio::test]
async fn the_size_limit_is_on_an_item_unless_all_are_kept() {
    let client = serving("data: 1111\n\ndata: 2222\n\ndata: 3333\n\n").1.max_response_bytes(12);
    assert_eq!(numbers(&client).await, (vec![1111, 2222, 3333], None));
    assert_eq!(kind(&NUMBERS.call(&client, json!({})).await.unwrap_err()), ErrorKind::TooLarge);

    let server = Server::start(|_| Reply::Endless(EVENTS));
    let client = Client::new(Rest::new(&server.url).unwrap()).max_response_bytes(1000);
    assert_eq!(numbers(&client).await, (vec![], Some(ErrorKind::TooLarge)));
}

#[tokio::test]
async fn the_time_limit_is_on_the_silence_of_the_server() {
    const LIMIT: Duration = Duration::from_secs(2);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let server = thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let mut lines = BufReader::new(stream.try_clone().unwrap()).lines();
        lines.find(|it| it.as_ref().unwrap().is_empty());
        write!(stream, "HTTP/1.1 200 OK\r\nContent-Type: {EVENTS}\r\n\r\n").unwrap();
        for _ in 0..25 {
            thread::sleep(LIMIT / 20);
            stream.write_all(b": ping\n\n").unwrap();
        }
        stream.write_all(b"data: 1\n\n").unwrap();
        // It ends when the client hangs up.
        lines.next().is_none()
    });
    let client = Client::new(Rest::new(url).unwrap()).timeout(LIMIT);
    assert_eq!(numbers(&client).await, (vec![1], Some(ErrorKind::TimedOut)));
    assert!(tokio::task::spawn_blocking(|| server.join().unwrap()).await.unwrap());

    let endless = Mock::new().on_stream(&NUMBERS, |_| (1..).map(Ok));
    let client = Client::new(endless).timeout(Duration::from_millis(10));
    let mut items = NUMBERS.stream(&client, json!({}));
    for expected in 1..4 {
        assert_eq!(items.next().await.unwrap().unwrap(), expected);
        tokio::time::sleep(Duration::from_millis(30)).await;
    }
}

#[tokio::test]
async fn what_is_no_item_ends_it_with_the_cause() {
    for (body, expected) in [
        (
            "data: 1\n\ndata: \"a\"\n\ndata: 3\n\n",
            "item 2 of its stream: the value must be an integer",
        ),
        ("data: 1\n\ndata: {\n\n", "item 2 of its stream: EOF"),
        (
            "data: 1\n\nevent: error\ndata: overloaded\n\n",
            "the server failed (HTTP 200): overloaded",
        ),
    ] {
        let (all, failure) = drain(NUMBERS.stream(&serving(body).1, json!({}))).await;
        let message = failure.unwrap().to_string();
        assert!(
            all == [1] && message.contains(expected) && message.contains("`GET http"),
            "{message}"
        );
    }
    let server = Server::start(|_| Reply::json(json!([1])));
    let client = Client::new(Rest::new(&server.url).unwrap());
    assert_eq!(numbers(&client).await, (vec![], Some(ErrorKind::InvalidResponse)));
    let server = Server::start(|_| Reply::text(204, ""));
    let client = Client::new(Rest::new(&server.url).unwrap());
    assert_eq!(numbers(&client).await, (vec![], None));
}

#[tokio::test]
async fn a_recording_gives_the_items_and_the_break_again_without_secrets() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("recording.json");
    for (body, failure) in [
        ("data: {\"token\":\"k-3f9a77b1c2\"}\n\ndata: 2\n\n", None),
        ("data: {\"token\":\"k-3f9a77b1c2\"}\n\ndata: 2\n\ndata: 3", Some(ErrorKind::Disconnected)),
    ] {
        let (all, _) = drain(VALUES.stream(&serving(body).1.record(&path), json!({}))).await;
        assert_eq!(all, [json!({ "token": "k-3f9a77b1c2" }), json!(2)]);
        let saved = fs::read_to_string(&path).unwrap();
        assert!(!saved.contains("3f9a77b1c2"), "{saved}");
        let client = Client::new(Replay::open(&path).unwrap());
        let (all, error) = drain(VALUES.stream(&client, json!({}))).await;
        assert_eq!((all.len(), &all[1], error.as_ref().map(kind)), (2, &json!(2), failure));
    }
}

#[tokio::test]
async fn a_mock_gives_items_one_by_one_or_as_an_array() {
    let lost = || transport::Error::new(ErrorKind::Disconnected, "");
    let mock = Mock::new().on_stream(&NUMBERS, move |_| [Ok(1), Err(lost()), Ok(3)]);
    assert_eq!(numbers(&Client::new(mock.clone())).await, (vec![1], Some(ErrorKind::Disconnected)));
    assert_eq!(mock.calls().len(), 1);

    for mock in [
        Mock::new().on(&NUMBERS, |_| Ok(vec![1, 2])),
        Mock::new().on_stream(&NUMBERS, |_| [1, 2].map(Ok)),
    ] {
        let client = Client::new(mock);
        assert_eq!(numbers(&client).await, (vec![1, 2], None));
        assert_eq!(NUMBERS.call(&client, json!({})).await.unwrap(), [1, 2]);
    }
    let client = Client::new(Mock::new().on_json("watch", |_| Ok(Value::Null)));
    assert!(drain(NUMBERS.stream(&client, json!({}))).await.1.is_some());
}

#[tokio::test]
async fn a_fault_comes_at_the_same_item_while_it_is_recorded_and_replayed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("recording.json");
    for body in
        ["data: 1\n\ndata: 2\n\ndata: {\n\n", "data: 1\n\ndata: 2\n\ndata: {}\n\ndata: 4\n\n"]
    {
        let expected = (vec![1, 2], Some(ErrorKind::InvalidResponse));
        assert_eq!(numbers(&serving(body).1.record(&path)).await, expected);
        assert_eq!(numbers(&Client::new(Replay::open(&path).unwrap())).await, expected);
    }
}
