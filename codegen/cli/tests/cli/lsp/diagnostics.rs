use serde_json::{Value, json};

use super::editor::Editor;
use super::{JSON, MORE, SHIP, WORKFLOW, YAML, changed, start};
use crate::notes::{RECIPES, TOOLS};

fn codes(editor: &mut Editor, name: &str) -> Vec<Value> {
    editor.diagnostics(name).iter().map(|diagnostic| diagnostic["code"].clone()).collect()
}

#[test]
fn they_follow_the_typing_in_a_file_that_was_never_saved() {
    let mut editor = start();
    assert_eq!(codes(editor.write(JSON, &MORE[..300]), JSON), ["syntax/json"]);
    editor.write(JSON, &changed(JSON, "[0].title", "[0].titel").replace('\n', "\r\n"));
    let found = editor.diagnostics(JSON);
    let range =
        json!({ "start": { "line": 7, "character": 95 }, "end": { "line": 7, "character": 100 } });
    assert_eq!((found.len(), &found[0]["range"]), (1, &range));
    assert!(editor.write(JSON, MORE).diagnostics(JSON).is_empty());
}

#[test]
fn an_edit_to_a_catalog_or_a_prompt_reaches_the_files_that_use_it() {
    let mut editor = start();
    editor.write(YAML, RECIPES).write("m/notes.tools.yaml", &TOOLS.replace("read_note", "open"));
    assert_eq!(codes(&mut editor, YAML), ["recipe/unknown-tool"]);
    let catalog = json!({ "textDocument": { "uri": editor.uri("m/notes.tools.yaml") } });
    editor.notify("textDocument/didClose", catalog);
    assert!(editor.diagnostics(YAML).is_empty());

    editor.sandbox.file("m/notes.tools.yaml", TOOLS.replace("read_note", "open"));
    editor.notify("workspace/didChangeWatchedFiles", json!({ "changes": [] }));
    assert_eq!(codes(&mut editor, YAML), ["recipe/unknown-tool"]);

    editor.write(SHIP, WORKFLOW).write("flow/plan.md", "Plan {{workflow.inptu}}.");
    assert_eq!(codes(&mut editor, "flow/plan.md"), ["workflow/unknown-variable"]);
}

#[test]
fn an_unrelated_file_gets_none() {
    assert!(start().write("m/package.json", "{ broken").diagnostics("m/package.json").is_empty());
}

#[test]
fn a_quick_fix_restores_the_clean_text() {
    let mut editor = start();
    for (name, right, wrong) in [
        (JSON, "[0].title", "[0].titel"),
        (JSON, "\"depends_on\": [\"find\"]", "\"dependsOn\": [\"find\"]"),
        (YAML, "tool: read_note", "tool: read_notes"),
        (YAML, "transport: mcp", "transport: MCP"),
        (SHIP, "ready: build", "ready: biuld"),
    ] {
        let found = editor.write(name, &changed(name, right, wrong)).diagnostics(name);
        let params = json!({ "range": found[0]["range"], "context": { "diagnostics": found } });
        let actions = editor.ask("codeAction", params).unwrap();
        // Only the spelling of a format's own key is certain.
        assert_eq!(actions[0]["isPreferred"], wrong.contains("dependsOn"), "{wrong}");
        let edits = actions[0]["edit"]["changes"][editor.uri(name)].as_array().expect(wrong);
        let clean = changed(name, right, right);
        assert_eq!(editor.edited(name, edits), clean);
        editor.write(name, &clean);
    }
}
