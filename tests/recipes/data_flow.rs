//! Paths into results, and whether what they find fits.

use agentbind_build::internal::model::{Caller, Parameter};
use serde_json::{Value, json};

use crate::folder::{Folder, array, object, of, step, with};

/// Step `a` returns `result`, and step `b` takes `parameters`.
fn two_steps(result: &Value, parameters: Value, b: Value) -> Folder {
    let tools = json!([
        { "name": "give", "inputSchema": object(json!({})), "outputSchema": result },
        { "name": "take", "inputSchema": parameters },
    ]);
    let b = step("b", "take", with(json!({ "depends_on": ["a"] }), b));
    Folder::default()
        .json("x.tools.json", json!({ "tools": tools }))
        .steps([step("a", "give", json!({})), b])
}

fn feed(result: &Value, path: &str, parameter: &Value) -> Folder {
    two_steps(result, object(json!({ "p": parameter })), json!({ "input_map": { "p": path } }))
}

/// Each case is a path, the schema of the required parameter that it feeds, and the problem.
#[track_caller]
fn check(result: Value, cases: &[(&str, Value, &str)]) {
    for (path, parameter, expected) in cases {
        let found = feed(&result, path, parameter).problems().join("; ");
        let found = found.replace("recipe/", "").replace(path, "PATH");
        assert_eq!(found, *expected, "{path} into {parameter}");
    }
}

fn books() -> Value {
    let author = object(json!({ "name": of("string") }));
    let row = json!({ "isbn": of("string"), "price": of("number"), "tags": array(of("string")), "author": author });
    object(json!({ "rows": array(object(row)), "total": of("integer"), "next?": of("string") }))
}

#[test]
fn an_error_points_at_the_part_of_the_path() {
    check(
        books(),
        &[
            ("a.row", json!({}), "unknown-field row"),
            ("a.rows[*].author.surname", json!({}), "unknown-field surname"),
            ("a.rows[0].author[*]", json!({}), "not-an-array [*]"),
            ("a.total[0]", json!({}), "not-an-array [0]"),
            ("a.rows.isbn", json!({}), "not-an-object isbn"),
            ("a.total.value", json!({}), "not-an-object value"),
        ],
    );
}

#[test]
fn a_key_of_any_spelling_goes_in_brackets() {
    let user = object(json!({ "id": of("string") }));
    let result =
        object(json!({ "@odata.nextLink": of("string"), "user": user, "user.name": user }));
    assert_eq!(feed(&result, r#"a["@odata.nextLink"]"#, &of("string")).codes(), [""; 0]);
    assert_eq!(feed(&result, r#"a["user"].id"#, &of("integer")).codes(), ["recipe/type-mismatch"]);
    for (path, meant) in [
        ("a.@odata.nextLink", r#"a["@odata.nextLink"]"#),
        ("a.odataNextLink", r#"a["@odata.nextLink"]"#),
        (r#"a["@odata.nextlink"]"#, r#"a["@odata.nextLink"]"#),
        ("a.user.name.id", r#"a["user.name"].id"#),
    ] {
        let found = feed(&result, path, &of("string")).analysis().diagnostics;
        assert!(found[0].help().unwrap().contains(meant), "{}", found[0]);
    }
    let open = with(result, json!({ "additionalProperties": true }));
    check(open, &[("a.@odata.nextLink", of("string"), "may-be-absent @odata")]);
}

#[test]
fn only_types_that_cannot_meet_are_an_error() {
    check(
        books(),
        &[
            ("a.total", of("number"), ""),
            ("a.rows[0].price", of("integer"), ""),
            ("a.rows[0].isbn", json!({ "enum": ["1", "2"] }), ""),
            ("a.rows[0].isbn", json!({ "anyOf": [of("integer"), of("string")] }), ""),
            ("a.rows[*].tags[*]", array(of("string")), ""),
            ("a.rows[*].tags", array(array(of("string"))), ""),
            ("a.rows[*].isbn", json!({}), ""),
            ("a.rows", array(object(json!({ "isbn": of("string") }))), ""),
            ("a.total", json!({ "type": ["string", "null"] }), "type-mismatch PATH"),
            ("a.total", json!({ "enum": ["1", "2"] }), "type-mismatch PATH"),
            ("a.rows[*].price", array(of("string")), "type-mismatch PATH"),
            ("a.rows[*].tags", array(of("string")), "type-mismatch PATH"),
            ("a.rows[*].isbn", of("string"), "type-mismatch PATH"),
            ("a.rows[0].isbn", array(of("string")), "type-mismatch PATH"),
            ("a.rows", array(object(json!({ "title": of("string") }))), "type-mismatch PATH"),
            ("a.rows", array(object(json!({ "isbn": of("integer") }))), "type-mismatch PATH"),
        ],
    );
}

#[test]
fn listed_values_must_overlap() {
    check(
        object(json!({ "side": { "enum": ["buy", "sell"] } })),
        &[
            ("a.side", json!({ "enum": ["sell", "hold"] }), ""),
            ("a.side", json!({ "const": "hold" }), "type-mismatch PATH"),
        ],
    );
}

#[test]
fn sees_through_references_and_combinators() {
    let node = object(
        json!({ "id": of("integer"), "children": array(json!({ "$ref": "#/definitions/node" })) }),
    );
    let cat = object(json!({ "name": of("string"), "lives": of("integer") }));
    let dog = object(json!({ "name": of("string"), "breed": of("string") }));
    let result = object(json!({
        "tree": { "$ref": "#/definitions/node" },
        "both": { "allOf": [{ "$ref": "#/definitions/node" }, object(json!({ "label": of("string") }))] },
        "pet": { "oneOf": [cat, dog] },
        "pair": { "type": "array", "prefixItems": [of("string"), of("integer")], "items": false },
    }));
    check(
        with(result, json!({ "definitions": { "node": node } })),
        &[
            ("a.tree.children[*].children[*].id", array(of("integer")), ""),
            ("a.tree.children[0].children[0].di", json!({}), "unknown-field di"),
            ("a.both.id", of("integer"), ""),
            ("a.both.label", of("integer"), "type-mismatch PATH"),
            ("a.both.lable", json!({}), "unknown-field lable"),
            ("a.pet.name", of("string"), ""),
            ("a.pet.breed", of("string"), "may-be-absent breed"),
            ("a.pet.wings", json!({}), "unknown-field wings"),
            ("a.pair[1]", of("integer"), ""),
            ("a.pair[0]", of("integer"), "type-mismatch PATH"),
            ("a.pair[2]", json!({}), "unknown-field [2]"),
        ],
    );
}

#[test]
fn a_list_of_properties_is_complete_unless_it_says_otherwise() {
    let listed = object(json!({ "id": of("string") }));
    let result = object(json!({
        "silent": of("object"),
        "open": with(listed.clone(), json!({ "additionalProperties": true })),
        "map": with(listed.clone(), json!({ "additionalProperties": of("integer") })),
        "patterned": with(listed, json!({ "patternProperties": { "^x_": of("integer") } })),
    }));
    check(
        result,
        &[
            ("a.silent.any[0].thing", of("string"), ""),
            ("a.open.other", of("string"), ""),
            ("a.map.other", of("integer"), ""),
            ("a.map.other", of("string"), "type-mismatch PATH"),
            ("a.patterned.x_1", of("integer"), ""),
            ("a.patterned.y_1", of("integer"), "unknown-field y_1"),
        ],
    );
}

#[test]
fn a_value_that_may_be_missing_is_a_warning_unless_the_path_says_what_then() {
    let page = json!({ "anyOf": [object(json!({ "size": of("integer") })), of("null")] });
    let rows = array(object(json!({ "note?": { "type": ["string", "null"] } })));
    let result = object(json!({ "next?": of("string"), "page": page, "rows": rows }));
    check(
        result.clone(),
        &[
            ("a.next", of("string"), "may-be-absent next"),
            ("a.page.size", of("integer"), "may-be-absent page"),
            ("a.page.size", json!({ "type": ["string", "null"] }), "type-mismatch PATH"),
            ("a.rows[*].note", array(of("string")), "may-be-absent note"),
            ("a.rows[*].note?", array(of("string")), ""),
        ],
    );
    for (path, codes) in [("a.next", &["recipe/may-be-absent"][..]), ("a.next?", &[])] {
        let mapped = json!({ "input_map": { "p": path } });
        let optional = two_steps(&result, object(json!({ "p?": of("string") })), mapped);
        assert_eq!(optional.codes(), codes, "{path}");
    }
}

#[test]
fn an_array_feeds_a_string_only_in_a_get_query() {
    let codes = |transport: &str, route: &str| {
        let b = json!({ "input_map": { "p": "a.rows[*].isbn" }, "transport": transport });
        two_steps(&books(), object(json!({ "p": of("string") })), b)
            .json("x.overrides.json", json!({ "tools": { "take": { "route": route } } }))
            .codes()
    };
    assert_eq!(codes("rest", "GET /take"), [""; 0]);
    for (transport, route) in [("rest", "POST /take"), ("rest", "GET /{p}"), ("mcp", "GET /take")] {
        assert_eq!(codes(transport, route), ["recipe/type-mismatch"], "{transport} {route}");
    }
}

#[test]
fn a_fixed_value_is_held_against_its_whole_schema() {
    let parameters = with(
        object(
            json!({ "limit?": { "$ref": "#/$defs/limit" }, "tags?": array(json!({ "pattern": "^#" })) }),
        ),
        json!({ "$defs": { "limit": { "type": "integer", "minimum": 1 } } }),
    );
    let problems = |fixed: Value| {
        two_steps(&books(), parameters.clone(), json!({ "fixed_params": fixed })).problems()
    };
    assert_eq!(problems(json!({ "limit": 1, "tags": ["#a"] })), [""; 0]);
    assert_eq!(problems(json!({ "limit": 0 })), ["recipe/refused-value 0"]);
    assert_eq!(problems(json!({ "limit": null })), ["recipe/refused-value null"]);
    assert_eq!(problems(json!({ "tags": ["#a", "b"] })), ["recipe/refused-value \"b\""]);
    assert_eq!(problems(json!({ "limt": 1 })), ["recipe/unknown-parameter \"limt\""]);
}

#[test]
fn the_caller_is_left_only_what_the_recipe_does_not_set() {
    let caller = |parameters: Value| {
        let b = json!({ "input_map": { "mapped": "a.total" }, "fixed_params": { "fixed": 1 } });
        let parameters = object(with(json!({ "mapped": {}, "fixed": {} }), parameters));
        two_steps(&books(), parameters, b).analysis().project.recipes[0].steps[1].caller.clone()
    };
    let parameter = |name: &str, required| Parameter { name: name.into(), required };
    assert_eq!(caller(json!({})), Caller::Nothing);
    assert_eq!(
        caller(json!({ "x": {}, "y?": {} })),
        Caller::Listed(vec![parameter("x", true), parameter("y", false)])
    );
}

#[test]
fn schemas_that_multiply_are_checked_in_bounded_work() {
    let either = |n| json!({ "anyOf": [object(json!({ format!("l{n}"): {} })), object(json!({ format!("r{n}"): {} }))] });
    let wide = json!({ "allOf": (0..40).map(either).collect::<Vec<_>>() });
    assert!(!feed(&wide, "a.r39", &json!({})).analysis().has_errors());

    let next = || object(json!({ "next": { "$ref": "#" } }));
    let endless = json!({ "anyOf": [next(), next()] });
    let parameter = object(json!({ "next": { "$ref": "#/properties/p" } }));
    assert_eq!(feed(&endless, &format!("a{}", ".next".repeat(200)), &parameter).codes(), [""; 0]);
}

#[test]
fn diagnostics_say_what_is_there_and_what_was_meant() {
    let parameters = object(json!({
        "isbns": array(of("string")), "first": of("string"), "one": of("string"),
        "prices": array(of("string")), "cursor": of("string"), "all": {}, "genre": { "enum": ["poetry", "history"] },
    }));
    let b = json!({
        "input_map": {
            "isbns": "a.rows[*].isbm", "first": "a.rows.isbn", "one": "a.rows[*].isbn",
            "prices": "a.rows[*].price", "cursor": "a.next", "all": "a[*]", "frist": "a.total",
        },
        "fixed_params": { "genre": "poerty" },
    });
    insta::assert_snapshot!(two_steps(&books(), parameters, b).rendered());
}
