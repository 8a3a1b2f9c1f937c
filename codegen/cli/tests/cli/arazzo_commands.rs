//! Each command on the Arazzo document of the manual.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::downstream::checkout;
use crate::http::{Reply, Server};
use crate::manual::block;
use crate::sandbox::Sandbox;

const FLOWS: &str = "m/bistro.arazzo.yaml";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    for folder in ["m", "old"] {
        sandbox.copy_tree(&checkout().join("generated/manifests/bistro"), folder);
    }
    sandbox.file("input.json", r#"{ "name": "Ada", "guests": 2 }"#);
    sandbox
}

/// It answers the first booking with `status`, and takes the second.
fn bistro(status: u16) -> Server {
    let mut status = Some(status);
    Server::start(move |request| match &*request.line {
        "GET /tables?guests=2" => {
            Reply::json(json!({ "free": 1, "tables": [{ "id": 7, "seats": 2 }] }))
        }
        "POST /bookings" => Reply::text(status.take().unwrap_or(201), r#"{ "code": "B-1" }"#)
            .header("Content-Type", "application/json"),
        _ => Reply::json(json!({ "free": 0, "tables": [] })),
    })
}

fn printed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn the_manual_shows_the_example_and_its_error() {
    let sandbox = sandbox();
    assert_eq!(block("arazzo.md", "yaml"), sandbox.read(FLOWS));
    sandbox.file("bistro.arazzo.yaml", sandbox.read(FLOWS).replace("#/code", "#/cod"));
    sandbox.file("bistro-api.yaml", sandbox.read("m/bistro-api.yaml"));
    sandbox.run("check bistro.arazzo.yaml").exits(1).says(block("arazzo.md", "text").trim());
}

#[test]
fn run_reads_the_inputs_and_prints_the_outputs() {
    let (sandbox, server) = (sandbox(), bistro(503));
    let run = format!("run {FLOWS} bookTable --input input.json --base-url bistro={}", server.url);
    assert_eq!(printed(&sandbox.run(&run).exits(0).stdout), json!({ "code": "B-1" }));
    assert_eq!(server.lines(), ["GET /tables?guests=2", "POST /bookings", "POST /bookings"]);
    assert_eq!(server.requests()[2].body, json!({ "table": 7, "name": "Ada" }));

    sandbox.edit("input.json", "2", "9");
    assert_eq!(printed(&sandbox.run(&run).exits(0).stdout), json!({ "code": null }));
    sandbox.edit("input.json", "name", "book");
    sandbox.run(&run).exits(1).says("workflow `bookTable` has no input `book`");
    assert_eq!(server.lines().len(), 4);
}

#[test]
fn a_run_that_fails_prints_no_step() {
    let (sandbox, server) = (sandbox(), bistro(400));
    let run = format!("run {FLOWS} bookTable --input input.json --base-url {}", server.url);
    assert_eq!(sandbox.run(&run).exits(1).says("400").stdout, "");
}

#[test]
fn a_dry_run_and_a_graph_show_the_branches() {
    let sandbox = sandbox();
    let plan = sandbox.run(&format!("run {FLOWS} bookTable --dry-run")).exits(0).stdout;
    insta::assert_snapshot!(plan + "\n" + &sandbox.run("graph m").exits(0).stdout);
    assert!(sandbox.run("graph m --format svg").exits(0).stdout.contains("busy"));
}

#[test]
fn the_most_calls_count_retries_and_the_longest_route() {
    for (old, new, calls) in [
        ("", "", "at most 4"),
        ("retryLimit: 2", "retryLimit: 2\n            stepId: find", "at most 6"),
        ("criteria: [{ condition: $response.body#/free == 0 }]", "", "at most 1"),
        ("type: end", "type: goto\n            stepId: find", "no bound"),
    ] {
        let sandbox = sandbox();
        let plan =
            sandbox.edit(FLOWS, old, new).run(&format!("run {FLOWS} bookTable --dry-run")).exits(0);
        assert!(plan.stdout.contains(&format!("Calls: {calls}, none")), "{new}\n{}", plan.stdout);
    }
}

#[test]
fn a_recipe_runs_a_workflow_as_a_step() {
    let (sandbox, server) = (sandbox(), bistro(201));
    let step = json!({
        "id": "table", "description": "", "tool": "recipe:bookTable", "transport": "rest",
        "external_call": "none", "depends_on": [], "input_map": {},
        "fixed_params": { "name": "Ada", "guests": 2 },
    });
    let recipe = json!({
        "id": "dine", "title": "Dine", "description": "", "market": null, "required_tier": "free",
        "async": false, "llm_required": false, "status": "complete", "output_contract": "",
        "steps": [step], "x-output": { "booked": "table.code" },
    });
    let file =
        json!({ "version": "1", "generated_at": "2026-01-01T00:00:00Z", "recipes": [recipe] });
    sandbox.file("m/dine.recipes.json", file.to_string());
    let run = format!("run m/dine.recipes.json dine --base-url {}", server.url);
    assert_eq!(printed(&sandbox.run(&run).exits(0).stdout), json!({ "booked": "B-1" }));
    sandbox.edit("m/dine.recipes.json", "table.code", "table.cod");
    sandbox.run("check m").exits(1).says("did you mean `code`?");
}

#[test]
fn serve_offers_a_workflow_with_its_inputs_and_outputs() {
    let (sandbox, server) = (sandbox(), bistro(201));
    let mut command = sandbox.command(&format!("serve {FLOWS} --base-url {}", server.url));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, mut output) =
        (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
    let mut ask = |id: u8, method: &str, params: Value| {
        writeln!(
            input,
            "{}",
            json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params })
        )
        .unwrap();
        let reply = output.by_ref().map(|it| printed(&it.unwrap())).find(|it| it["id"] == id);
        writeln!(input, r#"{{"jsonrpc":"2.0","method":"notifications/initialized"}}"#).unwrap();
        reply.unwrap()["result"].take()
    };
    let client = json!({ "name": "test", "version": "1" });
    ask(
        1,
        "initialize",
        json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }),
    );
    let tool = &ask(2, "tools/list", json!({}))["tools"][0];
    let fields = |schema: &str| {
        Vec::from_iter(tool[schema]["properties"].as_object().unwrap().keys().cloned())
    };
    assert_eq!(
        [fields("inputSchema").join(" "), fields("outputSchema").join(" ")],
        ["name guests", "code"]
    );
    let result = ask(
        3,
        "tools/call",
        json!({ "name": "bookTable", "arguments": { "name": "Ada", "guests": 2 } }),
    );
    assert_eq!(result["structuredContent"], json!({ "code": "B-1" }));
    drop(input);
    child.wait().unwrap();
}

#[test]
fn diff_gives_each_change_of_criteria_actions_and_retries_a_class() {
    let mut shown = String::new();
    for (old, new) in [
        ("summary: Books", "summary: Takes"),
        ("== 201", "== 200"),
        ("retryLimit: 2", "retryLimit: 5"),
        ("retryLimit: 2", "retryLimit: 1"),
        ("== 503", "== 500"),
        ("free == 0", "free < 2"),
        ("name: busy", "name: later"),
        ("$inputs.name }", "Bob }"),
        ("      code: $steps", "      id: $steps"),
    ] {
        let sandbox = sandbox();
        shown += &format!("--- {new}\n{}", sandbox.edit(FLOWS, old, new).run("diff old m").stdout);
    }
    insta::assert_snapshot!(shown);
}
