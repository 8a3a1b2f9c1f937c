//! `agentbind serve --http`: whom it answers, and how it bears load.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use agentbind::transport::reqwest::{self, RequestBuilder};
use serde_json::{Value, json};

use super::{finish, listening};
use crate::http::{Reply, Server};
use crate::programs::Running;
use crate::run::shop::{recipes, step};
use crate::sandbox::Sandbox;

/// The recipe `order`, whose one step gives back its parameter `n`.
struct Served {
    server: Running,
    url: String,
    http: reqwest::Client,
    _kept: (Sandbox, Server),
}

impl Served {
    fn start(flags: &str) -> Self {
        let backend = Server::start(|request| Reply::json(request.body.clone()));
        let sandbox = Sandbox::new();
        sandbox.file(
            "a.recipes.json",
            recipes(&[step("echo", "echo", json!({ "transport": "rest" }))], json!({})),
        );
        let mut command = sandbox.command(&format!("serve . --base-url {} {flags}", backend.url));
        // With huge pages, its memory could be measured only in steps of 2 MiB.
        command.env("MIMALLOC_ALLOW_THP", "0");
        let (server, url) =
            listening(command.env("TOKEN", "invented").args(["--route", "echo=POST /", "--http"]));
        let http = reqwest::Client::builder().no_proxy().build().unwrap();
        Self { server, url, http, _kept: (sandbox, backend) }
    }

    fn post(&self, id: usize, method: &str, parameters: Value) -> RequestBuilder {
        let message = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": parameters });
        let post =
            self.http.post(&self.url).header("Accept", "application/json, text/event-stream");
        post.header("Content-Type", "application/json").body(message.to_string())
    }

    fn initialize(&self) -> RequestBuilder {
        let client = json!({ "name": "test", "version": "1" });
        self.post(
            0,
            "initialize",
            json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client }),
        )
    }

    async fn session(&self) -> String {
        let response = self.initialize().send().await.unwrap();
        response.headers()["mcp-session-id"].to_str().unwrap().to_owned()
    }

    /// Without a session it speaks 2026-07-28. Callers use the same ids, and must not be mixed up.
    async fn echo(&self, session: Option<&str>, id: usize, n: usize) -> Value {
        let mut parameters = json!({ "name": "order", "arguments": { "echo": { "n": n } } });
        let post = match session {
            Some(session) => {
                self.post(id, "tools/call", parameters).header("Mcp-Session-Id", session)
            }
            None => {
                parameters["_meta"] = json!({
                    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
                    "io.modelcontextprotocol/clientCapabilities": {},
                });
                let post = self
                    .post(id, "tools/call", parameters)
                    .header("MCP-Protocol-Version", "2026-07-28");
                post.header("Mcp-Method", "tools/call").header("Mcp-Name", "order")
            }
        };
        let body = post.send().await.unwrap().text().await.unwrap();
        let message = &body[body.find('{').expect(&body)..=body.rfind('}').unwrap()];
        serde_json::from_str::<Value>(message).unwrap()["result"]["structuredContent"]["echo"]["n"]
            .clone()
    }
}

async fn status(request: RequestBuilder) -> u16 {
    request.send().await.unwrap().status().as_u16()
}

#[tokio::test]
async fn a_foreign_host_a_foreign_origin_and_a_large_request_are_refused() {
    let served = Served::start(
        "--no-token --allow-host tools.example --allow-origin https://app.example --max-request-bytes 2000",
    );
    for (header, value, expected) in [
        ("Host", "other.example", 403),
        ("Host", "localhost.other.example", 403),
        ("Host", "tools.example", 200),
        ("Origin", "https://other.example", 403),
        ("Origin", "null", 403),
        ("Origin", "https://app.example:8443", 403),
        ("Origin", "https://app.example", 200),
        ("Origin", "http://localhost:5173", 200),
    ] {
        assert_eq!(
            status(served.initialize().header(header, value)).await,
            expected,
            "{header}: {value}"
        );
    }
    assert_eq!(status(served.post(1, "ping", json!({ "x": "x".repeat(3000) }))).await, 413);
}

#[tokio::test]
async fn a_token_is_asked_of_every_request_and_only_loopback_may_go_without() {
    let served = Served::start("--token-env TOKEN");
    assert_eq!(status(served.initialize()).await, 401);
    assert_eq!(status(served.initialize().bearer_auth("inventex")).await, 401);
    assert_eq!(status(served.http.get(&served.url)).await, 401);
    assert_eq!(status(served.initialize().bearer_auth("invented")).await, 200);

    let sandbox = &served._kept.0;
    finish(&mut sandbox.command("serve . --http 0")).exits(2).says("`--token-env VAR`");
    finish(&mut sandbox.command("serve . --http 0.0.0.0:0 --no-token"))
        .exits(2)
        .says("not on loopback");
    finish(sandbox.command("serve . --http 0 --token-env TOKEN").env("TOKEN", " "))
        .exits(2)
        .says("is empty");
}

#[tokio::test]
async fn the_session_that_was_idle_for_longest_makes_room() {
    let served = Served::start("--no-token");
    let (idle, busy) = (served.session().await, served.session().await);
    for n in 0..520 {
        served.session().await;
        if n % 100 == 0 {
            assert_eq!(served.echo(Some(&busy), n + 1, n).await, n);
        }
    }
    assert_eq!(status(served.post(1, "ping", json!({})).header("Mcp-Session-Id", idle)).await, 404);
}

#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
#[ignore = "makes 10,000 calls"]
async fn ten_thousand_calls_reach_their_own_callers_in_flat_memory() {
    let served = Arc::new(Served::start("--no-token"));
    let resident = |served: &Served| {
        let status =
            std::fs::read_to_string(format!("/proc/{}/status", served.server.id())).unwrap();
        status
            .split("VmRSS:")
            .nth(1)
            .unwrap()
            .split_whitespace()
            .next()
            .unwrap()
            .parse::<usize>()
            .unwrap()
    };
    let (next, early) = (Arc::new(AtomicUsize::new(0)), Arc::new(AtomicUsize::new(0)));
    let mut callers = tokio::task::JoinSet::new();
    for caller in 0..64 {
        let (served, next, early) = (served.clone(), next.clone(), early.clone());
        callers.spawn(async move {
            let session = if caller % 2 == 0 { Some(served.session().await) } else { None };
            let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            for (id, n) in (1..).zip(numbers.take_while(|&n| n < 10_000)) {
                assert_eq!(served.echo(session.as_deref(), id, n).await, n);
                if n == 2_000 {
                    early.store(resident(&served), Ordering::Relaxed);
                }
            }
        });
    }
    callers.join_all().await;
    let (early, late) = (early.load(Ordering::Relaxed), resident(&served));
    println!("{early} KiB after 2,000 calls, and {late} KiB after 10,000");
    assert!(late < early + 4096, "{early} KiB grew to {late} KiB");
}
