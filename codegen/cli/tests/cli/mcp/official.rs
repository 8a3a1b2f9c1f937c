//! MCP's official clients call a served recipe, and recipes call servers on the official SDKs.

use agentbind::__private::list_tools;
use agentbind::transport::Mcp;
use serde_json::{Value, json};

use super::{finish, listening, script, with_programs};
use crate::downstream::checkout;
use crate::manual::block;
use crate::programs::{Running, free_port, mcp_program};
use crate::run::shop::{recipes, step};
use crate::sandbox::Sandbox;

#[test]
#[ignore = "needs the official SDKs and the reference servers"]
fn both_clients_list_and_call_in_both_revisions_on_both_transports() {
    let sandbox = Sandbox::new();
    let memory = json!({ "command": "mcp-server-memory", "env": { "MEMORY_FILE_PATH": "${workspaceFolder}/graph" } });
    sandbox.file("mcp.json", json!({ "mcpServers": { "memory": memory } }).to_string());
    sandbox.file("manifests/memory.recipes.yaml", block("getting-started.md", "yaml"));
    finish(&mut with_programs(&sandbox, "catalog pull --servers mcp.json --out manifests"))
        .exits(0);
    let serve = "serve manifests --servers mcp.json";
    let (_server, url) =
        listening(&mut with_programs(&sandbox, &format!("{serve} --no-token --http")));
    let child = [env!("CARGO_BIN_EXE_agentbind")].into_iter().chain(serve.split(' ')).collect();

    for (program, client) in [("node", "client.cjs"), ("python", "client.py")] {
        for mode in ["legacy", "2026-07-28"] {
            for server in [&vec![url.as_str()], &child] {
                let name = format!("{program} {mode} {}", server.len());
                let entity =
                    json!({ "name": name, "entityType": "drink", "observations": ["hot"] });
                let arguments = json!({ "store": { "entities": [entity] } }).to_string();
                let mut command = mcp_program(program);
                command.arg(script(client)).args([mode, "remember", &arguments]).args(server);
                let seen = finish(command.current_dir(sandbox.path(""))).exits(0).stdout;
                let seen: Value = serde_json::from_str(&seen).unwrap();
                assert_eq!(seen["tools"], json!(["remember"]), "{name}");
                assert_eq!(
                    seen["result"]["structuredContent"]["recall"]["entities"][0], entity,
                    "{seen}"
                );
                assert!(seen["progress"].as_array().unwrap().len() >= 2, "{seen}");
                assert_eq!(seen["refused"]["isError"], true, "{name}");
            }
        }
    }
}

#[tokio::test]
#[ignore = "needs the reference servers"]
async fn a_session_with_the_reference_server_is_replaced_after_a_restart() {
    let (sandbox, port) = (Sandbox::new(), free_port());
    let start = || {
        let mut command = mcp_program("node");
        command.arg(checkout().join("target/npm/node_modules/.bin/mcp-server-everything"));
        command.arg("streamableHttp").env("PORT", port.to_string()).current_dir(sandbox.path(""));
        Running::start(&mut command, port)
    };
    let server = Mcp::http(format!("http://127.0.0.1:{port}/mcp")).unwrap();
    let first = start();
    let tools = list_tools(&server).await.unwrap();
    drop(first);
    let _second = start();
    assert_eq!(list_tools(&server).await.unwrap().len(), tools.len());
}

#[test]
#[ignore = "needs the official SDKs"]
fn a_list_from_the_python_sdk_is_an_array_of_any_length() {
    let sandbox = Sandbox::new();
    let server = json!({ "command": "python", "args": [script("list_server.py")] });
    sandbox.file("mcp.json", json!({ "rows": server }).to_string());
    sandbox.file("rows.tools.yaml", "tools: [{ name: rows, inputSchema: { type: object }, outputSchema: { type: array, items: { type: object } } }]");
    for count in 0..3 {
        let steps = [step("it", "rows", json!({ "fixed_params": { "count": count } }))];
        sandbox.file("a.recipes.json", recipes(&steps, json!({})));
        let mut run = with_programs(&sandbox, "run a.recipes.json order --servers mcp.json");
        let output: Value = finish(&mut run).exits(0).stdout.parse().unwrap();
        assert_eq!(output["it"], (0..count).map(|id| json!({ "id": id })).collect::<Value>());
    }
}
