//! `--replay` and `--ignore`.

use serde_json::{Value, json};

use super::calling::clerk;
use super::shop::{self, recipes, run_at, step};
use crate::http::{Reply, Server};
use crate::model::{says, scripted};
use crate::sandbox::{Finished, Sandbox};

const REPLAY: &str = "run m/shop.recipes.json order --input input.json --replay calls.json";

/// The shop's recipe, recorded with a key, and what it printed.
fn recorded_shop() -> (Sandbox, Server, String) {
    let (sandbox, server) = (shop::sandbox(), shop::server());
    let run = format!("{} --header-env X-Api-Key=KEY --record calls.json", run_at(&server.url));
    let live = Finished::from(sandbox.command(&run).env("KEY", "hunter2-key").output().unwrap());
    (sandbox, server, live.exits(0).stdout)
}

/// Records a recipe of these steps against a server that answers with the number of the call.
fn recorded(steps: &[Value], flags: &str) -> Sandbox {
    let (sandbox, mut count) = (Sandbox::new(), 1..);
    let server = Server::mcp(move |request| request.mcp_structured(json!({ "n": count.next() })));
    sandbox.file("m/shop.recipes.json", recipes(steps, json!({}))).file("input.json", "{}");
    let run = format!("{} --record calls.json {flags}", run_at(&server.url));
    while sandbox.run(&run).status == 3 {
        sandbox.run("approve live --by keeper").exits(0);
    }
    sandbox
}

#[test]
fn a_replay_needs_no_server_key_or_consent_and_uses_none_that_is_named() {
    let (sandbox, server, live) = recorded_shop();
    assert_eq!(sandbox.run(REPLAY).exits(0).says("Replayed 3 calls").stdout, live);

    let requests = server.requests().len();
    let mut command = sandbox.command(&format!(
        "{REPLAY} --base-url {} --header-env X-Api-Key=NOT_SET --servers missing.json",
        server.url
    ));
    Finished::from(command.args(["--mcp-command", "touch started"]).output().unwrap()).exits(0);
    assert!(server.requests().len() == requests && !sandbox.path("started").exists());
    sandbox.run(&format!("{REPLAY} --record calls.json")).exits(2);
}

#[test]
fn a_mismatch_shows_its_first_difference_and_can_be_ignored() {
    let (sandbox, _server, live) = recorded_shop();
    sandbox.edit("input.json", "top left", "top right").edit("input.json", "hunter2", "another");
    let difference =
        r#"`find.shelf` differs from the recording: it has "top right", and had "top left""#;
    sandbox.run(REPLAY).exits(1).says(difference).says("help: if the change is meant");
    for name in ["find.shelf", "search.shelf"] {
        assert_eq!(sandbox.run(&format!("{REPLAY} --ignore {name}")).exits(0).stdout, live);
    }
    sandbox.run(&format!("{REPLAY} --ignore find.limit")).exits(1).says(difference);
    sandbox
        .run(&format!("{REPLAY} --ignore find.shlef"))
        .exits(2)
        .says("did you mean `find.shelf`?");
    sandbox.run(&format!("{REPLAY} --ignore shelf")).exits(2).says("write one as in `find.");
    sandbox.run("run m/shop.recipes.json order --ignore find.shelf").exits(2).says("--replay");
}

#[test]
fn a_recorded_call_that_is_not_made_and_a_tolerated_mismatch_fail_the_replay() {
    let first = step("one", "look", json!({}));
    let second = |day| {
        step("two", "list", json!({ "fixed_params": { "day": day }, "x-tolerate": ["failed"] }))
    };
    let sandbox = recorded(&[first.clone(), second("Monday")], "");
    sandbox.file("m/shop.recipes.json", recipes(&[first.clone(), second("Friday")], json!({})));
    sandbox.run(REPLAY).exits(1).says("error: `two.day` differs from the recording");
    sandbox.file("m/shop.recipes.json", recipes(&[first], json!({})));
    sandbox.run(REPLAY).exits(1).says("error: a recorded call was not made: `two`");
}

#[test]
fn a_replay_passes_an_approval_or_waits_there_and_never_shares_a_state_file_with_a_real_run() {
    let second = step("two", "add", json!({ "depends_on": ["one"], "x-approve": "Add again?" }));
    let sandbox = recorded(&[step("one", "add", json!({})), second], "--state live");
    let result = |finished: Finished| finished.exits(0).stdout.parse::<Value>().unwrap();
    let both = json!({ "one": { "n": 1 }, "two": { "n": 2 } });
    assert_eq!(result(sandbox.run(REPLAY).says("Approved two")), both);

    let saving = format!("{REPLAY} --state s");
    sandbox.run(&saving).exits(3);
    sandbox.run("approve s --by keeper").exits(0);
    let server = shop::server();
    sandbox.run(&format!("{} --state s", run_at(&server.url))).exits(1).says("it holds a replay");
    assert!(server.requests().is_empty());
    assert_eq!(result(sandbox.run(&saving)), both);
    sandbox.run(&format!("{REPLAY} --state live")).exits(1).says("it holds a real run");
}

#[test]
fn an_edit_of_an_agent_is_not_answered_unless_it_is_ignored() {
    let (sandbox, model) = (Sandbox::new(), scripted([says("\"no\""), says("7")]));
    let agent = clerk(json!({ "type": "integer" }));
    let ask = |flags: &str| sandbox.run(&format!("call m agent:clerk --text Count. {flags}"));
    sandbox.file("m/clerk.agent.json", &agent);
    ask(&format!("--allow byo_key --model-url {} --record r", model.url)).exits(0);
    assert_eq!(ask("--replay r").exits(0).stdout, "7\n");

    for (from, to, part, words) in [
        (
            "briefly",
            "at length",
            "prompt",
            r#"it has "Answer at length.", and had "Answer briefly.""#,
        ),
        ("integer", "number", "schema", r#"`agent:clerk.schema.type` differs"#),
        ("gpt-4o", "gpt-4o-mini", "model", r#"it has "gpt-4o-mini", and had "gpt-4o""#),
    ] {
        sandbox.file("m/clerk.agent.json", agent.replace(from, to));
        assert_eq!(ask("--replay r").exits(1).says(words).stdout, "");
        assert_eq!(ask(&format!("--replay r --ignore agent:clerk.{part}")).exits(0).stdout, "7\n");
    }
    sandbox.file("m/clerk.agent.json", agent.replace("integer", "boolean"));
    ask("--replay r --ignore agent:clerk.schema").exits(1).says("the recorded reply is no answer");

    sandbox.file("m/clerk.agent.json", &agent).edit("r", "\"agent\":", "\"unknown\":");
    ask("--replay r").exits(0).says("too old to show an edit of an agent");
}

#[test]
fn a_recorded_failure_is_given_again() {
    let (sandbox, server) = (shop::sandbox(), Server::start(|_| Reply::text(503, "closed")));
    sandbox.file("a.json", r#"{ "shelf": "a" }"#);
    let call = |flags: &str| sandbox.run(&format!("call m search --input a.json {flags}")).exits(1);
    let live = call(&format!("--base-url {} --retries 0 --record r", server.url));
    assert_eq!(call("--replay r").stderr, live.stderr);
}
