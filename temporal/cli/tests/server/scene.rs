//! The invented shop, a Temporal server, and workers on them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use agentbind::Client;
use agentbind::transport::Rest;
use agentbind_temporal::{Handle, Temporal, Wait, Waiting};
use agentbind_temporal_demo::registry;
use serde_json::{Value, json};

use crate::http::{self, Reply, Request};
use crate::server::{QUEUE, Running, Server};

pub const KEY: &str = "aW52ZW50ZWQgZm9yIHRlc3RzLCBhbmQgbm8gc2VjcmU=";

/// No history may hold any of these.
pub const CREDENTIAL: &str = "planted-credential-7Hq2";
pub const PASSWORD: &str = "planted-password-9Zx4";
pub const TOKEN: &str = "planted-token-3Kd8";

pub fn demo() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../demo/manifests")
}

pub struct Shop {
    pub http: http::Server,
    /// By call, what it gets in place of its usual reply, once each.
    special: Arc<Mutex<HashMap<String, Vec<Reply>>>>,
}

/// Such as `POST /orders tea`.
pub fn call(request: &Request) -> String {
    let name = request.body["name"].as_str().map(|it| format!(" {it}"));
    format!("{}{}", request.line, name.unwrap_or_default())
}

pub fn usual(request: &Request) -> Reply {
    let (route, name) = request.line.rsplit_once(['/', '=']).unwrap();
    let order = |name: &Value| Reply::json(json!({ "name": name, "state": "shipped" }));
    match (route, name) {
        ("GET /items?count", count) => {
            Reply::json((0..count.parse().unwrap()).map(|it: u32| it.to_string()).collect())
        }
        ("GET /items", name) => item(name, "fresh"),
        ("GET /orders", name) => order(&name.into()),
        ("POST ", "sessions") => Reply::json(json!({ "access_token": TOKEN })),
        ("GET ", "account") => {
            let credential = request.headers.get("authorization").map_or("nothing else", |it| it);
            item("ann", &format!("You sent {TOKEN} and {credential}."))
        }
        ("POST ", _) => order(&request.body["name"]),
        _ => Reply::text(204, ""),
    }
}

/// Its price has more digits than a float.
pub fn item(name: &str, note: &str) -> Reply {
    let text = format!(r#"{{"name":"{name}","price":99999999999999.99,"note":{}}}"#, json!(note));
    Reply::text(200, text).header("Content-Type", "application/json")
}

impl Shop {
    pub fn open(mut usual: impl FnMut(&Request) -> Reply + Send + 'static) -> Self {
        let special = Arc::new(Mutex::new(HashMap::<_, Vec<_>>::new()));
        let own = special.clone();
        let answer = move |request: &Request| {
            own.lock()
                .unwrap()
                .get_mut(&call(request))
                .and_then(Vec::pop)
                .unwrap_or_else(|| usual(request))
        };
        Self { http: http::Server::start(answer), special }
    }

    pub fn answers(&self, call: &str, reply: Reply) {
        self.special.lock().unwrap().entry(call.to_owned()).or_default().insert(0, reply);
    }

    pub fn calls(&self) -> Vec<String> {
        self.http.requests().iter().map(call).collect()
    }

    pub fn count(&self, call: &str) -> usize {
        self.calls().iter().filter(|it| *it == call).count()
    }

    pub async fn gets(&self, call: &str) {
        until(async || (self.count(call) > 0).then_some(())).await;
    }

    pub fn client(&self) -> Client {
        let rest = Rest::new(&self.http.url).unwrap().bearer(CREDENTIAL).unwrap();
        Client::new(rest).poll_every(Duration::from_millis(100))
    }
}

pub struct Scene {
    pub server: Server,
    pub shop: Shop,
    pub temporal: Temporal,
}

impl Scene {
    pub async fn new() -> Self {
        Self::of(Server::start().await, Shop::open(usual)).await
    }

    pub async fn of(server: Server, shop: Shop) -> Self {
        Self { temporal: server.temporal().await, server, shop }
    }

    /// Runs `test` beside a worker that has no key, and so not the recipe that needs one.
    pub async fn with_worker<T>(&self, client: Client, test: impl Future<Output = T>) -> T {
        let recipes = registry::recipe_entries().filter(|it| it.name() != "account");
        beside(self.server.temporal().await.worker(recipes, client).unwrap(), test).await
    }

    /// The command, with the key.
    pub fn command(&self) -> Command {
        let mut command =
            self.server.configured(Command::new(env!("CARGO_BIN_EXE_agentbind-temporal")));
        command.env("AGENTBIND_TEMPORAL_KEY", KEY).env("CREDENTIAL", CREDENTIAL);
        command
    }

    /// The command's worker.
    pub fn worker(&self, manifests: &Path) -> Running {
        let mut command = self.command();
        command.arg("worker").arg(manifests).args([
            "--task-queue",
            QUEUE,
            "--base-url",
            &self.shop.http.url,
        ]);
        command.args([
            "--lost-after",
            "4",
            "--poll-every",
            "0.1",
            "--header-env",
            "X-Api-Key=CREDENTIAL",
        ]);
        Running(command.stderr(Stdio::null()).spawn().unwrap())
    }

    /// The same connection, with the key.
    pub fn keyed(&self) -> Temporal {
        self.temporal.clone().key(KEY.parse().unwrap())
    }

    /// Runs Temporal's own command.
    pub fn run(&self, words: &str, input: Option<&str>) -> Output {
        let input = input.into_iter().flat_map(|it| ["--input", it]);
        self.server.command().args(words.split(' ')).args(input).output().unwrap()
    }
}

pub async fn beside<T>(worker: agentbind_temporal::Worker, test: impl Future<Output = T>) -> T {
    let (stop, stopped) = futures::channel::oneshot::channel::<()>();
    let test = async move {
        let ended = tokio::time::timeout(Duration::from_secs(900), test).await;
        drop(stop);
        ended.expect("the test ends")
    };
    let (worked, value) = tokio::join!(worker.run_until(async { _ = stopped.await }), test);
    worked.unwrap();
    value
}

/// Asks until there is an answer.
pub async fn until<T>(mut ask: impl AsyncFnMut() -> Option<T>) -> T {
    for _ in 0..1800 {
        match ask().await {
            Some(answer) => return answer,
            None => tokio::time::sleep(Duration::from_millis(100)).await,
        }
    }
    panic!("it did not happen");
}

pub async fn waits<T>(run: &Handle<T>, kind: Wait) -> Waiting {
    until(async || run.waiting().await.ok()?.filter(|it| it.kind == kind)).await
}

#[track_caller]
pub fn has(text: impl ToString, part: &str) {
    assert!(text.to_string().contains(part), "`{part}` is not in: {}", text.to_string());
}
