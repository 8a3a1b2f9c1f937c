//! Paths inside filters and functions, and names that build arrays.

use serde_json::json;

use super::editor::Editor;
use crate::expressions::{RECIPES, labels};

const FILE: &str = "m/labels.recipes.yaml";
const LOOKUP: &str = "value(labels[?@.name == classify[$index].kind].id)";

/// The example with the cursor where `marked` has it.
fn at(marked: &str) -> String {
    let plain = marked.replace('‸', "");
    assert!(RECIPES.contains(&plain), "{plain}");
    RECIPES.replacen(&plain, marked, 1)
}

#[test]
fn completion_knows_what_a_filter_tests() {
    let mut editor = Editor::start(labels(&["m"]));
    let issue = "number title state author labels comments locked milestone";
    for (old, new, expected) in [
        (LOOKUP, "value(labels[?@.‸", "id name color"),
        (LOOKUP, "value(labels[?@.n‸ == 1].id)", "id name color"),
        (LOOKUP, "value(labels[?@.name == $item.‸].id)", issue),
        (LOOKUP, "value(labels[?@.name == \"a]\"].‸)", "id name color"),
        (LOOKUP, "labels[?issues[?@.‸", issue),
        (LOOKUP, "labels[?issues[?@.locked] && @.‸]", "id name color"),
        (LOOKUP, "labels[?match(@.‸, \"a\")]", "id name color"),
        (LOOKUP, "labels[?‸", "@ issues labels classify remember digest $input $item"),
        (LOOKUP, "issues[?@.state == ‸]", "\"open\" \"closed\""),
        (LOOKUP, "issues[?@.state != \"o‸\"]", "open closed"),
        (LOOKUP, "issues[?@.state == classify[$index].‸]", "kind reason"),
        (LOOKUP, "classify[‸", "$index * 0"),
        (LOOKUP, "va‸", "issues labels classify remember digest $input $item value"),
        ("label[*].number, ", "label[*].‸, ", "number"),
        (
            "when: issues[?!@.labels && @.author != $input.owner]",
            "when: label && (issues[0].‸",
            issue,
        ),
        ("text: $item.title", "text: $item.‸", issue),
        ("entities[0].name:", "entities[0].‸:", "name type notes"),
    ] {
        let text = RECIPES.replacen(old, new, 1);
        let answer = editor.write(FILE, &text).ask("completion", json!({})).unwrap();
        let items = answer.as_array().into_iter().flatten();
        let labels: Vec<_> = items.map(|it| it["label"].as_str().unwrap()).collect();
        assert_eq!(labels.join(" "), expected, "{new}");
    }
}

#[test]
fn hover_gives_the_type_of_the_innermost_path() {
    let mut editor = Editor::start(labels(&["m"]));
    for (marked, expected) in [
        ("@.na‸me", "@.name: string"),
        ("!@.lab‸els", "@.labels: array of string"),
        ("[$index].ki‸nd", "classify[$index].kind: \"bug\" or \"feature\""),
        ("kind].i‸d", "labels[?@.name == classify[$index].kind].id: array of integer"),
        ("== clas‸sify", "step classify calls classify"),
        ("label[*].num‸ber", "label[*].number: array of integer"),
        ("entities[0].na‸me", "entities[0].name: string"),
        ("lab‸els[0]", "labels[0]: integer"),
    ] {
        let hover = editor.write(FILE, &at(marked)).ask("hover", json!({})).unwrap();
        let shown = hover["contents"]["value"].as_str().and_then(|it| it.lines().next());
        assert_eq!(shown, Some(expected), "{marked}");
    }
}

#[test]
fn a_step_is_found_and_renamed_inside_filters_and_functions() {
    let mut editor = Editor::start(labels(&["m"]));
    let found = editor.write(FILE, &at("== clas‸sify")).ask("definition", json!({})).unwrap();
    let line = RECIPES.lines().position(|it| it.ends_with("id: classify")).unwrap();
    assert_eq!(found["range"]["start"]["line"], line);

    for (marked, places) in [
        ("== clas‸sify", &["id: classify", "classify]", "classify["][..]),
        ("join(la‸bel", &["id: label\n", " label]", "(label["]),
        ("value(lab‸els", &["id: labels", " labels,", "(labels["]),
    ] {
        let id = marked.replace('‸', "");
        let id = id.rsplit([' ', '(']).next().unwrap();
        let rename = |text: String, place: &&str| text.replace(place, &place.replace(id, "other"));
        let edit = editor.write(FILE, &at(marked)).ask("rename", json!({ "newName": "other" }));
        let edits = &edit.unwrap()["changes"][editor.uri(FILE)];
        let renamed = editor.edited(FILE, edits.as_array().unwrap());
        assert_eq!(renamed, places.iter().fold(RECIPES.to_owned(), rename));
    }
}

#[test]
fn no_half_written_expression_stops_the_server() {
    let mut editor = Editor::start(labels(&["m"]));
    let whole =
        r#"{join(labels[?!(@["é"] == [1, {"a": "\""}]) || issues[?@[0]]]#status, "}") ?? 1}"#;
    for (cut, _) in whole.char_indices() {
        let (before, after) = whole.split_at(cut);
        for text in [format!("'{before}‸'"), format!("'‸{after}'"), format!("'{before}‸{after}'")]
        {
            let edited = RECIPES
                .replace(LOOKUP, &text)
                .replace("Labelled {length(label[*])} issues", &text.replace('‸', ""));
            editor.write(FILE, &edited);
            for method in ["completion", "hover", "prepareRename"] {
                editor.ask(method, json!({})).unwrap();
            }
        }
    }
}
