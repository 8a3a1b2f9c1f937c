//! Steps that no input could make run, and sound ones that look like them.

use agentbind_build::internal::model::Step;
use serde_json::{Value, json};

use crate::folder::{Folder, array, object, of, recipe, recipes, step, with};

/// Step `b` calls `route` after step `a`. `null` stands for no route, or no schema.
fn calling(route: impl Into<Value>, parameters: Value, b: Value) -> Folder {
    let inner = object(json!({ "x": of("string") }));
    let result = object(json!({
        "id": of("integer"), "ok": of("boolean"), "name": of("string"), "note?": of("string"),
        "names": array(of("string")), "one": inner, "many": array(inner), "any": {},
        "pair": with(array(of("string")), json!({ "maxItems": 2 })),
    }));
    let mut take = json!({ "route": route.into(), "inputSchema": parameters });
    take.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    let tools = json!({ "give": { "outputSchema": result }, "untyped": {}, "take": take });
    let b = step("b", "take", with(json!({ "depends_on": ["a", "u"], "transport": "rest" }), b));
    let steps = [step("a", "give", json!({})), step("u", "untyped", json!({})), b];
    let limited = with(recipe("sample", steps), json!({ "max_symbols": 2 }));
    let mut folder = Folder::default()
        .json("x.overrides.json", json!({ "tools": tools }))
        .json("x.recipes.json", recipes([limited]));
    folder.options.allowed.push("recipe/no-catalog".into());
    folder
}

/// Step `b` calls an operation whose one parameter, `v`, is a header.
fn with_header(required: bool, schema: Value, b: Value) -> Folder {
    let header = json!({ "name": "v", "in": "header", "required": required, "schema": schema });
    let get = json!({ "operationId": "take", "parameters": [header], "responses": {} });
    Folder::default()
        .json("x.openapi.json", json!({ "openapi": "3.1.0", "paths": { "/b": { "get": get } } }))
        .steps([step("b", "take", with(json!({ "transport": "rest" }), b))])
}

fn mapped(path: &str) -> Value {
    json!({ "input_map": { "v": path } })
}

fn fixed(value: Value) -> Value {
    json!({ "fixed_params": { "v": value } })
}

fn v(schema: Value) -> Value {
    object(json!({ "v": schema }))
}

#[track_caller]
fn assert_code(folder: &Folder, code: &str) {
    assert_eq!(folder.codes().join(" ").replace("recipe/", ""), code, "{}", folder.rendered());
}

#[track_caller]
fn last_step(folder: &Folder) -> Step {
    assert_code(folder, "");
    folder.analysis().project.recipes.remove(0).steps.pop().unwrap()
}

#[test]
fn an_array_must_be_able_to_have_the_length_that_its_parameter_takes() {
    let three = with(array(of("string")), json!({ "minItems": 3 }));
    let limited = |path, limit| with(mapped(path), json!({ "max_items": limit }));
    for (parameter, b, code) in [
        (three.clone(), limited("a.names[*]", 2), "type-mismatch"),
        (three.clone(), limited("u.names[*]", 2), "type-mismatch"),
        (three.clone(), limited("a.names[*]", 3), ""),
        (json!({ "anyOf": [three, array(of("string"))] }), limited("a.names[*]", 2), ""),
        (three.clone(), mapped("a.pair"), "type-mismatch"),
        (of("string"), mapped("u.names[*]"), "type-mismatch"),
    ] {
        assert_code(&calling("POST /b", v(parameter), b), code);
    }
}

#[test]
fn an_object_goes_only_in_a_body() {
    let inner = object(json!({ "x": of("string") }));
    for (parameters, b) in [
        (v(inner.clone()), mapped("a.one")),
        (v(inner.clone()), mapped("u.one")),
        (v(json!({})), mapped("a.many")),
        (Value::Null, mapped("a.many[*]")),
        (v(inner.clone()), fixed(json!({ "x": "1" }))),
        (Value::Null, fixed(json!([1, [{}]]))),
        (v(inner.clone()), json!({})),
        (v(array(inner.clone())), json!({})),
    ] {
        for route in ["DELETE /b", "POST /b/{v}"] {
            assert_code(&calling(route, parameters.clone(), b.clone()), "unsendable-value");
        }
        assert_code(&calling("POST /b", parameters.clone(), b.clone()), "");
        assert_code(&calling(Value::Null, parameters.clone(), b.clone()), "");
        assert_code(&calling("GET /b", parameters, with(b, json!({ "transport": "mcp" }))), "");
    }
    assert_code(&calling("GET /b", object(json!({ "v?": inner })), json!({})), "");
    assert_code(&calling("GET /b", v(json!({ "type": ["object", "string"] })), json!({})), "");
    assert_code(&calling("GET /b", v(json!({})), mapped("a.any")), "");
    assert_code(&with_header(false, json!({}), fixed(json!({}))), "unsendable-value");
}

#[test]
fn a_fixed_value_must_have_a_place_in_the_request() {
    for value in [json!(""), json!("."), json!(".."), json!([]), json!([".."]), Value::Null] {
        for parameters in [v(json!({})), Value::Null] {
            assert_code(
                &calling("GET /b/{v}", parameters, fixed(value.clone())),
                "unsendable-value",
            );
        }
    }
    assert_code(&calling("GET /b/{v}.json", Value::Null, fixed(json!("."))), "");
    assert_code(&calling("GET /b", Value::Null, fixed(json!(""))), "");

    let nullable = json!({ "type": ["string", "null"] });
    let null = || fixed(Value::Null);
    assert_code(&calling("DELETE /b", v(nullable.clone()), null()), "");
    assert_code(
        &calling("DELETE /b", object(json!({ "v?": nullable })), null()),
        "unsendable-value",
    );
    assert_code(&calling("POST /b", v(nullable.clone()), null()), "");
    assert_code(&with_header(true, nullable, null()), "");
    assert_code(&with_header(true, of("string"), null()), "refused-value");

    for (text, code) in [("a b\t~", ""), ("é", "unsendable-value"), ("a\nb", "unsendable-value")] {
        assert_code(&with_header(true, of("string"), fixed(json!(text))), code);
    }
}

#[test]
fn a_number_or_a_boolean_feeds_a_string_outside_a_body() {
    let is_text = |route, parameter, path| {
        last_step(&calling(route, v(parameter), mapped(path))).mappings[0].joined
    };
    for route in ["GET /b/{v}", "DELETE /b", "POST /b/{v}"] {
        for path in ["a.id", "a.ok", "u.id"] {
            assert!(is_text(route, of("string"), path), "{route} {path}");
        }
    }
    assert!(is_text("GET /b", json!({ "enum": ["1", "x"] }), "a.id"));
    let id_or_latest = json!({ "anyOf": [of("integer"), { "const": "latest" }] });
    for path in ["a.id", "u.id"] {
        assert!(!is_text("GET /b", id_or_latest.clone(), path), "its text would be refused");
    }
    assert_code(&calling("GET /b", v(json!({ "enum": ["x"] })), mapped("a.id")), "type-mismatch");
    assert_code(&calling("POST /b", v(of("string")), mapped("a.id")), "type-mismatch");

    let sent = |folder| last_step(&folder).fixed_params["v"].clone();
    assert_eq!(sent(calling("GET /b/{v}", v(of("string")), fixed(json!(7)))), "7");
    assert_eq!(sent(calling("GET /b", v(id_or_latest), fixed(json!(7)))), 7);
    assert_eq!(sent(with_header(true, of("string"), fixed(json!(true)))), "true");
    assert_code(&calling("POST /b", v(of("string")), fixed(json!(7))), "refused-value");
}

#[test]
fn a_rule_across_parameters_is_an_error_only_if_no_input_mends_it() {
    let needs = |name| json!({ "required": [name] });
    let one_of = json!({ "oneOf": [needs("x"), needs("y")] });
    let x = json!({ "fixed_params": { "x": "1" } });
    let x_y = json!({ "fixed_params": { "x": "1", "y": "2" } });
    let x_and = |path| with(x.clone(), json!({ "input_map": { "y": path } }));
    let x_is = |value| json!({ "properties": { "x": { "const": value } }, "required": ["x"] });
    let x_needs_z = json!({ "dependentRequired": { "x": ["z"] } });
    for (rule, b, is_refused) in [
        (one_of.clone(), x_y.clone(), true),
        (one_of.clone(), x.clone(), false),
        (one_of.clone(), json!({}), false),
        (one_of.clone(), x_and("a.name"), true),
        (one_of.clone(), x_and("a.note?"), false),
        (one_of.clone(), x_and("a.names[0]?"), false),
        (with(one_of.clone(), needs("y")), x.clone(), true),
        (
            json!({ "allOf": [{ "$ref": "#/$defs/r" }], "$defs": { "r": one_of } }),
            x_y.clone(),
            true,
        ),
        (json!({ "not": { "required": ["x", "y"] } }), x_y.clone(), true),
        (json!({ "not": x_is("1") }), x.clone(), true),
        (json!({ "not": x_is("2") }), x.clone(), false),
        (json!({ "if": x_is("1"), "then": { "not": needs("y") } }), x_y.clone(), true),
        (json!({ "if": needs("z"), "else": { "not": needs("y") } }), x_y.clone(), false),
        (x_needs_z.clone(), x.clone(), false),
        (with(x_needs_z.clone(), json!({ "not": { "required": ["y", "z"] } })), x_y.clone(), true),
        (with(x_needs_z, json!({ "maxProperties": 2 })), x_y.clone(), true),
        (
            json!({ "dependentRequired": { "x": ["w"] }, "additionalProperties": false }),
            x.clone(),
            true,
        ),
        (json!({ "dependentSchemas": { "y": x_is("2") } }), x_y.clone(), true),
        (json!({ "maxProperties": 1 }), x_y.clone(), true),
        (json!({ "maxProperties": 2 }), x_y.clone(), false),
        (json!({ "minProperties": 3 }), x_y.clone(), false),
    ] {
        let optional = json!({ "x?": of("string"), "y?": of("string"), "z?": of("string") });
        let folder = calling("POST /b", with(object(optional), rule.clone()), b.clone());
        let expected = Vec::from_iter(is_refused.then_some("recipe/refused-combination"));
        assert_eq!(folder.codes(), expected, "{rule} {b}");
    }
}

#[test]
fn fixed_symbols_keep_within_max_symbols() {
    for (parameters, code) in [
        (json!({ "symbols": ["a", "b", "c"] }), "too-many-symbols"),
        (json!({ "peerSymbols": "a,b,c" }), "too-many-symbols"),
        (json!({ "symbols": "a,b, ", "names": "a,b,c" }), ""),
    ] {
        assert_code(&calling("GET /b", Value::Null, json!({ "fixed_params": parameters })), code);
    }
    let three = object(json!({ "symbols": { "type": "array", "minItems": 3 } }));
    assert_code(&calling("POST /b", three, json!({})), "too-many-symbols");
}

#[test]
fn a_key_of_a_paid_step_is_marked_secret() {
    let paid = |b| with(b, json!({ "external_call": "byo_key" }));
    let key = |schema| object(json!({ "key": schema, "max_tokens": of("integer") }));
    let written = json!({ "fixed_params": { "api_key": "hunter2" } });
    for (parameters, b, code) in [
        (key(of("string")), paid(json!({})), "unmarked-secret"),
        (key(of("string")), json!({}), ""),
        (key(json!({ "type": "string", "format": "password" })), paid(json!({})), ""),
        (key(of("boolean")), paid(json!({})), ""),
        (Value::Null, paid(json!({ "input_map": { "key": "a.name" } })), "unmarked-secret"),
        (Value::Null, paid(json!({ "input_map": { "token": "a.name" } })), ""),
        (Value::Null, paid(written), "fixed-secret"),
    ] {
        let folder = calling("POST /b", parameters, b);
        assert_code(&folder, code);
        assert!(!folder.rendered().contains("hunter2"));
    }
}

#[test]
fn each_refusal_says_why() {
    let rule = json!({ "oneOf": [{ "required": ["x"] }, { "required": ["y"] }] });
    let three = json!({ "type": "array", "minItems": 3 });
    let cases = [
        ("POST /b", v(three), with(mapped("a.names[*]"), json!({ "max_items": 2 }))),
        ("GET /b/{v}", Value::Null, mapped("a.one")),
        ("GET /b", v(of("object")), json!({})),
        ("GET /b/{v}", Value::Null, fixed(json!(".."))),
        ("POST /b", rule, json!({ "fixed_params": { "x": 1, "y": 2 } })),
        ("GET /b", Value::Null, json!({ "fixed_params": { "symbols": "a,b,c" } })),
        ("POST /b", object(json!({ "key": {} })), json!({ "external_call": "byo_key" })),
        ("POST /b", Value::Null, json!({ "when": "a.ok" })),
    ];
    let rendered = cases.map(|(route, parameters, b)| calling(route, parameters, b).rendered());
    insta::assert_snapshot!(rendered.concat());
}
