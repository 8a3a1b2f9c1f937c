//! Idempotency keys and deprecation.

use crate::sandbox::Sandbox;

const API: &str = "
openapi: 3.1.0
paths:
  /pets:
    post:
      operationId: add
      parameters:
        - { name: Idempotency-Key, in: header }
        - { name: tag, in: query }
      responses:
        '200': { content: { application/json: { schema: { $ref: '#/components/schemas/Pet' } } } }
components:
  schemas:
    Pet: { type: object, properties: { age: { type: integer } } }
";

fn diff(file: &str, text: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.file("old/a.openapi.yaml", API).file("new/a.openapi.yaml", API);
    sandbox.file(&format!("new/{file}"), text).run("diff old new").exits(0).stdout
}

#[test]
fn losing_a_key_changes_what_a_run_may_do() {
    let found = diff("a.overrides.yaml", "tools: { add: { idempotencyKey: false } }");
    assert!(found.starts_with("permissions") && found.lines().count() == 1, "{found}");
    assert!(found.contains("`idempotencyKey` was `Idempotency-Key` and is now `none`"), "{found}");
}

#[test]
fn becoming_deprecated_is_a_compatible_change() {
    for (after, mark, expected) in [
        ("operationId: add", "\n      deprecated: true", "tool `add`: is now deprecated"),
        ("in: query", ", deprecated: true", "`tag` is now deprecated"),
        ("type: integer", ", deprecated: true", "`age` is now deprecated"),
    ] {
        let found = diff("a.openapi.yaml", &API.replace(after, &format!("{after}{mark}")));
        assert!(found.starts_with("compatible") && found.lines().count() == 1, "{found}");
        assert!(found.contains(expected), "{found}");
    }
}
