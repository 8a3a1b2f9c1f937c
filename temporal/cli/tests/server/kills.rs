//! Workers that are killed or replaced, and a server that restarts.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::time::Duration;

use agentbind::recipe::Decision;
use agentbind_temporal::Wait;
use agentbind_temporal_demo::recipes::{large_order, order};
use serde_json::json;

use crate::dice::Dice;
use crate::histories::audit;
use crate::http::{Reply, Request};
use crate::scene::{Scene, Shop, call, demo, has, until, usual, waits};
use crate::server::{Kind, Server};

const RUNS: usize = 200;

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn no_write_is_made_twice_whatever_is_killed() {
    let mut latency = Dice(1);
    let slow = move |request: &Request| {
        Reply::Late(Duration::from_millis(latency.roll(400)), usual(request).into())
    };
    let mut scene = Scene::of(Server::with(Kind::Durable).await, Shop::open(slow)).await;
    let (mut dice, mut runs) = (Dice(2), Vec::new());
    let mut workers = [scene.worker(&demo()), scene.worker(&demo())];
    scene.shop.answers("POST /orders 0", Reply::Stall);
    for number in 0..RUNS {
        let name = number.to_string();
        runs.push(scene.keyed().start(&name, order::Input::new(&*name)).await.unwrap());
        // So that at least one write is in doubt, whatever the dice say.
        if number == 10 {
            scene.shop.gets("POST /orders 0").await;
            workers = [scene.worker(&demo()), scene.worker(&demo())];
        } else if number % 20 == 19 {
            scene.shop.gets(&format!("GET /items/{}", number - dice.roll(20) as usize)).await;
            tokio::time::sleep(Duration::from_millis(dice.roll(1000))).await;
            workers[dice.roll(2) as usize] = scene.worker(&demo());
        }
        if number == RUNS / 2 {
            scene.server.restart().await;
        }
    }

    // Each finishes, or waits with a reason. A person then looks at the shop, and decides.
    let mut decisions = 0;
    for run in &runs {
        while let Some(doubt) = until(async || {
            match tokio::time::timeout(Duration::from_millis(300), run.output()).await {
                Ok(output) => Some(output.map(|_| None).unwrap()),
                Err(_) => {
                    run.waiting().await.ok()?.filter(|it| it.kind == Wait::Decision).map(Some)
                }
            }
        })
        .await
        {
            has(&doubt.reason, "its worker did not say how it ended");
            let path = match doubt.step.as_deref().unwrap() {
                "add" => "orders",
                "ship" => "shipments",
                other => panic!("`{other}` is safe to repeat"),
            };
            decisions += 1;
            match scene.shop.count(&format!("POST /{path} {}", run.id())) {
                0 => run.repeat(&doubt).await.unwrap(),
                _ => run
                    .assume_done(&doubt, Some(json!({ "name": run.id(), "state": "open" }).into()))
                    .await
                    .unwrap(),
            }
        }
    }
    assert!(decisions > 0);
    // A shop takes the payments with one key as one.
    let mut writes = HashMap::<_, BTreeSet<_>>::new();
    for (index, request) in
        scene.shop.http.requests().iter().enumerate().filter(|it| it.1.line.starts_with("POST"))
    {
        let key = request.headers.get("idempotency-key").cloned();
        writes.entry(call(request)).or_default().insert(key.unwrap_or(index.to_string()));
    }
    assert_eq!((writes.len(), writes.values().map(BTreeSet::len).max()), (3 * RUNS, Some(1)));
    println!("{decisions} decisions");
    assert!(audit(&scene.server).await.len() >= RUNS);
}

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn a_read_is_made_again_and_a_write_is_not() {
    let scene = Scene::new().await;
    scene.shop.answers("GET /items/rum", Reply::Stall);
    scene.shop.answers("POST /orders tea", Reply::Stall);
    let worker = scene.worker(&demo());
    let read = scene.keyed().start("read", order::Input::new("rum")).await.unwrap();
    let write = scene.keyed().start("write", order::Input::new("tea")).await.unwrap();
    scene.shop.gets("GET /items/rum").await;
    scene.shop.gets("POST /orders tea").await;
    drop(worker);
    let _worker = scene.worker(&demo());
    read.output().await.unwrap();
    let doubt = waits(&write, Wait::Decision).await;
    assert_eq!((scene.shop.count("GET /items/rum"), scene.shop.count("POST /orders tea")), (2, 1));
    write.repeat(&doubt).await.unwrap();
    write.output().await.unwrap();
    audit(&scene.server).await;
}

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn an_approval_outlives_every_worker_and_an_edit() {
    let scene = Scene::new().await;
    let worker = scene.worker(&demo());
    let old = scene.keyed().start("old", large_order::Input::new("tea")).await.unwrap();
    let waiting = waits(&old, Wait::Approval).await;
    drop(worker);

    // The new version has no approval and another route, and its schema refuses the old one's results.
    let folder = scene.server.folder.path().join("manifests");
    fs::create_dir(&folder).unwrap();
    for name in ["shop.openapi.yaml", "shop.recipes.yaml"] {
        let text = fs::read_to_string(demo().join(name))
            .unwrap()
            .replace("x-approve: Order {item.name}?", "");
        let text = text
            .replace("  /orders:", "  /purchases:")
            .replace("required: [name, price, note]", "required: [name, price, note, size]");
        fs::write(folder.join(name), text).unwrap();
    }
    let _worker = scene.worker(&folder);
    assert_eq!(waits(&old, Wait::Approval).await, waiting);
    old.decide(&waiting, &Decision::approve("ann")).await.unwrap();
    old.output().await.unwrap();

    scene.shop.answers(
        "GET /items/rum",
        Reply::json(json!({ "name": "rum", "price": 1, "note": "", "size": 1 })),
    );
    scene
        .keyed()
        .start("new", large_order::Input::new("rum"))
        .await
        .unwrap()
        .output()
        .await
        .unwrap();
    has(
        scene
            .keyed()
            .start("misfit", large_order::Input::new("gin"))
            .await
            .unwrap()
            .output()
            .await
            .unwrap_err(),
        "size",
    );
    assert_eq!(
        scene.shop.calls()[..4],
        ["GET /items/tea", "POST /orders tea", "GET /items/rum", "POST /purchases rum"]
    );
    audit(&scene.server).await;
}
