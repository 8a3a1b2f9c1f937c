mod arazzo;
mod completion;
mod diagnostics;
mod editor;
mod expressions;
mod keys;
mod missing;
mod navigation;
mod neovim;
mod steps;

use serde_json::{Value, json};

use self::editor::Editor;
use crate::notes::{self, RECIPES};

const YAML: &str = "m/notes.recipes.yaml";
const JSON: &str = "m/more.recipes.json";
const SHIP: &str = "flow/ship.workflow.yaml";

/// Wide characters stand before the places that tests look at, so that columns must be UTF-16.
const MORE: &str = r#"{
  "version": "1", "generated_at": "2026-01-01T00:00:00Z",
  "recipes": [{
    "id": "more", "title": "More", "description": "", "market": null, "required_tier": "free",
    "async": false, "llm_required": false, "status": "complete", "output_contract": "",
    "steps": [
      {
        "description": "😀é", "depends_on": ["find"], "input_map": { "title": "find.matches[0].title" },
        "id": "read", "tool": "read_note", "transport": "mcp", "external_call": "none"
      },
      {
        "description": "😀é", "id": "find", "tool": "search_notes", "depends_on": [],
        "input_map": {}, "transport": "mcp", "external_call": "none"
      }
    ]
  }]
}"#;

const WORKFLOW: &str = "\
version: 1
id: ship
command: ship
description: Ships a change.
start: plan
steps:
  plan:
    prompt: { file: plan.md }
    transitions: { ready: build, handoff: plan }
  build:
    prompt: { file: plan.md }
    transitions:
      ready: $done
      gaps: plan
";

fn start() -> Editor {
    let sandbox = notes::with_recipes(RECIPES);
    sandbox.file("flow/plan.md", "Plan {{workflow.input}}.\n");
    Editor::start(sandbox)
}

/// The clean text of a file, with its first `old` replaced.
#[track_caller]
fn changed(name: &str, old: &str, new: &str) -> String {
    let text = [(YAML, RECIPES), (JSON, MORE), (SHIP, WORKFLOW)].into_iter().find(|f| f.0 == name);
    assert!(text.unwrap().1.contains(old), "{old}");
    text.unwrap().1.replacen(old, new, 1)
}

/// The clean text of a file, with the cursor where `marked` has it.
#[track_caller]
fn at(name: &str, marked: &str) -> String {
    changed(name, &marked.replace('‸', ""), marked)
}

#[test]
fn the_status_says_whether_the_client_shut_the_server_down() {
    let mut editor = start();
    editor.request("shutdown", Value::Null).unwrap();
    editor.notify("exit", Value::Null);
    assert_eq!(editor.status(), Some(0));
    assert_eq!(start().status(), Some(1));
}

#[test]
fn a_malformed_message_does_not_end_the_session() {
    let mut editor = start();
    editor.notify("textDocument/didOpen", json!({ "textDocument": 1 }));
    editor.request("textDocument/hover", json!({})).unwrap_err();
    let far = json!({ "line": 999, "character": 999 });
    for uri in ["untitled:1".to_owned(), editor.write(YAML, RECIPES).uri(YAML)] {
        let params = json!({ "textDocument": { "uri": uri }, "position": far });
        assert_eq!(editor.request("textDocument/hover", params), Ok(Value::Null));
    }
}

#[test]
fn no_prefix_of_a_file_stops_the_server() {
    let mut editor = start();
    for (name, text) in [(YAML, RECIPES), (JSON, MORE), (SHIP, WORKFLOW)] {
        for (end, _) in text.char_indices().step_by(7) {
            editor.write(name, &text[..end]);
            for method in ["completion", "hover", "definition", "prepareRename"] {
                editor.ask(method, json!({})).unwrap();
            }
        }
    }
}
