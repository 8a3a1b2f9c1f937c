//! Recipes and data as tools, and the paths of approvals and undos.

use serde_json::json;

use super::editor::Editor;
use crate::steps::{ORG, PARTS, forge};

fn start() -> (Editor, String) {
    let sandbox = forge();
    let text = sandbox.read(ORG);
    let mut editor = Editor::start(sandbox);
    editor.write(ORG, &text).diagnostics(ORG);
    (editor, text)
}

#[test]
fn completion_offers_what_may_stand_there() {
    let (mut editor, text) = start();
    let tools = "create_org delete_org create_repo delete_repo list_hooks add_hook announce review";
    let others = "recipe:audit recipe:repository recipe:unrelated builtin:data";
    for (old, new, expected) in [
        ("tool: announce", "tool: ‸", &*format!("{tools} {others}")),
        ("tool: delete_org", "tool: ‸", tools),
        ("name: $item }", "name: $item, u‸: x }", "url"),
        ("review.org:", "review.‸:", "org user pin"),
        ("repos[*].id", "repos[*].‸", "id repo topic hook"),
        ("audit.review.score", "audit.review.‸", "score"),
        ("summary.title", "summary.‸", "owner count all states title tags"),
        ("lines[*].line", "lines[*].‸", "topic line"),
        ("Create {$input.team}?", "Create {$input.‸}?", "team names"),
        ("{ id: $result.id }", "{ id: $result.‸ }", "id name"),
        ("{ id: $result.id }", "{ id: $‸ }", "tell repos lines summary audit $input $result"),
        ("{ id: $result.id }", "{ i‸: $result.id }", "id"),
        ("Undoing {$input.team}", "Undoing {$result.‸}", "id name"),
        ("fixed_params: { force: true }", "f‸", "fixed_params"),
        ("max_items: 5", "x-approve: '{$‸}'", "tell org lines summary audit $input"),
    ] {
        let items =
            editor.write(ORG, &text.replacen(old, new, 1)).ask("completion", json!({})).unwrap();
        let labels = items.as_array().into_iter().flatten().map(|it| it["label"].as_str().unwrap());
        assert_eq!(labels.collect::<Vec<_>>().join(" "), expected, "{new}");
    }
}

#[test]
fn definition_and_hover_lead_to_the_recipe_or_the_tool_of_the_undo() {
    let (mut editor, text) = start();
    for (marked, file, line, start) in [
        ("recipe:repo‸sitory", PARTS, 3, "recipe:repository"),
        ("tool: delete_‸org", "m/forge.tools.yaml", 4, "tool delete_org"),
        ("$result.i‸d", "m/forge.tools.yaml", 1, "$result.id: integer"),
    ] {
        editor.write(ORG, &text.replacen(&marked.replace('‸', ""), marked, 1));
        let found = editor.ask("definition", json!({})).unwrap();
        assert_eq!(
            (&found["uri"], &found["range"]["start"]["line"]),
            (&json!(editor.uri(file)), &json!(line))
        );
        let hover = editor.ask("hover", json!({})).unwrap();
        assert!(hover["contents"]["value"].as_str().unwrap().starts_with(start), "{hover}");
    }
}

#[test]
fn rename_reaches_into_approvals_and_undos() {
    let (mut editor, text) = start();
    let keys = |id: &str| {
        format!(
            "x-approve: '{{{id}.name}}'\n        x-undo: {{ tool: delete_org, input_map: {{ id: {id}.id }} }}"
        )
    };
    editor.write(
        ORG,
        &text.replacen("max_items: 5", &keys("org"), 1).replacen("id: org\n", "id: o‸rg\n", 1),
    );
    let edit = editor.ask("rename", json!({ "newName": "team" })).unwrap();
    let renamed = editor.edited(ORG, edit["changes"][editor.uri(ORG)].as_array().unwrap());
    assert!(renamed.contains(&keys("team")), "{renamed}");
}
