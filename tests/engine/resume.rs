//! Going on from a state file.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use agentbind::Client;
use agentbind::recipe::{Cause, Event, RecipeInfo, StepInfo};
use agentbind::transport::Error;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::describe::*;

fn steps() -> [StepInfo; 3] {
    [read("look"), write("pay").maps("to", "look.from"), read("check").maps("id", "pay.from")]
}

fn state_file() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.json");
    (folder, path)
}

fn input() -> Value {
    json!({ "pay": { "amount": 5 } })
}

/// The state that is left when `tool` fails in this way.
async fn stopped(recipe: &'static RecipeInfo, tool: &str, error: Error) -> (TempDir, PathBuf) {
    let (folder, path) = state_file();
    let client = Client::new(answering(recipe).on_json(tool, move |_| Err(error.clone())));
    run(&client.retries(0), recipe, input()).state_file(&path).await.unwrap_err();
    (folder, path)
}

#[tokio::test]
async fn another_order_of_depends_on_is_the_same_recipe() {
    let ending =
        |depends_on| recipe([read("look"), write("pay"), StepInfo { depends_on, ..read("check") }]);
    let (_folder, path) = stopped(ending(&["look", "pay"]), "check", Error::refused("later")).await;
    let mock = answering(ending(&["pay", "look"]));
    let client = Client::new(mock.clone());
    let fewer = run(&client, ending(&["pay"]), input()).state_file(&path).await;
    assert_says(&fewer.unwrap_err(), "`depends_on` of step `check` differs");
    run(&client, ending(&["pay", "look"]), input()).state_file(&path).await.unwrap();
    assert_eq!(called(&mock), ["check"]);
}

#[tokio::test]
async fn a_finished_call_is_not_made_again() {
    let recipe = recipe(steps());
    for (failed, error, expected) in [
        ("check", Error::http(500, ""), &["check"][..]),
        ("pay", Error::refused("no funds"), &["pay", "check"]),
        ("pay", Error::http(429, ""), &["pay", "check"]),
    ] {
        let (folder, path) = stopped(recipe, failed, error).await;
        let mock = answering(recipe);
        let client = Client::new(mock.clone());
        for _ in 0..2 {
            let first = run(&client, recipe, input()).state_file(&path).await.unwrap();
            assert_eq!((first, called(&mock)), (json!({ "from": "look" }), expected.to_vec()));
        }
        assert_eq!(mock.calls().pop().unwrap().1, json!({ "id": "pay" }));
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "no draft is left");
    }
}

#[tokio::test]
async fn a_write_of_unknown_outcome_needs_the_callers_word() {
    let recipe = recipe(steps());
    let (_folder, path) = stopped(recipe, "pay", Error::http(500, "")).await;
    let mock = answering(recipe);
    let client = Client::new(mock.clone());
    let again = || run(&client, recipe, input()).state_file(&path);

    let error = again().await.unwrap_err();
    assert!(matches!(error.cause(), Cause::UnknownOutcome), "{error}");
    assert_eq!((error.step(), called(&mock)), (Some("pay"), vec![]));
    assert_eq!(error.results().keys().collect::<Vec<_>>(), ["look"]);
    assert_says(&again().repeat("pya").await.unwrap_err(), "cannot repeat `pya`");

    again().repeat("pay").await.unwrap();
    again().repeat("pay").await.unwrap();
    assert_eq!(called(&mock), ["pay", "check"]);
}

#[tokio::test]
async fn a_write_that_is_cancelled_while_it_waits_its_turn_was_never_sent() {
    let (recipe, (_folder, path)) = (recipe(steps()), state_file());
    let mock = answering(recipe);
    let slow = Client::new(mock.clone()).rate_limit(1, Duration::from_secs(3600));
    let throttled = tokio::sync::Notify::new();
    let first = run(&slow, recipe, input()).state_file(&path).observe(|event| {
        if let Event::Throttled { .. } = event {
            throttled.notify_one();
        }
    });
    tokio::select! {
        outcome = first => panic!("{outcome:?}"),
        () = throttled.notified() => {}
    }
    run(&Client::new(mock.clone()), recipe, input()).state_file(&path).await.unwrap();
    assert_eq!(called(&mock), ["look", "pay", "check"]);
}

#[tokio::test]
async fn a_write_whose_result_misfits_is_not_repeated_once_the_schema_is_mended() {
    let ([look, pay, check], (_folder, path)) = (steps(), state_file());
    let strict = recipe([look, returning(pay, json!({ "required": ["receipt"] })), check]);
    let mock = answering(strict);
    let client = Client::new(mock.clone());
    for _ in 0..2 {
        let error = run(&client, strict, input()).state_file(&path).await.unwrap_err();
        assert_says(&error, "does not fit the output schema");
    }
    run(&client, recipe(steps()), input()).state_file(&path).await.unwrap();
    assert_eq!(called(&mock), ["look", "pay", "check"]);
}

#[tokio::test]
async fn state_of_another_run_is_refused_with_the_reason() {
    let [look, pay, check] = steps();
    let (_folder, path) = stopped(recipe(steps()), "check", Error::refused("")).await;
    let saved = fs::read(&path).unwrap();
    let mock = answering(recipe(steps()));
    let client = Client::new(mock.clone());
    for (recipe, input, reason) in [
        (
            recipe(steps()),
            json!({ "pay": { "amount": 6 } }),
            "other inputs: `amount` of step `pay` differs",
        ),
        (recipe([look, pay]), input(), "has changed since it was saved: step `check` is gone"),
        (recipe([look, pay, check, read("more")]), input(), "step `more` is new"),
        (
            recipe([look, StepInfo { max_items: Some(1), ..pay }, check]),
            input(),
            "`max_items` of step `pay`",
        ),
        (
            recipe([look, StepInfo { fixed_params: r#"{"a":1}"#, ..pay }, check]),
            input(),
            "`fixed_params` of step `pay`",
        ),
        (recipe_with(steps(), |it| it.id = "other"), input(), "a run of `sample`, not of `other`"),
    ] {
        assert_says(&run(&client, recipe, input).state_file(&path).await.unwrap_err(), reason);
    }
    assert_eq!((called(&mock), fs::read(&path).unwrap()), (vec![], saved));

    let reworded = recipe([look, StepInfo { description: "New words.", ..pay }, check]);
    run(&client, reworded, json!({ "pay": { "amount": 5.0 } })).state_file(&path).await.unwrap();
}

const VERSION_1: &str = include_str!("fixtures/run-state-v1.json");

#[tokio::test]
async fn version_1_opens() {
    let (recipe, (_folder, path)) = (recipe(steps()), state_file());
    fs::write(&path, VERSION_1).unwrap();
    let mock = answering(recipe);
    let client = Client::new(mock.clone());
    assert_says(&run(&client, recipe, input()).state_file(&path).await.unwrap_err(), "unknown");
    run(&client, recipe, input()).state_file(&path).repeat("pay").await.unwrap();
    assert_eq!(mock.calls()[0], ("pay", json!({ "amount": 5, "to": "an earlier run" })));
}

#[tokio::test]
async fn a_file_that_is_not_sound_state_is_refused_and_kept() {
    let (recipe, (folder, path)) = (recipe(steps()), state_file());
    let mock = answering(recipe);
    let client = Client::new(mock.clone());
    for (text, reason) in [
        (VERSION_1.replace("\"version\": 1", "\"version\": 3"), "it has version 3"),
        (VERSION_1.replace("\"results\"", "\"other\""), "damaged: `results`"),
        (VERSION_1[..100].to_owned(), "not an agentbind run state file"),
        ("{}".to_owned(), "not an agentbind run state file"),
    ] {
        fs::write(&path, &text).unwrap();
        assert_says(&run(&client, recipe, input()).state_file(&path).await.unwrap_err(), reason);
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
    let nowhere = folder.path().join("missing/run.json");
    assert_says(
        &run(&client, recipe, input()).state_file(nowhere).await.unwrap_err(),
        "cannot use",
    );
    assert!(mock.calls().is_empty());
}

#[tokio::test]
async fn the_deepest_result_is_read_back() {
    let (recipe, (folder, path)) = (recipe([write("a")]), state_file());
    let deep = (0..64).fold(json!(-1.5), |inner, _| json!({ "k\"": [1, "]", inner, null] }));
    let result = deep.clone();
    let mock = answering(recipe).on_json("a", move |_| Ok(result.clone()));
    let recording = folder.path().join("calls.json");
    let client = Client::new(mock.clone()).record(&recording);
    for _ in 0..2 {
        assert_eq!(run(&client, recipe, Value::Null).state_file(&path).await.unwrap(), deep);
    }
    assert_eq!(called(&mock), ["a"]);
    let replay = Client::new(agentbind::testing::Replay::open(recording).unwrap());
    assert_eq!(run(&replay, recipe, Value::Null).await.unwrap(), deep);
}
