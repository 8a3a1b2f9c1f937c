//! Which tools are generated, and what a broken one costs.

use serde_json::{Value, json};

use crate::folder::{Folder, object, of, step};
use crate::shared_types::ZOO;

fn generated(folder: &Folder) -> Vec<String> {
    folder.valid().project.catalogs[0].tools.iter().map(|tool| tool.name.clone()).collect()
}

fn server(pause: Value) -> Folder {
    let tool = |name| json!({ "name": name, "inputSchema": of("object") });
    Folder::default()
        .json("srv.tools.json", json!([tool("notes/get"), tool("notes/put"), tool("hello"), pause]))
}

#[test]
fn settings_pick_tools_and_recipes_bring_theirs() {
    let picking = |list: &str| {
        let settings = format!("tools: {{ srv: {list} }}");
        server(json!({ "name": "pause" })).text("agentbind.yaml", &settings).steps([step(
            "a",
            "hello",
            json!({}),
        )])
    };
    assert_eq!(generated(&picking("[notes/*]")), ["notes/get", "notes/put", "hello"]);
    assert_eq!(generated(&picking("['*put']")), ["notes/put", "hello"]);
    assert_eq!(
        (generated(&picking("[]")), picking("[]").rendered()),
        (vec!["hello".into()], "".into())
    );
    assert_eq!(picking("[notes/got]").problems(), ["settings/unknown-name notes/got"]);
    assert_eq!(picking("[pau*]").codes(), ["catalog/broken-tool"]);
    assert_eq!(picking("[pause]").codes(), ["catalog/invalid"]);
}

#[test]
fn only_the_schemas_that_selected_tools_reach_are_generated() {
    let settings = "tools: { zoo: [animals/list] }";
    let bindings =
        Folder::default().text("zoo.openapi.yaml", ZOO).text("agentbind.yaml", settings).bindings();
    assert!(
        bindings.contains("pub struct Keeper")
            && !bindings.contains("pens")
            && !bindings.contains("mod request")
    );
}

#[test]
fn a_broken_tool_spares_the_rest_and_the_override_in_its_help_mends_it() {
    let null_keywords = json!({ "type": "object", "properties": null, "required": null });
    for pause in [
        json!({ "name": "pause", "inputSchema": null_keywords }),
        json!({ "name": "pause", "inputSchema": null }),
        json!({ "name": "pause", "inputSchema": {}, "outputSchema": object(json!({ "a": { "$ref": "#/b" } })) }),
        json!({ "name": "pause", "inputSchema": 1, "outputSchema": { "pattern": "(" } }),
    ] {
        let unused = server(pause.clone()).steps([step("a", "hello", json!({}))]);
        assert_eq!(unused.codes(), ["catalog/broken-tool"], "{pause}");
        assert_eq!(generated(&unused), ["notes/get", "notes/put", "hello"]);

        let used = server(pause).steps([step("a", "pause", json!({}))]);
        let (warning, error) =
            (unused.analysis().diagnostics.remove(0), used.analysis().diagnostics.remove(0));
        assert!(error.is_error() && error.help() == warning.help(), "{error}");
        let overrides = error.help().unwrap().rsplit('`').nth(1).unwrap();
        assert_eq!(used.text("srv.overrides.yaml", overrides).rendered(), "");
    }
}

#[test]
fn one_broken_schema_is_one_warning() {
    let broken =
        Folder::default().text("zoo.openapi.yaml", &ZOO.replace("maxLength: 8", "maxLength: few"));
    insta::assert_snapshot!(broken.rendered());
}

#[test]
fn a_fault_that_no_override_mends_spares_the_rest_too() {
    let folder = Folder::default().text("zoo.openapi.yaml", &ZOO.replace("in: query", "in: body"));
    assert_eq!(
        (folder.codes(), generated(&folder)),
        (vec!["catalog/broken-tool".into()], vec!["animals/list".into()])
    );
    let mended = folder.text("zoo.overrides.yaml", "tools: { pens/fill: { inputSchema: {} } }");
    assert_eq!(mended.codes(), ["catalog/broken-tool"]);
}

#[test]
fn a_faulty_override_is_its_authors_error() {
    let folder = server(json!({ "name": "pause", "inputSchema": {} }));
    let folder =
        folder.text("srv.overrides.yaml", "tools: { pause: { inputSchema: { type: objet } } }");
    assert_eq!(folder.codes(), ["types/invalid-schema"]);
}
