//! `--until`, against the schema of the result.

use serde_json::{Value, json};

use super::shop::{recipes, step};
use crate::http::{Reply, Server};
use crate::sandbox::Sandbox;

fn sandbox() -> Sandbox {
    let properties = json!({
        "state": { "enum": ["running", "done"] }, "polls": { "type": "integer" },
        "a=b": { "type": "string" }, "parts": { "type": "array", "items": { "type": "boolean" } },
    });
    let tool = json!({ "route": "GET /job", "outputSchema": { "properties": properties } });
    let steps = [step("job", "job", json!({ "transport": "rest" }))];
    let sandbox = Sandbox::new();
    sandbox
        .file("a.recipes.json", recipes(&steps, json!({ "async": true })))
        .file("a.overrides.json", json!({ "tools": { "job": tool } }).to_string());
    sandbox
}

#[test]
fn a_condition_that_could_never_hold_is_refused() {
    let sandbox = sandbox();
    let run = |flags| sandbox.run(&format!("run a.recipes.json order --dry-run --until {flags}"));
    for (flags, words) in [
        ("job.stat=done", "did you mean `state`?"),
        ("job.state=don", "did you mean `done`?"),
        ("job.state[0]=done", "is not an array"),
        ("job.polls=many", "is integer, and never `many`"),
        ("job.polls=1.5", "never `1.5`"),
        ("job.polls=null", "never `null`"),
        ("job.parts[*]=true", "is array of boolean"),
        (r#"job["a=b"]..=1"#, "a field name must follow"),
        ("length(job.parts[?@.ok])=1", "`@` is not an object"),
        ("length(job.parts[?@==job.stat])=1", "did you mean `state`?"),
        ("length(job.parts[?other.x])=1", "only the result of `job`"),
        ("length(job.parts)=all", "is integer, and never `all`"),
        ("job.polls??1=1", "no `?` or `??`"),
        ("job.state=done --until job.state=running", "cannot be both"),
    ] {
        run(flags).exits(2).says(words);
    }
    for flags in [r#"job.state="done""#, "job.polls=2.0", "job.parts[*]=[true]"] {
        run(flags).exits(0);
    }
}

#[test]
fn all_conditions_of_a_step_must_hold() {
    let mut polls = 1..;
    let server = Server::start(move |_| {
        Reply::json(json!({ "state": "done", "polls": polls.next(), "a=b": "c=d" }))
    });
    let flags = r#"--until job.polls=3 --until job["a=b"]=c=d --poll-every 0"#;
    let run = format!("run a.recipes.json order --base-url {} {flags}", server.url);
    let results: Value = sandbox().run(&run).exits(0).stdout.parse().unwrap();
    assert_eq!(results["job"]["polls"], 3);
}

#[test]
fn a_condition_may_have_a_filter_and_a_function() {
    let mut polls = 1..;
    let server = Server::start(move |_| {
        let poll = polls.next().unwrap();
        Reply::json(json!({ "polls": poll, "parts": [poll > 1, poll > 3] }))
    });
    let flags = "--until length(job.parts[?@==false])=0 --poll-every 0";
    let run = format!("run a.recipes.json order --base-url {} {flags}", server.url);
    let results: Value = sandbox().run(&run).exits(0).stdout.parse().unwrap();
    assert_eq!(results["job"]["polls"], 4);
}
