//! Going on from a state file.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use agentbind::history::{Effect, History, RunStatus};
use agentbind::recipe::{Cause, Event};
use agentbind::transport::Error;
use agentbind::{Client, Json};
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
async fn a_recipe_may_be_edited_around_its_finished_writes() {
    let [look, pay, check] = steps();
    for (edited, expected) in [
        (recipe([look, pay]), &[][..]),
        (recipe([look, pay, check, read("more")]), &["check", "more"]),
        (recipe([write("first"), look, pay, check.after("look")]), &["first", "look", "check"]),
        (recipe([look, StepInfo { max_items: Some(1), ..pay }, check]), &["check"]),
    ] {
        let (_folder, path) = stopped(recipe(steps()), "check", Error::refused("later")).await;
        let mock = answering(edited);
        run(&Client::new(mock.clone()), edited, input()).state_file(&path).await.unwrap();
        assert_eq!(called(&mock), expected);
    }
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
        let first = run(&client, recipe, input()).state_file(&path).await.unwrap();
        assert_eq!((first, called(&mock)), (json!({ "from": "look" }), expected.to_vec()));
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
    unfinish(&path);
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
        (recipe(steps()), json!({ "pay": { "amount": 6 } }), "with another `amount`"),
        (recipe([look]), json!({}), "its step `pay` has written, or may have, and is no step"),
        (
            recipe([look, StepInfo { fixed_params: r#"{"a":1}"#, ..pay }, check]),
            input(),
            "with another `a`",
        ),
        (
            recipe([look, StepInfo { when: conditions(&["!look.from"]), has_gaps: true, ..pay }]),
            input(),
            "step `pay` of recipe `sample` failed: an earlier run made this write",
        ),
        (
            recipe_with(steps(), |it| it.id = "other".into()),
            input(),
            "a run of `sample`, not of `other`",
        ),
    ] {
        assert_says(&run(&client, recipe, input).state_file(&path).await.unwrap_err(), reason);
    }
    assert_eq!((called(&mock), fs::read(&path).unwrap()), (vec![], saved));

    let reworded =
        recipe_with([look, pay, check], |it| it.terms.fallback = Some("New words.".into()));
    run(&client, reworded, json!({ "pay": { "amount": 5.0 } })).state_file(&path).await.unwrap();
}

#[tokio::test]
async fn a_finished_run_is_an_error_that_has_its_output() {
    let (recipe, (_folder, path)) = (recipe(steps()), state_file());
    let mock = answering(recipe);
    let client = Client::new(mock.clone());
    let start = || run(&client, recipe, input()).state_file(&path);
    start().again().await.unwrap();
    let (saved, error) = (fs::read(&path).unwrap(), start().await.unwrap_err());
    assert!(matches!(error.cause(), Cause::Finished { at: Some(_), .. }), "{error}");
    let from = |id| json!({ "from": id });
    let output = json!({ "look": from("look"), "pay": from("pay"), "check": from("check") });
    assert_eq!(error.saved_output(), Some(&output.into()));
    assert_eq!(start().reuse_output().await.unwrap(), from("look"));
    let other = run(&client, recipe, json!({ "pay": { "amount": 6 } })).state_file(&path);
    assert!(matches!(other.reuse_output().await.unwrap_err().cause(), Cause::Finished { .. }));
    assert_eq!((mock.calls().len(), fs::read(&path).unwrap()), (3, saved));

    start().again().await.unwrap();
    assert_eq!((mock.calls().len(), History::open(&path).unwrap().calls.len()), (6, 3));
}

#[tokio::test]
async fn a_write_that_is_assumed_done_is_not_sent_and_needs_its_result_only_if_that_is_read() {
    let [look, pay, check] = steps();
    let (_folder, path) = stopped(recipe(steps()), "pay", Error::http(500, "")).await;
    let mock = answering(recipe(steps()));
    let client = Client::new(mock.clone());
    let start = |recipe| run(&client, recipe, input()).state_file(&path);
    let whole = recipe([look, pay, check]);
    assert_says(&start(whole).assume_done("pay", None).await.unwrap_err(), "needs its result");
    let result = Json::from(json!({ "from": "the server's log" }));
    start(whole).assume_done("pay", Some(result)).await.unwrap();
    assert_eq!(mock.calls(), [("check", json!({ "id": "the server's log" }))]);

    let (_folder, path) = stopped(whole, "pay", Error::http(500, "")).await;
    let unread = run(&client, recipe([look, pay]), input()).state_file(&path);
    unread.assume_done("pay", None).await.unwrap();
    let history = History::open(&path).unwrap();
    assert_eq!((history.calls[1].effect, mock.calls().len()), (Effect::Done, 1));
}

/// Writes for each of the input's `ids`. The server refuses 0 and loses its reply to 9.
fn writing_each() -> (&'static RecipeInfo, agentbind::testing::Mock) {
    let step = StepInfo { for_each: Some("$input.ids"), ..write("each") }.maps("id", "$item");
    let recipe = recipe_with([step], |it| it.input.get_or_insert_default().names = names(&["ids"]));
    let mock = answering(recipe).on_json("each", |it| match it["id"].as_u64() {
        Some(0) => Err(Error::refused("no such id")),
        Some(9) => Err(Error::http(502, "")),
        _ => Ok(it["id"].clone()),
    });
    (recipe, mock)
}

#[tokio::test]
async fn a_corrected_input_goes_on_from_the_element_that_failed() {
    let ((recipe, mock), (_folder, path)) = (writing_each(), state_file());
    let client = Client::new(mock.clone());
    let start =
        |ids: Value| run(&client, recipe, json!({ "$input": { "ids": ids } })).state_file(&path);
    assert_eq!(start(json!([1, 2, 0, 4])).await.unwrap_err().element(), Some(2));

    let error = start(json!([1, 5, 3, 4])).await.unwrap_err();
    assert_says(
        &error,
        "at element 1: an earlier run made this write, or may have, with another `id`",
    );
    let left = start(json!([1, 2, 3, 4])).dry_run().unwrap();
    assert_eq!((left[0].answered, left[0].to_send), (2, Some(2)));
    assert_eq!(start(json!([1, 2, 3, 4])).await.unwrap(), json!([1, 2, 3, 4]));
    let sent: Value = mock.calls().into_iter().map(|(_, it)| it["id"].clone()).collect();
    assert_eq!(sent, json!([1, 2, 0, 3, 4]));
}

#[tokio::test]
async fn the_error_of_a_fan_out_says_what_took_effect_with_or_without_a_file() {
    let ((recipe, mock), (_folder, path)) = (writing_each(), state_file());
    let client = Client::new(mock);
    let start = || run(&client, recipe, json!({ "$input": { "ids": [1, 9, 3] } }));
    let errors = [start().await.unwrap_err(), start().state_file(&path).await.unwrap_err()];
    for history in [errors[0].history(), errors[1].history(), &History::open(&path).unwrap()] {
        let calls = history.calls.iter().map(|it| (it.element, it.effect, it.result.clone()));
        let expected =
            [(Some(0), Effect::Done, Some(json!(1).into())), (Some(1), Effect::Unknown, None)];
        assert_eq!((history.status, Vec::from_iter(calls)), (RunStatus::Failed, expected.to_vec()));
        assert!(history.calls.iter().all(|it| it.started.is_some() && it.duration.is_some()));
    }
}

#[tokio::test]
async fn a_run_that_is_told_to_stop_lets_its_write_finish_and_sends_no_more() {
    let (_folder, path) = state_file();
    let (arrived, signal) = tokio::sync::oneshot::channel();
    let ((stopping, released), mut arrived) = (std::sync::mpsc::channel(), Some(arrived));
    let server = crate::http::Server::start(move |_| {
        if let Some(arrived) = arrived.take() {
            arrived.send(()).unwrap();
            released.recv().unwrap()
        }
        crate::http::Reply::json(json!({}))
    });
    let client = Client::new(agentbind::transport::Rest::new(&server.url).unwrap());
    let recipe = recipe([rest("a", "POST /a"), rest("b", "POST /b")]);
    let start = || run(&client, recipe, Value::Null).state_file(&path);
    let first = start().stop_on(async { signal.await.unwrap() }).observe(move |event| {
        if let Event::Stopping { .. } = event {
            stopping.send(()).unwrap();
        }
    });
    let error = first.await.unwrap_err();
    assert!(matches!(error.cause(), Cause::Interrupted { is_unknown: false, .. }), "{error}");
    assert_eq!(
        (error.history().calls[0].effect, error.not_run()),
        (Effect::Done, &names(&["b"])[..])
    );
    start().await.unwrap();
    assert_eq!(server.lines(), ["POST /a", "POST /b"]);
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
        (VERSION_1.replace("\"version\": 1", "\"version\": 4"), "it has version 4"),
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
        unfinish(&path);
    }
    assert_eq!(called(&mock), ["a"]);
    let replay = Client::new(agentbind::testing::Replay::open(recording).unwrap());
    assert_eq!(run(&replay, recipe, Value::Null).await.unwrap(), deep);
}

#[tokio::test]
async fn a_new_element_has_later_reads_made_again_and_later_writes_added_to() {
    let each = |id, of| StepInfo { for_each: Some(of), ..write(id) }.maps("id", "$item");
    let steps = [
        each("make", "$input.ids"),
        read("list").after("make"),
        each("tag", "list").after("list"),
        write("last"),
    ];
    let recipe = recipe_with(steps, |it| it.input.get_or_insert_default().names = names(&["ids"]));
    let made = std::sync::Arc::new(std::sync::Mutex::new(Vec::new()));
    let (listed, (_folder, path)) = (made.clone(), state_file());
    let mock = answering(recipe)
        .on_json("make", move |it| {
            made.lock().unwrap().push(it["id"].clone());
            Ok(json!({}))
        })
        .on_json("list", move |_| Ok(listed.lock().unwrap().clone().into()))
        .on_json("last", |_| Err(Error::refused("later")));
    let client = Client::new(mock.clone());
    for ids in [json!([1]), json!([1, 2])] {
        let resumed = run(&client, recipe, json!({ "$input": { "ids": ids } })).state_file(&path);
        assert_eq!(resumed.await.unwrap_err().step(), Some("last"));
    }
    assert_eq!(called(&mock), ["make", "list", "tag", "last"].repeat(2));
    assert_eq!(mock.calls()[6].1, json!({ "id": 2 }));
}

#[tokio::test]
async fn a_repeat_is_remembered_and_shows_in_the_history() {
    let ((recipe, mock), (_folder, path)) = (writing_each(), state_file());
    let client = Client::new(mock.clone());
    let start =
        |ids: Value| run(&client, recipe, json!({ "$input": { "ids": ids } })).state_file(&path);
    start(json!([1, 0])).await.unwrap_err();
    assert_eq!(start(json!([2, 0])).repeat("each").await.unwrap_err().element(), Some(1));
    assert_eq!(
        kind(&start(json!([2, 9])).await.unwrap_err()),
        agentbind::transport::ErrorKind::Server
    );
    let error = start(json!([2, 9])).repeat("each").await.unwrap_err();
    let repeated = error.history().calls.iter().filter(|it| it.is_repeated);
    assert_eq!(Vec::from_iter(repeated.map(|it| it.arguments.as_str())), [r#"{"id":9}"#]);
}

#[tokio::test]
async fn repeating_a_write_in_doubt_lets_no_changed_finished_write_through() {
    for (assumes, ids, expected) in
        [(false, [1, 3], json!([1, 9, 3])), (true, [2, 9], json!([1, 9, 2]))]
    {
        let ((recipe, mock), (_folder, path)) = (writing_each(), state_file());
        let client = Client::new(mock.clone());
        let start = |ids: [u8; 2]| {
            run(&client, recipe, json!({ "$input": { "ids": ids } })).state_file(&path)
        };
        start([1, 9]).await.unwrap_err();
        // The write in doubt is as it was, and then corrected.
        for ids in [[2, 9], [2, 3]] {
            let error = start(ids).repeat("each").await.unwrap_err();
            assert!(matches!(error.cause(), Cause::Outdated { is_beside_doubt: true, .. }));
            assert_says(&error, "at element 0: an earlier run made this write with another `id`");
        }
        let settled = start(ids).repeat("each");
        if assumes { settled.assume_done("each", Some(json!(9).into())) } else { settled }
            .await
            .unwrap();
        let sent: Value = mock.calls().into_iter().map(|(_, it)| it["id"].clone()).collect();
        assert_eq!(sent, expected);
    }
}

#[tokio::test]
async fn a_finished_write_that_reads_a_new_one_stops_the_run_before_that_is_made() {
    let each = StepInfo { for_each: Some("$input.ids"), ..write("each") }.maps("id", "$item");
    let steps = [each, write("first").maps("of", "each[0].from"), write("last")];
    let recipe = recipe_with(steps, |it| it.input.get_or_insert_default().names = names(&["ids"]));
    let mock = answering(recipe).on_json("last", |_| Err(Error::refused("later")));
    let (client, (_folder, path)) = (Client::new(mock.clone()), state_file());
    let start =
        |ids: Value| run(&client, recipe, json!({ "$input": { "ids": ids } })).state_file(&path);
    start(json!([1])).await.unwrap_err();
    for error in
        [start(json!([1, 2])).dry_run().unwrap_err(), start(json!([1, 2])).await.unwrap_err()]
    {
        assert_eq!(error.step(), Some("first"));
        assert_says(&error, "it now follows a new write of `each`");
    }
    start(json!([1, 2])).repeat("first").await.unwrap_err();
    assert_eq!(called(&mock), ["each", "first", "last", "each", "last"]);
}
