//! Served recipes as a host sees them: overlap, limits, progress and cancellation.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use agentbind::__private::About;
use agentbind::recipe::ExternalCall;
use agentbind::serve::Server;
use agentbind::transport::{self, Call, Error, Mcp, Transport};
use agentbind::{Client, Entry};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream};
use tokio::sync::Semaphore;

use crate::describe::*;
use crate::http::Request;

const OBJECT: &str = r#"{"type":"object"}"#;

/// Each call waits until it is let through, and gives its arguments.
#[derive(Clone)]
struct Gate {
    open: Arc<Semaphore>,
    /// Gains a permit with each call that arrives.
    arrivals: Arc<Semaphore>,
    ended: Arc<AtomicUsize>,
}

struct Ending(Arc<AtomicUsize>);

impl Drop for Ending {
    fn drop(&mut self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

impl Gate {
    fn new() -> Self {
        let [open, arrivals] = [0, 0].map(|permits| Arc::new(Semaphore::new(permits)));
        Self { open, arrivals, ended: Arc::default() }
    }

    async fn arrived(&self, calls: u32) {
        self.arrivals.acquire_many(calls).await.unwrap().forget();
    }
}

impl Transport for Gate {
    async fn call(&self, call: Call<'_>) -> Result<transport::Reply, Error> {
        let _ending = Ending(self.ended.clone());
        self.arrivals.add_permits(1);
        self.open.acquire().await.unwrap().forget();
        Ok(call.arguments().clone().into())
    }

    fn server(&self) -> transport::Server {
        transport::Server::anonymous()
    }
}

struct Host(BufReader<DuplexStream>);

impl Host {
    async fn of(client: Client, recipe: &'static RecipeInfo, max_runs: usize) -> Self {
        let (ours, theirs) = tokio::io::duplex(1 << 20);
        let about = About {
            title: "".into(),
            description: "".into(),
            terms: "".into(),
            schemas: [OBJECT; 2].map(Into::into),
        };
        let server = Server::new(client, [&Entry::loaded(recipe.clone(), about)]);
        tokio::spawn(server.max_runs(max_runs).stream(theirs));
        let mut host = Self(BufReader::new(ours));
        let parameters = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
        host.send(json!({ "id": "hello", "method": "initialize", "params": parameters })).await;
        host.next().await;
        host.send(json!({ "method": "notifications/initialized" })).await;
        host
    }

    async fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.0.write_all(format!("{message}\n").as_bytes()).await.unwrap();
    }

    async fn call(&mut self, id: usize, meta: Value) {
        let parameters =
            json!({ "name": "sample", "arguments": { "a": { "id": id } }, "_meta": meta });
        self.send(json!({ "id": id, "method": "tools/call", "params": parameters })).await;
    }

    async fn next(&mut self) -> Value {
        let mut line = String::new();
        self.0.read_line(&mut line).await.unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// Returns once the server has dealt with all that was sent.
    async fn ping(&mut self) {
        self.send(json!({ "id": "ping", "method": "ping" })).await;
        assert_eq!(self.next().await["id"], "ping");
    }
}

#[tokio::test]
async fn calls_overlap_up_to_the_limit_and_then_wait_and_then_are_refused() {
    let gate = Gate::new();
    let mut host = Host::of(Client::new(gate.clone()), recipe([write("a")]), 3).await;
    for id in 0..3 + 1024 + 1 {
        host.call(id, json!({})).await;
    }
    let refused = host.next().await;
    assert_eq!(refused["result"]["isError"], true);
    assert_says(&refused, "busy");
    gate.arrived(3).await;
    assert_eq!(gate.arrivals.available_permits(), 0);

    gate.open.add_permits(2000);
    for _ in 0..3 + 1024 {
        let answer = host.next().await;
        assert_eq!(answer["result"]["structuredContent"]["a"]["id"], answer["id"]);
    }
}

#[tokio::test]
async fn a_cancellation_stops_the_run_and_frees_its_place() {
    let gate = Gate::new();
    let mut host =
        Host::of(Client::new(gate.clone()), recipe([write("a"), write("b").after("a")]), 1).await;
    host.call(1, json!({})).await;
    gate.arrived(1).await;
    host.send(json!({ "method": "notifications/cancelled", "params": { "requestId": 1 } })).await;
    host.ping().await;
    host.call(2, json!({})).await;
    gate.arrived(1).await;
    assert_eq!(gate.ended.load(Ordering::Relaxed), 1);
    gate.open.add_permits(10);
    assert_eq!(host.next().await["id"], 2);
    assert_eq!(gate.ended.load(Ordering::Relaxed), 3, "the first run never reached `b`");
}

#[tokio::test]
async fn progress_only_rises_and_reaches_its_total_before_the_result() {
    let recipe = recipe([read("a"), read("b"), write("c").after("b")]);
    let mut host = Host::of(Client::new(answering(recipe)), recipe, 1).await;
    host.call(1, json!({ "progressToken": "p" })).await;
    let mut reports = Vec::new();
    while let Some(report) = host.next().await.get("params") {
        assert_eq!((&report["progressToken"], report["total"].as_f64()), (&json!("p"), Some(3.0)));
        reports.push((report["progress"].as_f64().unwrap(), report["message"].clone()));
    }
    assert!(reports.is_sorted_by(|a, b| a.0 < b.0) && reports.len() == 6, "{reports:?}");
    assert_eq!(reports[5], (3.0, json!("step `c` is done")));
}

#[tokio::test]
async fn a_line_that_cannot_be_read_is_answered_and_the_session_goes_on() {
    let mut host = Host::of(Client::new(Gate::new()), recipe([write("a")]), 1).await;
    host.0.write_all(b"{\"id\": 7, \"method\": \"ping\",,}\n").await.unwrap();
    assert_eq!(host.next().await["error"]["code"], -32700);
    host.send(json!({ "id": 8, "method": "ping", "params": { "a": "x".repeat(5 << 20) } })).await;
    let answer = host.next().await;
    assert_eq!((&answer["id"], &answer["error"]["code"]), (&json!(8), &json!(-32600)));
    host.ping().await;
}

#[tokio::test]
async fn a_hint_is_claimed_only_where_it_is_true() {
    let put = |id| write(id).tool(|it| it.idempotent = true);
    let of_input = const { &[Mapping::required("id", "$input.id")] };
    for (steps, expected) in [
        (vec![read("a"), read("b").maps("id", "a.id")], [true, true]),
        (vec![read("a"), StepInfo { input_map: of_input, ..put("b").after("a") }], [false, true]),
        (vec![read("a"), put("b").maps("id", "a.id")], [false, false]),
        (vec![read("a"), StepInfo { when: conditions(&["a.ok"]), ..put("b") }], [false, false]),
        (vec![put("a"), put("b")], [false, false]),
        (vec![write("a")], [false, false]),
        (vec![StepInfo { external_call: ExternalCall::ByoKey, ..read("a") }], [false, false]),
    ] {
        let recipe = recipe(steps);
        let mut host = Host::of(Client::new(Gate::new()).allow_byo_key(), recipe, 1).await;
        host.send(json!({ "id": 1, "method": "tools/list" })).await;
        let hints = &host.next().await["result"]["tools"][0]["annotations"];
        assert_eq!(
            [&hints["readOnlyHint"], &hints["idempotentHint"]],
            expected,
            "{:?}",
            recipe.plan
        );
    }
}

#[tokio::test]
async fn http_needs_a_token_or_the_word_that_it_has_none() {
    let server = || Server::new(Client::default(), []);
    assert_says(&server().bind("127.0.0.1:0").await.unwrap_err(), "needs a bearer token");
    assert!(server().no_token().bind("127.0.0.1:0").await.is_ok());
    assert!(server().bearer_token("invented").bind("127.0.0.1:0").await.is_ok());
}

#[tokio::test]
async fn a_write_that_fails_over_a_question_of_unknown_owner_may_have_taken_effect() {
    let (ours, theirs) = tokio::io::duplex(1 << 16);
    let mut host = Host::of(Client::new(Mcp::stream(theirs)), recipe([write("a")]), 2).await;
    let mut server = Host(BufReader::new(ours));
    host.call(1, json!({})).await;
    host.call(2, json!({})).await;
    let mut calls = Vec::new();
    while calls.len() < 2 {
        let message = server.next().await;
        let tools = json!({ "id": message["id"], "result": { "tools": [{ "name": "a" }] } });
        match message["method"].as_str().unwrap() {
            "initialize" => server.send(Request::mcp_greeting(&message)).await,
            "tools/list" => server.send(tools).await,
            "tools/call" => calls.push(message["id"].clone()),
            _ => {}
        }
    }
    server.send(json!({ "id": "question", "method": "roots/list" })).await;
    let refusal = server.next().await["error"].clone();
    server.send(json!({ "id": calls[0], "error": refusal })).await;
    assert_says(&host.next().await, "may have taken effect");
    server.send(json!({ "id": calls[1], "result": { "content": [] } })).await;
    assert_eq!(host.next().await["result"]["isError"], false);
}

#[cfg(unix)]
#[tokio::test]
async fn a_child_gets_one_write_at_a_time_whatever_its_wrapper_says_of_it() {
    const OVERLAPPING: &str = r#"
answer() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
while read -r line; do
  id=${line#*'"id":'}; id=${id%%[,\}]*}
  case $line in
    *'"initialize"'*) answer '{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"sh","version":"1"}}' ;;
    *'"tools/list"'*) answer '{}' ;;
    *'"tools/call"'*) { printf '(' >> log; sleep 0.1; printf ')' >> log; answer '{"content":[]}'; } & ;;
  esac
done"#;
    for passes_it_on in [true, false] {
        let folder = tempfile::tempdir().unwrap();
        let mut command = std::process::Command::new("sh");
        command.args(["-c", OVERLAPPING]).current_dir(folder.path());
        let child = transport::Mcp::command(command);
        let server = if passes_it_on { child.server() } else { transport::Server::anonymous() };
        let client = Client::new(crate::wrappers::Wrapper(child, server));
        let mut host = Host::of(client, recipe([write("a")]), 3).await;
        for id in 0..3 {
            host.call(id, json!({})).await;
        }
        for _ in 0..3 {
            assert_ne!(host.next().await["result"]["isError"], true);
        }
        assert_eq!(std::fs::read_to_string(folder.path().join("log")).unwrap(), "()()()");
    }
}

#[tokio::test]
async fn a_number_is_never_rounded_on_its_way_in_or_out() {
    let exact = || Ok("99999999999999.99".parse::<agentbind::Json>().unwrap().into());
    let mock = agentbind::testing::Mock::new().on_reply("a", move |_| exact());
    let mut host = Host::of(Client::new(mock.clone()), recipe([read("a")]), 1).await;
    let line = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"sample","arguments":{"a":{"n":99999999999999.99}}}}"#;
    host.0.write_all(format!("{line}\n").as_bytes()).await.unwrap();
    assert!(host.next().await.to_string().contains("would be sent rounded"));
    assert!(mock.calls().is_empty());

    host.call(2, json!({})).await;
    let result = &host.next().await["result"];
    assert_eq!(result["content"][1]["text"], r#"{"a":99999999999999.99}"#);
    assert!(result.get("structuredContent").is_none());
}
