//! A user's own transports, around ours and on their own.

use std::fs;
use std::future::ready;
use std::sync::{Arc, Mutex};

use agentbind::testing::Mock;
use agentbind::tool::Protocol;
use agentbind::transport::{Call, Error, Mcp, Reply, Rest, Server, Transport};
use agentbind::{Cause, Client};
use serde_json::{Value, json};

use crate::describe::*;
use crate::http;

const KEY: &str = "hunter2-invented-key";

/// Passes calls on, and says of its server what it is told to.
pub struct Wrapper<T>(pub T, pub Server);

fn wrapped<T: Transport>(inner: T) -> Wrapper<T> {
    let server = inner.server();
    Wrapper(inner, server)
}

impl<T: Transport> Transport for Wrapper<T> {
    async fn call(&self, call: Call<'_>) -> Result<Reply, Error> {
        self.0.call(call).await
    }

    fn server(&self) -> Server {
        self.1.clone()
    }
}

/// Notes what it gets back, in each way that a logger might.
struct Logger<T>(T, Arc<Mutex<String>>);

impl<T: Transport> Transport for Logger<T> {
    async fn call(&self, call: Call<'_>) -> Result<Reply, Error> {
        let outcome = self.0.call(call).await;
        let said = match &outcome {
            Ok(reply) => call.redact(&reply.value().to_string()),
            Err(error) => error.to_string(),
        };
        *self.1.lock().unwrap() += &format!("{outcome:?} {said}\n");
        outcome
    }

    fn server(&self) -> Server {
        self.0.server()
    }
}

#[tokio::test]
async fn a_wrapper_that_logs_errors_and_replies_logs_no_secret() {
    let (server, log) = (blabbing(Protocol::Rest), Arc::default());
    let inner = Rest::new(&server.url).unwrap().header("X-Api-Key", KEY).unwrap();
    let client = Client::new(Logger(inner, Arc::clone(&log)));
    let recipe = recipe([rest("a", "GET /a"), rest("b", "GET /b").after("a")]);
    run(&client, recipe, Value::Null).await.unwrap_err();
    let log = log.lock().unwrap();
    assert!(log.contains(r#"{"heard":"[secret "#) && log.contains("] may not"), "{log}");
    assert!(!log.contains(KEY), "{log}");
}

/// A server that repeats the key in its result for `a`, and in its refusal of anything else.
fn blabbing(protocol: Protocol) -> http::Server {
    match protocol {
        Protocol::Rest => http::Server::start(|request| match &*request.line {
            "GET /a" => http::Reply::json(json!({ "heard": KEY })),
            _ => http::Reply::text(403, format!("{KEY} may not")),
        }),
        _ => http::Server::mcp(|request| match request.body["params"]["name"] == "a" {
            true => request.mcp_structured(json!({ "heard": KEY })),
            false => request.mcp_error(-32602, &format!("{KEY} may not")),
        }),
    }
}

fn blabbing_mock() -> Mock {
    let mock = Mock::new().on_json("a", |_| Ok(json!({ "heard": KEY })));
    mock.on_json("b", |_| Err(Error::refused(format!("{KEY} may not"))))
}

/// Runs `a` and `b` on the first transport, and then tries to go on with the second.
async fn hides_the_key_and_notices_a_move(protocol: Protocol, transports: [impl Transport; 2]) {
    let recipe = recipe(match protocol {
        Protocol::Rest => [rest("a", "GET /a"), rest("b", "GET /b").after("a")],
        _ => [read("a"), read("b").after("a")],
    });
    let folder = tempfile::tempdir().unwrap();
    let [state, recording] = ["state", "recording"].map(|name| folder.path().join(name));
    let [first, second] = transports.map(Client::new);

    let first = first.record(&recording);
    let error = run(&first, recipe, Value::Null).state_file(&state).await.unwrap_err();
    let files = [&state, &recording].map(|file| fs::read_to_string(file).unwrap());
    for text in files.iter().chain([&error.to_string(), &format!("{error:?}")]) {
        assert!(text.contains("may not") && !text.contains("hunter2"), "{text}");
    }

    let error = run(&second, recipe, Value::Null).state_file(&state).await.unwrap_err();
    assert!(matches!(error.cause(), Cause::OtherServer { .. }), "{error}");
}

#[tokio::test]
async fn a_wrapper_around_rest_loses_nothing() {
    let servers = [Protocol::Rest; 2].map(blabbing);
    let rest = |it: &http::Server| Rest::new(&it.url).unwrap().bearer(KEY).unwrap();
    let passing_on = servers.each_ref().map(rest).map(wrapped);
    hides_the_key_and_notices_a_move(Protocol::Rest, passing_on).await;
    let describing = servers.each_ref().map(|it| Wrapper(rest(it), Server::new(&it.url)));
    hides_the_key_and_notices_a_move(Protocol::Rest, describing).await;
}

#[tokio::test]
async fn a_wrapper_around_mcp_loses_nothing() {
    let servers = [Protocol::Mcp; 2].map(blabbing);
    let mcp = |it: &http::Server| Mcp::http(&it.url).unwrap().header("X-Api-Key", KEY).unwrap();
    let passing_on = servers.each_ref().map(mcp).map(wrapped);
    hides_the_key_and_notices_a_move(Protocol::Mcp, passing_on).await;
    let describing = servers.each_ref().map(|it| Wrapper(mcp(it), Server::new(&it.url)));
    hides_the_key_and_notices_a_move(Protocol::Mcp, describing).await;
}

#[tokio::test]
async fn a_wrapper_around_a_mock_loses_nothing() {
    let named = |name| wrapped(Wrapper(blabbing_mock(), Server::new(name).secret(KEY)));
    hides_the_key_and_notices_a_move(Protocol::Mcp, ["one", "other"].map(named)).await;

    let mut routeless = read("a");
    routeless.protocol = Protocol::Rest;
    let client = Client::new(wrapped(blabbing_mock()));
    assert_eq!(call(&client, routeless, Value::Null).await.unwrap()["heard"], KEY);
}

#[tokio::test]
async fn a_secret_that_only_a_call_tells_of_is_hidden() {
    struct Refreshing(&'static str);

    impl Transport for Refreshing {
        async fn call(&self, call: Call<'_>) -> Result<Reply, Error> {
            call.secret(KEY);
            blabbing_mock().call(call).await
        }

        fn server(&self) -> Server {
            Server::new(self.0)
        }
    }
    hides_the_key_and_notices_a_move(Protocol::Mcp, ["one", "other"].map(Refreshing)).await;
}

#[tokio::test]
async fn each_layer_connects_before_the_first_call_and_closes_in_reverse() {
    let log = Arc::new(Mutex::new(Vec::new()));
    let note = |word: &'static str| {
        let log = Arc::clone(&log);
        move || {
            log.lock().unwrap().push(word);
            Ok(Value::Null)
        }
    };
    let layer = |server: Server, [connect, close]: [&'static str; 2]| {
        let (connect, close) = (note(connect), note(close));
        let server = server.on_connect(move || ready(connect().map(drop)));
        server.on_close(move || {
            close().unwrap();
            ready(())
        })
    };
    let called = note("call");
    let mock = Mock::new().on_json("a", move |_| called());
    let server = layer(layer(mock.server(), ["+inner", "-inner"]), ["+outer", "-outer"]);
    let client = Client::new(wrapped(Wrapper(mock, server)));
    call(&client, read("a"), Value::Null).await.unwrap();
    client.close().await;
    assert_eq!(*log.lock().unwrap(), ["+inner", "+outer", "call", "-outer", "-inner"]);
}

#[tokio::test]
async fn a_server_that_cannot_connect_or_takes_another_protocol_gets_no_call() {
    let mock = blabbing_mock();
    let down = Server::anonymous().on_connect(|| async { Err(Error::refused("it is down")) });
    let other = Server::anonymous().protocols([Protocol::Rest]);
    let [down, other] = [down, other].map(|it| Client::new(Wrapper(mock.clone(), it)));
    assert_says(&call(&down, read("a"), Value::Null).await.unwrap_err(), "it is down");
    let error = call(&other, read("a"), Value::Null).await.unwrap_err();
    assert!(matches!(error.cause(), Cause::NoTransport { .. }) && mock.calls().is_empty());
}

#[cfg(unix)]
#[tokio::test]
async fn a_child_behind_a_wrapper_is_closed() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = std::process::Command::new("sh");
    command.arg(crate::shell_server::install(folder.path()));
    let client = Client::new(wrapped(Mcp::command(command)));
    call(&client, read("pid"), Value::Null).await.unwrap();
    client.close().await;
    assert!(folder.path().join("closed").exists(), "the server saw its input end");
}
