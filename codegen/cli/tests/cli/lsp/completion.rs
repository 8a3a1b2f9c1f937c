use serde_json::{Value, json};

use super::editor::Editor;
use super::{JSON, MORE, SHIP, YAML, changed, start};

fn items(editor: &mut Editor, name: &str, text: &str) -> Vec<Value> {
    let answer = editor.write(name, text).ask("completion", json!({})).unwrap();
    answer.as_array().cloned().unwrap_or_default()
}

#[test]
fn each_place_offers_what_may_stand_there_even_half_written() {
    let mut editor = start();
    let path = r#""find.matches[0].title" },"#;
    for (name, old, new, expected) in [
        (YAML, "tool: read_note", "tool: ‸", "search_notes read_note builtin:data"),
        (YAML, "[find]", "[‸", "find"),
        (YAML, "[find]", "[find, ‸]", ""),
        (YAML, "title: find.matches[0].title", "‸", "title"),
        (YAML, "find.matches[0].title", "f‸", "find"),
        (YAML, "find.matches[0].title", "\"find.‸", "matches"),
        (YAML, "find.matches[0].title", "find.matches[‸", "* 0"),
        (YAML, "input_map: {}", "input_map: { ‸ }", "query"),
        (YAML, "transport: mcp", "transport: ‸", "rest mcp"),
        (
            YAML,
            "transport: mcp",
            "tr‸",
            "input_from transport max_items fixed_params x-for-each x-pages x-when x-until x-text x-open x-tolerate x-approve x-undo",
        ),
        (
            JSON,
            "\"read_note\",",
            "\"re‸\"",
            "search_notes read_note recipe:find_and_read builtin:data",
        ),
        (JSON, "[\"find\"]", "[\"‸\"]", "find"),
        (JSON, path, "\"find.matches[*].‸ },", "title"),
        (JSON, path, "‸ },", "find"),
        (JSON, "\"title\": \"find.matches[0].title\"", "\"‸\"", "title"),
        (JSON, "\"input_map\": {}", "\"input_map\": {} /* c */ \"fixed_params\": { ‸", "query"),
        (SHIP, "start: plan", "start: ‸", "plan build"),
        (SHIP, "ready: $done", "ready: $‸", "plan build $done $pause"),
        (SHIP, "gaps: plan", "‸", "blocked handoff gaps"),
    ] {
        let items = items(&mut editor, name, &changed(name, old, new));
        let labels: Vec<_> = items.iter().map(|item| item["label"].as_str().unwrap()).collect();
        assert_eq!(labels.join(" "), expected, "{new}");
    }
}

#[test]
fn an_item_replaces_the_word_at_the_cursor_and_brings_its_quotes() {
    let mut editor = start();
    for (old, new) in [("[0].title", "[0].t‸xt"), ("[\"find\"]", "[fi‸]")] {
        let items = items(&mut editor, JSON, &changed(JSON, old, new));
        assert_eq!(editor.edited(JSON, &[items[0]["textEdit"].clone()]), MORE);
    }
}

#[test]
fn a_key_that_cannot_follow_a_dot_is_written_in_brackets() {
    let result = json!({ "properties": { "@odata.next": { "type": "string" } } });
    let tools = json!({ "tools": { "search_notes": { "outputSchema": result } } });
    let mut editor = start();
    editor.write("m/notes.overrides.json", &tools.to_string());
    let path = "find.matches[0].title";
    for (name, typed, completed) in [
        (JSON, "find.@o‸", r#"find[\"@odata.next\"]"#),
        (JSON, r#"find[\"@odata.n‸\"]"#, r#"find[\"@odata.next\"]"#),
        (JSON, "find[‸]", r#"find[\"@odata.next\"]"#),
        (YAML, "find.‸", r#"find["@odata.next"]"#),
        (YAML, r#"'find["@‸"]'"#, r#"'find["@odata.next"]'"#),
    ] {
        let items = items(&mut editor, name, &changed(name, path, typed));
        let edited = editor.edited(name, &[items[0]["textEdit"].clone()]);
        assert_eq!(edited, changed(name, path, completed));
    }
    editor.write(JSON, &changed(JSON, path, r#"find[\"@odata.n‸ext\"]"#));
    let hover = editor.ask("hover", json!({})).unwrap();
    assert_eq!(hover["contents"]["value"], r#"find["@odata.next"]: string"#);
}

#[test]
fn the_settings_have_keys_and_values() {
    let mut editor = start();
    for (text, expected) in [("formats: {}\nto‸", "tools"), ("formats:\n  date: ‸", "chrono")] {
        let offered = items(&mut editor, "m/agentbind.yaml", text);
        assert!(offered.iter().any(|item| item["label"] == expected), "{offered:?}");
    }
}
