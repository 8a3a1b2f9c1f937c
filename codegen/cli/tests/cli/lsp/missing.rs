//! Paths that have `?`, `??`, a slice or a negative index.

use serde_json::json;

use super::{JSON, changed, start};

/// The recipe with this expression in each place that takes one.
fn places(expression: &str) -> [String; 3] {
    let mapped = r#""input_map": { "title": "find.matches[0].title" }"#;
    let text = format!(r#""input_map": {{}}, "x-text": {{ "title": "A {{{expression}}}" }}"#);
    let output = format!(r#""x-output": {{ "it": "{expression}" }}, "steps""#);
    [
        changed(JSON, "find.matches[0].title", expression),
        changed(JSON, mapped, &text),
        changed(JSON, "\"steps\"", &output),
    ]
}

#[test]
fn hover_gives_the_type_of_the_alternative_at_the_cursor() {
    let mut editor = start();
    for (expression, expected) in [
        ("find.matches[0].ti‸tle?", "find.matches[0].title: string"),
        ("find?.matches[-1].ti‸tle?", "find?.matches[-1].title: string"),
        ("fi‸nd?.matches[0].title", "step find calls search_notes"),
        ("find.matches[:2].ti‸tle?", "find.matches[:2].title: array of string"),
        ("find.matches[1].ti‸tle ?? find.matches[0].title", "find.matches[1].title: string"),
        ("find.matches[1].title ?? find.matches[0].ti‸tle", "find.matches[0].title: string"),
        ("find.matches[1].title??fi‸nd.matches[0].title", "step find calls search_notes"),
        ("find.matches[1].title ?? 1‸2", ""),
    ] {
        for text in places(expression) {
            let hover = editor.write(JSON, &text).ask("hover", json!({})).unwrap();
            let shown = hover["contents"]["value"].as_str().and_then(|it| it.lines().next());
            assert_eq!(shown.unwrap_or_default(), expected, "{text}");
        }
    }
}

#[test]
fn completion_goes_on_after_a_question_mark_and_in_each_alternative() {
    let mut editor = start();
    for (expression, expected) in [
        ("find?.‸", "matches"),
        ("find?.matches[-1].‸", "title"),
        ("find.matches[:2].t‸?", "title"),
        ("find.‸ ?? 1", "matches"),
        ("find.matches[0].title ?? find.matches[1].‸", "title"),
        ("find.matches[0].title ?? find?.m‸", "matches"),
        ("find.matches[0].title ?? 1‸", ""),
    ] {
        for text in places(expression) {
            let answer = editor.write(JSON, &text).ask("completion", json!({})).unwrap();
            let items = answer.as_array().into_iter().flatten();
            let labels: Vec<_> = items.map(|item| item["label"].as_str().unwrap()).collect();
            assert_eq!(labels.join(" "), expected, "{text}");
        }
    }
}

#[test]
fn a_step_is_completed_after_two_question_marks() {
    let mut editor = start();
    let whole = places("find.matches[0].title ?? find");
    for (text, whole) in places("find.matches[0].title ?? f‸").iter().zip(whole) {
        let items = editor.write(JSON, text).ask("completion", json!({})).unwrap();
        let find = items.as_array().unwrap().iter().find(|it| it["label"] == "find").unwrap();
        assert_eq!(editor.edited(JSON, &[find["textEdit"].clone()]), whole);
    }
}
