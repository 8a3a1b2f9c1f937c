//! What a person writes is what is sent, or nothing is.

use serde_json::json;

use crate::api::{recipe, step};
use crate::http::{Reply, Server};
use crate::sandbox::{Finished, Sandbox};

const PATHS: &str = "
  /builds:
    get:
      operationId: list
      parameters:
        - { name: tag, in: query, schema: { type: string } }
        - { name: count, in: query, schema: { type: number } }
        - { name: either, in: query, schema: { type: [string, number, boolean, 'null'] } }
        - { name: each, in: query, schema: { type: array, items: { type: string } } }
        - { name: commas, in: query, explode: false, schema: { type: array } }
        - { name: pipes, in: query, style: pipeDelimited, schema: { type: array } }
        - { name: header, in: header, schema: { type: array } }
        - { name: day, in: query, schema: { type: string, format: date } }
        - { name: since, in: query, schema: { type: string, format: date-time } }
        - { name: until, in: query, schema: { anyOf: [{ type: string, format: date }, { enum: [now] }] } }
        - { name: token, in: query, schema: { type: string, format: uuid } }
    post:
      operationId: add
      requestBody:
        content:
          application/json:
            schema:
              properties:
                tag: { type: string }
                meta: {}
                rows: { type: array, items: { properties: { id: { type: string, format: uuid } } } }
  /files:
    get:
      operationId: find
      responses: { 200: { content: { application/json: { schema: { required: [name], properties: { name: { type: string } } } } } } }
    post:
      operationId: upload
      requestBody:
        content:
          multipart/form-data:
            schema:
              properties:
                file: { type: string, format: binary }
                more: { type: array, items: { type: string, format: binary } }
    put: { operationId: raw, requestBody: { content: { application/pdf: {} } } }
    patch: { operationId: note, requestBody: { content: { text/plain: {} } } }
";

fn server() -> Server {
    Server::start(|_| Reply::json(json!({ "name": "report.pdf" })))
}

/// Runs a recipe, and gives each request with its body.
fn run(keys: &str, steps: &[String], input: &str) -> (Finished, Vec<String>) {
    let (sandbox, server) = (Sandbox::new(), server());
    sandbox.api("m", PATHS, &recipe(keys, steps)).file("report.pdf", "THE REPORT");
    let finished = sandbox.run_with(&server, input);
    let requests = server.requests().into_iter();
    let whole = requests.map(|it| format!("{} {}", it.line, String::from_utf8_lossy(&it.bytes)));
    (finished, whole.map(|it| it.trim().to_owned()).collect())
}

#[track_caller]
fn sent((finished, requests): (Finished, Vec<String>)) -> String {
    finished.exits(0);
    requests.join("\n")
}

#[track_caller]
fn refused((finished, requests): (Finished, Vec<String>), words: &str) -> String {
    assert_eq!(requests, [""; 0]);
    finished.exits(1).says(words).stderr
}

fn fixed(tool: &str, values: &str) -> (Finished, Vec<String>) {
    run("", &[step(tool, &format!("fixed_params: {{ {values} }}"))], "{}")
}

fn given(tool: &str, values: &str) -> (Finished, Vec<String>) {
    run("", &[step(tool, "")], &format!("{tool}: {{ {values} }}"))
}

/// Runs a step that reads the input `it`.
fn own(schema: &str, tool: &str, keys: &str, input: &str) -> (Finished, Vec<String>) {
    let required = if schema.contains("default") { "" } else { "it" };
    let inputs = format!(
        "x-input: {{ type: object, required: [{required}], properties: {{ it: {schema} }} }}"
    );
    run(&inputs, &[step(tool, keys)], input)
}

const UNQUOTED: [&str; 8] = ["01234", "1.10", "1234e5", "0x1F", "0o17", "1.0", ".5", "True"];

#[test]
fn an_unquoted_value_reaches_a_string_as_it_is_written() {
    for written in UNQUOTED {
        assert_eq!(
            sent(fixed("list", &format!("tag: {written}"))),
            format!("GET /builds?tag={written}")
        );
        refused(fixed("add", &format!("tag: {written}")), "recipe/refused-value");
        refused(given("list", &format!("tag: {written}")), "must be a string");
    }
    assert_eq!(sent(fixed("list", "tag: [01, 1.10, TRUE]")), "GET /builds?tag=01%2C1.10%2CTRUE");
    assert_eq!(sent(fixed("list", "count: &n 007, tag: *n")), "GET /builds?tag=007&count=7");
}

#[test]
fn so_does_a_number_in_json() {
    let (sandbox, server) = (Sandbox::new(), server());
    let keys = json!({ "transport": "rest", "fixed_params": { "tag": "N", "either": "N" } });
    let recipes = super::shop::recipes(&[super::shop::step("a", "list", keys)], json!({}));
    sandbox.api("m", PATHS, &recipe("", &[step("list", "")]));
    sandbox.file("m/b.recipes.json", recipes.replace("\"N\"", "1.10"));
    sandbox.run(&format!("run m/b.recipes.json order --base-url {}", server.url)).exits(0);
    assert_eq!(server.lines(), ["GET /builds?tag=1.10&either=1.1"]);
}

#[test]
fn one_that_may_or_may_not_be_a_string_must_say_which() {
    for written in UNQUOTED.into_iter().chain(["NULL"]) {
        let values = format!("either: {written}");
        refused(fixed("list", &values), &format!("make it a string: `\"{written}\"`"));
        refused(given("list", &values), "`list.either` would not be sent as it is written");
    }
    refused(fixed("add", "meta: { zips: [7, 01234] }"), "write `1234` if that is meant");
    refused(given("add", "meta: { zips: [7, 01234] }"), "line 1, column 26");
    assert_eq!(
        sent(fixed("add", "meta: [1.0, true, null, '01']")),
        r#"POST /builds {"meta":[1.0,true,null,"01"]}"#
    );
}

#[test]
fn an_input_that_becomes_text_is_not_respelled() {
    let (number, list) = ("{ type: number }", "{ type: array, items: { type: number } }");
    let words = "`it` would not be sent as it is written";
    for keys in ["input_map: { tag: $input.it }", "x-text: { tag: 'v{$input.it}' }"] {
        refused(own(number, "list", keys, r#"{ "it": 1.10 }"#), words);
        refused(own(number, "list", keys, "it: 01234"), words);
        refused(
            own("{ type: number, default: 1.10 }", "list", keys, "{}"),
            "recipe/respelled-value",
        );
        assert!(sent(own(number, "list", keys, "it: 1.1")).ends_with("1.1"));
    }
    refused(own(list, "list", "input_map: { tag: $input.it }", "it: [1, 02]"), words);
    let each = "x-for-each: $input.it, max_items: 9, input_map: { tag: $item }";
    refused(own(list, "list", each, "it: [1, 02]"), words);
    assert_eq!(
        sent(own(number, "list", "input_map: { count: $input.it }", "it: 1.10")),
        "GET /builds?count=1.1"
    );
}

#[test]
fn no_element_may_hold_the_delimiter_that_joins_it() {
    for values in ["commas: ['a,b']", "commas: [[a, b], c]", "header: [a, 'b,c']", "pipes: ['a|b']"]
    {
        let report = refused(fixed("list", values), "has an element that holds its delimiter");
        assert!(report.contains("recipe/unsendable-value"), "{report}");
        refused(given("list", values), "has an element that holds its delimiter");
    }
    refused(fixed("list", "tag: ['a,b']"), "recipe/unsendable-value");
    let list = "{ type: array, items: { type: string } }";
    refused(own(list, "list", "input_map: { tag: $input.it }", "it: ['a,b']"), "tag");
    let whole = sent(fixed("list", "each: ['a,b'], pipes: ['a,b', c], tag: 'a,b'"));
    assert_eq!(whole, "GET /builds?tag=a%2Cb&each=a%2Cb&pipes=a%2Cb%7Cc");
}

#[test]
fn nor_with_a_route() {
    let (sandbox, server) = (Sandbox::new(), server());
    sandbox.file("m/a.overrides.yaml", "tools: { drop: { route: 'DELETE /tags/{ids}' } }");
    for values in ["ids: [a], names: ['red,blue']", "ids: ['a,b']"] {
        sandbox.file("m/a.recipes.yaml", recipe("", &[step("drop", "")]));
        sandbox
            .run_with(&server, &format!("drop: {{ {values} }}"))
            .exits(1)
            .says("its delimiter `,`");
        sandbox.file(
            "m/a.recipes.yaml",
            recipe("", &[step("drop", &format!("fixed_params: {{ {values} }}"))]),
        );
        sandbox.run("check m").exits(1).says("its delimiter `,`");
    }
    assert_eq!(server.lines(), [""; 0]);
}

#[test]
fn the_name_of_a_file_is_not_its_content() {
    let words = "a string could be its name or its content";
    for (tool, values) in [
        ("upload", "file: report.pdf"),
        ("upload", "more: [Makefile]"),
        ("raw", "body: report.pdf"),
    ] {
        refused(given(tool, values), words);
        refused(fixed(tool, values), words);
    }
    refused(own("{}", "upload", "input_map: { file: $input.it }", "it: report.pdf"), words);
    let passing = |to: &str| {
        let keys = format!("depends_on: [find], input_map: {{ {to}: find.name }}");
        run("", &[step("find", ""), step("upload", &keys)], "{}")
    };
    refused(passing("file"), "recipe/type-mismatch");

    assert!(sent(passing("file.text")).contains("\r\n\r\nreport.pdf\r\n"));
    assert!(sent(given("upload", "file: { path: report.pdf }")).contains("THE REPORT"));
    assert_eq!(sent(fixed("raw", "body: { text: words }")), "PUT /files words");
    assert_eq!(sent(given("note", "body: words")), "PATCH /files words");
}

#[test]
fn a_date_or_a_uuid_that_is_none_gets_its_spelling() {
    let id = "123e4567-e89b-42d3-a456-426614174000";
    let (bare, rows) = (id.replace('-', ""), |id: &str| format!("rows: [{{ id: '{id}' }}]"));
    for (tool, values, words) in [
        ("list", "day: 2026-1-5", "did you mean `2026-01-05`?"),
        ("list", "day: 2026-01-05T09:00:00Z", "did you mean `2026-01-05`?"),
        ("list", "day: 05/01/2026", "must be a date, like `2026-01-31`"),
        ("list", "day: 2026-02-30", "must be a date, like `2026-01-31`"),
        ("list", "until: today", "must be a date, like `2026-01-31`"),
        ("list", "since: 2026-01-05", "did you mean `2026-01-05T00:00:00Z`?"),
        ("list", "since: '2026-01-05 9:30+0100'", "did you mean `2026-01-05T09:30:00+01:00`?"),
        ("add", &rows(&bare), &format!("did you mean `{id}`?")),
    ] {
        refused(fixed(tool, values), words);
        refused(given(tool, values), words);
    }
    refused(fixed("list", "day: 20260105"), "did you mean `2026-01-05`?");
    let words = "did you mean `2026-01-05`?";
    let (to_tag, to_day) = ("input_map: { tag: $input.it }", "input_map: { day: $input.it }");
    refused(own("{ type: string, format: date }", "list", to_tag, "it: 2026-1-5"), words);
    refused(own("{ type: string }", "list", to_day, "it: 2026-1-5"), words);
    refused(own("{ type: string, default: 2026-1-5 }", "list", to_day, "{}"), words);

    let report =
        refused(given("list", "token: 0123456789abcdef0123456789abcdef"), "must be a uuid");
    assert!(!report.contains("89ab"), "{report}");
    assert_eq!(
        sent(given("list", "day: 2024-02-29, until: now")),
        "GET /builds?day=2024-02-29&until=now"
    );
    assert!(sent(fixed("add", &rows(id))).contains(id));
}

#[test]
fn a_near_miss_of_one_of_our_keys_stops_the_run() {
    let of_step = |key: &str| run("", &[step("list", &format!("{key}: find.name"))], "{}");
    for (keys, meant) in [
        ("when x_when x-wen X-When xWhen x-whne", "x-when"),
        ("for_each forEach x-foreach x-for_each", "x-for-each"),
        ("pages x-page", "x-pages"),
        ("until x-untill", "x-until"),
        ("tolerate x-tolerates", "x-tolerate"),
        ("text x-texts", "x-text"),
    ] {
        for key in keys.split(' ') {
            let report = refused(of_step(key), &format!("did you mean `{meant}`?"));
            assert!(report.contains("error[schema/mistyped-key]"), "{report}");
        }
    }
    refused(of_step("x-output"), "`x-output` is a key of a recipe");
    refused(run("x-when: list", &[step("list", "")], "{}"), "`x-when` is a key of a step");
    refused(run("inputs: {}", &[step("list", "")], "{}"), "did you mean `x-input`?");
    let both = "x-tolerate: [404], tolerate: [410]";
    refused(run("", &[step("list", both)], "{}"), "merge it into this step's `x-tolerate`");
    for key in ["x-owner", "x-note", "x-tags", "inputMap"] {
        assert_eq!(sent(of_step(key)), "GET /builds");
    }
}
