//! Tool lists, and the overrides that are merged into them.

use serde_json::{Value, json};

use crate::folder::{Folder, object, of, step, with};

const OVERRIDES: &str = "\
tools:
  screen_stocks:
    route: GET /screen/{preset}
    readOnly: true
    outputSchema: { type: object, required: [rows], properties: { rows: { type: array } } }
";

fn screen(changes: Value) -> Value {
    let parameters = object(json!({ "preset": of("string"), "token?": of("string") }));
    with(json!({ "name": "screen_stocks", "inputSchema": parameters }), changes)
}

fn market(changes: Value) -> Folder {
    Folder::default().json("market.tools.json", json!({ "tools": [screen(changes)] }))
}

fn overridden(tool: Value, overrides: Value) -> Folder {
    market(tool).json("market.overrides.json", json!({ "tools": { "screen_stocks": overrides } }))
}

/// Two `rest` steps, of which the second reads the first.
fn reading(path: &str) -> [Value; 2] {
    let first = step("a", "screen_stocks", json!({ "transport": "rest" }));
    let changes = json!({ "id": "b", "depends_on": ["a"], "input_map": { "preset": path } });
    [first.clone(), with(first, changes)]
}

#[test]
fn overrides_give_a_route_a_mark_and_an_output_schema() {
    let folder = || market(json!({})).text("market.overrides.yaml", OVERRIDES);
    let tool = folder().tool("screen_stocks");
    assert_eq!((tool.route.as_deref(), tool.read_only), (Some("GET /screen/{preset}"), true));
    assert_eq!(folder().steps(reading("a.rows[0].name")).problems(), [""; 0]);
    assert_eq!(folder().steps(reading("a.row")).problems(), ["recipe/unknown-field row"]);
    assert_eq!(market(json!({})).steps(reading("a.row")).codes(), ["recipe/no-route"; 2]);
}

#[test]
fn overrides_need_no_catalog() {
    let folder = Folder::default().text("market.overrides.yaml", OVERRIDES);
    assert_eq!(folder.codes(), [""; 0]);
    assert!(folder.tool("screen_stocks").route.is_some());
    assert_eq!(
        folder.steps(reading("a.row")).codes(),
        ["recipe/no-catalog", "recipe/unknown-field"]
    );
}

#[test]
fn version_1_of_overrides_loads_and_a_later_one_is_refused() {
    let text = include_str!("fixtures/version-1.overrides.yaml");
    let tool = market(json!({})).text("market.overrides.yaml", text).tool("screen_stocks");
    assert!(tool.read_only && tool.idempotent && tool.inferred);
    assert_eq!((tool.rust_name.as_str(), tool.secrets), ("screen", vec!["token".to_owned()]));
    let later = market(json!({})).text("market.overrides.yaml", "version: 2\nnovelty: true");
    assert_eq!(later.problems(), ["catalog/version 2"]);
}

#[test]
fn an_override_outranks_a_route_and_a_route_adds_to_the_hints() {
    let hinted = || json!({ "annotations": { "readOnlyHint": true, "idempotentHint": true } });
    for (tool, overrides, expected) in [
        (json!({}), json!({}), (false, false)),
        (hinted(), json!({ "route": "POST /a" }), (true, true)),
        (hinted(), json!({ "readOnly": false }), (false, false)),
        (json!({}), json!({ "route": "PUT /a" }), (false, true)),
        (json!({}), json!({ "route": "PUT /a", "idempotent": false }), (false, false)),
        (json!({}), json!({ "route": "GET /a", "readOnly": false }), (false, false)),
        (json!({}), json!({ "route": "GET /a", "idempotent": false }), (true, false)),
    ] {
        let tool = overridden(tool, overrides.clone()).tool("screen_stocks");
        assert_eq!((tool.read_only, tool.idempotent), expected, "{overrides}");
    }
}

#[test]
fn an_inferred_schema_gives_way_to_one_that_was_written() {
    let inferred = json!({ "outputSchema": of("string"), "inferred": true });
    let declared =
        overridden(json!({ "outputSchema": of("object") }), inferred).tool("screen_stocks");
    assert!(!declared.inferred);
    assert_eq!(declared.output.unwrap().as_value()["type"], "object");
}

#[test]
fn an_override_can_stand_in_for_a_faulty_schema() {
    let faulty = || json!({ "outputSchema": { "$ref": "#/nowhere" } });
    assert_eq!(market(faulty()).codes(), ["catalog/broken-tool"]);
    assert_eq!(overridden(faulty(), json!({ "outputSchema": of("object") })).codes(), [""; 0]);
}

#[test]
fn a_secret_cannot_be_fixed_in_a_recipe() {
    let steps = [step("a", "screen_stocks", json!({ "fixed_params": { "token": "hunter2" } }))];
    let folder = overridden(json!({}), json!({ "secret": ["token"] })).steps(steps);
    assert_eq!(folder.codes(), ["recipe/fixed-secret"]);
    assert!(!folder.rendered().contains("hunter2"));
}

#[test]
fn a_shared_tool_name_is_an_error_only_where_it_is_used() {
    let two =
        || market(json!({})).json("other.tools.json", json!({ "tools": [screen(json!({}))] }));
    assert_eq!(two().codes(), [""; 0]);
    assert_eq!(
        two().steps([step("a", "screen_stocks", json!({}))]).codes(),
        ["recipe/ambiguous-tool"]
    );

    let catalogs = two().text("other.overrides.yaml", OVERRIDES).analysis().project.catalogs;
    let routed: Vec<_> = catalogs.iter().map(|c| (&*c.name, c.tools[0].route.is_some())).collect();
    assert_eq!(routed, [("market", false), ("other", true)]);
}

#[test]
fn a_recipe_sees_only_the_catalogs_of_its_own_folder() {
    let folder = Folder::default().json("below/market.tools.json", json!({ "tools": [] }));
    assert_eq!(folder.steps([step("a", "t", json!({}))]).codes(), ["recipe/no-catalog"]);
}

#[test]
fn an_envelope_or_a_bare_list_gives_the_same_bindings() {
    let tools = json!([screen(json!({ "description": null }))]);
    let envelope = json!({ "jsonrpc": "2.0", "id": 1, "result": { "tools": tools } });
    for saved in [envelope, tools] {
        let bindings = Folder::default().json("market.tools.json", saved).bindings();
        assert_eq!(bindings, market(json!({})).bindings());
    }
}

#[test]
fn tools_that_meet_in_one_module_are_numbered_and_can_be_renamed() {
    let tools = json!({ "tools": [screen(json!({})), screen(json!({ "name": "screenStocks" }))] });
    let folder = Folder::default().json("market.tools.json", tools);
    assert_eq!(folder.codes(), [""; 0]);
    assert!(folder.bindings().contains("pub mod screen_stocks_2 {"));
    let renamed = folder.text("market.overrides.yaml", "tools: { screenStocks: { rename: old } }");
    assert!(renamed.bindings().contains("pub mod old {"));
}

#[test]
fn a_mistake_in_a_catalog_causes_no_errors_in_recipes() {
    for (name, text, code) in [
        ("market.tools.json", r#"{ "tools": {} }"#, "catalog/invalid"),
        ("market.tools.json", r#"{ "tools": [{ "inputSchema": {} }] }"#, "catalog/invalid"),
        ("market.tools.json", "7", "catalog/invalid"),
        ("market.overrides.yaml", "tool: {}", "catalog/unknown-key"),
        (
            "market.overrides.yaml",
            "tools: { screen_stocks: { rout: GET /a } }",
            "catalog/unknown-key",
        ),
        ("market.overrides.yaml", "tools: { screen_stocks: { route: /a } }", "catalog/bad-route"),
        (
            "market.overrides.yaml",
            "tools: { screen_stock: { route: GET /a } }",
            "catalog/unknown-tool",
        ),
    ] {
        let folder = market(json!({})).text(name, text).steps(reading("a.name"));
        assert_eq!(folder.codes(), [code], "{text}");
    }
}

fn one_tool(properties: Value) -> Folder {
    let tool = json!({ "name": "login", "inputSchema": object(properties) });
    Folder::default().json("auth.tools.json", json!({ "tools": [tool] }))
}

#[test]
fn a_password_is_found_at_any_depth_and_beside_listed_secrets() {
    let password = json!({ "type": "string", "format": "password" });
    let folder = one_tool(json!({
        "key": { "anyOf": [password, of("null")] },
        "account": object(json!({ "user": of("string"), "pin": password })),
        "token": of("string"),
        "region": of("string"),
    }));
    let folder = folder
        .json("auth.overrides.json", json!({ "tools": { "login": { "secret": ["token"] } } }));
    assert_eq!(folder.tool("login").secrets, ["key", "account", "token"]);
    let bindings = folder.bindings();
    for field in ["key", "pin", "token"] {
        assert!(bindings.contains(&format!(r#".field("{field}", &"***")"#)), "{field}");
    }
}

#[test]
fn a_parameter_does_not_take_the_name_of_an_untyped_output() {
    let bindings = one_tool(json!({ "output": { "enum": ["json", "text"] } })).bindings();
    assert!(bindings.contains("pub enum OutputValue ") && bindings.contains("pub type Output "));
}
