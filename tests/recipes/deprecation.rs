//! Deprecated operations, parameters and fields.

use agentbind_build::internal::model::Outline;
use agentbind_build::internal::{Options, emit};
use agentbind_schema::Resolver;
use serde_json::{Value, json};

use crate::downstream::Downstream;
use crate::folder::{Folder, recipe, recipes, step, with};

const API: &str = include_str!("fixtures/aging.openapi.yaml");

fn aging() -> Folder {
    Folder::default().text("aging.openapi.yaml", API)
}

fn rest(id: &str, tool: &str, changes: Value) -> Value {
    step(id, tool, with(json!({ "transport": "rest" }), changes))
}

/// It reads an input of its own that is deprecated.
fn with_input(steps: Vec<Value>) -> Value {
    let old = json!({ "type": "string", "deprecated": true, "default": "x" });
    recipes([with(recipe("sample", steps), json!({ "x-input": { "properties": { "old": old } } }))])
}

#[track_caller]
fn warned(folder: &Folder) -> String {
    let problems = folder.problems();
    let places =
        problems.iter().map(|it| it.strip_prefix("recipe/deprecated ").expect(it).replace('"', ""));
    Vec::from_iter(places).join(" ")
}

#[test]
fn a_recipe_is_warned_at_each_use_unless_that_is_allowed() {
    let add = json!({
        "depends_on": ["find"],
        "input_map": { "name": "$input.old", "home.fax": "find[0].tag ?? find[0].name" },
        "fixed_params": { "shop": "north", "either": 1 },
        "x-open": ["limit"],
        "x-undo": { "tool": "addPet", "fixed_params": { "shop": "a", "name": "b", "home": { "city": "c", "fax": "d" } } },
    });
    let steps = vec![rest("find", "findPets", json!({})), rest("add", "addPet", add)];
    let mut folder = aging().json("x.recipes.json", with_input(steps));
    assert_eq!(warned(&folder), "findPets fax tag shop limit shop fax");
    folder.options.allowed.push("recipe/deprecated".into());
    assert_eq!(folder.rendered(), "");
}

#[test]
fn so_is_a_workflow() {
    let flows = "
arazzo: 1.0.1
info: { title: Pets, version: '1' }
sourceDescriptions: [{ name: aging, url: aging.openapi.yaml, type: openapi }]
workflows:
  - workflowId: adopt
    steps:
      - { stepId: find, operationId: findPets }
      - stepId: add
        operationId: addPet
        parameters: [{ name: shop, in: query, value: north }]
        requestBody: { payload: { name: Rex, home: { fax: '1' } } }
        outputs: { tag: $response.body#/tag, name: $response.body#/name }
";
    assert_eq!(warned(&aging().text("pets.arazzo.yaml", flows)), "findPets shop fax tag");
}

#[test]
fn swagger_and_openapi_3_0_say_so_too() {
    let old = |at: &str| json!({ "$ref": format!("#/{at}/Old") });
    let schemas =
        json!({ "Old": { "type": "string", "deprecated": true }, "New": { "type": "string" } });
    let body = |at: &str| {
        let beside = json!({ "$ref": format!("#/{at}/New"), "deprecated": true });
        json!({ "properties": { "a": old(at), "b": { "allOf": [old(at)], "nullable": true }, "c": beside, "d": {} } })
    };
    let query = json!({ "name": "q", "in": "query", "type": "string", "deprecated": true });
    let paths = |rest| json!({ "/a": { "post": with(json!({ "operationId": "a", "deprecated": true }), rest) } });
    let of_swagger = json!({ "parameters": [query, { "name": "body", "in": "body", "schema": body("definitions") }] });
    let content = json!({ "application/json": { "schema": body("components/schemas") } });
    let of_openapi = json!({ "parameters": [query], "requestBody": { "content": content } });
    for document in [
        json!({ "swagger": "2.0", "paths": paths(of_swagger), "definitions": schemas }),
        json!({ "openapi": "3.0.3", "paths": paths(of_openapi), "components": { "schemas": schemas } }),
    ] {
        let tool = Folder::default().json("x.openapi.json", document).tool("a");
        let arguments = Outline::of(tool.input.as_ref().unwrap());
        let old = arguments.fields().into_iter().filter(|it| arguments.deprecates(it));
        assert_eq!((tool.deprecated, String::from_iter(old)), (true, "qabc".into()));
    }
}

#[test]
fn only_a_caller_who_uses_one_is_warned_by_the_compiler() {
    let add = json!({ "input_map": { "name": "$input.old" }, "fixed_params": { "shop": "north" } });
    let steps = vec![rest("find", "findPets", json!({})), rest("add", "addPet", add)];
    let old = |kind| json!({ "type": kind, "deprecated": true });
    let properties = json!({ "name": old("string"), "password": old("string"), "age": with(old("integer"), json!({ "default": 1 })) });
    let document = json!({ "type": "object", "properties": properties, "required": ["name"] });
    let schema = Resolver::new(&document).schema("").unwrap();

    let user = Downstream::new("aging-user").with_build_script();
    user.file("manifests/aging.openapi.yaml", API)
        .file("manifests/aging.overrides.yaml", "tools: { findPets: { pages: { number: page } } }")
        .file("manifests/agentbind.yaml", "allow: [recipe/deprecated]")
        .file("manifests/x.recipes.json", with_input(steps).to_string())
        .file("src/standalone.rs", emit::types::standalone("Aging", &schema, &Options::default()))
        .file("src/main.rs", include_str!("fixtures/aging.rs"));
    let checked = user.passes("check");
    assert!(!checked.stderr.contains("warning"), "{}", checked.stderr);
}
