//! What a journal holds a resumed run to: its servers, its secrets and the results that were used.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use agentbind::__private::until;
use agentbind::Client;
use agentbind::recipe::Cause;
use agentbind::testing::{Mock, Replay};
use agentbind::transport::{Error, Rest};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::describe::*;
use crate::http::{Reply, Server};

fn files() -> (TempDir, PathBuf, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let (state, recording) = (folder.path().join("state.json"), folder.path().join("calls.json"));
    (folder, state, recording)
}

fn refusing(mock: Mock, tool: &str) -> Mock {
    mock.on_json(tool, |_| Err(Error::refused("later")))
}

/// A server whose `/find` gives `file`, and that refuses anything else.
fn finding(file: &'static str) -> Server {
    Server::start(move |request| match request.line.contains("/find") {
        true => Reply::json(json!({ "file": file })),
        false => Reply::text(400, "later"),
    })
}

fn find_then_share(route: &'static str) -> &'static RecipeInfo {
    recipe([rest("find", route), rest("share", "POST /share").maps("file", "find.file")])
}

fn with_headers(url: &str, headers: &[(&str, &str)]) -> Client {
    let add = |rest: Rest, (name, value): &(&str, &str)| rest.header(name, value).unwrap();
    Client::new(headers.iter().fold(Rest::new(url).unwrap(), add))
}

fn shared_files(server: &Server) -> Vec<Value> {
    let shares = server.requests().into_iter().filter(|it| it.line.contains("/share"));
    shares.map(|it| it.body["file"].clone()).collect()
}

#[tokio::test]
async fn a_saved_value_comes_back_with_the_secret_that_it_held_and_no_other() {
    let (key, org) = (("X-Api-Key", "sk-live-SECRET123"), ("X-Org", "acme corp"));
    let renamed = ("X-Tenant", org.1);
    for (file, query, first, second) in [
        ("report.json", "?format=json", &[][..], &[key][..]),
        ("acme corp/report", "", &[org, key], &[key, org]),
        ("acme+corp, acme%20corp", "", &[org], &[key, renamed]),
        ("[secret x-api-key] [secret credential 1]", "", &[key], &[key]),
    ] {
        let (server, (_folder, state, _)) = (finding(file), files());
        for headers in [first, second] {
            let client = with_headers(&format!("{}{query}", server.url), headers);
            let resumed =
                run(&client, find_then_share("POST /find"), Value::Null).state_file(&state);
            assert_eq!(resumed.await.unwrap_err().step(), Some("share"));
        }
        assert_eq!(shared_files(&server), [file, file]);
    }
}

#[tokio::test]
async fn a_value_that_cannot_come_back_is_fetched_again_or_stops_the_run() {
    // The secret has changed, is gone, or was spelled in a way that cannot be written again.
    let (old, new) = (("X-Org-Key", "acme-corp"), ("X-Org-Key", "other-corp"));
    for (file, second) in
        [("acme-corp/a", &[new][..]), ("acme-corp/a", &[]), ("%61cme-corp/a", &[old])]
    {
        for (route, shared) in [("GET /find", 2), ("POST /find", 1)] {
            let (server, (_folder, state, _)) = (finding(file), files());
            let mut causes = Vec::new();
            for headers in [&[old], second] {
                let client = with_headers(&server.url, headers);
                let error =
                    run(&client, find_then_share(route), Value::Null).state_file(&state).await;
                causes.push(error.unwrap_err().cause().clone());
            }
            assert_eq!(matches!(causes[1], Cause::SecretNotSaved), shared == 1);
            assert_eq!(shared_files(&server), vec![file; shared]);
        }
    }
}

#[tokio::test]
async fn version_1_gets_a_credential_back_only_on_the_callers_word() {
    let (key, org) = (("X-Api-Key", "sk-live-SECRET123"), ("X-Org", "acme-corp"));
    let step = |tool, parents: &[&str], input_map| json!({ "tool": tool, "transport": "rest", "depends_on": parents, "input_map": input_map, "max_items": null, "fixed_params": {} });
    let saved = json!({
        "format": "agentbind run state", "version": 1, "recipe": "sample",
        "steps": { "find": step("find", &[], json!({})), "share": step("share", &["find"], json!({ "file": "find.file" })) },
        "inputs": { "find": {}, "share": { "file": null } },
        "results": { "find": { "file": "[secret credential 1]/[secret santa]" } }, "sent": {},
    });
    let whole = vec!["acme-corp/[secret santa]"];
    for (headers, has_word, shared) in
        [(&[key][..], false, vec![]), (&[key, org], false, vec![]), (&[org, key], true, whole)]
    {
        let (server, (_folder, state, _)) = (finding(""), files());
        fs::write(&state, saved.to_string()).unwrap();
        let client = with_headers(&server.url, headers);
        let resumed = run(&client, find_then_share("POST /find"), Value::Null).state_file(&state);
        if has_word { resumed.same_server() } else { resumed }.await.unwrap_err();
        assert_eq!(shared_files(&server), shared);
    }
}

#[tokio::test]
async fn another_server_stops_a_run_that_has_begun() {
    let (staging, production, (_folder, state, _)) = (finding("a"), finding("b"), files());
    let steps = find_then_share("POST /find");
    let on = |url: String| Client::new(Rest::new(url).unwrap());
    let client = on(format!("{}?key=1", staging.url));
    run(&client, steps, Value::Null).state_file(&state).await.unwrap_err();
    let client = on(format!("{}/?key=2", staging.url));
    run(&client, steps, Value::Null).state_file(&state).await.unwrap_err();
    assert_eq!(staging.lines().len(), 3, "a new key is no new server");

    let others = [on(format!("{}/v2", staging.url)), on(format!("{}?tenant=b", staging.url))];
    let moved = on(production.url.clone());
    for client in others.iter().chain([&moved, &Client::new(answering(steps))]) {
        let error = run(client, steps, Value::Null).state_file(&state).await.unwrap_err();
        assert!(matches!(error.cause(), Cause::OtherServer { .. }));
        assert_says(&error, &staging.url);
    }
    assert!(production.lines().is_empty());
    run(&moved, steps, Value::Null).state_file(&state).same_server().await.unwrap_err();
    run(&moved, steps, Value::Null).state_file(&state).await.unwrap_err();
    assert_eq!(shared_files(&production), ["a", "a"]);
}

#[tokio::test]
async fn so_does_another_tenant_or_another_route_for_a_finished_step() {
    let (server, (_folder, state, _)) = (finding("a"), files());
    let tenant = |name| with_headers(&server.url, &[("X-Tenant", name)]);
    for (client, is_stopped) in [
        (tenant("staging"), false),
        (tenant("production"), true),
        (tenant("staging").route("find", "POST /v2/find"), true),
        (tenant("staging").route("share", "POST /v2/share"), false),
    ] {
        let resumed = run(&client, find_then_share("POST /find"), Value::Null).state_file(&state);
        assert_eq!(
            matches!(resumed.await.unwrap_err().cause(), Cause::OtherServer { .. }),
            is_stopped
        );
    }
}

#[tokio::test]
async fn an_idempotent_write_is_not_repeated_after_a_later_write() {
    let (steps, mock) = shop(write("session").tool(|it| it.idempotent = true), &["a"]);
    let (client, (_folder, state, _)) = (Client::new(mock.clone()), files());
    let again = || run(&client, steps, Value::Null).state_file(&state);
    again().await.unwrap_err();
    assert!(matches!(again().await.unwrap_err().cause(), Cause::SecretNotSaved));
}

#[tokio::test]
async fn a_resume_does_not_forget_a_secret_parameter_or_a_condition() {
    let (steps, (_folder, state, _)) = (recipe([read("a")]), files());
    let client = Client::new(Mock::new().on_json("a", |arguments| Ok(arguments.clone())));
    let (input, careful) = (json!({ "a": { "pw": "hunter2" } }), client.clone().secret("pw"));
    let never = until(steps, 0, |_: &Value| false).deadline(Duration::from_millis(1));
    run(&careful, steps, input.clone()).state_file(&state).polling(never).await.unwrap_err();

    let again = || run(&client, steps, input.clone()).state_file(&state);
    assert_says(&again().await.unwrap_err(), "an earlier run was polling it");
    again().repeat("a").await.unwrap();
    assert!(!fs::read_to_string(&state).unwrap().contains("hunter2"));
}

#[tokio::test]
async fn a_server_that_took_nothing_can_be_replaced() {
    let (wrong, right) = (Server::start(|_| Reply::text(404, "")), finding("a"));
    let (_folder, state, _) = files();
    for server in [&wrong, &right] {
        let client = with_headers(&server.url, &[]);
        run(&client, find_then_share("POST /find"), Value::Null)
            .state_file(&state)
            .await
            .unwrap_err();
    }
    assert_eq!(shared_files(&right), ["a"]);
}

/// `session` must be called again for its token, and `carts` are what it then gives.
fn shop(session: StepInfo, carts: &'static [&str]) -> (&'static RecipeInfo, Mock) {
    let pay = write("pay").tool(|it| it.secrets = names(&["token"])).maps("token", "session.token");
    let steps = [session, write("fill").maps("cart", "session.cart"), pay.after("fill")];
    let mut sessions = carts.iter().zip(1..);
    let mock = refusing(answering(recipe(steps)), "pay").on_json("session", move |_| {
        Ok(sessions
            .next()
            .map(|(cart, n)| json!({ "token": format!("token-{n}"), "cart": cart }))
            .unwrap())
    });
    (recipe(steps), mock)
}

#[tokio::test]
async fn a_refetched_result_must_agree_with_what_a_finished_step_used() {
    let ((steps, mock), (_folder, state, recording)) =
        (shop(read("session"), &["a", "b", "a", "a", "c"]), files());
    let again = async |word: &[&str]| {
        let client = Client::new(mock.clone()).record(&recording);
        let resumed = run(&client, steps, Value::Null).state_file(&state);
        let (before, error) =
            (mock.calls().len(), word.iter().fold(resumed, |it, id| it.repeat(*id)).await);
        (error.unwrap_err(), called(&mock)[before..].to_vec())
    };
    again(&[]).await;
    let (error, calls) = again(&[]).await;
    assert!(matches!(error.cause(), Cause::Outdated { .. }));
    assert_eq!((error.step(), calls), (Some("fill"), vec!["session"]));
    assert_eq!(again(&[]).await.1, ["session", "pay"]);
    assert_eq!(
        again(&["fill"]).await.1,
        ["session", "pay"],
        "the word is used only if it is needed"
    );
    assert_eq!(again(&["fill"]).await.1, ["session", "fill", "pay"]);

    let replay = Replay::open(&recording).unwrap();
    let error = run(&Client::new(replay.clone()), steps, Value::Null).await.unwrap_err();
    assert_eq!((&error.results()["session"]["cart"], replay.remaining()), (&json!("c"), 0));
}

#[tokio::test]
async fn a_step_stays_outdated_when_the_write_that_it_used_was_repeated() {
    let ((steps, mock), (_folder, state, _)) = (shop(write("session"), &["a", "b", "b"]), files());
    let client = Client::new(mock.clone());
    let again = || run(&client, steps, Value::Null).state_file(&state);
    again().await.unwrap_err();
    for _ in 0..2 {
        assert_eq!(again().repeat("session").await.unwrap_err().step(), Some("fill"));
    }
    assert!(matches!(again().await.unwrap_err().cause(), Cause::SecretNotSaved));
    assert_eq!(called(&mock), ["session", "fill", "pay", "session", "session"]);
}

#[tokio::test]
async fn a_new_condition_is_polled_for_and_what_ran_too_early_stops_the_run() {
    for (refused, expected) in
        [("get", &["status", "get", "status", "status", "get"][..]), ("", &["status", "get"])]
    {
        let steps = recipe([read("status"), write("get").after("status")]);
        let mut states = ["running", "running", "done"].into_iter();
        let mock = answering(steps).on_json("status", move |_| Ok(json!(states.next())));
        let (client, (_folder, state, _)) = (Client::new(refusing(mock.clone(), refused)), files());
        run(&client, steps, Value::Null).state_file(&state).await.ok();
        unfinish(&state);
        let done = until(steps, 0, |result: &Value| result == "done").every(Duration::ZERO);
        let error =
            run(&client, steps, Value::Null).state_file(&state).polling(done).await.unwrap_err();
        assert_eq!(matches!(error.cause(), Cause::Outdated { .. }), refused.is_empty());
        assert_eq!(called(&mock), expected);
    }
}

#[tokio::test]
async fn a_refusal_does_not_clear_an_earlier_unknown_outcome() {
    let (steps, (_folder, state, _)) = (recipe([write("pay")]), files());
    let mut statuses = [504, 409].into_iter();
    let client = Client::new(
        Mock::new().on_json("pay", move |_| Err(Error::http(statuses.next().unwrap(), ""))),
    );
    let again = || run(&client, steps, Value::Null).state_file(&state);
    again().await.unwrap_err();
    again().repeat("pay").await.unwrap_err();
    assert!(matches!(again().await.unwrap_err().cause(), Cause::UnknownOutcome));
}

#[tokio::test]
async fn two_runs_cannot_share_a_state_file() {
    let (server, (_folder, state, _)) = (Server::start(|_| Reply::Stall), files());
    let client = with_headers(&server.url, &[]);
    let pay = || call(&client, rest("pay", "POST /pay"), Value::Null).state_file(&state);
    let second = async {
        while server.lines().is_empty() {
            tokio::task::yield_now().await;
        }
        pay().repeat("pay").await.unwrap_err()
    };
    tokio::select! {
        first = pay() => panic!("{first:?}"),
        second = second => assert_says(&second, "another run is using it"),
    }
    assert!(matches!(pay().await.unwrap_err().cause(), Cause::UnknownOutcome));
    assert_eq!(server.lines().len(), 1);
}

#[tokio::test]
async fn a_journal_that_is_cut_anywhere_resumes_to_a_whole_recording() {
    let (steps, (folder, state, recording)) =
        (recipe([read("a"), read("b").maps("v", "a.from")]), files());
    let client = || Client::new(answering(steps)).record(&recording);
    run(&client(), steps, Value::Null).state_file(&state).await.unwrap();
    unfinish(&state);
    let [journal, calls] = [&state, &recording].map(|path| fs::read(path).unwrap());
    let cuts = |file: &[u8]| file.iter().position(|&byte| byte == b'\n').unwrap() + 1..=file.len();
    for (end, recorded) in cuts(&journal).step_by(7).zip(cuts(&calls).step_by(11).cycle()) {
        fs::write(&state, &journal[..end]).unwrap();
        // A call reaches the journal first, so the recording is never ahead.
        let text = String::from_utf8_lossy(&journal[..end]);
        let finished =
            text.split_inclusive('\n').filter(|it| it.contains("finished") && it.ends_with('\n'));
        let lines = calls.split_inclusive(|&byte| byte == b'\n').take(1 + finished.count());
        fs::write(&recording, &calls[..recorded.min(lines.map(<[u8]>::len).sum())]).unwrap();
        run(&client(), steps, Value::Null).state_file(&state).await.unwrap();
        serde_json::from_slice::<Value>(&fs::read(&state).unwrap()).unwrap();
        assert_eq!(fs::read(&recording).unwrap(), calls, "cut at {end} and {recorded}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[tokio::test]
async fn files_that_were_reformatted_open_as_before() {
    let (steps, (_folder, state, recording)) = (recipe([write("a"), write("b")]), files());
    let client = Client::new(refusing(answering(steps), "b")).record(&recording);
    run(&client, steps, Value::Null).state_file(&state).await.unwrap_err();
    for path in [&state, &recording] {
        let json: Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        fs::write(path, format!("\u{feff}{json:#}\n").replace('\n', "\r\n")).unwrap();
    }
    let mock = answering(steps);
    run(&Client::new(mock.clone()).record(&recording), steps, Value::Null)
        .state_file(&state)
        .await
        .unwrap();
    assert_eq!((called(&mock), Replay::open(&recording).unwrap().remaining()), (vec!["b"], 2));
}
