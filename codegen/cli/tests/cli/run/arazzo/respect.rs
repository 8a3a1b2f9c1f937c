//! The same workflows under Redocly's `respect`, which is another implementation.

use std::process::Command;

use serde_json::Value;

use super::{run, sandbox, transcript, workflows, zoo};
use crate::downstream::installed;
use crate::sandbox::Sandbox;

/// The workflows in which the two differ, and why.
const DIFFERENCES: &[(&str, &str)] = &[
    ("requestValues", "`$url` is the URL of the request, and not its template"),
    ("method", "HTTP spells a method in capitals"),
    ("queryTarget", "1.1 allows JSONPath as the target of a replacement"),
    ("jsonTemplate", "a template is the text of the body, and no value may break out of it"),
    ("xmlTemplate", "the specification is silent, and a value must not become markup"),
    ("embeddedObject", "1.1 embeds an object as JSON, and allows a pointer into an input"),
    ("grouping", "the specification has `!` and parentheses"),
    ("dereference", "the specification has `.` in a simple condition"),
    ("anyCase", "the specification compares strings without regard to case"),
    ("noCriteria", "the specification is silent, and a 404 is no success"),
    ("gotoOnFailure", "the specification is silent, and the workflow has dealt with the failure"),
    ("actionAfterRetry", "the same"),
    ("retryOfWrite", "we depart from the specification, so that no write is repeated unasked"),
    ("stepAndWorkflowActions", "a step cannot remove an action of its workflow"),
    ("nameOfStep", "the specification lets a step's id start with a digit"),
];

fn respect(sandbox: &Sandbox, id: &str, inputs: &Value) -> Vec<String> {
    let (server, mut command) = (zoo(), Command::new("node"));
    command.arg(installed("@redocly/cli/bin/cli.js")).current_dir(sandbox.path(""));
    // With these it contacts only the server that it is given.
    command.env("REDOCLY_TELEMETRY", "off").env("REDOCLY_SUPPRESS_UPDATE_NOTICE", "true");
    command.args(["respect", "zoo.arazzo.yaml", "--workflow", id]);
    command.args(["--server", &format!("zoo={}", server.url), "--input", &inputs.to_string()]);
    let has_succeeded = command.output().unwrap().status.success();
    transcript(&server, has_succeeded.then_some(Value::Null))
}

/// It reports no outputs, and a space in a query has two spellings.
fn comparable(lines: Vec<String>) -> String {
    let line = |it: String| if it.starts_with("gives ") { "succeeds".to_owned() } else { it };
    Vec::from_iter(lines.into_iter().map(line)).join("\n    ").replace("%20", "+")
}

#[test]
#[ignore = "needs @redocly/cli in target/npm"]
fn respect_sends_the_same_requests_and_ends_the_same_way() {
    let (sandbox, mut differing, mut shown) = (sandbox(), Vec::new(), String::new());
    for (id, inputs) in workflows() {
        let [ours, theirs] =
            [run(&sandbox, id, &inputs).0, respect(&sandbox, id, &inputs)].map(comparable);
        if ours != theirs {
            let why = DIFFERENCES.iter().find(|it| it.0 == id).map_or("", |it| it.1);
            shown += &format!("{id}: {why}\n  agentbind\n    {ours}\n  respect\n    {theirs}\n");
            differing.push(id);
        }
    }
    assert_eq!(differing, Vec::from_iter(DIFFERENCES.iter().map(|it| it.0)), "{shown}");
    insta::assert_snapshot!(shown);
}
