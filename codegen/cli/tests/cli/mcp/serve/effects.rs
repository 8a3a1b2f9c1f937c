//! What becomes of a served recipe's inputs and writes, and who is told.

use std::io::Write;
use std::process::Stdio;
use std::sync::mpsc;

use serde_json::{Value, json};

use super::{ask, order, shop};
use crate::http::{Reply, Server};
use crate::run::shop::{recipes, step};
use crate::sandbox::{Finished, Sandbox};

/// It notes when each call starts and ends, and works on several at once.
const OVERLAPPING: &str = r#"
answer() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
while read -r line; do
  id=${line#*'"id":'}; id=${id%%[,\}]*}
  case $line in
    *'"initialize"'*) answer '{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"sh","version":"1"}}' ;;
    *'"tools/list"'*) answer '{"tools":[{"name":"add","inputSchema":{"type":"object"}}]}' ;;
    *'"tools/call"'*) { printf '(' >> log; sleep 0.1; printf ')' >> log; answer '{"content":[]}'; } & ;;
  esac
done
"#;

#[test]
fn a_child_gets_one_call_at_a_time_of_a_tool_without_a_hint() {
    let sandbox = Sandbox::new();
    let servers = json!({ "a": { "command": "sh", "args": ["server.sh"] } });
    sandbox.file("server.sh", OVERLAPPING).file("mcp.json", servers.to_string());
    sandbox.file("a.tools.yaml", "tools: [{ name: add, inputSchema: { type: object } }]");
    sandbox.file("a.recipes.json", recipes(&[step("it", "add", json!({}))], json!({})));
    ask(&sandbox, "--servers mcp.json", &vec![order(json!({})); 3]).1.exits(0);
    assert_eq!(sandbox.read("log"), "()()()");
}

#[test]
fn the_details_of_a_failed_write_reach_the_host_without_its_secret() {
    let server = Server::mcp(|request| match request.body["params"]["arguments"].get("card") {
        None => request.mcp_structured(json!({ "rows": [{ "sku": "A" }] })),
        Some(card) => request.mcp_result(json!({
            "content": [{ "type": "text", "text": "see the details" }],
            "structuredContent": { "expired": card },
            "isError": true,
        })),
    });
    let flags = format!("--secret-env card=CARD --mcp-url {}", server.url);
    let call = order(json!({ "find": { "shelf": "top" } }));
    let (answers, _) = ask(&shop(json!({}), json!({})), &flags, &[call]);
    let blocks = &answers[0]["result"]["content"];
    assert!(blocks[0]["text"].as_str().unwrap().contains("may have taken effect"), "{blocks}");
    assert_eq!(blocks[1]["text"], r#"Details from the server: {"expired":"[secret buy.card]"}"#);
}

#[test]
fn an_input_whose_name_hosts_refuse_is_offered_under_another() {
    let number = json!({ "type": "integer" });
    let input = json!({ "type": "object", "required": ["$top"], "properties": { "$top": number, "né": number, "nö": number } });
    let map = json!({ "input_map": { "a": "$input[\"$top\"]", "b": "$input[\"nö\"]?" }, "depends_on": [] });
    let sandbox = Sandbox::new();
    sandbox
        .file("a.recipes.json", recipes(&[step("it", "echo", map)], json!({ "x-input": input })));
    let server =
        Server::mcp(|request| request.mcp_structured(request.body["params"]["arguments"].clone()));
    let calls = [json!({ "_top": 1, "n__2": 2 }), json!({ "_top": 1, "$top": 2 })].map(order);
    let requests = [&[json!({})], &calls[..]].concat();
    let (answers, finished) = ask(&sandbox, &format!("--mcp-url {}", server.url), &requests);
    finished.exits(0);
    let schema = &answers[0]["result"]["tools"][0]["inputSchema"];
    assert_eq!(schema["required"], json!(["_top"]));
    assert!(schema["properties"]["_top"].is_object() && schema["properties"].get("$top").is_none());
    assert_eq!(answers[1]["result"]["structuredContent"]["it"], json!({ "a": 1, "b": 2 }));
    assert_eq!(answers[2]["result"]["isError"], true);
}

#[test]
fn a_run_that_is_cancelled_or_cut_short_logs_its_writes() {
    for ending in ["cancel", "close", "signal"] {
        let (arrive, arrived) = mpsc::channel();
        let server = Server::mcp(move |request| match request.body["params"]["name"].as_str() {
            Some("pay") => request.mcp_structured(json!({})),
            _ => arrive.send(()).map(|()| Reply::Stall).unwrap(),
        });
        let sandbox = Sandbox::new();
        let steps = ["pay", "ship", "mail"].map(|id| step(id, id, json!({})));
        sandbox.file("a.recipes.json", recipes(&steps, json!({})));
        let mut command = sandbox.command(&format!("serve . --mcp-url {}", server.url));
        let command = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        let mut send = |mut message: Value| {
            message["jsonrpc"] = "2.0".into();
            writeln!(input, "{message}").unwrap();
        };
        let client = json!({ "name": "test", "version": "1" });
        let hello =
            json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client });
        send(json!({ "id": 0, "method": "initialize", "params": hello }));
        send(json!({ "method": "notifications/initialized" }));
        send(json!({ "id": 1, "method": "tools/call", "params": order(json!({})) }));
        arrived.recv().unwrap();
        if ending == "cancel" {
            send(json!({ "method": "notifications/cancelled", "params": { "requestId": 1 } }));
        } else if ending == "signal" {
            let kill = format!("kill {}", child.id());
            std::process::Command::new("sh").args(["-c", &kill]).status().unwrap();
        }
        let _open = (ending == "signal").then_some(input);
        Finished::from(child.wait_with_output().unwrap())
            .exits(0)
            .says("`order` was cancelled: step `pay` wrote; step `ship` may have taken effect\n");
    }
}
