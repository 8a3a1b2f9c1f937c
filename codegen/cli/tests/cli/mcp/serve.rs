//! What `agentbind serve` offers, and what a call of it gives.

mod closed;
mod effects;
mod steps;

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::http::{Reply, Server};
use crate::run::shop::{recipes, step};
use crate::sandbox::{Finished, Sandbox};

const TOOLS: &str = r##"
tools:
  - name: search
    annotations: { readOnlyHint: true, openWorldHint: false }
    inputSchema:
      $schema: "http://json-schema.org/draft-07/schema#"
      type: object
      required: [shelf]
      properties: { shelf: { $ref: "#/definitions/Shelf" } }
      definitions: { Shelf: { type: string, enum: [top, low] } }
    outputSchema:
      type: object
      required: [rows]
      additionalProperties: false
      properties:
        rows: { type: array, items: { $ref: "#/$defs/Row" } }
      $defs:
        Row:
          type: object
          required: [sku]
          properties:
            sku: { type: string, pattern: "^[A-Z]$", description: The article. }
            state: { enum: [new, used] }
            parts: { type: array, items: { $ref: "#/$defs/Row" } }
  - name: purchase
    annotations: { destructiveHint: false, openWorldHint: false }
    inputSchema:
      type: object
      required: [sku, card]
      properties: { sku: { type: string }, card: { type: string } }
"##;

fn shop(purchase: Value, fields: Value) -> Sandbox {
    let mut buy = json!({ "input_map": { "sku": "find.rows[0].sku" } });
    buy.as_object_mut().unwrap().extend(purchase.as_object().unwrap().clone());
    let steps = [step("find", "search", json!({})), step("buy", "purchase", buy)];
    let sandbox = Sandbox::new();
    sandbox.file("shop.tools.yaml", TOOLS).file("shop.recipes.json", recipes(&steps, fields));
    sandbox.file("shop.overrides.yaml", "version: 1\ntools: { purchase: { secret: [card] } }");
    sandbox
}

/// Sends the requests, and gives their answers. Standard output must hold nothing else.
fn ask(sandbox: &Sandbox, flags: &str, requests: &[Value]) -> (Vec<Value>, Finished) {
    let mut command = sandbox.command(&format!("serve . {flags}"));
    command
        .env("CARD", "4000-invented")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let meta = json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    for (id, request) in requests.iter().enumerate() {
        let method = if request.get("name").is_some() { "tools/call" } else { "tools/list" };
        let mut message =
            json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": request });
        message["params"]["_meta"] = meta.clone();
        let _ = writeln!(child.stdin.as_mut().unwrap(), "{message}");
    }
    let finished = Finished::from(child.wait_with_output().unwrap());
    let mut answers: Vec<Value> =
        finished.stdout.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    answers.sort_by_key(|answer| answer["id"].as_u64());
    assert!(!format!("{finished:?}").contains("4000-invented"));
    (answers, finished)
}

fn order(arguments: Value) -> Value {
    json!({ "name": "order", "arguments": arguments })
}

#[test]
fn a_recipe_is_a_tool_with_plain_schemas_and_without_its_secret() {
    let sandbox =
        shop(json!({}), json!({ "guardrail": "Ask before buying.", "quota": "One purchase." }));
    let (answers, finished) = ask(&sandbox, "--secret-env card=CARD", &[json!({})]);
    finished.exits(0).says("will fail at step `find`");
    insta::assert_snapshot!(format!("{:#}", answers[0]["result"]["tools"]));
}

#[test]
fn a_recipe_is_withheld_without_consent_or_without_its_secret() {
    let sandbox = shop(json!({ "external_call": "byo_key" }), json!({ "llm_required": true }));
    for (flags, words) in [
        ("--secret-env card=CARD", "pass `--allow byo_key`"),
        ("--allow byo_key", "pass `--secret-env buy.card=VAR`"),
    ] {
        let (answers, finished) = ask(&sandbox, flags, &[json!({}), order(json!({}))]);
        finished.exits(0).says(words);
        assert_eq!(answers[0]["result"]["tools"], json!([]));
        assert_eq!(answers[1]["error"]["code"], -32602);
    }
    let (answers, _) = ask(&sandbox, "--allow byo_key --secret-env buy.card=CARD", &[json!({})]);
    assert!(answers[0]["result"]["tools"][0]["description"].as_str().unwrap().contains("Cost: "));
    ask(&sandbox, "--secret-env crad=CARD", &[]).1.exits(2).says("parameter `crad`");
}

#[test]
fn a_result_is_structured_and_a_failure_says_what_was_done() {
    let server = Server::mcp(|request| {
        let arguments = &request.body["params"]["arguments"];
        match (arguments["shelf"].as_str(), arguments["sku"].as_str()) {
            (Some(shelf), _) => request
                .mcp_structured(json!({ "rows": [{ "sku": shelf, "state": null }], "new": 1 })),
            (_, Some("top")) => request.mcp_structured(json!({ "charged": arguments["card"] })),
            _ => Reply::text(500, format!("no funds on {}", arguments["card"])),
        }
    });
    let sandbox = shop(json!({}), json!({ "failure_fallback": "Order by phone." }));
    let requests = [
        json!({}),
        order(json!({ "find": { "shelf": "top" } })),
        order(json!({ "find": { "shelf": "low" } })),
        order(json!({ "find": { "shelf": "middle" } })),
        order(json!({ "find": { "shelf": "top" }, "buy": { "card": "mine" } })),
    ];
    let (answers, _) =
        ask(&sandbox, &format!("--secret-env card=CARD --mcp-url {}", server.url), &requests);
    let result = &answers[1]["result"];
    assert_eq!(result["structuredContent"]["buy"]["charged"], "[secret buy.card]");
    assert_eq!(result["content"][0]["text"], result["structuredContent"].to_string());
    let schema = agentbind::exact::__support::Validator::new(
        &answers[0]["result"]["tools"][0]["outputSchema"],
    );
    assert!(
        schema.errors(&result["structuredContent"]).is_empty(),
        "the schema promises what is checked"
    );
    assert!(server.tool_calls().iter().any(|call| call["arguments"]["card"] == "4000-invented"));

    let failure = |answer: &Value| {
        assert_eq!(
            (&answer["result"]["isError"], answer["result"].get("structuredContent")),
            (&json!(true), None)
        );
        let blocks = answer["result"]["content"].as_array().unwrap().iter();
        blocks.map(|it| format!("{}\n", it["text"].as_str().unwrap())).collect::<String>()
    };
    let failures = answers[2..].iter().map(failure).collect::<Vec<_>>().join("\n");
    insta::assert_snapshot!(failures.replace(&server.url, "http://server"));
}

#[test]
fn a_secret_input_leaves_the_schema_and_the_output() {
    let input = json!({ "type": "object", "required": ["pin"], "properties": { "pin": { "type": "string" } } });
    let steps =
        [step("send", "echo", json!({ "input_map": { "code": "$input.pin" }, "depends_on": [] }))];
    let sandbox = Sandbox::new();
    sandbox.file(
        "a.recipes.json",
        recipes(
            &steps,
            json!({ "x-input": input, "x-output": { "pin": "$input.pin", "sent": "send" } }),
        ),
    );
    let server =
        Server::mcp(|request| request.mcp_structured(request.body["params"]["arguments"].clone()));
    let flags = format!("--secret-env pin=CARD --mcp-url {}", server.url);
    let (answers, _) = ask(&sandbox, &flags, &[json!({}), order(json!({}))]);
    assert!(!answers[0]["result"]["tools"][0]["inputSchema"].to_string().contains("pin"));
    assert_eq!(answers[1]["result"]["structuredContent"]["sent"]["code"], "[secret $input.pin]");
}

#[test]
fn an_operators_secret_is_hidden_also_in_a_recipe_that_does_not_take_it() {
    let server = Server::mcp(|request| {
        request.mcp_structured(json!({ "rows": [{ "sku": "4000-invented" }] }))
    });
    let sandbox = shop(json!({}), json!({}));
    sandbox.file(
        "look.recipes.json",
        recipes(&[step("find", "search", json!({}))], json!({ "id": "look" })),
    );
    let look = json!({ "name": "look", "arguments": { "find": { "shelf": "top" } } });
    let (answers, _) =
        ask(&sandbox, &format!("--secret-env card=CARD --mcp-url {}", server.url), &[look]);
    let sku = &answers[0]["result"]["structuredContent"]["find"]["rows"][0]["sku"];
    assert!(sku.as_str().unwrap().starts_with("[secret "), "{sku}");
}
