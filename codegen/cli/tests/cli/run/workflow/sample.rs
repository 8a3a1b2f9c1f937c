//! The starter kit's workflow, unchanged, with a real MCP server.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{events, inspect, model, place, reports};
use crate::downstream::{checkout, shared};
use crate::http::Reply;
use crate::model::{calls, last_messages};
use crate::sandbox::{Finished, Sandbox};
use crate::shell_server::eventually;

const TREE: &str = "repositories/worktrees/fix";

const HEADINGS: [&str; 7] = [
    "Goal/Acceptance Criteria",
    "Non Goal",
    "Implementation Steps and Tests",
    "Validation",
    "Risks/Decisions Needed",
    "Publications Contract/Metadata",
    "Execution appendix (machine-readable)",
];

#[test]
#[ignore = "needs ../shared/samples/workflows, and the MCP memory server in target/npm"]
fn it_is_rejected_approved_killed_resumed_and_replayed() {
    let (sandbox, home) = (Sandbox::new(), Sandbox::new());
    let server = checkout().join("target/npm/node_modules/.bin/mcp-server-memory");
    let memory =
        json!({ "command": server, "env": { "MEMORY_FILE_PATH": sandbox.path("memory") } });
    sandbox.file("mcp.json", json!({ "mcpServers": { "memory": memory } }).to_string());
    let (tree, mut is_slow) = (home.path(TREE), true);
    let model = model(move |prompt, turn| match (prompt.split(' ').next().unwrap(), turn) {
        ("Turn", 0) => {
            let entity =
                json!({ "name": "Login", "entityType": "page", "observations": ["is broken"] });
            calls("memory__create_entities", json!({ "entities": [entity] }))
        }
        ("#", _) => {
            let rollback = if prompt.contains("rollback") { "Revert it." } else { "" };
            let artifact = HEADINGS.map(|it| format!("## {it}\nText.\n")).concat() + rollback;
            reports("ready", json!({ "artifact": artifact }))
        }
        ("Make", 0) => reports("ready", json!({ "workspace": tree })),
        ("Make", 1) => calls("bash", json!({ "command": format!("mkdir -p ~/{TREE}") })),
        ("Make", _) => reports("ready", json!({ "workspace": tree })),
        ("Carry", 0) => calls("bash", json!({ "command": "echo fixed >> login.txt" })),
        ("Carry", 1) => {
            let added = json!({ "entityName": "Login", "contents": ["is fixed"] });
            calls("memory__add_observations", json!({ "observations": [added] }))
        }
        ("Carry", 2) if std::mem::take(&mut is_slow) => Reply::Stall,
        ("Carry", 2) => calls("memory__read_graph", json!({})),
        ("Check", 0) => calls("write", json!({ "path": "login.txt", "content": "" })),
        ("Check", 1) => calls("read", json!({ "path": "login.txt" })),
        _ => reports("ready", json!({})),
    });
    let command = |sandbox: &Sandbox, home: &Sandbox, flags: &str| {
        let mut command = sandbox.command("run");
        command.arg(shared("samples/workflows/work.workflow.yaml")).env("HOME", home.path(""));
        command.args([
            "work",
            "--text",
            "Fix the login page",
            "--allow-shell",
            "--allow-mcp",
            "memory",
        ]);
        command.args(flags.split(' '));
        command
    };
    let flags = format!(
        "--state s --record calls --servers mcp.json --allow byo_key --model m --model-url {}",
        model.url
    );
    let run = || Finished::from(command(&sandbox, &home, &flags).output().unwrap());

    run().exits(3).says("Calling intake: memory__create_entities").says("> ## Non Goal");
    sandbox.run("approve s --reject --by Ann --comment rollback").exits(0);
    run().exits(3).says("> Revert it.");
    sandbox.run("approve s --by Ann").exits(0);
    let mut child = command(&sandbox, &home, &flags).stderr(Stdio::null()).spawn().unwrap();
    let is_waiting = |(prompt, turn): (String, usize)| prompt.starts_with("Carry") && turn == 2;
    eventually("the step is under way", || model.requests().iter().map(place).any(is_waiting));
    child.kill().and_then(|()| child.wait()).unwrap();
    let finished = run().exits(0).says("Restored implement: turn 2").says("Denied verify: write");

    assert_eq!(home.read(&format!("{TREE}/login.txt")), "fixed\n");
    let graph = last_messages(&model).into_iter().find(|it| it.contains("relations")).unwrap();
    let graph: Value = serde_json::from_str(&graph).unwrap();
    assert_eq!(graph["entities"][0]["observations"], json!(["is broken", "is fixed"]));
    // Only the turn whose reply never came is asked for twice.
    let mut asked: Vec<_> = model.requests().iter().map(place).collect();
    asked.sort();
    let twice: Vec<_> =
        asked.windows(2).filter(|it| it[0] == it[1]).map(|it| it[0].clone()).collect();
    assert!(twice.len() == 1 && is_waiting(twice[0].clone()), "{twice:?}");
    let saved = inspect(&sandbox, "s");
    let calls = saved["calls"].as_array().unwrap().iter();
    let writes: Vec<_> = calls.filter(|it| it["effect"] != "none").map(|it| &it["tool"]).collect();
    assert_eq!(writes, ["memory__create_entities", "bash", "bash", "memory__add_observations"]);
    assert_eq!(
        events(&saved).join(", "),
        "intake ready, plan ready, plan rejected, plan ready, plan approved, prepare-workspace ready, \
         implement ready, verify ready, publish ready"
    );

    let (elsewhere, other_home) = (Sandbox::new(), Sandbox::new());
    elsewhere.file("calls", sandbox.read("calls"));
    drop((sandbox, home));
    let replayed =
        Finished::from(command(&elsewhere, &other_home, "--replay calls").output().unwrap());
    assert_eq!(replayed.exits(0).stdout, finished.stdout);
    assert_eq!(model.requests().len(), asked.len());
    let files = [&elsewhere, &other_home].map(|it| fs::read_dir(it.path("")).unwrap().count());
    assert_eq!(files, [1, 0]);
}
