//! The ready handler in a user's crate, with a model on loopback.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::downstream::{Downstream, installed, shared};
use crate::http::Server;
use crate::model::{calls, last_messages, offered, scripted};

#[track_caller]
fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs ../shared/samples/workflows"]
fn thirty_lines_drive_the_real_workflow_to_done() {
    let source = include_str!("fixtures/ready.rs");
    assert!(source.lines().count() <= 30);
    let user = Downstream::new("flows-ready").with_build_script();
    user.copy(shared("samples/workflows"), "manifests").file("src/main.rs", source).passes("build");

    let home = tempfile::tempdir().unwrap();
    let tree = home.path().join("repositories/worktrees/fix");
    fs::create_dir_all(&tree).unwrap();
    // It knows of a step only what the schema of its report says.
    let model = Server::start(move |request| {
        let asked = &request.body["tools"][0]["function"]["parameters"]["properties"];
        let workspace = asked.get("workspace").map(|_| &tree);
        let artifact = &asked["artifact"]["description"];
        calls(
            "report",
            json!({ "outcome": "ready", "summary": "Done.", "artifact": artifact, "workspace": workspace }),
        )
    });
    assert_eq!(
        stdout(Command::new(user.binary()).env("HOME", home.path()).env("MODEL_URL", &model.url)),
        "Done\nintake: ready\nplan: ready\nplan: approved\nprepare-workspace: ready\n\
         implement: ready\nverify: ready\npublish: ready\n"
    );
    assert!(last_messages(&model)[0].contains("Fix the login page"));
}

const REMEMBER: &str = "\
version: 1
id: remember
command: remember
description: Notes a fact.
start: note
steps:
  note:
    prompt: { file: note.md }
    permissions: { mcp: [memory/create_entities, memory/read_graph] }
    transitions: { ready: $done }
";

const MEMORY: &str = "\
tools:
  - { name: create_entities, inputSchema: { type: object, properties: { entities: { type: array } } } }
  - { name: delete_entities, inputSchema: { type: object, properties: { entityNames: { type: array } } } }
  - { name: read_graph, inputSchema: { type: object } }
";

#[test]
#[ignore = "needs the reference memory server"]
fn a_model_calls_a_real_server_and_is_denied_once_and_it_all_replays_offline() {
    let user = Downstream::new("flows-remember").with_build_script();
    user.file("manifests/remember.workflow.yaml", REMEMBER)
        .file("manifests/memory.tools.yaml", MEMORY);
    user.file("manifests/note.md", "Note that {{workflow.input}}");
    user.file("src/main.rs", include_str!("fixtures/remember.rs")).passes("build");

    let acme = json!({ "name": "Acme", "entityType": "company", "observations": ["makes anvils"] });
    let model = scripted([
        calls("memory__create_entities", json!({ "entities": [acme] })),
        calls("memory__delete_entities", json!({ "entityNames": ["Acme"] })),
        calls("memory__read_graph", json!({})),
        calls("report", json!({ "outcome": "ready", "summary": "Noted." })),
    ]);
    let folder = tempfile::tempdir().unwrap();
    let mut live = Command::new(user.binary());
    live.arg(&model.url).arg(installed(".bin/mcp-server-memory")).current_dir(&folder);
    assert_eq!(stdout(live.env("MEMORY_FILE_PATH", folder.path().join("graph"))), "Done: Noted.\n");
    assert_eq!(offered(&model, 0), ["memory__create_entities", "memory__read_graph", "report"]);
    let said = last_messages(&model);
    assert!(said[2].starts_with("Denied: ") && said[3].contains("makes anvils"), "{said:?}");

    assert_eq!(stdout(Command::new(user.binary()).current_dir(&folder)), "Done: Noted.\n");
    assert_eq!(model.requests().len(), 4);
}
