//! Any change to what a write sends, where it goes or what guards it is one of permissions.

use crate::api::{recipe, step};
use crate::sandbox::Sandbox;

const PATHS: &str = "
  /docs:
    get:
      operationId: list
      parameters:
        - { name: state, in: query, schema: { type: string } }
        - { name: page, in: query, schema: { type: integer, minimum: 1 } }
      responses:
        200:
          content:
            application/json:
              schema:
                required: [rows, old]
                properties:
                  rows: &rows { type: array, items: { required: [id, owner], properties: { id: { type: string }, owner: { type: string } } } }
                  old: *rows
    delete:
      operationId: purge
      parameters:
        - { name: id, in: query, schema: { type: string } }
        - { name: team, in: query, schema: { type: string } }
        - { name: dry_run, in: query, schema: { type: boolean } }
        - { name: tags, in: query, explode: true, schema: { type: array } }
  /doc/archive:
    post:
      operationId: archive
      requestBody:
        content:
          application/json:
            schema: { required: [why], properties: { why: { type: string }, meta: {} } }
  /lock: { get: { operationId: lock } }
  /stats: { get: { operationId: stats, parameters: [{ name: unit, in: query }] } }
";

const OVERRIDES: &str = "tools:
  list: { pages: { number: page, items: rows } }
  lock: { readOnly: true }
  archive: { idempotent: false }
";

const LONG: &str =
    "because nobody has opened any of these documents for a very long time, and so they go";

/// What `diff` lists when the first `from` in any of the files becomes `to`.
fn report(from: &str, to: &str) -> String {
    let steps = [
        step("list", "fixed_params: { state: stale }, x-pages: 5"),
        step("lock", "x-tolerate: [404]"),
        step(
            "purge",
            "depends_on: [list, lock], x-for-each: 'list[*].rows[*]', max_items: 9, x-when: $item.owner == \"bot\", \
             input_map: { id: $item.id, team: $input.team }, fixed_params: { dry_run: true }",
        ),
        step(
            "archive",
            &format!(
                "external_call: byo_key, fixed_params: {{ why: '{LONG} now', meta: {{ key: hunter2 }} }}"
            ),
        ),
        step("stats", "fixed_params: { unit: days }"),
    ];
    let inputs = "x-input: { type: object, properties: { team: { type: string, enum: [a, b], default: a } } }";
    let old = [PATHS, &recipe(inputs, &steps), OVERRIDES].join("\0");
    assert!(old.contains(from), "{from}");
    let sandbox = Sandbox::new();
    for (side, text) in [("old", &old), ("new", &old.replacen(from, to, 1))] {
        let files: Vec<_> = text.split('\0').collect();
        sandbox.api(side, files[0], files[1]).file(&format!("{side}/a.overrides.yaml"), files[2]);
    }
    let finished = sandbox.run("diff old new --accept breaking --deny cost,permissions");
    let is_denied =
        finished.stdout.lines().any(|it| it.starts_with("cost") || it.starts_with("permissions"));
    assert!(!finished.stdout.is_empty(), "{to}: {finished:?}");
    finished.exits(is_denied.into()).stdout
}

#[test]
fn each_is_listed_with_both_values() {
    for (from, to, words) in [
        ("dry_run: true", "dry_run: false", "`dry_run` was `true` and is now `false`"),
        ("id: $item.id, ", "", "`id` was from `$item.id` and is now not set"),
        ("id: $item.id", "id: $item.owner", "and is now from `$item.owner`"),
        ("go now", "go later", "and so they go now\"` and is now `…ime, and so they go later\"`"),
        ("hunter2", "hunter3", "`meta.key` changed"),
        ("list[*].rows", "list[*].old", "is now `list[*].old[*]`"),
        ("max_items: 9", "max_items: 10", "`max_items` was `9` and is now `10`"),
        ("max_items: 9", "max_items: 8", "`max_items` was `9` and is now `8`"),
        ("== \"bot\"", "!= \"bot\"", "is now `$item.owner != \"bot\"`"),
        ("x-when: $item.owner == \"bot\",", "", "and is now `none`"),
        ("[list, lock]", "[list]", "is now [`list`]"),
        ("default: a", "default: b", "`default` was `\"a\"` and is now `\"b\"`"),
        ("[a, b]", "[a, b, all]", "can now be `\"all\"`"),
        (
            "tool: archive, depends_on: [], input_map: {}, transport: rest",
            "tool: archive, depends_on: [], input_map: {}, transport: mcp",
            "is now `mcp`",
        ),
        // The reads that it waits for.
        ("state: stale", "", "`state` was `\"stale\"` and is now not set"),
        ("x-pages: 5", "x-pages: 6", "`x-pages` was `5` and is now `6`"),
        ("[404]", "[404, 423]", "is now `404 and 423`"),
        ("items: rows", "items: old", "items: old`"),
        ("/lock:", "/free:", "is now `GET /free`"),
        // Its request.
        ("/doc/archive:\n    post", "/doc:\n    put", "is now `PUT /doc`"),
        ("name: team, in: query", "name: team, in: header", "is now `the header team"),
        ("explode: true", "explode: false", "in the style commas"),
        (
            "application/json:\n            schema: {",
            "application/merge-patch+json:\n            schema: {",
            "is now `application/merge-patch+json`",
        ),
        (
            "operationId: purge",
            "operationId: purge\n      servers: [{ url: 'https://b.example' }]",
            "https://b.example",
        ),
        ("in: query }] } }\n", "in: query }] } }\nservers: [{ url: /v2 }]\n", "is now `/v2`"),
        // What it counts as.
        ("idempotent: false", "idempotent: true", "`idempotent` was `false` and is now `true`"),
        ("idempotent: false", "readOnly: true", "`readOnly` was `false` and is now `true`"),
        ("readOnly: true", "readOnly: true, route: DELETE /lock", "is now `DELETE /lock`"),
    ] {
        let report = report(from, to);
        let is_listed = |line: &str| line.starts_with("permissions") && line.contains(words);
        assert!(report.lines().any(is_listed), "{to}:\n{report}");
        assert!(!report.contains("hunter"), "{report}");
    }
}

#[test]
fn a_change_in_who_pays_is_one_of_cost() {
    for payer in ["none", "finmagine_free_tier"] {
        let line = format!(
            "cost        recipe `r`, step `archive`: `external_call` was `byo_key` and is now `{payer}`"
        );
        assert!(report("byo_key", payer).contains(&line));
    }
}

#[test]
fn what_no_write_depends_on_is_compatible_and_so_is_a_new_optional_field() {
    for (from, to) in [
        ("unit: days", "unit: weeks"),
        ("/stats:", "/figures:"),
        ("default: a", "default: a, description: The team."),
        ("meta: {}", "meta: {}, note: { type: string }"),
        ("- { name: id,", "- { name: trace, in: header }\n        - { name: id,"),
    ] {
        let report = report(from, to);
        assert!(report.lines().all(|line| line.starts_with("compatible")), "{to}:\n{report}");
    }
}

#[test]
fn an_optional_body_breaks_callers_only_where_an_old_field_needs_more() {
    let sandbox = Sandbox::new();
    let compared = |old: &str, new: &str| {
        for (side, schema) in [("old", old), ("new", new)] {
            let body =
                format!("{{ content: {{ application/json: {{ schema: {{ {schema} }} }} }} }}");
            let paths = format!("  /a: {{ post: {{ operationId: a, requestBody: {body} }} }}");
            sandbox.api(side, &paths, &recipe("", &[step("a", "")]));
        }
        sandbox.run("diff old new --deny cost,permissions")
    };
    let (one, two) =
        ("required: [a], properties: { a: {} }", "required: [a], properties: { a: {}, b: {} }");
    compared(one, two).exits(0);
    compared(two, &two.replace("b: {}", "b: {}, c: {}")).exits(0);
    for old in [one, two] {
        let report = compared(old, &two.replace("[a]", "[a, b]")).exits(1).stdout;
        assert!(report.contains("`a` now needs `b` beside it"), "{report}");
    }
}

#[test]
fn a_tool_that_nothing_describes_may_write() {
    let sandbox = Sandbox::new();
    for (side, keys) in
        [("old", "fixed_params: { all: false }"), ("new", "fixed_params: { all: true }")]
    {
        sandbox.file(&format!("{side}/a.recipes.yaml"), recipe("", &[step("wipe", keys)]));
    }
    sandbox.run("diff old new --deny permissions").exits(1).says("1 of 1");
    sandbox.edit("new/a.recipes.yaml", "all: true", "all: false");
    sandbox.file("new/a.overrides.yaml", "tools: { wipe: { readOnly: true } }");
    sandbox.run("diff old new --accept breaking --deny permissions").exits(1);
}
