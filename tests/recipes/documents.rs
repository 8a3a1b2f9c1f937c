//! The forms that real API documents take: versions, files, names, keys and servers.

use agentbind_build::internal::model::{Carrier, Outline, Server, Tool};
use serde_json::{Value, json};

use crate::folder::{Folder, object, of, step, with};
use crate::openapi::parameters;

fn document(changes: Value) -> Value {
    with(json!({ "openapi": "3.0.3" }), changes)
}

fn api(paths: Value) -> Folder {
    Folder::default().json("x.openapi.json", document(json!({ "paths": paths })))
}

fn modules(folder: &Folder) -> Vec<String> {
    let catalog = folder.valid().project.catalogs.remove(0);
    let module = |tool: &Tool| agentbind_schema::names::snake(&tool.rust_name);
    catalog.tools.iter().map(|tool| format!("{}: {}", tool.name, module(tool))).collect()
}

fn calling(folder: Folder, tool: &str) -> Folder {
    folder.steps([step("a", tool, json!({ "transport": "rest" }))])
}

#[test]
fn an_operation_is_named_by_an_id_that_only_it_has_and_else_by_its_route() {
    let id = |id: &str| json!({ "get": { "operationId": id } });
    let paths = json!({
        "/": { "get": {} }, "/pets/{id}": { "get": {} }, "/pets/by-id": { "get": {} },
        "/a": id("twice"), "/b": id("twice"), "/c": id("getRoot"), "/d": id("get_root"),
    });
    let expected = [
        "GET /: get_root_3",
        "GET /pets/{id}: get_pets_by_id_2",
        "GET /pets/by-id: get_pets_by_id",
        "GET /a: get_a",
        "GET /b: get_b",
        "getRoot: get_root_2",
        "get_root: get_root",
    ];
    assert_eq!(modules(&api(paths.clone())), expected);
    let reversed: Value = paths.as_object().unwrap().clone().into_iter().rev().collect();
    assert!(modules(&api(reversed)).iter().rev().eq(expected));

    assert!(
        calling(api(paths.clone()), "twice").rendered().contains("write one of `GET /a`, `GET /b`")
    );
    assert_eq!(calling(api(paths.clone()), "GET /c").codes(), [""; 0]);
    let renamed = api(paths).text("x.overrides.yaml", "tools: { 'GET /b': { rename: second } }");
    let renamed = calling(renamed, "second").text("agentbind.yaml", "tools: { x: [] }");
    assert_eq!(modules(&renamed), ["GET /b: second"]);
}

#[test]
fn a_key_may_hold_a_query_or_a_fragment() {
    for (key, route, query, arguments) in [
        ("/a#tag", "GET /a", "", ""),
        ("/#Action=List", "GET /", "", ""),
        ("a b?v=2&acl", "GET /a%20b", "v=2&acl", ""),
        ("/a?q={text}&v=1", "GET /a", "v=1", "text: string in Query q"),
        ("/a/{id}{?page}", "GET /a/{id}", "", "id: string"),
    ] {
        let tool = api(json!({ key: { "get": {} } })).tool(&format!("GET {key}"));
        assert_eq!((tool.route.as_deref(), &*tool.wire.query), (Some(route), query));
        assert_eq!(parameters(&tool).concat(), arguments);
    }
}

#[test]
fn a_fault_costs_one_operation_and_its_step_is_told_why() {
    let style = json!({ "name": "p", "in": "header", "required": true, "style": "matrix" });
    let paths = json!({
        "/a": { "get": { "parameters": [style] }, "put": {} },
        "/b": { "$ref": "gone.yaml" },
        "/c": { "get": 7, "put": { "parameters": [{ "in": "query" }] }, "post": {} },
    });
    assert_eq!(modules(&api(paths.clone())), ["PUT /a: put_a", "POST /c: post_c"]);
    let told = calling(api(paths.clone()), "GET /a").analysis().diagnostics;
    let told = told.iter().find(|it| it.is_error()).unwrap().to_string();
    assert!(
        told.contains("x.recipes.json") && told.contains("a style that is not for its place"),
        "{told}"
    );
    assert!(
        calling(api(paths), "PUT /c")
            .rendered()
            .contains("error[catalog/invalid]: this entry has no `name`")
    );
}

#[test]
fn any_object_can_be_in_another_file() {
    let post = json!({
        "parameters": [{ "$ref": "../parts.yaml#/Page" }],
        "requestBody": { "$ref": "../parts.yaml#/Body" },
        "responses": { "200": { "$ref": "../parts.yaml#/Body" } },
    });
    let parts = "
Page: { name: page, in: query, schema: { $ref: '#/Count' } }
Count: { type: integer }
Body: { content: { application/json: { schema: { $ref: 'x.openapi.json#/components/schemas/Thing' } } } }";
    let thing = json!({ "schemas": { "Thing": object(json!({ "size?": of("number") })) } });
    let folder = Folder::default()
        .json(
            "x.openapi.json",
            document(json!({ "paths": { "/a": { "$ref": "paths/a.json" } }, "components": thing })),
        )
        .json("paths/a.json", json!({ "post": { "$ref": "post.json" } }))
        .json("paths/post.json", post)
        .text("parts.yaml", parts);
    assert_eq!(
        parameters(&folder.tool("POST /a")),
        ["page?: integer in Query page", "size?: number"]
    );
    assert!(folder.bindings().contains("pub type Output = types::Thing;"));
    let broken = folder.text("parts.yaml", &parts.replace("integer", "int"));
    assert!(broken.rendered().contains("parts.yaml:3:"), "{}", broken.rendered());
}

#[test]
fn a_file_with_the_usual_name_of_a_document_is_one() {
    let text = document(json!({ "paths": { "/a": { "get": {} } } }));
    for (name, catalog) in
        [("openapi.yaml", "openapi"), ("Swagger.json", "Swagger"), ("shop.swagger.yml", "shop")]
    {
        let catalogs = |folder: Folder| -> Vec<_> {
            folder
                .json(name, text.clone())
                .valid()
                .project
                .catalogs
                .into_iter()
                .map(|it| it.name)
                .collect()
        };
        assert_eq!(catalogs(Folder::default()), [catalog]);
        assert_eq!(catalogs(calling(Folder::default(), "GET /a")), [catalog]);
    }
}

#[test]
fn swagger_has_its_own_words_for_bodies_lists_servers_and_schemes() {
    let folder =
        Folder::default().text("shop.openapi.yaml", include_str!("fixtures/shop.swagger.yaml"));
    assert_eq!(folder.rendered(), "");
    let upload = folder.tool("upload");
    assert_eq!(parameters(&upload), ["scan: object", "tags?: array of string"]);
    assert_eq!(upload.wire.media_type.as_deref(), Some("multipart/form-data"));
    let add = folder.tool("add");
    assert_eq!(
        parameters(&add),
        [
            "ids?: array of integer in Query ids",
            "kind: string",
            "note?: string or null",
            "lives?: integer"
        ]
    );
    assert_eq!(Outline::of(add.output.as_ref().unwrap()).fields(), ["kind", "note", "lives"]);
    let api = folder.valid().project.catalogs.remove(0).api.unwrap();
    assert_eq!(api.url, "https://shop.example/v2");
    assert_eq!(api.schemes[0].carrier, Carrier::OAuth("https://id.example/token".into()));
}

#[test]
fn openapi_3_2_has_a_method_for_queries_and_a_whole_query() {
    let form = json!({ "application/x-www-form-urlencoded": { "$ref": "#/components/mediaTypes/Filter" } });
    let item = json!({
        "query": { "requestBody": { "required": true, "content": form } },
        "get": { "parameters": [{ "name": "all", "in": "querystring", "content": form }] },
        "additionalOperations": { "COPY": {} },
    });
    let filter =
        json!({ "mediaTypes": { "Filter": { "schema": object(json!({ "q": of("string") })) } } });
    let folder = Folder::default().json(
        "x.openapi.json",
        json!({ "openapi": "3.2.0", "paths": { "/a": item }, "components": filter }),
    );
    assert!(folder.tool("QUERY /a").read_only);
    assert_eq!(parameters(&folder.tool("QUERY /a")), ["q: string"]);
    assert_eq!(parameters(&folder.tool("GET /a")), ["all?: object"]);
    assert_eq!(folder.codes(), ["catalog/unsupported"]);
}

#[test]
fn an_operations_own_server_is_a_path_or_another_origin() {
    let urls = |urls: &[&str]| urls.iter().map(|url| json!({ "url": url })).collect::<Value>();
    let path = |usual: &str, own: &str| Some(Server::Path(usual.into(), own.into()));
    let elsewhere = |url: &str| Some(Server::Elsewhere(url.into()));
    let cases: [(&[&str], &[&str], _); 7] = [
        (&["https://a.example/v1"], &["https://b.example", "https://a.example/v1/"], None),
        (&["https://a.example/v1"], &["https://A.example/v2"], path("/v1", "/v2")),
        (&["https://a.example/v1"], &["/"], path("/v1", "")),
        (&["https://a.example/v1"], &["http://a.example/v1"], elsewhere("http://a.example/v1")),
        (&["https://a.example"], &["//a.example.org"], elsewhere("https://a.example.org")),
        (&["/v1"], &["https://a.example"], elsewhere("https://a.example")),
        (&[], &["https://a.example"], None),
    ];
    for (usual, own, expected) in cases {
        let text = document(
            json!({ "servers": urls(usual), "paths": { "/a": { "servers": urls(own), "get": {} } } }),
        );
        assert_eq!(
            Folder::default().json("x.openapi.json", text).tool("GET /a").wire.server,
            expected,
            "{own:?}"
        );
    }
}

#[test]
fn a_mark_is_seen_through_all_of_and_references() {
    let named = |name: &str| json!({ "$ref": format!("#/components/schemas/{name}") });
    let schemas = json!({
        "Id": { "readOnly": true }, "Alias": named("Id"),
        "Base": object(json!({ "a": { "allOf": [named("Alias")] }, "b": {}, "c": {}, "d?": { "readOnly": true } })),
        "Child": { "allOf": [named("Base"), { "properties": { "b": { "readOnly": true } }, "required": ["d"] }] },
    });
    let body = object(json!({ "child": named("Child"), "base": named("Base") }));
    let post = json!({ "operationId": "it", "requestBody": { "required": true, "content": { "application/json": { "schema": body } } } });
    let text = document(
        json!({ "paths": { "/a": { "post": post } }, "components": { "schemas": schemas } }),
    );
    let input = Folder::default().json("x.openapi.json", text).tool("it").input.unwrap();
    let required = |name| {
        let outline = Outline::of(&input).field(name).unwrap();
        outline.fields().into_iter().filter(|it| outline.requires(it)).collect::<String>()
    };
    assert_eq!(["child", "base"].map(required), ["c", "bc"]);
}
