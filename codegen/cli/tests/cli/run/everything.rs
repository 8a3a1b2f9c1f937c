//! Whole replies from MCP's own reference server, on standard input and output and over HTTP.

use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::shop::{recipes, step};
use crate::downstream::checkout;
use crate::sandbox::{Finished, Sandbox};
use crate::shell_server::eventually;

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

fn program() -> PathBuf {
    let program = checkout().join("target/npm/node_modules/.bin/mcp-server-everything");
    assert!(program.exists(), "this test needs {}, which .ci/run installs", program.display());
    program
}

/// Runs some tools twice, checks their blocks, and gives the replies.
fn replies(flag: &str, server: &str) -> Value {
    let steps = [
        step("image", "get-tiny-image", json!({})),
        step("links", "get-resource-links", json!({ "fixed_params": { "count": 1 } })),
        step("resource", "get-resource-reference", json!({})),
        step("variables", "get-env", json!({})),
    ];
    let sandbox = Sandbox::new();
    sandbox.file("a.recipes.json", recipes(&steps, json!({})));
    let run = || {
        let mut command = sandbox.command("run a.recipes.json order --full --state s");
        Finished::from(command.args([flag, server]).output().unwrap()).exits(0)
    };
    let first = run();
    sandbox.unfinish("s");
    let resumed = run().says("Restored variables");
    assert_eq!(first.stdout, resumed.stdout);
    let replies: Value = serde_json::from_str(&first.stdout).unwrap();
    for (id, kind, field) in [
        ("image", "image", "data"),
        ("links", "resource_link", "uri"),
        ("resource", "resource", "resource"),
    ] {
        let mut blocks = replies[id]["content"].as_array().unwrap().iter();
        assert!(blocks.any(|it| it["type"] == kind && it.get(field).is_some()), "{}", replies[id]);
    }
    replies
}

#[test]
#[ignore = "needs the reference server"]
fn every_block_is_kept_on_standard_input_and_output() {
    let replies = replies("--mcp-command", &format!("SHOP_KEY=invented {:?}", program()));
    assert_eq!(replies["variables"]["value"]["SHOP_KEY"], "[secret SHOP_KEY]");
}

#[test]
#[ignore = "needs the reference server"]
fn every_block_and_the_status_are_kept_over_http() {
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut command = Command::new(program());
    command.arg("streamableHttp").env("PORT", address.port().to_string());
    let _server = Running(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    eventually("the server listened", || TcpStream::connect(address).is_ok());

    let image = &replies("--mcp-url", &format!("http://{address}/mcp"))["image"];
    assert_eq!(image["status"], 200);
    assert_eq!(image["headers"]["mcp-session-id"], "[secret mcp-session-id]");
}
