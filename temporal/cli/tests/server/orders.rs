//! Typed runs, and what a person can tell them.

use std::time::Duration;

use agentbind::history::{Effect, UndoStatus};
use agentbind::recipe::Decision;
use agentbind_temporal::client::{UntypedWorkflow, WorkflowStartOptions};
use agentbind_temporal::{Error, Wait};
use agentbind_temporal_demo::recipes::{large_order, order, restock, stock};
use agentbind_temporal_demo::registry;
use serde_json::json;
use temporalio_common::data_converters::{PayloadConverter, RawValue};

use crate::histories::audit;
use crate::http::Reply;
use crate::scene::{Scene, beside, has, until, waits};
use crate::server::QUEUE;

fn tea() -> order::Input {
    order::Input::new("tea")
}

const ORDER: [&str; 5] = [
    "GET /items/tea",
    "POST /orders tea",
    "POST /payments tea",
    "POST /shipments tea",
    "GET /orders/tea",
];

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn a_run_gives_its_typed_output_and_keeps_every_digit() {
    let scene = Scene::new().await;
    let Scene { shop, temporal, .. } = &scene;
    shop.answers("GET /items/tea", Reply::text(429, "").header("Retry-After", "1"));
    shop.answers("POST /payments tea", Reply::Drop);
    shop.answers("GET /orders/tea", Reply::json(json!({ "name": "tea", "state": "open" })));
    shop.answers("GET /items/1", Reply::text(404, ""));
    scene
        .with_worker(shop.client(), async {
            let output = temporal.start("one", tea()).await.unwrap().output().await.unwrap();
            let [item, add, pay, ship, wait] = ORDER;
            assert_eq!(shop.calls(), [item, item, add, pay, pay, ship, wait, wait]);
            let requests = shop.http.requests();
            has(String::from_utf8_lossy(&requests[2].bytes), "99999999999999.99");
            assert_eq!(
                requests[3].headers["idempotency-key"],
                requests[4].headers["idempotency-key"]
            );
            has(temporal.find_json("one").output().await.unwrap(), "99999999999999.99");
            assert!(matches!(temporal.start("one", tea()).await, Err(Error::AlreadyStarted(_))));
            assert!(matches!(temporal.find_json("none").output().await, Err(Error::NotFound(_))));
            assert_eq!(output, order::run(&shop.client(), tea()).await.unwrap());

            let items = temporal
                .start("two", stock::Input::new(3))
                .await
                .unwrap()
                .output()
                .await
                .unwrap()
                .items;
            assert_eq!(
                Vec::from_iter(items.iter().map(|it| Some(&*it.as_ref()?.0.name))),
                [Some("0"), None, Some("2")]
            );
            has(
                temporal.find::<order::Input>("two").output().await.unwrap_err(),
                "missing field `item`",
            );
        })
        .await;
    let histories = audit(&scene.server).await;
    let timers = |history: &serde_json::Value| {
        history.to_string().matches("TimerFiredEventAttributes").count()
    };
    assert_eq!(histories.iter().map(timers).sum::<usize>(), 3);
}

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn a_run_that_could_not_finish_makes_no_call() {
    let scene = Scene::new().await;
    scene
        .with_worker(scene.shop.client(), async {
            for (index, (recipe, input, reason)) in [
                ("oder", json!({}), "the worker has no recipe `oder`; it has `chain`, "),
                ("order", json!({ "name": 1 }), "/name"),
                ("order", json!({ "name": "tea", "size": 1 }), "it has no step or input `size`"),
            ]
            .into_iter()
            .enumerate()
            {
                let run =
                    scene.temporal.start_json(index.to_string(), recipe, input).await.unwrap();
                has(run.output().await.unwrap_err(), reason);
            }
        })
        .await;
    assert!(scene.shop.calls().is_empty());
    audit(&scene.server).await;
}

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn an_approval_is_decided_once() {
    let scene = Scene::new().await;
    let Scene { shop, temporal, .. } = &scene;
    scene
        .with_worker(shop.client(), async {
            let run = temporal.start("one", large_order::Input::new("tea")).await.unwrap();
            let waiting = waits(&run, Wait::Approval).await;
            let history = run.history().await.unwrap();
            let approval = history.waiting().unwrap();
            assert_eq!((&*approval.text, &approval.id), ("Order tea?", &waiting.id));
            assert_eq!(approval.calls[0].arguments, json!({ "name": "tea", "note": "fresh" }));

            let (mut other, yes) =
                (waiting.clone(), Decision::approve("ann").because("We are out of it."));
            other.id.push('0');
            has(run.decide(&other, &yes).await.unwrap_err(), "which has another id");
            has(run.repeat(&waiting).await.unwrap_err(), "it has no write in doubt");
            has(run.undo().await.unwrap_err(), "its recipe has no `x-undo`");
            let (first, second) =
                tokio::join!(run.decide(&waiting, &yes), run.decide(&waiting, &yes));
            assert!(first.is_ok() != second.is_ok(), "{first:?} {second:?}");
            assert_eq!(run.output().await.unwrap().add.0.name, "tea");
            let decision = run.history().await.unwrap().approvals[0].decision.clone().unwrap();
            assert_eq!((&*decision.by, decision.comment), ("ann", yes.comment));

            let run = temporal.start("two", large_order::Input::new("rum")).await.unwrap();
            run.decide(&waits(&run, Wait::Approval).await, &Decision::reject("bo")).await.unwrap();
            has(run.output().await.unwrap_err(), "its calls were rejected by bo");
        })
        .await;
    assert_eq!(shop.calls(), ["GET /items/tea", "POST /orders tea", "GET /items/rum"]);
    audit(&scene.server).await;
}

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn a_write_in_doubt_waits_for_a_person() {
    let scene = Scene::new().await;
    let Scene { shop, temporal, .. } = &scene;
    shop.answers("POST /orders tea", Reply::text(500, ""));
    shop.answers("POST /shipments tea", Reply::Drop);
    scene
        .with_worker(shop.client(), async {
            let run = temporal.start("one", tea()).await.unwrap();
            let doubt = waits(&run, Wait::Decision).await;
            has(&doubt.reason, "HTTP 500");
            assert_eq!(run.inspect().await.unwrap().to_value()["status"], "waiting");
            // The payment needs its result, so that word is not enough.
            run.assume_done(&doubt, None).await.unwrap();
            let again = waits(&run, Wait::Decision).await;
            has(run.repeat(&doubt).await.unwrap_err(), "another id");
            run.assume_done(&again, Some(json!({ "name": "tea", "state": "open" }).into()))
                .await
                .unwrap();
            let doubt = waits(&run, Wait::Decision).await;
            assert_eq!(
                (doubt.place.as_deref(), shop.calls()),
                (Some("ship"), ORDER[..4].iter().map(|it| it.to_string()).collect())
            );
            run.repeat(&doubt).await.unwrap();
            run.output().await.unwrap();
            assert!(run.history().await.unwrap().calls[3].is_repeated);
        })
        .await;
    assert_eq!(shop.calls()[4..], ORDER[3..]);
    audit(&scene.server).await;
}

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn a_run_that_has_ended_can_be_resumed_and_undone_once() {
    let scene = Scene::new().await;
    let Scene { shop, temporal, .. } = &scene;
    shop.answers("POST /orders 2", Reply::text(403, "closed"));
    shop.answers("DELETE /orders/1", Reply::text(403, "too late"));
    scene.with_worker(shop.client(), async {
        let run = temporal.start("one", restock::Input::new(3)).await.unwrap();
        let Err(Error::Failed { message, place, .. }) = run.output().await else { panic!() };
        has(message, "closed; of its writes, these took effect: `orders[0]`, `orders[1]`; the workflow `one/kept/");
        assert_eq!(place.unwrap(), "orders[2]");
        run.resume().await.unwrap();
        assert_eq!(temporal.find::<restock::Input>("one").output().await.unwrap().orders.len(), 3);
        has(run.resume().await.unwrap_err(), "it has finished");

        has(run.undo().await.unwrap_err(), "too late; of its writes, these took effect: `orders[0]`, `orders[1]`;");
        let history = run.undo().await.unwrap();
        assert_eq!(history.calls.iter().filter(|it| it.undo == Some(UndoStatus::Done)).count(), 3);
        assert!(matches!(run.output().await, Err(Error::Undone)));
        has(run.undo().await.unwrap_err(), "it was undone already");
    }).await;
    let names = |start: &str| {
        shop.calls().iter().filter_map(|it| it.strip_prefix(start)).collect::<String>()
    };
    assert_eq!((names("POST /orders "), names("DELETE /orders/")), ("0122".into(), "2110".into()));
    audit(&scene.server).await;
}

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn a_run_is_kept_only_for_so_long() {
    let scene = Scene::new().await;
    let recipes = registry::recipe_entries().filter(|it| it.name() == "restock");
    let worker = scene.server.temporal().await.worker(recipes, scene.shop.client()).unwrap();
    beside(worker.keep_for(Duration::from_secs(1)), async {
        let run = scene.temporal.start("one", restock::Input::new(1)).await.unwrap();
        run.output().await.unwrap();
        let client = scene.server.client().await;
        let count = async || {
            client.count_workflows("ExecutionStatus = 'Completed'", Default::default()).await
        };
        until(async || (count().await.ok()?.count() == 2).then_some(())).await;
        has(run.undo().await.unwrap_err(), "it has ended, and is not kept");
        assert_eq!(run.output().await.unwrap().orders.len(), 1);
    })
    .await;
    audit(&scene.server).await;
}

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn a_write_in_flight_finishes_and_no_other_begins() {
    let scene = Scene::new().await;
    let Scene { shop, temporal, .. } = &scene;
    // That is longer than a local run would wait.
    let late = |name| {
        Reply::Late(
            Duration::from_secs(6),
            Reply::json(json!({ "name": name, "state": "open" })).into(),
        )
    };
    shop.answers("POST /orders tea", late("tea"));
    shop.answers("POST /orders rum", late("rum"));
    let recipes = registry::recipe_entries().filter(|it| it.name() == "order");
    let worker = scene.server.temporal().await.worker(recipes, shop.client()).unwrap();
    beside(worker.lost_after(Duration::from_secs(4)).slots(2), async {
        let cancelled = temporal.start("one", tea()).await.unwrap();
        shop.gets("POST /orders tea").await;
        let undone = temporal.start("two", order::Input::new("rum")).await.unwrap();
        shop.gets("POST /orders rum").await;
        cancelled.cancel().await.unwrap();
        assert_eq!(undone.undo().await.unwrap().calls[1].undo, Some(UndoStatus::Done));
        let Err(Error::Cancelled(message)) = cancelled.output().await else { panic!() };
        has(message, "these took effect: `add`;");
        let effects =
            Vec::from_iter(cancelled.history().await.unwrap().calls.iter().map(|it| it.effect));
        assert_eq!(effects, [Effect::None, Effect::Done]);
        assert_eq!(shop.calls()[4..], ["DELETE /orders/rum"]);
        cancelled.resume().await.unwrap();
        cancelled.output().await.unwrap();
    })
    .await;
    assert_eq!(shop.calls()[5..], ORDER[2..]);
    audit(&scene.server).await;
}

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn an_undo_asks_about_a_write_in_doubt_and_one_that_it_cannot_take_back() {
    let scene = Scene::new().await;
    let Scene { shop, temporal, .. } = &scene;
    shop.answers("POST /orders 1", Reply::Drop);
    scene.with_worker(shop.client(), async {
        let run = temporal.start("one", restock::Input::new(3)).await.unwrap();
        waits(&run, Wait::Decision).await;
        let Err(Error::Waits(doubt)) = run.undo().await else { panic!() };
        assert_eq!((doubt.place.as_deref(), shop.count("DELETE /orders/0")), (Some("orders[1]"), 1));
        has(run.assume_done(&doubt, Some(json!({}).into())).await.unwrap_err(), "`result` does not fit");
        run.repeat(&doubt).await.unwrap();
        assert!(matches!(run.output().await, Err(Error::Undone)));

        // The undo of a write needs its result, which was too large.
        let large = json!({ "name": "0", "state": "open", "extra": crate::limits::noise(1, 3_000_000) });
        shop.answers("POST /orders 0", Reply::json(large));
        let run = temporal.start("two", restock::Input::new(1)).await.unwrap();
        run.output().await.unwrap_err();
        has(run.undo().await.unwrap_err(), "have `orders:undo` assumed done");
        has(run.assume_undone("names").await.unwrap_err(), "it has no write in doubt");
        run.assume_undone("orders").await.unwrap();
        assert!(matches!(run.output().await, Err(Error::Undone)));
    }).await;
    assert_eq!((shop.count("DELETE /orders/0"), shop.count("POST /orders 1")), (1, 1));
    audit(&scene.server).await;
}

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn a_run_is_found_after_its_first_workflow_is_forgotten() {
    let scene = Scene::new().await;
    scene
        .with_worker(scene.shop.client(), async {
            let run = scene.temporal.start("ann's", restock::Input::new(1)).await.unwrap();
            run.output().await.unwrap();
            assert!(scene.run("workflow delete --workflow-id ann's", None).status.success());
            until(async || matches!(run.output().await, Err(Error::NotFound(_))).then_some(()))
                .await;
            until(async || run.waiting().await.ok()).await;
            assert!(run.undo().await.unwrap().is_undone);
        })
        .await;
    assert_eq!(scene.shop.count("DELETE /orders/0"), 1);
}

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn a_retry_policy_repeats_no_write() {
    let scene = Scene::new().await;
    scene.shop.answers("POST /shipments tea", Reply::Drop);
    scene
        .with_worker(scene.shop.client(), async {
            scene
                .temporal
                .start("warm", stock::Input::new(0))
                .await
                .unwrap()
                .output()
                .await
                .unwrap();
            let options =
                WorkflowStartOptions::new(QUEUE, "one").run_timeout(Duration::from_secs(8));
            let options = options.retry_policy(temporalio_common::RetryPolicy::default()).build();
            let start = RawValue::from_value(
                &json!({ "recipe": "order", "input": { "name": "tea" } }),
                &PayloadConverter::default(),
            );
            scene
                .server
                .client()
                .await
                .start_workflow(UntypedWorkflow::new("agentbind"), start, options)
                .await
                .unwrap();
            has(
                scene.temporal.find_json("one").output().await.unwrap_err(),
                "would repeat its writes",
            );
        })
        .await;
    assert_eq!(scene.shop.calls()[1..], ORDER[..4]);
}
