//! What the steps of Arazzo workflows send.

use serde_json::{Value, json};

use crate::downstream::checkout;
use crate::http::{Reply, Server};
use crate::sandbox::Sandbox;

/// Runs `main`, which is among these workflows, beside those of the store.
fn run(workflows: &str, input: Value) -> (Sandbox, Server, Value) {
    let (sandbox, mut logins) = (Sandbox::new(), 0);
    sandbox.copy_tree(&checkout().join("tests/support/arazzo"), "m");
    sandbox.edit("m/store.arazzo.yaml", "components:\n", &format!("{workflows}\ncomponents:\n"));
    sandbox.file("input.json", input.to_string());
    let server = Server::start(move |request| match &*request.line {
        "POST /login" => {
            logins += 1;
            Reply::json(json!({ "ticket": format!("stub{logins}-of-the-day") }))
        }
        "POST /orders" => {
            Reply::text(201, r#"{ "number": 5 }"#).header("Content-Type", "application/json")
        }
        "GET /items?q=stale" if request.headers["authorization"].contains("stub1") => {
            Reply::text(401, "")
        }
        _ => Reply::json(json!({ "items": [{ "id": 7, "name": "a" }, { "id": 8, "name": "b" }] }))
            .header("X-Next", "2"),
    });
    let command = format!(
        "run m/store.arazzo.yaml main --input input.json --state state.json --base-url store={}",
        server.url
    );
    let output = serde_json::from_str(&sandbox.run(&command).exits(0).stdout).unwrap();
    (sandbox, server, output)
}

#[test]
fn no_value_breaks_out_of_a_template() {
    let workflows = r#"
  - workflowId: main
    inputs: { required: [text, n], properties: { text: { type: string }, n: { type: integer } } }
    steps:
      - stepId: json
        operationId: placeOrder
        requestBody:
          contentType: application/json; charset=utf-8
          payload: '{ "item": {$inputs.n}, "count": "{$inputs.n}", "notes": ["a \"{$inputs.text}", "{$inputs.n}"] }'
          replacements: [{ target: /notes/-, value: last }, { target: /to/city, value: $inputs.text }]
      - stepId: form
        operationId: logIn
        requestBody: { payload: 'user=a+{$inputs.text}&days=3' }
      - stepId: query
        operationId: findItems
        parameters: [{ name: all, in: querystring, value: 'q={$inputs.text}&tags=a&tags=b' }]"#;
    let (_, server, _) = run(workflows, json!({ "text": "\"&x=", "n": 2 }));
    let sent = server.requests();
    assert_eq!(
        sent[0].body,
        json!({ "item": 2, "count": 2, "notes": ["a \"\"&x=", "2", "last"], "to": { "city": "\"&x=" } })
    );
    assert_eq!(sent[0].headers["content-type"], "application/json; charset=utf-8");
    assert_eq!(sent[1].bytes, b"user=a+%22%26x%3D&days=3");
    assert_eq!(sent[2].line, "GET /items?q=%22%26x%3D&tags=a&tags=b");
}

#[test]
fn a_header_meets_a_number_and_selectors_pick() {
    let workflows = "
  - workflowId: main
    inputs: { required: [order], properties: { order: { type: object } } }
    parameters: [{ name: q, in: query, value: a }]
    steps:
      - stepId: 1st
        operationId: findItems
        outputs:
          next: $response.header.X-Next
          ids: { context: $response.body, selector: '$.items[*].id', type: jsonpath }
          b: { context: $response.body, selector: \"$.items[?@.name == 'b'].id\", type: jsonpath }
          asked: $request.query.q
      - stepId: page two
        operationId: findItems
        parameters: [{ name: page, in: query, value: $steps.1st.outputs.next }]
      - stepId: order
        operationId: placeOrder
        requestBody:
          payload: $inputs.order
          replacements: [{ target: /item, value: $steps.1st.outputs.b }, { target: /count, value: 3 }]
    outputs: { ids: $steps.1st.outputs.ids, asked: $steps.1st.outputs.asked, b: $steps.1st.outputs.b }";
    let (_, server, output) =
        run(workflows, json!({ "order": { "item": 0, "count": 1, "notes": ["x"] } }));
    assert_eq!(server.lines(), ["GET /items?q=a", "GET /items?q=a&page=2", "POST /orders"]);
    assert_eq!(server.requests()[2].body, json!({ "item": 8, "count": 3, "notes": ["x"] }));
    assert_eq!(output, json!({ "ids": [7, 8], "asked": "a", "b": [8] }));
}

const AUTHORIZED: &str =
    "{ name: Authorization, in: header, value: 'Bearer {$workflows.login.outputs.token}' }";

#[test]
fn a_workflow_that_two_depend_on_runs_once() {
    let inputs = "inputs: { required: [pin], properties: { pin: { type: string } } }";
    let workflow = |id: &str, first: &str, header: &str| {
        format!(
            "  - {{ workflowId: {id}, {inputs}, dependsOn: [{first}], steps: [{{ stepId: look, operationId: findItems, parameters: [{{ name: q, in: query, value: {id} }}, {header}] }}] }}\n"
        )
    };
    let workflows = [
        workflow("main", "left, right", ""),
        workflow("left", "login", ""),
        workflow("right", "login", AUTHORIZED),
    ];
    let (sandbox, server, _) = run(&workflows.concat(), json!({ "pin": "4711-0815" }));
    assert_eq!(
        server.lines(),
        ["POST /login", "GET /items?q=left", "GET /items?q=right", "GET /items?q=main"]
    );
    assert_eq!(server.requests()[2].headers["authorization"], "Bearer stub1-of-the-day");
    let saved = sandbox.read("state.json");
    assert!(!saved.contains("stub1") && !saved.contains("4711"), "{saved}");
}

#[test]
fn a_retry_that_runs_a_dependency_again_gets_its_new_output() {
    let workflows = format!(
        "
  - workflowId: main
    inputs: {{ required: [pin], properties: {{ pin: {{ type: string }} }} }}
    dependsOn: [login]
    steps:
      - stepId: look
        operationId: findItems
        parameters: [{{ name: q, in: query, value: stale }}, {AUTHORIZED}]
        onFailure:
          - {{ name: again, type: retry, workflowId: login, criteria: [{{ condition: $statusCode == 401 }}] }}"
    );
    let (_, server, _) = run(&workflows, json!({ "pin": "4711-0815" }));
    assert_eq!(
        server.lines(),
        ["POST /login", "GET /items?q=stale", "POST /login", "GET /items?q=stale"]
    );
    assert_eq!(server.requests()[3].headers["authorization"], "Bearer stub2-of-the-day");
}

#[test]
fn a_default_is_the_same_input_and_an_inner_status_is_an_output() {
    let workflows = "
  - workflowId: setUp
    inputs: { properties: { n: { type: integer, default: 1 } } }
    steps: [{ stepId: a, operationId: placeOrder, requestBody: { payload: { item: $inputs.n, count: 1 } } }]
  - workflowId: left
    dependsOn: [setUp]
    steps: [{ stepId: a, operationId: findItems, parameters: [{ name: q, in: query, value: a }] }]
  - workflowId: main
    dependsOn: [left, setUp]
    inputs: { properties: { n: { type: integer, default: 1 } } }
    steps: [{ stepId: a, workflowId: left, outputs: { status: $statusCode } }]
    outputs: { status: $steps.a.outputs.status }";
    let (_, server, output) = run(workflows, json!({}));
    assert_eq!(server.lines().iter().filter(|it| *it == "POST /orders").count(), 1);
    assert_eq!(output, json!({ "status": 200 }));
}

#[test]
fn a_text_takes_the_one_node_of_a_query_and_a_replacement_loses_no_value() {
    let workflows = r#"
  - workflowId: main
    inputs: { properties: { n: { type: integer } } }
    steps:
      - stepId: find
        operationId: findItems
        parameters: [{ name: q, in: query, value: a }]
        outputs: { name: { context: $response.body, type: jsonpath, selector: "$.items[?@.id==8].name" } }
      - stepId: order
        operationId: placeOrder
        requestBody:
          payload: { item: 1, count: 1, notes: [x, y] }
          replacements:
            - { target: "$.notes[*]", value: "of {$steps.find.outputs.name}" }
            - { target: /count, value: $inputs.n }"#;
    let (sandbox, server, _) = run(workflows, json!({ "n": 2 }));
    assert_eq!(server.requests()[1].body["notes"], json!(["of b", "of b"]));
    let without = sandbox
        .run(&format!("run m/store.arazzo.yaml main --base-url store={}", server.url))
        .exits(1)
        .stderr;
    assert!(without.contains("`$input.n` has no value"), "{without}");

    sandbox.edit("m/store.arazzo.yaml", "$.notes[*]", "$.notez[*]");
    let checked = sandbox.run("check m/store.arazzo.yaml").exits(1);
    assert!((checked.stdout + &checked.stderr).contains("this query finds nothing in the payload"));
}
