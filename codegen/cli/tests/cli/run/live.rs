//! Runs against the real memory and filesystem servers.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::shop::{recipes, step};
use crate::downstream::{installed, real_catalog, sample, shared};
use crate::sandbox::{Finished, Sandbox};

/// The command line of a server whose data is in the sandbox.
fn server(sandbox: &Sandbox, name: &str) -> String {
    let program = installed(&format!(".bin/mcp-server-{name}"));
    match name {
        "memory" => format!("MEMORY_FILE_PATH={:?} {program:?}", sandbox.path("memory.jsonl")),
        _ => format!("{program:?} {:?}", sandbox.path("root")),
    }
}

fn with_catalogs(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in names {
        let catalog = fs::read(real_catalog(name)).unwrap();
        sandbox.file(&format!("m/{name}.tools.json"), catalog);
    }
    copy(&shared("samples/live/filesystem-root"), &sandbox, "root");
    sandbox
}

fn copy(from: &Path, sandbox: &Sandbox, to: &str) {
    if from.is_file() {
        sandbox.file(to, fs::read(from).unwrap());
    }
    for entry in fs::read_dir(from).into_iter().flatten().flatten() {
        copy(&entry.path(), sandbox, &format!("{to}/{}", entry.file_name().display()));
    }
}

fn run(sandbox: &Sandbox, arguments: &str, servers: &[String]) -> Finished {
    let flags = servers.iter().flat_map(|server| ["--mcp-command", server]);
    sandbox.command(arguments).args(flags).output().unwrap().into()
}

fn assert_runs_as_recorded(name: &str) {
    let expected = fs::read(shared(&format!("samples/live/{name}.expected.json"))).unwrap();
    let expected: Value = serde_json::from_slice(&expected).unwrap();
    for case in expected["runs"].as_array().unwrap() {
        let sandbox = with_catalogs(&[name]);
        copy(&sample(&format!("{name}.recipes.json")), &sandbox, "m/a.recipes.json");
        sandbox.file("input.json", case["inputs"].to_string());
        let recipe = case["recipe"].as_str().unwrap();
        let arguments =
            format!("run m/a.recipes.json {recipe} --input input.json --record calls.json");
        let finished = run(&sandbox, &arguments, &[server(&sandbox, name)]);
        let finished = finished.exits(case["failed_step"].is_string().into());

        let calls = case["calls"].as_array().unwrap();
        let started = finished.stderr.lines().filter_map(|it| it.trim().strip_prefix("Calling "));
        let started: Vec<_> = started.map(|line| line.split(' ').next().unwrap()).collect();
        assert_eq!(json!(started), Value::from_iter(calls.iter().map(|it| it["step"].clone())));

        // Reads that overlap may end in any order.
        let recording: Value = serde_json::from_str(&sandbox.read("calls.json")).unwrap();
        let made = recording["calls"].as_array().unwrap();
        let results: Value = serde_json::from_str(&finished.stdout).unwrap_or_default();
        assert_eq!(made.len(), calls.len());
        for call in calls {
            assert!(
                made.iter()
                    .any(|it| it["tool"] == call["tool"] && it["arguments"] == call["arguments"]),
                "{call}"
            );
            assert_eq!(
                results[call["step"].as_str().unwrap()],
                call["result"]["structuredContent"]
            );
        }
        if let Some(step) = case["failed_step"].as_str() {
            let words = calls.last().unwrap()["result"]["content"][0]["text"].as_str().unwrap();
            finished.says(&format!("step `{step}`")).says(words).says("fallback: ");
        }
    }
}

#[test]
#[ignore = "needs ../shared/samples/live, and the MCP servers in target/npm"]
fn the_memory_recipes_run_as_recorded() {
    assert_runs_as_recorded("memory");
}

#[test]
#[ignore = "needs ../shared/samples/live, and the MCP servers in target/npm"]
fn the_filesystem_recipes_run_as_recorded() {
    assert_runs_as_recorded("filesystem");
}

#[test]
#[ignore = "needs ../shared/samples/live, and the MCP servers in target/npm"]
fn one_recipe_uses_both_servers() {
    let sandbox = with_catalogs(&["memory", "filesystem"]);
    let entity =
        json!({ "name": "Q3", "entityType": "report", "observations": ["kept in notes/q3.md"] });
    let steps = [
        step("store", "create_entities", json!({ "fixed_params": { "entities": [entity] } })),
        step(
            "index",
            "read_text_file",
            json!({ "fixed_params": { "path": "index.txt", "head": 1 } }),
        ),
        step(
            "find",
            "search_nodes",
            json!({ "depends_on": ["store", "index"], "input_map": { "query": "index.content" } }),
        ),
        step(
            "save",
            "write_file",
            json!({ "input_map": { "content": "find.entities[0].name" }, "fixed_params": { "path": "found.txt" } }),
        ),
    ];
    sandbox.file("m/a.recipes.json", recipes(&steps, json!({})));
    let servers = ["memory", "filesystem"].map(|name| format!("{name}={}", server(&sandbox, name)));
    run(&sandbox, "run m/a.recipes.json order", &servers).exits(0);
    assert_eq!(sandbox.read("root/found.txt"), "Q3");
}

#[test]
#[ignore = "needs ../shared/samples/live, and the MCP servers in target/npm"]
fn a_pulled_catalog_says_what_the_servers_own_list_says() {
    for name in ["memory", "filesystem"] {
        let sandbox = with_catalogs(&[name]);
        let server = [server(&sandbox, name)];
        run(&sandbox, &format!("catalog pull --check --out m/{name}.tools.json"), &server).exits(0);
        run(&sandbox, &format!("catalog pull --out pulled/{name}.tools.json"), &server).exits(0);
        copy(&sample(&format!("{name}.recipes.json")), &sandbox, "pulled/a.recipes.json");
        sandbox.run("check pulled").exits(0);
    }
}
