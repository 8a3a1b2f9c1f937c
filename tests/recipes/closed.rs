//! What a recipe with `x-input` leaves to its caller.

use serde_json::{Value, json};

use crate::folder::{Folder, object, of, recipe, recipes, step, with};
use crate::missing::fields;

/// A recipe whose one step sets `team`, and has these other keys.
fn granting(is_closed: bool, keys: Value) -> Folder {
    let (text, flag) = (of("string"), of("boolean"));
    let parameters = object(json!({ "team": text, "user": text, "note?": text, "admin?": flag }));
    let (set, closing) = match is_closed {
        true => (
            json!({ "input_map": { "team": "$input.team" } }),
            json!({ "x-input": object(json!({ "team": text })) }),
        ),
        false => (json!({ "fixed_params": { "team": "red" } }), json!({})),
    };
    let grant = step("a", "grant", with(set, keys));
    Folder::default()
        .json("x.tools.json", json!([{ "name": "grant", "inputSchema": parameters }]))
        .json("x.recipes.json", recipes([with(recipe("sample", [grant]), closing)]))
}

#[test]
fn the_input_has_the_required_parameters_and_those_of_x_open() {
    let all = "user: String, note: Option<String>, admin: Option<bool>";
    for (is_closed, keys, expected) in [
        (true, json!({}), "user: String"),
        (true, json!({ "x-open": [] }), "user: String"),
        (true, json!({ "x-open": ["note"] }), "user: String, note: Option<String>"),
        (true, json!({ "x-open": ["admin", "note"] }), all),
        (true, json!({ "fixed_params": { "user": "ann" } }), ""),
        (false, json!({}), &format!("{all}, extra: exact::Map")),
    ] {
        let folder = granting(is_closed, keys.clone());
        assert_eq!(folder.rendered(), "");
        assert_eq!(fields(&folder, "recipes::sample::a::AInput").join(", "), expected, "{keys}");
    }
}

#[test]
fn x_open_lists_parameters_that_a_closed_recipe_does_not_set() {
    for (is_closed, name, problem, words) in [
        (true, "ntoe", r#"recipe/unknown-parameter "ntoe""#, "did you mean `note`"),
        (true, "team", r#"recipe/bad-open "team""#, "the step sets `team`"),
        (false, "note", r#"recipe/bad-open "x-open""#, "has no `x-input`"),
    ] {
        let folder = granting(is_closed, json!({ "x-open": [name] }));
        assert_eq!(folder.problems(), [problem]);
        assert!(folder.rendered().contains(words), "{}", folder.rendered());
    }
}

#[test]
fn a_recipe_that_takes_nothing_is_closed_by_empty_properties() {
    let parameters = object(json!({ "user": of("string"), "admin?": of("boolean") }));
    let closing = json!({ "x-input": { "properties": {} } });
    let recipe = with(recipe("sample", [step("a", "grant", json!({}))]), closing);
    let folder = Folder::default()
        .json("x.tools.json", json!([{ "name": "grant", "inputSchema": parameters }]))
        .json("x.recipes.json", recipes([recipe]));
    assert_eq!(folder.rendered(), "");
    assert_eq!(fields(&folder, "recipes::sample::a::AInput"), ["user: String"]);
}
