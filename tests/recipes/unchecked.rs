//! Paths that no schema describes.

use serde_json::json;

use crate::folder::{Folder, object, of, step};

#[test]
fn each_says_how_to_type_it_once_it_is_denied() {
    let known = object(json!({ "text": of("string"), "any": {} }));
    let overrides = json!({ "tools": {
        "typed": { "inputSchema": object(json!({ "a?": {}, "b?": {}, "c?": {}, "d?": {} })), "outputSchema": known },
        "untyped": { "readOnly": true },
    } });
    let paths =
        json!({ "a": "typed.text", "b": "typed.any.b", "c": "untyped.c", "d": "unlisted.d" });
    let steps = [
        step("typed", "typed", json!({})),
        step(
            "untyped",
            "untyped",
            json!({ "depends_on": ["typed"], "input_map": { "a": "typed.text" } }),
        ),
        step("unlisted", "unlisted", json!({})),
        step(
            "last",
            "typed",
            json!({ "depends_on": ["typed", "untyped", "unlisted"], "input_map": paths }),
        ),
    ];
    let folder = Folder::default().json("x.overrides.json", overrides).steps(steps);
    let folder = folder.text("agentbind.yaml", "allow: [recipe/no-catalog]");
    assert_eq!(folder.rendered(), "");
    let folder =
        folder.text("agentbind.yaml", "allow: [recipe/no-catalog]\ndeny: [recipe/unchecked-path]");
    insta::assert_snapshot!(folder.rendered());
}

#[test]
fn one_that_follows_from_an_error_is_not_reported_again() {
    let steps = [
        step("first", "typo", json!({})),
        step("last", "t", json!({ "depends_on": ["first"], "input_map": { "a": "first.a" } })),
    ];
    let folder =
        Folder::default().json("x.tools.json", json!([{ "name": "t", "inputSchema": {} }]));
    let folder = folder.steps(steps).text("agentbind.yaml", "deny: [recipe/unchecked-path]");
    assert_eq!(folder.codes(), ["recipe/unknown-tool"]);
}

#[test]
fn a_key_that_only_an_open_schema_lets_pass_is_unchecked() {
    let mut open = object(json!({ "name": of("string") }));
    open["additionalProperties"] = of("string");
    let tools = json!([{ "name": "t", "inputSchema": open, "outputSchema": open }]);
    for (parameter, path, count) in
        [("name", "a.name", 0), ("name", "a.nmae", 1), ("nmae", "a.name", 1)]
    {
        let reader = json!({ "depends_on": ["a"], "input_map": { parameter: path } });
        let folder = Folder::default().json("x.tools.json", tools.clone());
        let folder = folder.steps([step("a", "t", json!({})), step("b", "t", reader)]);
        let folder = folder.text("agentbind.yaml", "deny: [recipe/unchecked-path]");
        assert_eq!(folder.codes(), vec!["recipe/unchecked-path"; count], "{parameter}: {path}");
    }
}
