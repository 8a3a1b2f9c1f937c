//! Paths inside conditions, texts, fan-outs and outputs.

use serde_json::json;

use super::editor::Editor;
use crate::keys::{RECIPES, tracker};

fn start() -> (Editor, String) {
    let sandbox = tracker();
    let text = sandbox.read(RECIPES);
    (Editor::start(sandbox), text)
}

#[test]
fn completion_offers_what_may_stand_there() {
    let (mut editor, text) = start();
    for (old, new, expected) in [
        ("list[0].total > 0", "list[0].‸ > 0", "total items"),
        ("list[0].total > 0", "'!‸'", "list detail wait $input"),
        ("$item.kind != \"chore\"", "$item.k‸", "id number kind milestone"),
        ("!= \"chore\"", "!= ‸", "\"bug\" \"feature\" \"chore\""),
        ("!= \"chore\"", "!= \"c‸\"", "bug feature chore"),
        ("{list[0].total} issues", "{{a}} {detail[0].‸} issues", "id number kind milestone"),
        ("{$input.version}:", "{$input.‸", "repo version token"),
        ("number: $item.number", "number: $‸", "list publish wait $input $item"),
        ("x-for-each: list[*].items[*]", "x-for-each: list[‸", "* 0"),
        ("wait.state == \"ready\"", "wait.‸", "id url state"),
        ("detail#status", "detail#‸", "status headers content"),
        ("url: wait.url", "url: publish.‸", "id url state"),
        ("meta.issue_ids:", "meta.‸:", "source issue_ids"),
        (
            "x-tolerate: [404]",
            "x-‸",
            "input_from fixed_params x-pages x-until x-text x-open x-tolerate x-approve x-undo",
        ),
    ] {
        let items = editor
            .write(RECIPES, &text.replacen(old, new, 1))
            .ask("completion", json!({}))
            .unwrap();
        let labels: Vec<_> = items
            .as_array()
            .into_iter()
            .flatten()
            .map(|it| it["label"].as_str().unwrap())
            .collect();
        assert_eq!(labels.join(" "), expected, "{new}");
    }
}

#[test]
fn hover_gives_the_type_or_the_meaning() {
    let (mut editor, text) = start();
    for (marked, start) in [
        ("{list[0].to‸tal}", "list[0].total: integer"),
        ("$item.ki‸nd", "$item.kind: "),
        ("{$input.ver‸sion}", "$input.version: string"),
        ("detail#sta‸tus", "detail#status: array of integer"),
        ("x-pa‸ges", "x-pages: integer\n\nFollows the tool's paging"),
    ] {
        let edited = text.replacen(&marked.replace('‸', ""), marked, 1);
        let hover = editor.write(RECIPES, &edited).ask("hover", json!({})).unwrap();
        assert!(
            hover["contents"]["value"].as_str().is_some_and(|it| it.starts_with(start)),
            "{marked}: {hover}"
        );
    }
}

#[test]
fn rename_reaches_into_conditions_texts_and_outputs() {
    let (mut editor, text) = start();
    for (marked, old) in
        [("{li‸st[0].total}", "list"), ("x-until: wa‸it", "wait"), ("det‸ail#status", "detail")]
    {
        editor.write(RECIPES, &text.replacen(&marked.replace('‸', ""), marked, 1));
        let edit = editor.ask("rename", json!({ "newName": "other" })).unwrap();
        let renamed =
            editor.edited(RECIPES, edit["changes"][editor.uri(RECIPES)].as_array().unwrap());
        assert_eq!(renamed, text.replace(old, "other").replace("other_issues", "list_issues"));
    }
}

#[test]
fn no_prefix_of_the_file_stops_the_server() {
    let (mut editor, text) = start();
    for (end, _) in text.char_indices().skip(500).step_by(5) {
        editor.write(RECIPES, &text[..end]);
        for method in ["completion", "hover", "prepareRename"] {
            editor.ask(method, json!({})).unwrap();
        }
    }
}
