//! Measures runs on Temporal's development server, beside the same calls written by hand on its SDK.
//!
//! `cargo bench` prints the rows of `docs/performance.md`.

#[path = "../../../tests/support/http.rs"]
mod http;
#[path = "../support/server.rs"]
mod server;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use agentbind::Client;
use agentbind::transport::{Rest, reqwest};
use agentbind_temporal::client::WorkflowStartOptions;
use agentbind_temporal::{Temporal, Worker};
use agentbind_temporal_demo::recipes::chain;
use agentbind_temporal_demo::registry;
use futures::channel::oneshot;
use futures::future::try_join_all;
use futures::{FutureExt, StreamExt, stream};
use serde_json::{Value, json};
use temporalio_macros::{activities, workflow, workflow_methods};
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use temporalio_sdk::{ActivityOptions, Runtime, WorkerOptions, WorkflowContext, WorkflowResult};

use self::http::Reply;
use self::server::{Kind, Server};

struct Shop(reqwest::Client, String);

#[activities]
impl Shop {
    #[activity]
    async fn get_item(
        self: std::sync::Arc<Self>,
        _context: ActivityContext,
        name: String,
    ) -> Result<Value, ActivityError> {
        let reply =
            self.0.get(format!("{}/items/{name}", self.1)).send().await?.error_for_status()?;
        Ok(serde_json::from_slice(&reply.bytes().await?)?)
    }
}

#[workflow]
#[derive(Default)]
struct ByHand;

#[workflow_methods]
impl ByHand {
    #[run]
    async fn run(context: &mut WorkflowContext<Self>, mut name: String) -> WorkflowResult<String> {
        for _ in 0..10 {
            let options = ActivityOptions::start_to_close_timeout(Duration::from_secs(60));
            let item = context.execute_activity(Shop::get_item, name, options).await?;
            name = item["name"].as_str().unwrap_or_default().to_owned();
        }
        Ok(name)
    }
}

fn shop(latency: Duration) -> http::Server {
    let item = json!({ "name": "tea", "price": 1.5, "note": "fresh" });
    http::Server::start(move |_| Reply::Late(latency, Reply::json(item.clone()).into()))
}

fn new_id() -> String {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    COUNT.fetch_add(1, Ordering::Relaxed).to_string()
}

async fn worker(server: &Server, queue: &str, shop: &http::Server) -> Worker {
    let recipes = registry::recipe_entries().filter(|it| it.name() == chain::ID);
    let client = Client::new(Rest::new(&shop.url).unwrap());
    Temporal::new(server.client().await, queue).worker(recipes, client).unwrap()
}

async fn run(temporal: &Temporal) {
    let run = temporal.start(new_id(), chain::Input::new("tea")).await.unwrap();
    assert_eq!(run.output().await.unwrap().last, "tea");
}

/// The seconds that this many runs take, so many at a time.
async fn seconds<F: Future<Output = ()>>(
    (runs, at_once): (usize, usize),
    run: impl Fn() -> F,
) -> f64 {
    let began = Instant::now();
    stream::iter(0..runs).for_each_concurrent(at_once, |_| run()).await;
    began.elapsed().as_secs_f64()
}

/// Measures in turns, after a pair that warms up. Prints the medians, and the quartiles of the ratio.
async fn row(
    what: &str,
    unit: &str,
    pairs: usize,
    ours: impl AsyncFn() -> f64,
    beside: impl AsyncFn() -> f64,
) {
    let mut all = Vec::new();
    for pair in 0..=pairs {
        all.push(if pair % 2 == 0 {
            [ours().await, beside().await]
        } else {
            {
                let other = beside().await;
                [ours().await, other]
            }
        });
    }
    let quartiles = |figure: fn(&[f64; 2]) -> f64| {
        let mut sorted: Vec<_> = all[1..].iter().map(figure).collect();
        sorted.sort_by(f64::total_cmp);
        [1, 2, 3].map(|it| sorted[(pairs - 1) * it / 4])
    };
    let ([_, ours, _], [_, beside, _]) = (quartiles(|it| it[0]), quartiles(|it| it[1]));
    let [low, ratio, high] = quartiles(|it| it[0] / it[1]);
    println!(
        "| {what} | {ours:.1} {unit} | {beside:.1} {unit} | {ratio:.2}× ({low:.2}–{high:.2}) |"
    );
}

async fn beside_the_sdk(server: &Server, on: &str) {
    let (shop, client) = (shop(Duration::ZERO), server.client().await);
    let activities = Shop(reqwest::Client::new(), shop.url.clone());
    let options = WorkerOptions::new("by-hand")
        .register_workflow::<ByHand>()
        .unwrap()
        .register_activities(activities);
    let runtime = Runtime::from_current_tokio(Default::default()).unwrap();
    let mut by_hand =
        temporalio_sdk::Worker::new(&runtime, client.clone(), options.build()).unwrap();
    let temporal = Temporal::new(client.clone(), "ours");
    let run_by_hand = async || {
        let options = WorkflowStartOptions::new("by-hand", new_id()).build();
        let run = client.start_workflow(ByHand::run, "tea".to_owned(), options).await.unwrap();
        assert_eq!(run.get_result(Default::default()).await.unwrap(), "tea");
    };
    let rows = async {
        for (what, size, pairs) in
            [("A run of ten calls", (1, 1), 61), ("40 such runs, 10 at a time", (40, 10), 9)]
        {
            let ours = async || 1000.0 * seconds(size, || run(&temporal)).await;
            let beside = async || 1000.0 * seconds(size, &run_by_hand).await;
            row(&format!("{what}, beside the SDK by hand{on}"), "ms", pairs, ours, beside).await;
        }
    };
    let (ours, stop) = (worker(server, "ours", &shop).await, by_hand.shutdown_handle());
    let rows = async {
        rows.await;
        stop();
    };
    let (ours, by_hand) = tokio::join!(ours.run_until(rows), by_hand.run());
    ours.unwrap();
    by_hand.unwrap();
}

async fn two_workers(server: &Server) {
    const SIZE: (usize, usize) = (16, 16);
    let (shop, mut workers) = (shop(Duration::from_millis(100)), Vec::new());
    let (stop, stopped) = oneshot::channel::<()>();
    let stopped = stopped.map(drop).shared();
    for queue in ["one", "two", "two"] {
        workers.push(worker(server, queue, &shop).await.slots(2).run_until(stopped.clone()));
    }
    let rate = async |queue| {
        let temporal = Temporal::new(server.client().await, queue);
        (10 * SIZE.0) as f64 / seconds(SIZE, || run(&temporal)).await
    };
    let what = "Throughput of two workers with 2 slots each, beside one";
    let measure = async {
        row(what, "calls/s", 5, async || rate("two").await, async || rate("one").await).await;
        drop(stop);
    };
    tokio::join!(measure, try_join_all(workers)).1.unwrap();
}

#[tokio::main]
async fn main() {
    beside_the_sdk(&Server::start().await, "").await;
    beside_the_sdk(&Server::with(Kind::Quick).await, ", on a quick server").await;
    two_workers(&Server::start().await).await;
}
