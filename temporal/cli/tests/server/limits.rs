//! Large runs, large replies, and the rate limit.

use std::time::Duration;

use agentbind::history::Effect;
use agentbind_temporal_demo::recipes::{order, restock, stock};
use serde_json::{Value, json};

use crate::dice::Dice;
use crate::histories::{self, audit};
use crate::http::{Reply, Request};
use crate::scene::{Scene, Shop, has, item, usual};
use crate::server::{Kind, Server};

/// Text that hardly compresses.
pub fn noise(seed: u64, bytes: usize) -> String {
    let (mut dice, letters) =
        (Dice(seed), b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 .");
    (0..bytes).map(|_| char::from(*dice.pick(letters))).collect()
}

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn a_fan_out_of_ten_thousand_finishes() {
    let answer = |request: &Request| match request.line.strip_prefix("GET /items/") {
        Some(name) => item(name, &noise(name.parse().unwrap(), 1000)),
        None => usual(request),
    };
    let scene = Scene::of(Server::with(Kind::Quick).await, Shop::open(answer)).await;
    scene
        .with_worker(scene.shop.client().overlap(12), async {
            let run = scene.temporal.start("one", stock::Input::new(10_000)).await.unwrap();
            let items = run.output().await.unwrap().items;
            assert_eq!(items.len(), 10_000);
            assert!((0..).zip(items).all(|(index, it)| it.unwrap().0.note == noise(index, 1000)));
        })
        .await;
    assert_eq!(scene.shop.calls().len(), 10_001);
    for history in histories::all(&scene.server).await {
        assert!(history["events"].as_array().unwrap().len() < 11_000);
    }
}

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn writes_are_made_once_across_a_hand_over() {
    let answer = |request: &Request| match request.body["name"].as_str() {
        Some(name) => {
            Reply::json(json!({ "name": name, "state": "open", "extra": noise(1, 1_000_000) }))
        }
        None => usual(request),
    };
    let scene = Scene::of(Server::start().await, Shop::open(answer)).await;
    scene
        .with_worker(scene.shop.client(), async {
            // It is its keeper that hands this run over.
            scene.shop.answers("POST /orders 1", Reply::text(403, ""));
            let run = scene.temporal.start("one", restock::Input::new(14)).await.unwrap();
            run.output().await.unwrap_err();
            run.resume().await.unwrap();
            run.output().await.unwrap();
            assert_eq!(run.output().await.unwrap().orders.len(), 14);
            let shown = run.inspect().await.unwrap().to_value();
            assert_eq!(
                (&shown["status"], shown["calls"].as_array().unwrap().len()),
                (&json!("finished"), 16)
            );

            let run = scene.temporal.start("two", restock::Input::new(30)).await.unwrap();
            let error = run.output().await.unwrap_err();
            has(&error, "the run cannot go on with all its results so far");
            has(&error, "these took effect: `orders[0]`");
        })
        .await;
    assert_eq!(
        scene.shop.calls()[3..16],
        Vec::from_iter((1..14).map(|it| format!("POST /orders {it}")))
    );
    let histories = histories::all(&scene.server).await;
    assert!(
        histories
            .iter()
            .map(Value::to_string)
            .any(|it| it.contains("WorkflowExecutionContinuedAsNewEventAttributes"))
    );
}

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn a_reply_that_cannot_fit_says_so_and_its_write_is_reported() {
    let scene = Scene::new().await;
    let Scene { shop, temporal, .. } = &scene;
    shop.answers("GET /items/rum", item("rum", &noise(1, 3_000_000)));
    shop.answers("POST /shipments tea", Reply::json(json!({ "extra": noise(1, 3_000_000) })));
    scene
        .with_worker(shop.client(), async {
            let run = temporal.start("read", order::Input::new("rum")).await.unwrap();
            has(
                run.output().await.unwrap_err(),
                "when compressed, and Temporal takes 1900000 at most",
            );
            let run = temporal.start("write", order::Input::new("tea")).await.unwrap();
            let error = run.output().await.unwrap_err();
            has(&error, "step `ship` of recipe `order` failed: it took effect, but its reply is ");
            has(&error, "these took effect: `add`, `pay`, `ship`;");
            assert_eq!(run.history().await.unwrap().calls[3].effect, Effect::Done);
            // Nothing reads that reply.
            run.resume().await.unwrap();
            run.output().await.unwrap();
        })
        .await;
    assert_eq!((shop.count("GET /items/rum"), shop.count("POST /shipments tea")), (1, 1));
    audit(&scene.server).await;
}

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn the_rate_limit_of_a_client_is_that_of_the_task_queue() {
    let scene = Scene::new().await;
    scene.with_worker(scene.shop.client().rate_limit(90, Duration::from_secs(2)), async {
        scene.temporal.start("one", stock::Input::new(1)).await.unwrap().output().await.unwrap();
        let words = "task-queue describe --legacy-mode --task-queue shop --task-queue-type-legacy activity --output json";
        let described: Value = serde_json::from_slice(&scene.run(words, None).stdout).unwrap();
        assert_eq!(described["pollers"][0]["rate_per_second"], 45, "{described}");
    }).await;
}
