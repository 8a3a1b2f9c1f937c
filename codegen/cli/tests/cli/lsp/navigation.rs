use serde_json::{Value, json};

use super::{JSON, MORE, SHIP, WORKFLOW, YAML, at, start};

#[test]
fn hover_gives_the_type_at_each_part_of_a_path() {
    let mut editor = start();
    let mut shown = String::new();
    for marked in
        ["\"fi‸nd.matches", "find.mat‸ches", "[0].ti‸tle", "\"read_‸note", "\"ti‸tle\": \"find"]
    {
        let hover = editor.write(JSON, &at(JSON, marked)).ask("hover", json!({})).unwrap();
        shown += &format!("--- {marked}\n{}\n", hover["contents"]["value"].as_str().unwrap());
    }
    insta::assert_snapshot!(shown);
}

#[test]
fn definition_leads_to_a_step_a_tool_or_a_prompt_file() {
    let mut editor = start();
    for (name, marked, file, line, character) in [
        (JSON, "[\"fi‸nd\"]", JSON, 11, 37),
        (JSON, "\"‸find.matches", JSON, 11, 37),
        (YAML, "tool: read_‸note", "m/notes.tools.yaml", 20, 10),
        (YAML, "find.mat‸ches", "m/notes.tools.yaml", 2, 10),
        (SHIP, "ready: bu‸ild", SHIP, 9, 2),
        (SHIP, "file: pl‸an.md", "flow/plan.md", 0, 0),
    ] {
        let found = editor.write(name, &at(name, marked)).ask("definition", json!({})).unwrap();
        assert_eq!(found["uri"], editor.uri(file), "{marked}");
        assert_eq!(found["range"]["start"], json!({ "line": line, "character": character }));
    }
}

#[test]
fn rename_changes_each_use_of_a_step_and_nothing_else() {
    let mut editor = start();
    let in_workflow = |name: &str| {
        WORKFLOW.replace(" plan", &format!(" {name}")).replace(&format!("{name}.md"), "plan.md")
    };
    for (name, marked, new_name, expected) in [
        (JSON, "\"fi‸nd.matches", "look", MORE.replace("\"find", "\"look")),
        (SHIP, "  pl‸an:", "draft-it", in_workflow("draft-it")),
        (SHIP, "start: pl‸an", "null", in_workflow("\"null\"")),
    ] {
        editor.write(name, &at(name, marked));
        assert_ne!(editor.ask("prepareRename", json!({})), Ok(Value::Null));
        let edit = editor.ask("rename", json!({ "newName": new_name })).unwrap();
        let renamed = editor.edited(name, edit["changes"][editor.uri(name)].as_array().unwrap());
        assert_eq!(renamed, expected);
        assert!(editor.write(name, &renamed).diagnostics(name).is_empty());
    }
}

#[test]
fn rename_refuses_a_name_that_is_taken_or_that_the_format_forbids() {
    let mut editor = start();
    editor.write(YAML, &at(YAML, "[fi‸nd]"));
    for (name, cause) in [("read", "already a step"), ("Find-It", "lower-case")] {
        let refusal = editor.ask("rename", json!({ "newName": name })).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
    let uses = editor.ask("references", json!({ "context": { "includeDeclaration": false } }));
    assert_eq!(uses.unwrap().as_array().unwrap().len(), 2);
}
