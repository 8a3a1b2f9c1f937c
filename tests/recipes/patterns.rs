//! Tool names with `*` in an overrides file.

use agentbind_build::internal::model::{Outline, Tool};
use serde_json::{Value, json};

use crate::folder::{Folder, array, object, of};

const NAMES: [&str; 3] = ["list_cats", "list_dogs", "get_cat"];

fn tool(name: &str, parameters: Value, result: Value) -> Value {
    json!({ "name": name, "inputSchema": object(parameters), "outputSchema": object(result) })
}

fn pets(overrides: &str) -> Folder {
    let (text, rows) = (of("string"), array(of("string")));
    let paged = json!({ "skip?": of("integer"), "key?": text });
    let tools = json!([
        tool("list_cats", paged, json!({ "rows": rows, "id?": text, "tag?": text })),
        tool("list_dogs", json!({ "pin?": text }), json!({ "rows": rows, "id?": text })),
        tool(
            "get_cat",
            json!({ "key?": text, "pin?": text }),
            json!({ "id?": text, "tag?": text })
        ),
    ]);
    Folder::default()
        .json("pets.tools.json", tools)
        .text("pets.overrides.yaml", &format!("tools: {{ {overrides} }}"))
}

/// The tools of which this holds, in a folder that has no diagnostic.
#[track_caller]
fn those(folder: &Folder, holds: impl Fn(&Tool) -> bool) -> String {
    assert_eq!(folder.rendered(), "");
    Vec::from_iter(NAMES.into_iter().filter(|name| holds(&folder.tool(name)))).join(" ")
}

fn always_sends(field: &str) -> impl Fn(&Tool) -> bool {
    move |tool| Outline::of(tool.output.as_ref().unwrap()).requires(field)
}

#[test]
fn a_pattern_applies_to_each_tool_that_matches_and_an_exact_name_wins() {
    for (overrides, read_only) in [
        ("'*': { readOnly: true }", "list_cats list_dogs get_cat"),
        ("'list*': { readOnly: true }", "list_cats list_dogs"),
        ("'*cat': { readOnly: true }", "get_cat"),
        ("'*_cat*': { readOnly: true }", "list_cats get_cat"),
        ("'list*': { readOnly: true }, '*cats': { readOnly: true }", "list_cats list_dogs"),
        ("'list*': { readOnly: true }, list_dogs: { readOnly: false }", "list_cats"),
        ("list_dogs: { readOnly: false }, 'list*': { readOnly: true }", "list_cats"),
        ("'list*': { readOnly: true }, list_dogs: { idempotent: true }", "list_cats list_dogs"),
    ] {
        assert_eq!(those(&pets(overrides), |tool| tool.read_only), read_only, "{overrides}");
    }
}

#[test]
fn two_patterns_that_disagree_need_an_exact_name() {
    let rivals = "'list*': { readOnly: true }, '*cats': { readOnly: false }";
    assert_eq!(pets(rivals).problems(), ["catalog/conflict readOnly"]);
    assert!(pets(rivals).rendered().contains("two patterns set the `readOnly` of `list_cats`"));
    let settled = pets(&format!("{rivals}, list_cats: {{ readOnly: false }}"));
    assert_eq!(those(&settled, |tool| tool.read_only), "list_dogs");
}

#[test]
fn what_fits_no_tool_is_one_error() {
    for (overrides, problem) in [
        ("'lsit*': { readOnly: true }", "catalog/unknown-tool 'lsit*'"),
        ("'*': { required: [id, tga] }", "catalog/unknown-field tga"),
        ("'*dogs': { optional: [tag] }", "catalog/unknown-field tag"),
        ("'*': { secret: [kye] }", "catalog/unknown-parameter kye"),
        ("'*': { pages: { offset: skpi, items: rows } }", "catalog/unknown-parameter skpi"),
        ("'*': { readonly: true }", "catalog/unknown-key readonly"),
    ] {
        let folder = pets(overrides);
        assert_eq!(folder.problems(), [problem], "{overrides}");
        assert!(folder.analysis().has_errors(), "{overrides}");
    }
}

#[test]
fn pages_apply_to_the_tools_that_have_the_parameter() {
    let folder = pets("'*': { pages: { offset: skip, items: rows } }");
    assert_eq!(those(&folder, |tool| tool.paging.is_some()), "list_cats");
}

#[test]
fn lists_add_up_and_each_entry_applies_where_it_fits() {
    let folder = pets(
        "'list*': { required: [id], secret: [pin] }, '*': { required: [tag] }, \
         '*cat*': { secret: [key] }, get_cat: { secret: [pin] }",
    );
    assert_eq!(those(&folder, always_sends("id")), "list_cats list_dogs");
    assert_eq!(those(&folder, always_sends("tag")), "list_cats get_cat");
    let hides = |name: &'static str| move |tool: &Tool| tool.secrets.iter().any(|it| it == name);
    assert_eq!(those(&folder, hides("key")), "list_cats get_cat");
    assert_eq!(those(&folder, hides("pin")), "list_dogs get_cat");
}

#[test]
fn an_exact_name_decides_whether_a_field_is_required() {
    let folder = pets("'*': { required: [id] }, get_cat: { optional: [id] }");
    assert_eq!(those(&folder, always_sends("id")), "list_cats list_dogs");
    let folder = pets("'*': { optional: [id] }, get_cat: { required: [id] }");
    assert_eq!(those(&folder, always_sends("id")), "get_cat");
}

#[test]
fn a_file_that_is_named_after_a_catalog_leaves_the_others_alone() {
    let farm = json!([tool("list_cows", json!({}), json!({}))]);
    let folder = pets("'list*': { readOnly: true }").json("farm.tools.json", farm);
    assert!(folder.tool("list_cats").read_only && !folder.tool("list_cows").read_only);
    let folder = folder.text("all.overrides.yaml", "tools: { 'list*': { readOnly: true } }");
    assert!(folder.tool("list_cows").read_only);
}
