use crate::sandbox::Sandbox;

fn order() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .file("order.schema.yaml", "type: object\nproperties:\n  item: { $ref: parts/item.json }");
    sandbox.file(
        "parts/item.json",
        r#"{"type": "object", "properties": {"sku": {"type": "string"}}}"#,
    );
    sandbox
}

#[test]
fn the_root_type_is_named_by_the_file_or_the_option() {
    let sandbox = order();
    let source = sandbox.run("types order.schema.yaml").exits(0).stdout;
    assert!(source.contains("pub struct Order {") && source.contains("pub sku:"), "{source}");
    let source = sandbox.run("types parts/item.json --name HTTPItem").exits(0).stdout;
    assert!(source.contains("pub struct HTTPItem {"), "{source}");
    sandbox.run("types parts/item.json --name my-item").exits(2).says("`MyItem`");
}

#[test]
fn a_schema_in_a_folder_becomes_a_module() {
    let source = order().run("generate .").exits(0).stdout;
    let parts = ["pub mod types {", "pub mod order {", "pub struct Order {"];
    assert!(parts.iter().all(|part| source.contains(part)), "{source}");
}

#[test]
fn a_fault_is_shown_in_the_file_that_has_it() {
    let sandbox = order();
    sandbox.file("parts/item.json", "{\n  \"pattern\": \"[a\"\n}");
    let run = sandbox.run("types order.schema.yaml").exits(1);
    assert_eq!(run.says("error[types/pattern]").says("parts/item.json:2:14").stdout, "");
    sandbox.file("parts/item.json", "{");
    sandbox.run("types order.schema.yaml").exits(1).says("item.json:1:1: this `{` is never closed");
}

#[test]
fn a_broken_schema_that_another_refers_to_is_one_mistake() {
    let sandbox = Sandbox::new();
    sandbox.file("a.schema.json", r#"{"$ref": "b.schema.json"}"#);
    for broken in ["{", r#"{"type": "text"}"#] {
        sandbox.file("b.schema.json", broken);
        for path in [".".into(), sandbox.path("")] {
            let run = sandbox.run(&format!("check {} --format json", path.display())).exits(1);
            assert_eq!(run.stdout.lines().count(), 1, "{}", run.stdout);
        }
    }
}

#[test]
fn a_url_is_read_from_the_copy_that_refs_names() {
    let sandbox = Sandbox::new();
    sandbox.file("m/order.schema.yaml", "$ref: https://example.com/s/parts/item.json");
    sandbox.file("vendor/parts/item.json", r#"{"$ref": "../sku.json"}"#);
    sandbox.file("vendor/sku.json", r#"{"enum": ["tea", "coffee"]}"#);
    let flag = "--refs https://example.com/s/=vendor";
    for command in ["types m/order.schema.yaml", "check m", "generate m", "diff m m"] {
        sandbox.run(command).exits(1).says("`--refs https://example.com/s/parts/item.json=PATH`");
        sandbox.run(&format!("{command} {flag}")).exits(0);
    }
    for command in ["graph", "run", "lsp", "catalog pull", "catalog learn"] {
        assert!(sandbox.run(&format!("{command} --help")).stdout.contains("--refs"), "{command}");
    }
    assert!(sandbox.run(&format!("generate m {flag}")).stdout.contains("Coffee"));
    sandbox.run("check m --refs vendor").exits(2).says("a whole URL and a path");

    sandbox.file("vendor/sku.json", r#"{"type": "text"}"#);
    sandbox.run(&format!("check m {flag}")).exits(1).says("sku.json:1:10");
}

#[test]
fn an_id_that_is_ignored_is_named() {
    let sandbox = Sandbox::new();
    sandbox.file("a.schema.yaml", "{ id: 'https://example.com/', items: { $ref: b.json } }");
    sandbox.run("types a.schema.yaml").exits(1).says("`id` counts only in draft 4");
}

#[test]
fn a_doubtful_pattern_is_a_warning_wherever_it_stands() {
    let sandbox = Sandbox::new();
    sandbox.file("a.schema.yaml", r"{ pattern: '[\p{L}\_]', patternProperties: { '\Aa': {} } }");
    sandbox.file(
        "b.openapi.yaml",
        r"
openapi: 3.1.0
paths:
  /a:
    get:
      operationId: a
      parameters: [{ name: q, in: query, schema: { type: string, pattern: 'a\z' } }]
      responses:
        200: { content: { application/json: { schema: { pattern: '\p{Alnum}' } } } }",
    );
    let found = sandbox.run("check . --format json").exits(0).stdout;
    assert_eq!(found.matches("types/doubtful-pattern").count(), 3, "{found}");
}

#[test]
fn a_variant_that_no_document_reaches_is_not_generated() {
    let branch =
        |name| format!("{{ properties: {{ {name}: {{ type: number }} }}, required: [{name}] }}");
    let types = |keyword: &str| {
        let sandbox = Sandbox::new();
        sandbox
            .file("loose.yaml", format!("{keyword}: [{}, {}]", branch("width"), branch("radius")));
        let source = sandbox.run("types loose.yaml").exits(0).stdout;
        source
            .lines()
            .map(str::trim_start)
            .filter(|it| it.starts_with("pub struct") || it.starts_with("pub enum"))
            .count()
    };
    // What is no object fits both branches, which `oneOf` refuses and `anyOf` takes.
    assert_eq!(types("oneOf"), 3);
    assert!(types("anyOf") > 3);
}
