//! What each command makes of the keys that agentbind adds to recipes.

use std::fs;

use serde_json::{Value, json};

use crate::downstream::checkout;
use crate::http::{Reply, Server};
use crate::sandbox::Sandbox;

pub const RECIPES: &str = "m/tracker.recipes.yaml";

/// The demo's tracker, in the folders `m` and `old`.
pub fn tracker() -> Sandbox {
    let sandbox = Sandbox::new();
    for entry in fs::read_dir(checkout().join("generated/manifests/tracker")).unwrap().flatten() {
        for folder in ["m", "old"] {
            sandbox.file(
                &format!("{folder}/{}", entry.file_name().display()),
                fs::read(entry.path()).unwrap(),
            );
        }
    }
    sandbox
}

fn server() -> Server {
    let issue = |number| json!({ "id": number * 100, "number": number, "kind": "bug" });
    Server::start(move |request| match request.line.split('/').next_back().unwrap() {
        "issues?state=closed&page=1" => {
            Reply::json(json!({ "total": 2, "items": [issue(1), issue(2)] }))
        }
        "issues?state=closed&page=2" => Reply::json(json!({ "total": 2, "items": [] })),
        "1" => Reply::json(issue(1)),
        "2" => Reply::text(404, r#"{"why":"gone"}"#),
        _ => Reply::json(json!({ "id": 7, "url": "/7", "state": "ready" })),
    })
}

#[test]
fn run_takes_the_inputs_shows_progress_and_prints_the_outputs() {
    let (sandbox, server) = (tracker(), server());
    let run = format!(
        "run {RECIPES} release_notes --input in.json --overlap 1 --base-url {}",
        server.url
    );
    let finished =
        sandbox.file("in.json", r#"{"repo":"zoo","token":"long-token"}"#).run(&run).exits(0);
    insta::assert_snapshot!(
        format!("{}{}", finished.stderr, finished.stdout).replace(&server.url, "URL")
    );

    let full: Value = sandbox.run(&format!("{run} --full")).exits(0).stdout.parse().unwrap();
    assert_eq!(
        (&full["detail"]["status"], &full["detail"]["value"][1]),
        (&json!([200, 404]), &Value::Null)
    );
    sandbox.run(&format!("{run} --max-calls 3")).exits(1).says("`--max-calls`");
    sandbox.file("in.json", r#"{"rpeo":"zoo"}"#).run(&run).exits(1).says("did you mean `repo`");
    let sent = server.lines().len();
    sandbox.file("in.json", r#"{"repo":7}"#).run(&run).exits(1).says("`/repo`");
    let plan = sandbox.run(&format!("{run} --dry-run")).exits(0).stdout;
    assert!(plan.split_once("Would be refused:").unwrap().1.contains("`/repo`"), "{plan}");
    assert_eq!(server.lines().len(), sent);
}

#[test]
fn a_dry_run_and_a_graph_show_the_cost_the_conditions_and_the_writes() {
    let sandbox = tracker();
    let dry_run = format!("run {RECIPES} release_notes --dry-run");
    let plan = sandbox.run(&dry_run).exits(0).stdout;
    insta::assert_snapshot!(plan + &sandbox.run("graph m").exits(0).stdout);
    sandbox.edit(RECIPES, "x-until: wait.state == \"ready\"", "");
    assert!(sandbox.run(&dry_run).exits(0).stdout.contains("Async: no step is polled"));
    sandbox.run(&format!("run {RECIPES} release_notes")).says("no step is polled");
}

#[test]
fn diff_names_what_a_change_costs_and_permits_with_both_values() {
    let mut report = String::new();
    for (old, new) in [
        ("x-pages: 20", "x-pages: 30"),
        ("        max_items: 50\n", ""),
        ("total > 0", "total >= 0"),
        ("        x-when: list[0].total > 0\n", ""),
        ("[404]", "[404, 410]"),
        ("state: closed", "state: open"),
        ("{list[0].total} issues", "done"),
        ("required: [repo]", "required: [repo, token]"),
        ("      url: wait.url\n", ""),
        ("url: wait.url", "url: wait.id"),
        ("title: Release notes", "title: Notes"),
        ("id: release_notes", "id: other"),
    ] {
        let sandbox = tracker();
        sandbox.edit(RECIPES, old, new);
        report +=
            &format!("--- {} -> {}\n{}", old.trim(), new.trim(), sandbox.run("diff old m").stdout);
    }
    insta::assert_snapshot!(report);
}
