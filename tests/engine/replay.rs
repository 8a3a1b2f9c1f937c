//! The typed mock, recording and replay.

use std::fs;

use agentbind::Client;
use agentbind::exact::Map;
use agentbind::testing::{Mock, Replay};
use agentbind::tool::Tool;
use agentbind::transport::Error;
use serde_json::{Value, json};

use crate::describe::*;

static SPLIT: Tool<Map<String>, Vec<String>> = Tool::new(r#"{"name": "split", "catalog": "text"}"#);

#[tokio::test]
async fn a_mock_answers_in_the_tools_own_types() {
    let mock =
        Mock::new().on(&SPLIT, |args| Ok(args["text"].split(' ').map(str::to_owned).collect()));
    let client = Client::new(mock.clone());
    let arguments = Map::from_iter([("text".to_owned(), "a b".to_owned())]);
    assert_eq!(SPLIT.call(&client, &arguments).await.unwrap(), ["a", "b"]);
    assert_eq!(mock.calls_of(&SPLIT), std::slice::from_ref(&arguments));

    let mock = mock.on_json("split", |_| Ok(json!(["a", 1])));
    let error = SPLIT.call(&client, &arguments).await.unwrap_err();
    assert_says(&error, "tool `split` failed: its result does not fit the output schema at `/1`");
    assert_says(
        &call(&Client::new(mock), read("other"), Value::Null).await.unwrap_err(),
        "no answer for `other`",
    );
}

#[tokio::test]
async fn a_replay_gives_what_was_recorded_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("calls.json");
    let mut count = 1..;
    let mock = Mock::new().on_json("a", move |_| Ok(json!(count.next())));
    let mock = mock.on_json("b", |_| Err(Error::http(503, "down")));
    let recording = Client::new(mock).retries(0).record(&path);
    for q in ["x", "y", "x"] {
        call(&recording, read("a"), json!({ "q": q })).await.unwrap();
    }
    let failure = call(&recording, read("b"), Value::Null).await.unwrap_err();

    let replay = Replay::open(&path).unwrap();
    let client = Client::new(replay.clone()).retries(1);
    assert_eq!(replay.remaining(), 4);
    for (q, expected) in [("y", 2), ("x", 1), ("x", 3)] {
        assert_eq!(call(&client, read("a"), json!({ "q": q })).await.unwrap(), expected);
    }
    let extra = call(&client, read("a"), json!({ "q": "x" })).await.unwrap_err();
    assert_says(&extra, "the recording has no more calls of `a`");
    assert_eq!(
        call(&client, read("b"), Value::Null).await.unwrap_err().to_string(),
        failure.to_string()
    );
    assert_eq!(replay.remaining(), 0);
}

#[tokio::test]
async fn a_recording_replaces_only_a_recording_and_grows_when_a_run_resumes() {
    let folder = tempfile::tempdir().unwrap();
    let (path, state) = (folder.path().join("calls.json"), folder.path().join("state.json"));
    let recipe = recipe([write("a"), write("b")]);
    let recorded = || Replay::open(&path).unwrap().remaining();
    let client = |mock| Client::new(mock).record(&path);

    fs::write(&path, "notes").unwrap();
    let error = run(&client(answering(recipe)), recipe, Value::Null).await.unwrap_err();
    assert_says(&error, "not an agentbind recording file");
    fs::remove_file(&path).unwrap();

    let failing = client(answering(recipe).on_json("b", |_| Err(Error::refused("no"))));
    run(&failing, recipe, Value::Null).state_file(&state).await.unwrap_err();
    run(&client(answering(recipe)), recipe, Value::Null).state_file(&state).await.unwrap();
    run(&Client::new(Replay::open(&path).unwrap()), recipe, Value::Null).await.unwrap();
    assert_eq!(recorded(), 2);
    call(&client(answering(recipe)), write("a"), Value::Null).await.unwrap();
    assert_eq!(recorded(), 1);
}

#[tokio::test]
async fn version_1_opens() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/engine/fixtures/recording-v1.json");
    let client = Client::new(Replay::open(path).unwrap());
    let recipe = recipe([read("look"), write("pay").maps("to", "look.from")]);
    let error = run(&client, recipe, json!({ "look": { "key": "any" } })).await.unwrap_err();
    assert_says(
        &error,
        "step `pay` of recipe `sample` failed: the server refused the call (HTTP 402): no funds",
    );
}
