//! No secret reaches a history, with a key or without one.

use agentbind::history::Effect;
use agentbind::recipe::Decision;
use agentbind_temporal::Wait;
use agentbind_temporal_demo::recipes::{account, large_order, order, stock};
use agentbind_temporal_demo::registry;
use serde_json::json;

use crate::histories::{self, audit};
use crate::http::Reply;
use crate::scene::{CREDENTIAL, KEY, PASSWORD, Scene, TOKEN, beside, has, item, waits};

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn with_a_key_secrets_pass_between_steps_and_reach_the_starter() {
    let scene = Scene::new().await;
    let (shop, keyed) = (&scene.shop, scene.keyed());
    let worker = scene.server.temporal().await.key(KEY.parse().unwrap());
    beside(worker.worker(registry::recipe_entries(), shop.client()).unwrap(), async {
        let run = keyed.start("one", account::Input::new(PASSWORD)).await.unwrap();
        let waiting = waits(&run, Wait::Approval).await;
        let careless = Decision::approve("ann").because(format!("I checked {PASSWORD}."));
        has(
            scene.temporal.find_json("one").decide(&waiting, &careless).await.unwrap_err(),
            "must be sealed",
        );
        run.decide(&waiting, &careless).await.unwrap();
        has(run.output().await.unwrap_err(), "has stayed on the worker");
        let run = run.allow_stand_ins();
        let output = run.output().await.unwrap();
        assert_eq!(output.session.0.access_token, TOKEN);
        assert_eq!(output.account.0.note, format!("You sent {TOKEN} and Bearer [secret bearer]."));
        assert_eq!(shop.calls(), ["POST /sessions", "GET /account"]);
        assert_eq!(shop.http.requests()[1].headers["x-auth-token"], TOKEN);

        let shown = run.inspect().await.unwrap().to_string();
        assert!(!shown.contains("planted") && shown.contains("I checked [secret"), "{shown}");
        has(scene.temporal.find_json("one").output().await.unwrap_err(), "it holds a secret");
        has(
            scene.temporal.find_json("one").hide_secrets().output().await.unwrap(),
            "You sent [secret ",
        );

        // A failure that repeats them, after a write, so that the run is kept too.
        shop.answers(
            "GET /account",
            Reply::text(400, format!("{PASSWORD}, {TOKEN} and {CREDENTIAL} are wrong")),
        );
        let run = keyed.start("two", account::Input::new(PASSWORD)).await.unwrap();
        run.decide(&waits(&run, Wait::Approval).await, &Decision::approve("ann")).await.unwrap();
        has(run.output().await.unwrap_err(), "] are wrong");
        shop.answers("GET /account", item("ann", ""));
        run.resume().await.unwrap();
        assert_eq!(run.output().await.unwrap().session.0.access_token, TOKEN);
        assert_eq!(shop.count("POST /sessions"), 2);
    })
    .await;
    audit(&scene.server).await;
}

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn without_a_key_no_secret_is_taken() {
    let scene = Scene::new().await;
    let Scene { shop, temporal, .. } = &scene;
    let Err(refusal) = temporal.worker(registry::recipe_entries(), shop.client()) else { panic!() };
    has(refusal, "recipe `account` cannot run on Temporal: its input `password` holds a secret");
    has(
        temporal.start("one", account::Input::new(PASSWORD)).await.unwrap_err(),
        "holds the secret",
    );
    has(
        temporal.start_json("one", "account", json!({ "password": PASSWORD })).await.unwrap_err(),
        "holds the secret",
    );

    shop.answers("GET /items/0", item("0", CREDENTIAL));
    shop.answers("GET /items/tea", item("tea", CREDENTIAL));
    shop.answers("POST /orders rum", Reply::json(json!({ "name": CREDENTIAL, "state": "open" })));
    shop.answers("GET /items/gin", Reply::text(401, format!("{CREDENTIAL} is wrong")));
    scene
        .with_worker(shop.client(), async {
            let run = temporal.start("unread", stock::Input::new(1)).await.unwrap();
            has(run.output().await.unwrap_err(), "it has a stand-in for a secret");
            has(
                &run.hide_secrets().output().await.unwrap().items[0].as_ref().unwrap().0.note,
                "[secret ",
            );

            let run = temporal.start("read", large_order::Input::new("tea")).await.unwrap();
            has(run.output().await.unwrap_err(), "the worker has no key");
            let run = temporal.start("written", order::Input::new("rum")).await.unwrap();
            has(
                run.output().await.unwrap_err(),
                "no key to encrypt that with; of its writes, these took effect: `add`",
            );
            assert_eq!(run.history().await.unwrap().calls[1].effect, Effect::Done);
            has(
                temporal
                    .start("failed", order::Input::new("gin"))
                    .await
                    .unwrap()
                    .output()
                    .await
                    .unwrap_err(),
                "] is wrong",
            );
        })
        .await;
    assert!(shop.calls().iter().all(|it| !it.contains("secret")), "{:?}", shop.calls());
    audit(&scene.server).await;
}

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn a_secret_that_was_typed_in_the_clear_is_refused() {
    let scene = Scene::new().await;
    let _worker = scene.worker(&crate::scene::demo());
    let start = json!({ "recipe": "account", "input": { "password": PASSWORD } }).to_string();
    scene.run("workflow start --type agentbind --task-queue shop --workflow-id one", Some(&start));
    has(
        scene.temporal.find_json("one").output().await.unwrap_err(),
        "it is now in Temporal's history",
    );
    assert!(scene.shop.calls().is_empty());
    // So the search that the other tests make does find what is there.
    has(histories::readable(&histories::all(&scene.server).await[0]), PASSWORD);
}

#[tokio::test]
#[ignore = "needs Temporal's server in target/temporal"]
async fn a_worker_with_another_key_fails_no_run() {
    let scene = Scene::new().await;
    let worker = async |key: &str| {
        let temporal = scene.server.temporal().await.key(key.parse().unwrap());
        temporal.worker(registry::recipe_entries(), scene.shop.client()).unwrap()
    };
    let other = worker(&KEY.replace("aW52", "AAAA")).await;
    beside(
        other,
        beside(worker(KEY).await, async {
            let mut runs = Vec::new();
            for name in ["tea", "rum", "gin"] {
                runs.push(scene.keyed().start(name, order::Input::new(name)).await.unwrap());
            }
            for run in runs {
                run.output().await.unwrap();
            }
        }),
    )
    .await;
    assert_eq!(scene.shop.calls().len(), 15);
    audit(&scene.server).await;
}
